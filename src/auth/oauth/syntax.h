/* OAuth's text formats. Nothing here does I/O or keeps state. */
#pragma once

#include "base/json.h"
#include "net/url.h"

enum { FORM_MAX_FIELDS = 64, REDIRECT_MAX_BYTES = 512 };

/* A query or a form body as an object of strings. NULL when a name is repeated, a NUL is encoded, or there are too
 * many fields. */
struct json *form_parse(struct arena *arena, struct str text);
/* Appends "name=value", after "&" unless it is the first of a form or a URL's query. An empty value is left out. */
void form_add(struct buf *out, const char *name, struct str value);

/* Empty when the Cookie header has none of that name. */
struct str cookie_find(struct str header, const char *name);

bool pkce_is_challenge(struct str text);
/* By the method S256. */
struct str pkce_challenge(struct arena *arena, struct str verifier);
bool pkce_verify(struct arena *arena, struct str verifier, struct str challenge);

enum redirect_kind { REDIRECT_INVALID, REDIRECT_WEB, REDIRECT_LOOPBACK, REDIRECT_APP };

struct redirect {
    enum redirect_kind kind;
    const char *place; /* the host and port, or an app's URI without its query */
};

struct redirect redirect_parse(struct arena *arena, struct str uri);
/* Byte for byte, except for the port of a loopback URI. */
bool redirect_matches(struct arena *arena, struct str registered, struct str given);
/* Whether both lead to one web host, to this device, or to one address of an app. */
bool redirects_share_host(struct arena *arena, struct str a, struct str b);

/* Whether a resource indicator means the server at `public_url`. */
bool resource_matches(struct arena *arena, const struct url *public_url, struct str resource);
/* The claims of a JSON Web Token, unverified; NULL for anything else. */
const struct json *jwt_claims(struct arena *arena, struct str token);
