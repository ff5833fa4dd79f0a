#include <ftw.h>

#include "support/check.h"

#include "base/buf.h"
#include "text/secret_formats.h"

/* A token is put together here, so that this file holds none. */
static const char *kind_of(const char *before, const char *prefix, size_t length, const char *after)
{
    struct buf text = {0};
    buf_printf(&text, "%s%s", before, prefix);
    for (size_t i = 0; i < length; i++)
        buf_add_char(&text, "Q7M2K9"[i % 6]);
    buf_add_cstr(&text, after);
    const char *kind = secret_format_find(buf_str(&text)).kind;
    buf_free(&text);
    return kind;
}

static void a_token_is_known_by_its_prefix_and_length(void **state)
{
    (void)state;
    assert_string_equal(kind_of("token: ", "ghp_", 36, "\n"), "a GitHub token");
    assert_string_equal(kind_of("\"a\\n", "AKIA", 16, "\""), "an AWS access key");
    assert_string_equal(kind_of("", "glpat-", 27, ""), "a GitLab token");
    assert_null(kind_of("", "ghp_", 35, ""));
    assert_null(kind_of("", "AKIA", 17, ""));
    assert_null(kind_of("base64", "AKIA", 16, ""));
    assert_null(kind_of("", "AKIA", 9, "EXAMPLE"));
}

static void a_private_key_needs_its_text(void **state)
{
    (void)state;
    assert_string_equal(kind_of("-----", "BEGIN OPENSSH PRIVATE KEY-----\r\n", 70, "\r\n"), "a private key");
    assert_string_equal(kind_of("-----", "BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n", 64, ""),
                        "a private key");
    assert_null(kind_of("-----", "BEGIN PUBLIC KEY-----\n", 64, ""));
    assert_null(kind_of("-----", "BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n", 64, ""));
}

static size_t files_scanned;

static int scan_file(const char *path, const struct stat *status, int type)
{
    (void)status;
    struct buf text = {0};
    if (type == FTW_F && buf_read_file(&text, path, 16 * MIB) == 0) {
        files_scanned++;
        if (secret_format_find(buf_str(&text)).kind)
            fail_msg("%s raises an alarm", path);
    }
    buf_free(&text);
    return 0;
}

static void the_source_of_this_project_raises_no_alarm(void **state)
{
    (void)state;
    for (const char *const *folder =
             WORDS("src", "docs", "packaging", "tests/e2e", "tests/system", "tests/support", "tests/unit");
         *folder; folder++)
        assert_int_equal(ftw(*folder, scan_file, 16), 0);
    assert_true(files_scanned > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_is_known_by_its_prefix_and_length),
        cmocka_unit_test(a_private_key_needs_its_text),
        cmocka_unit_test(the_source_of_this_project_raises_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
