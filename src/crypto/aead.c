#include "crypto/aead.h"

#include <psa/crypto.h>

#include "crypto/crypto.h"

enum { NONCE_BYTES = 12, TAG_BYTES = 16 };

static bool transform(const struct aead_key *key, psa_key_usage_t usage, const char *nonce, struct str label,
                      struct str input, struct buf *out)
{
    psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
    psa_set_key_type(&attributes, PSA_KEY_TYPE_AES);
    psa_set_key_algorithm(&attributes, PSA_ALG_GCM);
    psa_set_key_usage_flags(&attributes, usage);
    psa_key_id_t id;
    crypto_start();
    if (psa_import_key(&attributes, key->bytes, sizeof key->bytes, &id) != PSA_SUCCESS)
        return false;
    size_t room = input.len + TAG_BYTES, len = 0;
    psa_status_t status = (usage == PSA_KEY_USAGE_ENCRYPT ? psa_aead_encrypt : psa_aead_decrypt)(
        id, PSA_ALG_GCM, (const uint8_t *)nonce, NONCE_BYTES, (const uint8_t *)label.data, label.len,
        (const uint8_t *)input.data, input.len, (uint8_t *)buf_reserve(out, room), room, &len);
    psa_destroy_key(id);
    out->len += status == PSA_SUCCESS ? len : 0;
    return status == PSA_SUCCESS;
}

bool aead_encrypt(const struct aead_key *key, struct str label, struct str plain, struct buf *out)
{
    char nonce[NONCE_BYTES];
    crypto_random(nonce, sizeof nonce);
    buf_add(out, (struct str){nonce, sizeof nonce});
    return transform(key, PSA_KEY_USAGE_ENCRYPT, nonce, label, plain, out);
}

bool aead_decrypt(const struct aead_key *key, struct str label, struct str sealed, struct buf *out)
{
    return sealed.len >= NONCE_BYTES + TAG_BYTES &&
           transform(key, PSA_KEY_USAGE_DECRYPT, sealed.data, label, str_skip(sealed, NONCE_BYTES), out);
}
