/* list_issue_templates. */
#include "base/json_write.h"
#include "engine/reply.h"
#include "ops/blobs.h"
#include "tools/catalog.h"
#include "tools/issues/forms.h"

/* Where the forge looks for the pull request template, in its order. No route lists it. */
static const char *const pull_template_folders[] = {"", ".forgejo/", ".gitea/", ".github/", "docs/"};
static const char *const pull_template_names[] = {"PULL_REQUEST_TEMPLATE.md",   "PULL_REQUEST_TEMPLATE.yaml",
                                                  "PULL_REQUEST_TEMPLATE.yml",  "pull_request_template.md",
                                                  "pull_request_template.yaml", "pull_request_template.yml"};
enum {
    PULL_TEMPLATE_PATHS = COUNT_OF(pull_template_folders) * COUNT_OF(pull_template_names),
    MAX_PULL_TEMPLATE_BYTES = 16000
};

struct catalogue {
    struct rows templates;
    struct tree_entry candidates[PULL_TEMPLATE_PATHS];
    const struct tree_entry *pull_template;
    struct str pull_text;
};

static struct next answer_templates(struct call *call)
{
    const struct catalogue *catalogue = STATE_OF(call, struct catalogue);
    struct buf *out = reply_open(call), *rows = arena_buf(call->arena);
    if (catalogue->pull_template && arg_int(call, "page") == 1) {
        json_open_at(out, "pull_request_template", '{');
        json_put_str(out, "file_name", catalogue->pull_template->path);
        json_put_str(out, "content", catalogue->pull_text);
        json_put_cstr(out, "note",
                      catalogue->pull_template->size > MAX_PULL_TEMPLATE_BYTES
                          ? "Too long to show: see get_file_content."
                          : NULL);
        json_close(out, '}');
    }
    json_each (template, catalogue->templates.json) {
        json_open(rows, '{');
        json_each (member, template) {
            if (str_is(member->key, "form"))
                form_describe(rows, member);
            else
                json_put(rows, member->key.data, member);
        }
        json_close(rows, '}');
        buf_add_char(rows, '\n');
    }
    return reply_page_of(call, buf_str(rows));
}

static struct next read_pull_template(struct call *call)
{
    struct catalogue *catalogue = STATE_OF(call, struct catalogue);
    for (size_t i = 0; i < PULL_TEMPLATE_PATHS && !catalogue->pull_template; i++)
        if (catalogue->candidates[i].kind == ENTRY_FILE || catalogue->candidates[i].kind == ENTRY_EXECUTABLE)
            catalogue->pull_template = &catalogue->candidates[i];
    if (catalogue->pull_template && catalogue->pull_template->size <= MAX_PULL_TEMPLATE_BYTES)
        call_read_blob(call, catalogue->pull_template, &catalogue->pull_text);
    return then(answer_templates);
}

static struct next list_templates(struct call *call)
{
    struct catalogue *catalogue = CALL_STATE(call, struct catalogue);
    struct tree_entry *entry = catalogue->candidates;
    for (size_t folder = 0; folder < COUNT_OF(pull_template_folders); folder++)
        for (size_t name = 0; name < COUNT_OF(pull_template_names); name++)
            entry++->path =
                str_of(arena_printf(call->arena, "%s%s", pull_template_folders[folder], pull_template_names[name]));
    call_find_entries(call, "HEAD", catalogue->candidates, PULL_TEMPLATE_PATHS);
    call_list(call, &(struct listing){{ENDPOINT_ISSUE_TEMPLATES}}, &catalogue->templates);
    return then(read_pull_template);
}

static const struct tool tools[] = {
    {
        .name = "list_issue_templates",
        .summary = "List a repository's issue templates and forms with their fields, and its pull request template.",
        .keywords = "form bug report pull",
        .endpoint = ENDPOINT_ISSUE_TEMPLATES,
        .start = list_templates,
    },
};

const struct tool_group tools_issue_templates = TOOL_GROUP("issues", tools);
