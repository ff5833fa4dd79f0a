#include "forge/endpoint.h"

bool endpoint_is_of_repository(const struct endpoint *endpoint)
{
    return !endpoint->path || endpoint->path[0] == '~' || str_starts(str_of(endpoint->path), "^/{owner}/{repo}/");
}

void row_set(struct arena *arena, struct json *row, const char *key, const char *text)
{
    json_set(row, key, json_new_str(arena, str_of(text)));
}

void row_set_flag(struct arena *arena, struct json *row, const char *key, bool flag)
{
    if (flag)
        json_set(row, key, json_new_bool(arena, true));
    else
        json_remove(row, key);
}

const char *word_translated(const char *const (*pairs)[2], const char *word)
{
    for (; (*pairs)[0]; pairs++)
        if (strcmp((*pairs)[0], word) == 0)
            return (*pairs)[1];
    return word;
}

const char *encode_order(struct arena *arena, struct json *query, const char *forge_name,
                         const char *const (*orders)[3])
{
    const char *sort = json_get_cstr(query, "sort");
    json_remove(query, "sort");
    for (size_t i = 1; sort && orders[i][0]; i++) {
        if (strcmp(sort, orders[i][0]) == 0) {
            row_set(arena, query, orders[0][1], orders[i][1]);
            row_set(arena, query, orders[0][2], orders[i][2]);
            return NULL;
        }
    }
    return sort ? arena_printf(arena,
                               "%s cannot sort by \"%s\". Choose oldest, recentupdate or leastupdate, or leave it out.",
                               forge_name, sort)
                : NULL;
}
