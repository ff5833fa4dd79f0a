/* Gives Mbed TLS libsodium's X25519 and ChaCha20-Poly1305, which are several times quicker than its own. Those two are
 * most of the cost of a handshake and of a large reply.
 * A static link puts these functions in the place of Mbed TLS's, with the linker's --wrap. Beside shared libraries, and
 * in Mbed TLS 4, where the originals are no longer public, they are not used. */
#include <mbedtls/build_info.h>

#if MBEDTLS_VERSION_MAJOR < 4

#include <endian.h>
#include <mbedtls/chachapoly.h>
#include <mbedtls/ecp.h>
#include <sodium.h>
#include <stdbool.h>

#include "base/memory.h"

typedef int random_source(void *context, unsigned char *bytes, size_t len);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses the names. */
__typeof__(mbedtls_ecp_mul) __real_mbedtls_ecp_mul, __wrap_mbedtls_ecp_mul;
__typeof__(mbedtls_ecp_mul_restartable) __wrap_mbedtls_ecp_mul_restartable;
__typeof__(mbedtls_chachapoly_encrypt_and_tag) __wrap_mbedtls_chachapoly_encrypt_and_tag;
__typeof__(mbedtls_chachapoly_auth_decrypt) __wrap_mbedtls_chachapoly_auth_decrypt;

/* This chooses the code for the processor. It fails only if it cannot take its own lock. */
static void start_sodium(void)
{
    static bool started;
    if (!started)
        must(sodium_init() >= 0 ? &started : NULL);
    started = true;
}

/* libsodium refuses a point of low order, as Mbed TLS does. */
int __wrap_mbedtls_ecp_mul(mbedtls_ecp_group *group, mbedtls_ecp_point *result, const mbedtls_mpi *scalar,
                           const mbedtls_ecp_point *point, random_source *random, void *context)
{
    if (group->id != MBEDTLS_ECP_DP_CURVE25519)
        return __real_mbedtls_ecp_mul(group, result, scalar, point, random, context);
    unsigned char secret[crypto_scalarmult_SCALARBYTES], base[crypto_scalarmult_BYTES], product[sizeof base];
    size_t len;
    start_sodium();
    bool multiplied =
        mbedtls_mpi_write_binary_le(scalar, secret, sizeof secret) == 0 &&
        mbedtls_ecp_point_write_binary(group, point, MBEDTLS_ECP_PF_UNCOMPRESSED, &len, base, sizeof base) == 0 &&
        crypto_scalarmult(product, secret, base) == 0;
    int status = multiplied ? mbedtls_ecp_point_read_binary(group, result, product, sizeof product)
                            : MBEDTLS_ERR_ECP_INVALID_KEY;
    sodium_memzero(secret, sizeof secret);
    sodium_memzero(product, sizeof product);
    return status;
}

/* Mbed TLS asks to be interrupted only after mbedtls_ecp_set_max_ops, which this program never calls. */
int __wrap_mbedtls_ecp_mul_restartable(mbedtls_ecp_group *group, mbedtls_ecp_point *result, const mbedtls_mpi *scalar,
                                       const mbedtls_ecp_point *point, random_source *random, void *context,
                                       mbedtls_ecp_restart_ctx *restart)
{
    (void)restart;
    return __wrap_mbedtls_ecp_mul(group, result, scalar, point, random, context);
}

enum { KEY_WORDS = crypto_aead_chacha20poly1305_IETF_KEYBYTES / sizeof(uint32_t), FIRST_KEY_WORD = 4 };

/* RFC 8439 lays down where ChaCha20's state has the key. */
static const unsigned char *key_of(const mbedtls_chachapoly_context *cipher, uint32_t key[KEY_WORDS])
{
    start_sodium();
    for (size_t i = 0; i < KEY_WORDS; i++)
        key[i] = htole32(cipher->MBEDTLS_PRIVATE(chacha20_ctx).MBEDTLS_PRIVATE(state)[FIRST_KEY_WORD + i]);
    return (const unsigned char *)key;
}

int __wrap_mbedtls_chachapoly_encrypt_and_tag(mbedtls_chachapoly_context *cipher, size_t len,
                                              const unsigned char nonce[12], const unsigned char *header,
                                              size_t header_len, const unsigned char *input, unsigned char *output,
                                              unsigned char tag[16])
{
    uint32_t key[KEY_WORDS];
    int status = crypto_aead_chacha20poly1305_ietf_encrypt_detached(output, tag, NULL, input, len, header, header_len,
                                                                    NULL, nonce, key_of(cipher, key));
    sodium_memzero(key, sizeof key);
    return status == 0 ? 0 : MBEDTLS_ERR_CHACHAPOLY_BAD_STATE;
}

int __wrap_mbedtls_chachapoly_auth_decrypt(mbedtls_chachapoly_context *cipher, size_t len,
                                           const unsigned char nonce[12], const unsigned char *header,
                                           size_t header_len, const unsigned char tag[16], const unsigned char *input,
                                           unsigned char *output)
{
    uint32_t key[KEY_WORDS];
    int status = crypto_aead_chacha20poly1305_ietf_decrypt_detached(output, NULL, input, len, tag, header, header_len,
                                                                    nonce, key_of(cipher, key));
    sodium_memzero(key, sizeof key);
    return status == 0 ? 0 : MBEDTLS_ERR_CHACHAPOLY_AUTH_FAILED;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#endif
