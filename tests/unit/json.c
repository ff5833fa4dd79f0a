#include "base/json_events.h"
#include "base/json_write.h"
#include "base/utf8.h"
#include "support/check.h"

static bool on_value(void *out, enum json_type type, struct str text)
{
    if (type == JSON_STRING)
        json_add_str(out, text);
    else
        json_add_raw(out, type == JSON_ARRAY ? STR("[") : type == JSON_OBJECT ? STR("{") : text);
    return true;
}

static bool on_key(void *out, struct str key)
{
    json_key_escaped(out, key);
    return true;
}

static bool on_close(void *out)
{
    buf_add_char(out, ')');
    return true;
}

static void describe_events(struct pieces *pieces, struct buf *out)
{
    static const struct json_handler handler = {on_value, on_key, on_close};
    struct json_events events;
    json_events_init(&events, &handler, out, false);
    bool valid = true;
    for (struct str piece; valid && next_piece(pieces, &piece);)
        valid = json_events_feed(&events, piece);
    if (!valid || !json_events_finish(&events, STR(""))) {
        out->len = 0;
        buf_add_cstr(out, "refused");
    }
    json_events_free(&events);
}

TEST(events_do_not_depend_on_splits)
{
    assert_any_split(describe_events,
                     STR(" {\"k\\u00e9y\" : [1, -2.5e+3, 123456789012345678901234567890, true, false, null],\r\n"
                         "\"s\":\"é😀\\ud83d\\ude00\\n\\\"\\\\\\/\\u0000\", \"\":{}} "),
                     "{\"kéy\":[1,-2.5e+3,123456789012345678901234567890,true,false,null),"
                     "\"s\":\"é😀😀\\n\\\"\\\\/\\u0000\",\"\":{))");
    assert_any_split(describe_events, STR("1234"), "1234");
}

TEST(bad_documents_are_refused_at_any_split)
{
    for (const char *const *text = WORDS("", " ", "{\"a\":1", "[1,]", "{\"a\" 1}", "[01]", "[tru]", "[\"a\nb\"]",
                                         "[\"\\x\"]", "\"open", "{} {}", "{} x", "{} \"open", "{} -", "[1] // note");
         *text; text++)
        assert_any_split(describe_events, str_of(*text), "refused");
}

TEST(a_streamed_value_has_a_limit)
{
    struct buf text = {0}, out = {0};
    buf_add_char(&text, '"');
    for (size_t len = JSON_MAX_TOKEN / 16; len <= 2 * JSON_MAX_TOKEN; len *= 32) {
        memset(buf_reserve(&text, len), 'x', len);
        text.len += len;
        buf_add_char(&text, '"');
        struct pieces pieces = {buf_str(&text), KIB, KIB};
        describe_events(&pieces, &out);
        assert_true(str_equal(buf_str(&out), len < JSON_MAX_TOKEN ? buf_str(&text) : STR("refused")));
        free(pieces.current);
        text.len = 1;
        out.len = 0;
    }
    buf_free(&text);
    buf_free(&out);
}

static const char *parse_nested(struct arena *arena, size_t depth)
{
    char *text = arena_alloc(arena, 2 * depth);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    struct json_error error;
    return json_parse(arena, (struct str){text, 2 * depth}, &error) ? "parsed" : error.cause;
}

TEST(depth_has_a_limit)
{
    struct arena arena = {0};
    assert_string_equal(parse_nested(&arena, JSON_MAX_DEPTH), "parsed");
    assert_string_equal(parse_nested(&arena, JSON_MAX_DEPTH + 1), "nested more than 64 levels deep");
    arena_free(&arena);
}

TEST(a_tree_is_written_back_as_it_was_read)
{
    struct arena arena = {0};
    const char *text = "{\"a\":[1,{\"b\":null},[],\"x:\",\"{\"],\"q\\\"\":true,\"n\":9223372036854775807}";
    const struct json *tree = json_parse(&arena, str_of(text), NULL);
    assert_true(json_get_int(tree, "n") == INT64_MAX);
    struct buf *out = arena_buf(&arena);
    json_add(out, json_copy(&arena, tree));
    assert_string_equal(buf_cstr(out), text);
    arena_free(&arena);
}

TEST(a_lone_surrogate_never_becomes_a_character)
{
    struct arena arena = {0};
    for (const char *const *text =
             WORDS("\"\\ud800\"", "\"\\uD800\\u0041\"", "\"\\udc00\"", "\"\\ud83d\\ud83d\\ude00\"");
         *text; text++)
        assert_false(utf8_valid(json_text(json_parse(&arena, str_of(*text), NULL))));
    assert_string_equal(json_parse(&arena, STR("\"\\\\ud800\""), NULL)->text.data, "\\ud800");
    arena_free(&arena);
}

/* The writer looks at eight bytes at once, so each byte is tried in each place. */
TEST(any_byte_is_written_as_valid_json)
{
    struct arena arena = {0};
    for (size_t byte = 0; byte < 256; byte++) {
        for (int at = 0; at <= 16; at++) {
            struct buf *given = arena_buf(&arena), *expected = arena_buf(&arena), *out = arena_buf(&arena);
            buf_printf(given, "%*s%c%*s", at, "", (char)byte, 16 - at, "");
            buf_printf(expected, "%*s\xEF\xBF\xBD%*s", at, "", 16 - at, "");
            json_add_str(out, buf_str(given));
            assert_true(
                str_equal(json_text(json_parse(&arena, buf_str(out), NULL)), buf_str(byte < 0x80 ? given : expected)));
        }
    }
    arena_free(&arena);
}

TEST(only_well_formed_utf8_is_valid)
{
    assert_true(utf8_valid(STR("a\xC2\x80\xE0\xA0\x80\xED\x9F\xBF\xF4\x8F\xBF\xBF")));
    for (const char *const *text = WORDS("\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF0\x8F\xBF\xBF",
                                         "\xF4\x90\x80\x80", "\xE2\x82", "\x80");
         *text; text++)
        assert_false(utf8_valid(str_of(*text)));
    assert_int_equal(utf8_head(STR("a😀"), 4).len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_do_not_depend_on_splits),
        cmocka_unit_test(bad_documents_are_refused_at_any_split),
        cmocka_unit_test(a_streamed_value_has_a_limit),
        cmocka_unit_test(depth_has_a_limit),
        cmocka_unit_test(a_tree_is_written_back_as_it_was_read),
        cmocka_unit_test(a_lone_surrogate_never_becomes_a_character),
        cmocka_unit_test(any_byte_is_written_as_valid_json),
        cmocka_unit_test(only_well_formed_utf8_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
