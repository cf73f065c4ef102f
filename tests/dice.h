/* Seeded random numbers, the same on every machine. */
#ifndef TESTS_DICE_H
#define TESTS_DICE_H

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct dice {
    uint64_t state; /* Starts as the seed. */
};

static inline uint32_t roll_word(struct dice *dice)
{
    uint64_t mixed = dice->state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
    return (uint32_t)(mixed >> 32);
}

/* Like rand_r(), which Windows lacks. */
static inline int next_random(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return (int)(roll_word(&(struct dice){*seed}) >> 1);
}

/* From 0 to `sides` - 1. */
static inline uint32_t roll(struct dice *dice, uint64_t sides)
{
    return (uint32_t)(roll_word(dice) * sides >> 32);
}

static inline bool one_in(struct dice *dice, uint32_t sides)
{
    return roll(dice, sides) == 0;
}

#define ROLL_FROM(dice, array) ((array)[roll(dice, COUNT_OF(array))])

/* Mostly a small number, or one next to a power of two or to its negative. */
static inline uint32_t roll_edge(struct dice *dice)
{
    static const uint32_t centers[] = {0, 0, 1U << 31, 1U << 16, 32};
    uint32_t near = roll(dice, 5) - 2;
    switch (roll(dice, 8)) {
    case 0:
        return roll_word(dice);
    case 1:
        return (1U << roll(dice, 32)) + near;
    case 2:
    case 3:
    case 4:
        return ROLL_FROM(dice, centers) + near;
    default:
        return roll(dice, 18);
    }
}

#endif
