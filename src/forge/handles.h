/* Tools take runs, jobs and artifacts by id. Some have no id that the forge's API knows: those that only its web pages
 * show, and Woodpecker's. They get a handle, a number above any real id that says where to look:
 *
 *     1 00000042 0003    on the web pages, run number 42, its third job
 *     2 00000042 0000    in Woodpecker, pipeline 42 itself */
#pragma once

#include "forge/checks.h"
#include "forge/forge.h"

enum handle_source { HANDLE_NONE, HANDLE_PAGE, HANDLE_WOODPECKER };
enum { HANDLE_PARTS = 10000 };

struct handle {
    enum handle_source source;
    int64_t run;  /* its number */
    int64_t part; /* 0 for the run itself */
};

/* 0 when a number is too large for one. */
int64_t handle_id(struct handle handle);
/* HANDLE_NONE for a real id, and where the forge has no such source. The flavour must have been learnt. */
struct handle handle_of(const struct forge *forge, int64_t id);
/* Where a person reads a run or job that has a handle of the web pages. */
const char *handle_page_url(struct arena *arena, const struct forge *forge, const char *repository,
                            struct handle handle);
/* The same for a pipeline. `ci` is the Woodpecker server, and `repository` its id for the repository. */
const char *handle_pipeline_url(struct arena *arena, const struct forge *ci, const char *repository,
                                struct handle handle);
/* Whether jobs and their logs can be had by real ids. */
bool forge_serves_jobs(const struct forge *forge);

/* Makes a check's link absolute and, if it leads to a pipeline on the connection's Woodpecker, gives it a run_id.
 * Whoever posts a status chooses its link, so no other host counts. */
void check_read_link(struct arena *arena, const struct forge *forge, struct check *check);
