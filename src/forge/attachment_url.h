/* The two forms of the URL of an attachment on Forgejo and Gitea. */
#pragma once

#include "net/url.h"

struct attachment_url {
    const char *uuid;       /* or else a release's tag and the file's name */
    const char *tag, *name; /* decoded */
    /* NULL when the URL names none. The forge does not check those beside a UUID, so they prove nothing. */
    const char *owner, *repo;
};

/* `site_path` is the sub-path below which the forge is served, or "". False for any other URL. */
bool attachment_url_parse(struct arena *arena, const struct url *url, const char *site_path,
                          struct attachment_url *parsed);
