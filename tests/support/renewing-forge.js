// A stand-in forge with OAuth logins, whose refresh tokens each work once.
import { replyJson, serve } from './http.js';

/** Starts with the refresh token "refresh-0". `expire` ends the current access token. `options` are `serve`'s. */
export async function renewingForge(options) {
  let renewals = 0;
  let valid;
  const forge = await serve(({ method, path, headers, body }, response) => {
    if (method === 'POST') {
      if (new URLSearchParams(String(body)).get('refresh_token') !== `refresh-${renewals}`)
        return replyJson(response, { error: 'invalid_grant' }, 400);
      valid = `access-token-${++renewals}`;
      // The programs renew a token that is about to expire, so with this lifetime they do so whenever they are run.
      return replyJson(response, {
        access_token: valid,
        token_type: 'Bearer',
        refresh_token: `refresh-${renewals}`,
        expires_in: 1,
      });
    }
    if (headers.authorization?.split(' ')[1] !== valid) return replyJson(response, { message: 'expired' }, 401);
    return replyJson(response, path.endsWith('/version') ? { version: '15.0.0' } : { login: 'me', username: 'me' });
  }, options);
  return { ...forge, expire: () => (valid = 'none'), renewals: () => renewals };
}
