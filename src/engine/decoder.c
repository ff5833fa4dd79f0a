#include "engine/decoder.h"

#include "base/json_write.h"
#include "engine/guards/publication.h"

bool decoder_withholds(const struct call *call, enum endpoint_id id)
{
    const struct endpoint *model = endpoint_model(id);
    if (!forge_is_confined(call->forge))
        return false;
    return model->repository_field ? *model->repository_field != '\0' : !endpoint_is_of_repository(model);
}

static bool is_wanted(struct decoder *decoder, const struct json *row)
{
    const char *field = endpoint_model(decoder->endpoint->id)->repository_field;
    const struct row_filter *filter = &decoder->output->filter;
    if (decoder->checks_repository && !forge_allows(decoder->call->forge, field ? json_get_cstr(row, field) : NULL)) {
        decoder->output->withheld++;
        return false;
    }
    bool is_kept = !filter->keep || filter->keep(decoder->call, filter->context, row);
    if (is_kept && decoder->notes_sources)
        publication_note_read(decoder->call, json_get_cstr(row, field));
    return is_kept;
}

static void deliver(struct decoder *decoder, struct str row)
{
    struct decoded *output = decoder->output;
    if (output->on_row) {
        output->on_row(output->context, decoder->delivered++, row);
        return;
    }
    buf_add(output->text, row);
    if (decoder->endpoint->paging.is_list)
        buf_add_char(output->text, '\n');
}

static struct str with_chosen_fields(struct arena *arena, const struct decoder *decoder, const struct json *row)
{
    struct buf *text = arena_buf(arena);
    json_open(text, '{');
    if (decoder->fields)
        row_put_fields(text, row, decoder->endpoint->id, decoder->fields);
    else
        json_add_members(text, row);
    json_close(text, '}');
    return buf_str(text);
}

/* Most rows are right as the view wrote them, and are not parsed again. */
static void take_row(struct decoder *decoder, struct str text)
{
    if (!decoder->rewrites && !decoder->checks_repository && !decoder->notes_sources && !decoder->output->filter.keep) {
        deliver(decoder, text);
        return;
    }
    struct arena arena = {0};
    struct json *rows = json_new(&arena, JSON_ARRAY), *row = json_parse(&arena, text, NULL);
    if (row && decoder->endpoint->adapt)
        decoder->endpoint->adapt(&arena, row);
    if (!row)
        call_fail(decoder->call, "A row of the forge's reply is too large to read.");
    else if (decoder->endpoint->expand)
        decoder->endpoint->expand(&arena, row, rows);
    else
        json_append(rows, row);
    json_each (each, rows)
        if (is_wanted(decoder, each))
            deliver(decoder, decoder->rewrites ? with_chosen_fields(&arena, decoder, each) : text);
    arena_free(&arena);
}

static void on_row(void *context, struct str row)
{
    struct decoder *decoder = context;
    if (decoder->cached) {
        buf_add(&decoder->cached->kept, row);
        buf_add_char(&decoder->cached->kept, '\n');
    }
    decoder->output->row_count++;
    take_row(decoder, row);
}

void decoder_init(struct decoder *decoder)
{
    const struct endpoint *endpoint = decoder->endpoint;
    decoder->text_start = decoder->output->text->len;
    decoder->checks_repository = !decoder->output->unfiltered && decoder_withholds(decoder->call, endpoint->id);
    const struct endpoint *model = endpoint_model(endpoint->id);
    decoder->notes_sources =
        model->repository_field && *model->repository_field &&
        view_field_named(model->view, STR("body")) & (decoder->fields ? decoder->fields : FIELDS_ALL);
    decoder->rewrites = endpoint->adapt || endpoint->expand || endpoint->view != endpoint_model(endpoint->id)->view ||
                        (decoder->fields && decoder->output->filter.fields & ~decoder->fields);
}

static void reset(struct decoder *decoder)
{
    decoder_discard(decoder);
    decoder->output->row_count = decoder->output->withheld = decoder->delivered = 0;
    decoder->output->hints = (struct page_hints){.total = -1};
}

void decoder_start(struct decoder *decoder, const struct http_headers *headers)
{
    const struct endpoint *endpoint = decoder->endpoint;
    bool is_model = !endpoint->adapt && endpoint->view == endpoint_model(endpoint->id)->view;
    field_set fields = is_model && decoder->fields ? decoder->fields | decoder->output->filter.fields : FIELDS_ALL;
    decoder_free(decoder);
    reset(decoder);
    view_reader_init(&decoder->reader,
                     &(struct view_options){endpoint->view, fields, endpoint->paging.is_list ? on_row : NULL, decoder,
                                            endpoint->paging.rows_key, &decoder->row});
    decoder->is_reading = true;
    if (endpoint->paging.is_list)
        page_hints_read(&decoder->output->hints, headers);
    if (decoder->cached)
        etag_entry_open(decoder->cached, headers);
}

const char *decoder_feed(struct decoder *decoder, struct str bytes)
{
    return view_reader_feed(&decoder->reader, bytes) ? NULL : view_reader_error(&decoder->reader);
}

const char *decoder_finish(struct decoder *decoder)
{
    if (!view_reader_finish(&decoder->reader))
        return view_reader_error(&decoder->reader);
    const struct paging *paging = &decoder->endpoint->paging;
    /* A plain list may be null when it is empty, but no forge leaves out the object around one. */
    if (!decoder->reader.found_key && (!paging->is_list || paging->rows_key))
        return paging->is_list ? "the object around the list is missing" : "the object is empty";
    if (!paging->is_list)
        on_row(decoder, buf_str(&decoder->row));
    if (decoder->reader.total >= 0)
        decoder->output->hints.total = decoder->reader.total;
    if (decoder->cached) {
        decoder->cached->hints = decoder->output->hints;
        etag_entry_close(decoder->cached);
    }
    return NULL;
}

void decoder_replay(struct decoder *decoder, const struct http_headers *headers)
{
    reset(decoder);
    for (struct str rows = buf_str(&decoder->cached->kept); rows.len > 0; decoder->output->row_count++)
        take_row(decoder, str_cut(&rows, '\n'));
    decoder->output->hints = decoder->cached->hints;
    /* The page is unchanged, but others may have come after it. */
    if (decoder->endpoint->paging.is_list && http_header(headers, "link").len > 0)
        page_hints_read(&decoder->output->hints, headers);
}

size_t decoder_size(const struct decoder *decoder)
{
    return decoder->output->text->len + decoder->row.len;
}

void decoder_discard(struct decoder *decoder)
{
    decoder->output->text->len = decoder->text_start;
}

void decoder_free(struct decoder *decoder)
{
    if (decoder->is_reading)
        view_reader_free(&decoder->reader);
    decoder->is_reading = false;
    buf_free(&decoder->row);
}
