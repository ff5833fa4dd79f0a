#include "forge/features.h"

#include "base/suggest.h"

static const struct {
    const char *const *paths;
    const char *switch_field, *external_field;
    const char *noun, *verb;
} features[] = {
    [FEATURE_CODE] = {WORDS("~/contents", "~/diffpatch", "~/branches", "~/tags", "~/git/", "~/commits", "~/compare",
                            "~/raw/", "~/media/", "~/archive/"),
                      "has_code", NULL, "code", "is"},
    [FEATURE_ISSUES] = {WORDS("~/issues", "~/times"), "has_issues", "external_tracker", "issues", "are"},
    [FEATURE_PULLS] = {WORDS("~/pulls"), "has_pull_requests", NULL, "pull requests", "are"},
    [FEATURE_WIKI] = {WORDS("~/wiki"), "has_wiki", "external_wiki", "wiki", "is"},
    [FEATURE_RELEASES] = {WORDS("~/releases"), "has_releases", NULL, "releases", "are"},
    [FEATURE_ACTIONS] = {WORDS("~/actions"), "has_actions", NULL, "Actions", "are"},
};

enum feature feature_of(enum endpoint_id id)
{
    struct str path = str_of(endpoint_model(id)->path);
    for (size_t feature = FEATURE_CODE; feature < COUNT_OF(features); feature++)
        for (const char *const *prefix = features[feature].paths; *prefix; prefix++)
            if (str_starts(path, *prefix))
                return (enum feature)feature;
    return FEATURE_NONE;
}

static struct feature_denial switch_denial(struct arena *arena, const struct json *repository, enum feature feature)
{
    const char *name = json_get_str(repository, "full_name").data, *noun = features[feature].noun,
               *verb = features[feature].verb, *external = features[feature].external_field;
    if (external && json_get(repository, external))
        return (struct feature_denial){CAUSE_FEATURE_EXTERNAL,
                                       arena_printf(arena, "The %s of %s %s not on the forge, but at %s.", noun, name,
                                                    verb, quoted(arena, json_get_str(repository, external)))};
    const struct json *is_on = json_get(repository, features[feature].switch_field);
    if (!is_on || !str_is(is_on->text, "false"))
        return (struct feature_denial){CAUSE_OTHER};
    const char *parent = json_get_cstr(repository, "parent");
    return (struct feature_denial){CAUSE_FEATURE_OFF,
                                   arena_printf(arena, "The %s %s off in %s%s%s.", noun, verb, name,
                                                parent ? ", which is a fork of " : "", parent ? parent : "")};
}

struct feature_denial feature_denial(struct arena *arena, const struct json *repository, enum feature feature,
                                     bool is_write)
{
    const char *name = json_get_str(repository, "full_name").data;
    if (is_write && json_get_bool(repository, "archived"))
        return (struct feature_denial){CAUSE_ARCHIVED,
                                       arena_printf(arena, "The repository %s is archived, so it is read-only.", name)};
    if (json_get_bool(repository, "mirror") && (feature == FEATURE_PULLS || (feature == FEATURE_CODE && is_write)))
        return (struct feature_denial){
            CAUSE_MIRROR, arena_printf(arena,
                                       "The repository %s is a mirror, so its code is read-only and it has no pull "
                                       "requests. Work in the repository that it mirrors.",
                                       name)};
    return feature ? switch_denial(arena, repository, feature) : (struct feature_denial){CAUSE_OTHER};
}

struct feature_denial shared_feature_denial(struct arena *arena, const struct json *repository, enum endpoint_id id)
{
    struct str path = str_of(endpoint_model(id)->path);
    if (!str_starts(path, "~/labels") && !str_starts(path, "~/milestones"))
        return (struct feature_denial){CAUSE_OTHER};
    struct feature_denial issues = switch_denial(arena, repository, FEATURE_ISSUES),
                          pulls = feature_denial(arena, repository, FEATURE_PULLS, false);
    if (!issues.cause || !pulls.cause)
        return (struct feature_denial){CAUSE_OTHER};
    return (struct feature_denial){issues.cause,
                                   arena_printf(arena, "Labels and milestones need issues or pull requests. %s %s",
                                                issues.sentence, pulls.sentence)};
}
