/* Finds wiki pages, which the forge addresses differently depending on how they were made. */
#pragma once

#include "engine/listing.h"

extern const struct param param_wiki_title;
/* A parameter check. */
const char *check_wiki_title(struct arena *arena, struct str *text);

struct wiki_page {
    const char *address; /* for {address}: already encoded, and one segment */
    const struct json *json;
    bool is_in_folder;
};

/* An operation: reads the page that the argument "title" names, or fails. */
void call_find_wiki_page(struct call *call, struct wiki_page *page);
/* An operation: finds out whether a page has this title. The forge would make a twin of a page that was pushed with
 * git, and renames over any other. */
void call_check_wiki_title(struct call *call, struct str title, bool *is_taken);
/* Writes take turns for the whole wiki, since a rename concerns two titles. */
extern const struct tool_lock wiki_lock;
