/* Turns a log of Woodpecker's into text as it arrives. It comes as null, or as a JSON array with an object for each
 * line: {"data": the line in base64, "type": 0 or 1 for output, else something about the step}. */
#pragma once

#include "base/json_events.h"

/* Set the first two members, then call step_log_init. */
struct step_log {
    bool (*on_text)(void *context, struct str text); /* returns false to stop */
    void *context;

    bool stopped;
    const char *error; /* why the log is not what was expected */
    struct json_events events;
    enum { STEP_LOG_OTHER, STEP_LOG_DATA, STEP_LOG_TYPE } key;
    int depth;
    bool is_output;
    struct buf text;
    size_t line_start;
};

void step_log_init(struct step_log *log);
/* False once it has `stopped` or has an `error`. */
bool step_log_feed(struct step_log *log, struct str chunk, bool is_last);
void step_log_free(struct step_log *log);
