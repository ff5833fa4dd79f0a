#include "base/view.h"

#include <inttypes.h>

#include "support/check.h"

static const struct view view_asset = VIEW({"name"}, {"size", FIELD_ZERO});
static const struct view view_sample = VIEW({"id", FIELD_ID}, {"user.login", FIELD_BRIEF}, {"labels.name", FIELD_BRIEF},
                                            {"head.ref"}, {"head.sha", .as = "sha"}, {"assets", .view = &view_asset},
                                            {"extra"}, {"due", FIELD_TIME}, {"message", .convert = convert_first_line});

static void read_with(struct view_options options, struct pieces *pieces, struct buf *out)
{
    struct view_reader reader;
    view_reader_init(&reader, &options);
    bool valid = true;
    for (struct str piece; valid && next_piece(pieces, &piece);)
        valid = view_reader_feed(&reader, piece);
    if (!valid || !view_reader_finish(&reader)) {
        out->len = 0;
        buf_add_cstr(out, view_reader_error(&reader));
    } else if (reader.total >= 0) {
        buf_printf(out, " of %" PRId64, reader.total);
    }
    view_reader_free(&reader);
}

static void read_object(struct pieces *pieces, struct buf *out)
{
    read_with((struct view_options){&view_sample, FIELDS_ALL, .out = out}, pieces, out);
}

static void on_row(void *out, struct str row)
{
    buf_join(out, " ", row);
}

static void read_rows(struct pieces *pieces, struct buf *out)
{
    struct buf scratch = {0};
    field_set brief = view_fields_with(&view_sample, FIELD_ID | FIELD_BRIEF);
    read_with((struct view_options){&view_sample, brief, on_row, out, "runs", &scratch}, pieces, out);
    buf_free(&scratch);
}

TEST(named_fields_are_kept_and_nested_objects_reduced)
{
    assert_any_split(
        read_object,
        STR("{\"other\":{\"id\":9,\"list\":[{\"id\":8}]},\"id\":1,\"user\":{\"id\":7,\"login\":\"zo\\u00eb\"},"
            "\"labels\":[{\"name\":\"bug\",\"id\":6},{\"name\":\"ui\"}],"
            "\"head\":{\"repo\":{\"ref\":\"no\"},\"ref\":\"topic\",\"sha\":\"abc\"},"
            "\"assets\":[{\"name\":\"a\",\"size\":0,\"url\":\"u\"}],\"extra\":{\"a\":[null,0,{}],\"b\":\"\"},"
            "\"due\":\"2026-01-02T00:00:00Z\",\"message\":\"Subject\\r\\n\\r\\nBody\"}"),
        "{\"id\":1,\"user\":\"zoë\",\"labels\":[\"bug\",\"ui\"],\"head\":\"topic\",\"sha\":\"abc\","
        "\"assets\":[{\"name\":\"a\",\"size\":0}],\"extra\":{\"a\":[null,0,{}],\"b\":\"\"},"
        "\"due\":\"2026-01-02T00:00:00Z\",\"message\":\"Subject\"}");
}

static void add_base64(struct buf *out, size_t len)
{
    for (size_t i = 0; i < len; i++)
        buf_add_char(out, "Zm9y+Z2Vq/bw"[i % 12]);
}

TEST(long_base64_is_kept_whole_if_it_is_wanted_and_otherwise_not_held)
{
    struct buf input = {0}, expected = {0}, out = {0};
    buf_add_cstr(&expected, "{\"extra\":\"");
    add_base64(&expected, MIB);
    buf_add_cstr(&expected, "\",\"id\":1}");
    buf_add_cstr(&input, "{\"files\":[{\"content\":\"");
    add_base64(&input, JSON_MAX_TOKEN + MIB);
    /* This one ends while input is being held back, and just before a wanted one. */
    buf_add_cstr(&input, "\\u00e9\"}],\"content\":\"");
    add_base64(&input, 40 * KIB);
    buf_add_cstr(&input, "\",");
    buf_add(&input, str_skip(buf_str(&expected), 1));
    static const size_t sizes[] = {7, 4096, 64 * KIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct view_reader reader;
        out.len = 0;
        view_reader_init(&reader, &(struct view_options){&view_sample, FIELDS_ALL, .out = &out});
        for (struct str rest = buf_str(&input); rest.len > 0; rest = str_skip(rest, sizes[i]))
            assert_true(view_reader_feed(&reader, str_head(rest, sizes[i])));
        assert_true(view_reader_finish(&reader));
        assert_true(str_equal(buf_str(&out), buf_str(&expected)));
        view_reader_free(&reader);
    }
    buf_free(&input);
    buf_free(&expected);
    buf_free(&out);
}

TEST(empty_values_are_left_out)
{
    assert_any_split(read_object,
                     STR("{\"user\":null,\"labels\":[{\"name\":\"\"},null],\"id\":1,\"head\":{\"ref\":false,\"sha\":0},"
                         "\"assets\":[{}],\"extra\":[],\"due\":\"0001-01-01T00:00:00Z\",\"message\":\"\"}"),
                     "{\"id\":1}");
    assert_any_split(read_object, STR("{}"), "{}");
}

TEST(keys_match_whole)
{
    assert_any_split(
        read_object,
        STR("{\"i\":1,\"idx\":2,\"id\\u0000\":3,\"\":4,\"user.login\":\"x\",\"user\":\"y\",\"head\":{\"\":5}}"), "{}");
}

TEST(a_list_is_an_array_an_envelope_or_null)
{
    assert_any_split(read_rows, STR("[{\"id\":1,\"message\":\"detail\"},null,{\"id\":2,\"user\":{\"login\":\"bob\"}}]"),
                     "{\"id\":1} {\"id\":2,\"user\":\"bob\"}");
    assert_any_split(read_rows,
                     STR("{\"meta\":{\"total_count\":9,\"runs\":[{}]},\"runs\":[{\"id\":1}],\"total_count\":51}"),
                     "{\"id\":1} of 51");
    assert_any_split(read_rows, STR("{\"total_count\":0,\"runs\":null}"), " of 0");
    assert_any_split(read_rows, STR("null"), "");
}

TEST(another_shape_is_an_error_and_never_an_empty_list)
{
    assert_any_split(read_rows, STR("{\"message\":\"Sign in\"}"), "it is not a list");
    assert_any_split(read_rows, STR("\"text\""), "it is not a list");
    assert_any_split(read_rows, STR("[1]"), "a row is not an object");
    assert_any_split(read_rows, STR("[{\"id\":1}"), "the text ends before the value does");
    assert_any_split(read_object, STR("[]"), "it is not an object");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_fields_are_kept_and_nested_objects_reduced),
        cmocka_unit_test(long_base64_is_kept_whole_if_it_is_wanted_and_otherwise_not_held),
        cmocka_unit_test(empty_values_are_left_out),
        cmocka_unit_test(keys_match_whole),
        cmocka_unit_test(a_list_is_an_array_an_envelope_or_null),
        cmocka_unit_test(another_shape_is_an_error_and_never_an_empty_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
