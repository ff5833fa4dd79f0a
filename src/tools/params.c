#include "tools/params.h"

const struct param param_index = {"index", PARAM_INTEGER, "Issue or pull request number", .numbered = true};
const struct param param_id = {"id", PARAM_INTEGER};
const struct param param_title = {"title", .confirm = "title"};
const struct param param_body = {"body", PARAM_TEXT, .clear_with = "\"body\":\"\""};
const struct param param_due_date = {"due_date", PARAM_TIME, .confirm = "due_date",
                                     .clear_with = "\"unset_due_date\":true"};
const struct param param_since = {"since", PARAM_TIME, "Updated since this date or time"};
const struct param param_before = {"before", PARAM_TIME};
const struct param param_query = {"q", .description = "Search words"};
const struct param param_state = {"state", .choices = WORDS("open", "closed"), .confirm = "state"};
const struct param param_state_filter = {"state", .description = "Default open",
                                         .choices = WORDS("open", "closed", "all")};
