/* Parameters that several toolsets share. */
#pragma once

#include "engine/params.h"

extern const struct param param_index, param_id, param_title, param_body, param_due_date, param_since, param_before,
    param_query;
/* To set: open or closed. To filter by: those or all. */
extern const struct param param_state, param_state_filter;

/* A parameter check: the forge would cut a long title short without saying so. */
const char *check_title(struct arena *arena, struct str *text);
/* The first step of a preparation that sends a PARAM_DATE as the end of that day in the forge's time zone. */
struct next prepare_due_date(struct call *call);
