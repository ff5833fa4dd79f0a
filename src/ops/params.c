#include "ops/params.h"

#include "ops/branches.h"

const char *check_tag_name(struct arena *arena, struct str *text)
{
    str_take_prefix(text, "refs/tags/");
    struct str as_branch = *text;
    return check_branch_name(arena, &as_branch) ? "a tag name that git allows, without spaces or any of ~^:?*[\\"
                                                : NULL;
}

const struct param param_tag = {"tag", .check = check_tag_name};
const struct param param_index = {"index", PARAM_INTEGER, .numbered = true};
const struct param param_id = {"id", PARAM_INTEGER};
const struct param param_title = {"title", .check = check_title, .prepare = prepare_title, .confirm = "title"};
const struct param param_body = {"body", PARAM_TEXT, .clear_with = "\"body\":\"\""};
const struct param param_due_date = {"due_date", PARAM_DATE, .prepare = prepare_due_date, .confirm = "due_date",
                                     .clear_with = "\"unset_due_date\":true"};
const struct param param_since = {"since", PARAM_TIME, "Updated since this date"};
const struct param param_before = {"before", PARAM_TIME};
const struct param param_query = {"q"};
const struct param param_state = {"state", .choices = WORDS("open", "closed"), .confirm = "state"};
/* Given no state, Gitea lists closed milestones too. */
const struct param param_state_filter = {"state", .description = "Default open",
                                         .choices = WORDS("open", "closed", "all"), .fallback = "\"open\""};
