/* X25519 and ChaCha20-Poly1305, as Mbed TLS computes them in this program. */
#include <psa/crypto.h>
#include <sodium.h>

#include "crypto/crypto.h"
#include "support/check.h"

enum { KEY_BYTES = 32, TAG_BYTES = 16, LONGEST = 16384 + 1 };

struct key {
    unsigned char bytes[KEY_BYTES];
};

static struct key key_from(const char *hex)
{
    struct key key;
    assert_int_equal(sodium_hex2bin(key.bytes, KEY_BYTES, hex, strlen(hex), NULL, NULL, NULL), 0);
    return key;
}

static psa_key_id_t import(psa_key_type_t type, psa_algorithm_t algorithm, struct key key)
{
    psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
    psa_set_key_type(&attributes, type);
    psa_set_key_algorithm(&attributes, algorithm);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE | PSA_KEY_USAGE_ENCRYPT | PSA_KEY_USAGE_DECRYPT);
    psa_key_id_t id;
    crypto_start();
    assert_int_equal(psa_import_key(&attributes, key.bytes, KEY_BYTES, &id), PSA_SUCCESS);
    return id;
}

/* The keys in this file are those of RFC 7748, section 6.1. */
static const char alice_secret[] = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";

static psa_status_t agree_with(const char *public_key, struct key *shared)
{
    psa_key_id_t id =
        import(PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY), PSA_ALG_ECDH, key_from(alice_secret));
    struct key own;
    size_t len;
    assert_int_equal(psa_export_public_key(id, own.bytes, KEY_BYTES, &len), PSA_SUCCESS);
    assert_memory_equal(own.bytes, key_from("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a").bytes,
                        KEY_BYTES);
    psa_status_t status =
        psa_raw_key_agreement(PSA_ALG_ECDH, id, key_from(public_key).bytes, KEY_BYTES, shared->bytes, KEY_BYTES, &len);
    psa_destroy_key(id);
    return status;
}

TEST(agrees_on_the_standard_secret)
{
    struct key shared;
    assert_int_equal(agree_with("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f", &shared), 0);
    assert_memory_equal(shared.bytes,
                        key_from("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742").bytes, KEY_BYTES);
}

TEST(refuses_points_of_low_order)
{
    static const char *const points[] = {"0000000000000000000000000000000000000000000000000000000000000000",
                                         "0100000000000000000000000000000000000000000000000000000000000000",
                                         "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"};
    for (size_t i = 0; i < COUNT_OF(points); i++)
        assert_int_not_equal(agree_with(points[i], &(struct key){0}), PSA_SUCCESS);
}

static const unsigned char nonce[12] = "twelve bytes", header[5] = "front";

/* Encryption in several parts is always Mbed TLS's own. */
static void seal_in_parts(psa_key_id_t id, const unsigned char *plain, size_t len, unsigned char *sealed)
{
    psa_aead_operation_t operation = psa_aead_operation_init();
    size_t written;
    assert_int_equal(psa_aead_encrypt_setup(&operation, id, PSA_ALG_CHACHA20_POLY1305), PSA_SUCCESS);
    assert_int_equal(psa_aead_set_nonce(&operation, nonce, sizeof nonce), PSA_SUCCESS);
    assert_int_equal(psa_aead_update_ad(&operation, header, sizeof header), PSA_SUCCESS);
    assert_int_equal(psa_aead_update(&operation, plain, len, sealed, len, &written), PSA_SUCCESS);
    assert_int_equal(psa_aead_finish(&operation, NULL, 0, &written, sealed + len, TAG_BYTES, &written), PSA_SUCCESS);
}

static psa_status_t transform(__typeof__(psa_aead_encrypt) *function, psa_key_id_t id, const unsigned char *input,
                              size_t len, unsigned char *output)
{
    return function(id, PSA_ALG_CHACHA20_POLY1305, nonce, sizeof nonce, header, sizeof header, input, len, output,
                    LONGEST + TAG_BYTES, &len);
}

TEST(seals_as_mbed_tls_does_and_notices_any_change)
{
    static const size_t lengths[] = {1, 63, 64, 65, 511, 513, LONGEST};
    static unsigned char plain[LONGEST], expected[LONGEST + TAG_BYTES], got[LONGEST + TAG_BYTES];
    psa_key_id_t id = import(PSA_KEY_TYPE_CHACHA20, PSA_ALG_CHACHA20_POLY1305, key_from(alice_secret));
    for (size_t i = 0; i < LONGEST; i++)
        plain[i] = (unsigned char)(i * 7);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t len = lengths[i], sealed_len = len + TAG_BYTES;
        seal_in_parts(id, plain, len, expected);
        assert_int_equal(transform(psa_aead_encrypt, id, plain, len, got), PSA_SUCCESS);
        assert_memory_equal(got, expected, sealed_len);
        assert_int_equal(transform(psa_aead_decrypt, id, expected, sealed_len, got), PSA_SUCCESS);
        assert_memory_equal(got, plain, len);
        const size_t places[] = {0, len - 1, len, sealed_len - 1};
        for (size_t j = 0; j < COUNT_OF(places); j++) {
            expected[places[j]] ^= 1;
            assert_int_equal(transform(psa_aead_decrypt, id, expected, sealed_len, got), PSA_ERROR_INVALID_SIGNATURE);
            expected[places[j]] ^= 1;
        }
    }
    psa_destroy_key(id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_on_the_standard_secret),
        cmocka_unit_test(refuses_points_of_low_order),
        cmocka_unit_test(seals_as_mbed_tls_does_and_notices_any_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
