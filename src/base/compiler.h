/* What differs between compilers: Microsoft's on one side, and GCC and Clang on the other. */
#pragma once

#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

#define PRINTF_LIKE(format_index, first_argument)
#define NEVER_NULL
#define PREFETCH(address) ((void)(address))

/* The place of a word's lowest or highest set bit. The word is not 0. */
static inline int lowest_bit(uint64_t word)
{
    unsigned long place;
    _BitScanForward64(&place, word);
    return (int)place;
}

static inline int highest_bit(uint64_t word)
{
    unsigned long place;
    _BitScanReverse64(&place, word);
    return (int)place;
}
#else
#ifdef __clang__
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#else /* To MinGW's GCC, `printf` means the formats of Microsoft's old library. */
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(gnu_printf, format_index, first_argument)))
#endif
#define NEVER_NULL __attribute__((returns_nonnull))
#define PREFETCH(address) __builtin_prefetch(address)

static inline int lowest_bit(uint64_t word)
{
    return __builtin_ctzll(word);
}

static inline int highest_bit(uint64_t word)
{
    return 63 - __builtin_clzll(word);
}
#endif

static inline int count_bits(uint64_t word)
{
    int count = 0;
    for (; word; word &= word - 1)
        count++;
    return count;
}

static inline uint32_t swap_bytes(uint32_t word)
{
    return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

/* ARM's atomics and C's fences order memory between processors alone. A device is in the outer shareable domain. */
#if defined(__aarch64__)
#define DEVICE_BARRIER() __asm__ volatile("dmb osh" ::: "memory")
#elif defined(_M_ARM64)
#define DEVICE_BARRIER() __dmb(_ARM64_BARRIER_OSH)
#else
#define DEVICE_BARRIER() ((void)0)
#endif
