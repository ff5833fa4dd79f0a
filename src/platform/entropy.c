/* Randomness for the Mbed TLS that a release is built with. With musl, its own source needs /dev/urandom, which a
 * sandbox may lack, while libuv asks the kernel directly. */
#include <psa/crypto.h>
#include <uv.h>

#ifdef MBEDTLS_ENTROPY_HARDWARE_ALT

int mbedtls_hardware_poll(void *context, unsigned char *output, size_t len, size_t *written);
int mbedtls_hardware_poll(void *context, unsigned char *output, size_t len, size_t *written)
{
    (void)context;
    *written = len;
    return uv_random(NULL, NULL, output, len, 0, NULL);
}

#endif
