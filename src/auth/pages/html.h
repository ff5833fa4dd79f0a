/* What the pages share. */
#pragma once

#include "auth/oauth/request.h"

/* Adds constant markup, with each "{}" replaced by the next C string as text. Attributes must be in double quotes. */
void html_fill(struct buf *out, const char *markup, const char *const *texts);
#define html(out, markup, ...) html_fill(out, "" markup, WORDS(__VA_ARGS__))

enum page_kind {
    PAGE_NARROW,
    PAGE_WIDE,
    /* Its form leads on to the forge and the client. Browsers apply form-action to every redirect on that way. */
    PAGE_LEAVING,
};

void page_send(struct oauth_request *request, int status, enum page_kind kind, const char *title,
               const struct buf *content);

const char *forge_host(const struct oauth_request *request);
/* A link that opens the forge in a new tab. */
void html_forge_link(struct buf *out, const struct oauth_request *request);
/* Opens a form that posts to `action`, or to the page's own URL if that is NULL. `cookie` is the value that its CSRF
 * token is made from. */
void html_open_form(struct buf *out, struct arena *arena, const char *action, struct str cookie);
const char *access_title(enum tier tier);
/* Radio buttons named "access", up to `most`. */
void html_access_choice(struct buf *out, enum tier most, enum tier checked);
/* The access and dates of a row of grants_list. */
void html_grant_details(struct buf *out, struct arena *arena, const struct json *grant);
/* The warning that the forge's own page asks for more than the person may have chosen here. */
void html_forge_scopes_note(struct buf *out, const struct oauth_request *request);

extern const char page_style[];
