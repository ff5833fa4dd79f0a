/* Hashes and randomness from Mbed TLS, and bytes as text. */
#pragma once

#include "base/arena.h"

#define SHA256_SIZE 32

/* Starts the library. The functions here and in tls.h call it themselves. */
void crypto_start(void);
void crypto_sha256(struct str data, unsigned char digest[SHA256_SIZE]);
/* The hash by which git names an object: SHA-256 if that has `size` bytes, and else SHA-1. It lives in the arena. */
struct object_hash *object_hash_new(struct arena *arena, size_t size);
void object_hash_add(struct object_hash *hash, struct str bytes);
/* Appends it in hexadecimal. */
void object_hash_finish(struct object_hash *hash, struct buf *out);
void crypto_random(void *bytes, size_t len);
/* Appends 2 * `len` hexadecimal digits of randomness. */
void crypto_add_random_hex(struct buf *out, size_t len);
/* Takes the same time wherever the two differ. */
bool crypto_secrets_equal(struct str a, struct str b);

void hex_encode(struct buf *out, const unsigned char *bytes, size_t len);
void base64_encode(struct buf *out, struct str data);
/* Standard alphabet, padded; line breaks are allowed. */
bool base64_decode(struct buf *out, struct str text);
