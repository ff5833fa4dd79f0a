/* The key that the forge's tokens are encrypted under. It has a file of its own, so a copy of the store is no use. */
#pragma once

#include "base/arena.h"
#include "crypto/aead.h"

/* Makes the file if there is none. Returns why that or reading it failed, or NULL. */
const char *key_load(struct arena *arena, const char *path, struct aead_key *key);

/* Encrypts to text that the store can hold. It is empty on failure. `label` must be the same to decrypt. */
struct str key_encrypt(struct arena *arena, const struct aead_key *key, struct str label, struct str plain);
bool key_decrypt(struct arena *arena, const struct aead_key *key, struct str label, struct str text, struct str *plain);
