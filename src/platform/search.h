/* memchr, memrchr, memmem and strcasestr, for the C libraries whose own are slow or missing. */
#pragma once

#include <stddef.h>

void *search_byte(const void *text, int byte, size_t len) __attribute__((pure));
void *search_last_byte(const void *text, int byte, size_t len) __attribute__((pure));
/* Its time is linear, whatever the input. */
void *search_bytes(const void *text, size_t len, const void *wanted, size_t wanted_len);
/* For a short `wanted`, in ASCII's letter case. */
char *search_nocase(const char *text, const char *wanted);
