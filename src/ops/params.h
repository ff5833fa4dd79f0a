/* Parameters that several toolsets share. */
#pragma once

#include "engine/params.h"

extern const struct param param_index, param_id, param_title, param_body, param_due_date, param_since, param_before,
    param_query, param_tag;
/* To set: open or closed. To filter by: those or all. */
extern const struct param param_state, param_state_filter;

/* A parameter check: a name that git allows. It drops "refs/tags/". */
const char *check_tag_name(struct arena *arena, struct str *text);
/* A parameter check: at most 255 characters. */
const char *check_title(struct arena *arena, struct str *text);
/* An operation: fails if this forge would cut the title short even so, as it does sooner with letters beyond ASCII. */
void call_check_title(struct call *call, struct str title);
/* The first step of a preparation that does that. */
struct next prepare_title(struct call *call);
/* The first step of a preparation that sends a PARAM_DATE as the end of that day in the forge's time zone. */
struct next prepare_due_date(struct call *call);
