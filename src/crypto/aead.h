/* Authenticated encryption: AES-256-GCM, with a random nonce in front of the result. */
#pragma once

#include "base/buf.h"

struct aead_key {
    unsigned char bytes[32];
};

/* `label` is not stored, and must be the same to decrypt. Each appends to `out`, or returns false. */
bool aead_encrypt(const struct aead_key *key, struct str label, struct str plain, struct buf *out);
bool aead_decrypt(const struct aead_key *key, struct str label, struct str sealed, struct buf *out);
