#pragma once

#include <stddef.h>
#include <stdint.h>

/* XXH3, so the same in every run. Chain calls through `seed`. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
