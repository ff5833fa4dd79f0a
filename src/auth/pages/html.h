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
const char *access_title(enum tier tier);
/* Radio buttons named "access", up to `most`. The elevated one is never the one that is checked. */
void html_access_choice(struct buf *out, enum tier most);

extern const char page_style[];
