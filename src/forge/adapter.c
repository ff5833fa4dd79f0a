#include "forge/adapter.h"

#include <inttypes.h>

const struct adapter *adapter_for(const struct forge *forge)
{
    static const struct adapter *const adapters[] = {
        [FORGE_UNKNOWN] = &adapter_gitea, [FORGE_GITEA] = &adapter_gitea,   [FORGE_FORGEJO] = &adapter_forgejo,
        [FORGE_GITHUB] = &adapter_github, [FORGE_GITLAB] = &adapter_gitlab,
    };
    return adapters[forge->kind];
}

bool source_available(const struct forge *forge, const struct source *source)
{
    /* A build that states no number gets the benefit of the doubt. */
    return source->path && (forge->version.major == 0 || forge_at_least(forge, source->since));
}

const char *source_denial(struct arena *arena, const struct forge *forge, const struct source *source,
                          const char *action)
{
    const char *name = adapter_for(forge)->name;
    if (source_available(forge, source))
        return NULL;
    if (!source->path)
        return arena_printf(arena, "There is no way here to %s on %s.", action, name);
    return arena_printf(arena, "The API of %s %s cannot %s: that needs %s %" PRId64 ".%" PRId64 " or later.", name,
                        forge->version_text, action, name, source->since.major, source->since.minor);
}

struct json *source_adapt(struct arena *arena, const struct source *source, struct json *kept)
{
    if (!source->adapt)
        return kept;
    struct json *out = json_new(arena, JSON_ARRAY);
    for (struct json *row = kept->first, *after; row; row = after) {
        after = row->next;
        row->next = NULL;
        source->adapt(arena, row, out);
    }
    return out;
}

void row_set(struct arena *arena, struct json *row, const char *key, const char *text)
{
    json_set(row, key, json_new_str(arena, str_of(text)));
}

const char *word_translated(const char *const (*pairs)[2], const char *word)
{
    for (; (*pairs)[0]; pairs++)
        if (strcmp((*pairs)[0], word) == 0)
            return (*pairs)[1];
    return word;
}

const struct view view_self = VIEW({"login"});
const struct view view_plain_comment = VIEW({"id"}, {"user.login"}, {"body"}, {"created_at"});

void adapt_plain_comment(struct arena *arena, struct json *row, struct json *out)
{
    row_set(arena, row, "kind", "comment");
    json_append(out, row);
}
