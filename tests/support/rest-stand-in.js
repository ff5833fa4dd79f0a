// What the stand-ins for GitHub and GitLab share: routes, a token, pages and ETags.
import { createHash } from 'node:crypto';
import { replyJson, serve } from './http.js';

export const TOKEN = 'stand-in-token';
export const sha = (letter) => letter.repeat(40);
export const LONG_AGO = '2026-01-01T10:00:00Z';
export const DIFF = 'diff --git a/a.c b/a.c\n--- a/a.c\n+++ b/a.c\n@@ -1 +1,2 @@\n-old\n+new\n+more\n';
export const LOG = `${'compiling\n'.repeat(50)}a.c:2:1: error: no such type\n${'cleaning up\n'.repeat(50)}`;

/**
 * `routes` maps patterns below `api` to functions (request, ...groups), which return undefined for a 404, a function to
 * write the response, an array to be paged, {rowsKey, rows} for a paged object, or any other JSON. `exchanges` holds
 * {request, reply, status} for the JSON ones. Set `intercept` to (request, response) => true to answer instead.
 * With `restatesPaging`, a 304 has the paging headers too.
 */
export async function restStandIn({ kind, api, routes, restatesPaging }) {
  const paged = ({ query }, found) => {
    const rows = Array.isArray(found) ? found : found.rows;
    if (!rows) return [found, {}];
    const [page, size] = [Number(query.get('page') ?? 1), Math.min(Number(query.get('per_page') ?? 30), 100)];
    const part = rows.slice((page - 1) * size, page * size);
    const links = [page * size < rows.length && 'next', (restatesPaging || page > 1) && 'first'].filter(Boolean);
    const headers = {
      ...(links.length > 0 && { link: links.map((rel) => `<${standIn.url}>; rel="${rel}"`).join(', ') }),
      ...(restatesPaging && { 'x-total': rows.length }),
    };
    return [found.rowsKey ? { total_count: rows.length, [found.rowsKey]: part } : part, headers];
  };
  const standIn = await serve((request, response) => {
    if (standIn.intercept?.(request, response)) return undefined;
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return replyJson(response, { message: 'Bad credentials' }, 401);
    const [match, handler] =
      Object.entries(routes)
        .map(([pattern, each]) => [request.path.match(`^${api}${pattern}$`), each])
        .find(([each]) => each) ?? [];
    const found = handler?.(request, ...match.slice(1).map(decodeURIComponent));
    if (!found) return replyJson(response, { message: 'Not Found' }, 404);
    if (typeof found === 'function') return found(response);
    const [reply, headers] = paged(request, found);
    const etag = `W/"${createHash('sha256').update(JSON.stringify(reply)).digest('hex')}"`;
    const status = request.headers['if-none-match'] === etag ? 304 : 200;
    standIn.exchanges.push({ request, reply: structuredClone(reply), status });
    return status === 304
      ? response.writeHead(304, { etag, ...(restatesPaging && headers) }).end()
      : replyJson(response, reply, 200, { etag, ...headers });
  });
  return Object.assign(standIn, { kind, exchanges: [], connection: { baseUrl: standIn.url, kind, token: TOKEN } });
}
