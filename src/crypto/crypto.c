#include "crypto/crypto.h"

#include <mbedtls/constant_time.h>
#include <psa/crypto.h>
#include <stdlib.h>

#include "base/log.h"

static void require(psa_status_t status)
{
    if (status != PSA_SUCCESS) {
        log_error("the cryptography library failed with status %d", (int)status);
        abort();
    }
}

void crypto_start(void)
{
    static bool started;
    if (!started)
        require(psa_crypto_init());
    started = true;
}

void crypto_sha256(struct str data, unsigned char digest[SHA256_SIZE])
{
    size_t len;
    crypto_start();
    require(psa_hash_compute(PSA_ALG_SHA_256, (const uint8_t *)data.data, data.len, digest, SHA256_SIZE, &len));
}

struct object_hash {
    psa_hash_operation_t operation;
};

static void abort_hash(void *operation)
{
    psa_hash_abort(operation);
}

struct object_hash *object_hash_new(struct arena *arena, size_t size)
{
    struct object_hash *hash = ARENA_MAKE(arena, struct object_hash, PSA_HASH_OPERATION_INIT);
    crypto_start();
    require(psa_hash_setup(&hash->operation, size == SHA256_SIZE ? PSA_ALG_SHA_256 : PSA_ALG_SHA_1));
    arena_on_free(arena, abort_hash, &hash->operation);
    return hash;
}

void object_hash_add(struct object_hash *hash, struct str bytes)
{
    require(psa_hash_update(&hash->operation, (const uint8_t *)bytes.data, bytes.len));
}

void object_hash_finish(struct object_hash *hash, struct buf *out)
{
    unsigned char digest[SHA256_SIZE];
    size_t size;
    require(psa_hash_finish(&hash->operation, digest, sizeof digest, &size));
    hex_encode(out, digest, size);
}

void crypto_random(void *bytes, size_t len)
{
    crypto_start();
    require(psa_generate_random(bytes, len));
}

void crypto_add_random_hex(struct buf *out, size_t len)
{
    unsigned char *bytes = alloc_zeroed(len);
    crypto_random(bytes, len);
    hex_encode(out, bytes, len);
    free(bytes);
}

bool crypto_secrets_equal(struct str a, struct str b)
{
    unsigned char digest_a[SHA256_SIZE], digest_b[SHA256_SIZE];
    crypto_sha256(a, digest_a);
    crypto_sha256(b, digest_b);
    return mbedtls_ct_memcmp(digest_a, digest_b, SHA256_SIZE) == 0;
}

void hex_encode(struct buf *out, const unsigned char *bytes, size_t len)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < len; i++) {
        buf_add_char(out, digits[bytes[i] >> 4]);
        buf_add_char(out, digits[bytes[i] & 0xF]);
    }
}
