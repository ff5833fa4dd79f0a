/* Files and diffs as two-block replies: their parameters, their windows, and their headers.
 *
 * Make a window, feed it from any source, open the reply, write your own members, and end with reply_lines or
 * reply_diff. `pins` is NULL, or an object of arguments that keep `next` on the same content, such as a full SHA. */
#pragma once

#include "engine/params.h"
#include "engine/request.h"
#include "text/diff_window.h"
#include "text/line_window.h"

/* A file in a repository, without a leading "/" or "./". */
extern const struct param param_file_path;
/* For glob_chooses. */
extern const struct param param_paths;
extern const struct param param_start_line, param_end_line, param_with_diff, param_diff_offset;

/* What a row must list among its optional parameters. It may add param_max_bytes. */
#define LINE_WINDOW_PARAMS &param_start_line, &param_end_line
#define DIFF_WINDOW_PARAMS &param_paths, &param_diff_offset

/* From the call's arguments and budget. */
struct line_window *call_line_window(struct call *call);
struct diff_window *call_diff_window(struct call *call);
/* For a reply whose header may take up to that much of the default budget. */
struct diff_window *call_diff_window_beside(struct call *call, size_t header_bytes);
/* Its context is the window. */
extern const struct sink diff_window_sink;

/* These finish the window, write its members and the body, and close the reply; or they fail the call. */
struct next reply_lines(struct call *call, struct line_window *window, struct json *pins);
struct next reply_diff(struct call *call, struct diff_window *window, struct json *pins);
struct next fail_beyond_last_line(struct call *call, int64_t start_line, int64_t total_lines);

/* An object with one string. */
struct json *pin_argument(struct call *call, const char *name, const char *value);
/* Where a diff goes on. reply_diff passes on the commit of the call's own cursor. */
struct cursor diff_cursor(const struct diff_position *position, const char *commit);
/* Whether the call asks for a part of a diff other than its first. */
bool diff_is_continued(const struct call *call);
/* Adds text to the body, and says in the open header if it had to be escaped. */
void reply_add_text(struct call *call, struct str text);
