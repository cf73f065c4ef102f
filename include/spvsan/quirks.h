/* Ways in which a driver needs, or is much faster with, other code than a GPU's. */
#ifndef SPVSAN_QUIRKS_H
#define SPVSAN_QUIRKS_H

#include <spvsan/common.h>

enum {
    /* For correctness. */
    SPVSAN_QUIRK_RUNS_SKIPPED_LOADS = 1 << 0, /* It runs a short branch, and its uniform loads, with no lane active. */
    SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS = 1 << 1, /* A whole subgroup gets the array length of its first lane's buffer. */
    /* It aborts on the size of a storage image whose index it cannot prove uniform, unless that is marked NonUniform.
     * The mark needs Vulkan 1.2 or VK_EXT_descriptor_indexing. */
    SPVSAN_QUIRK_QUERIES_NEED_NONUNIFORM = 1 << 2,
    SPVSAN_QUIRK_CUTS_HELPER_LOOPS =
        1 << 3, /* A helper invocation leaves a loop early, with garbage for its results. */
    /* It follows a heap's mapping above the guard, and moves that back inside only if nothing is in the way. */
    SPVSAN_QUIRK_FOLLOWS_MAPPINGS_EARLY = 1 << 4,
    SPVSAN_QUIRK_BALLOTS_HAVE_HELPERS = 1 << 5, /* Its ballots are known to count helper invocations. */
    /* It runs every load at a constant offset, guarded or not, unless the device has robustBufferAccess. The host must
     * enable that, and leave it out of the parameters. */
    SPVSAN_QUIRK_NEEDS_ROBUST_DEVICE = 1 << 6,
    SPVSAN_QUIRK_TRIPS_ON_DEBUG_INFO = 1 << 7, /* Its compiler crashes on inlining a function with debug information. */
    /* Its compiler crashes on a shader with too much code. Loops then stay rolled, and if that is not enough, kinds
     * are left out: see `omitted_checks` in spvsan_shader_info. */
    SPVSAN_QUIRK_LIMITS_CODE_SIZE = 1 << 8,
    SPVSAN_QUIRKS_FOR_CORRECTNESS = (1 << 16) - 1,

    /* For speed. */
    SPVSAN_QUIRK_SLOW_REGISTERS = 1 << 16, /* Its compiler takes far longer over variables than over an array. */
    SPVSAN_QUIRK_SLOW_STORES = 1 << 17,    /* Each store compiles to a branch for every lane. */
    SPVSAN_QUIRK_SLOW_SELECTS = 1 << 18,   /* In a loop, each costs a load and a store. */
    SPVSAN_QUIRK_SINKS_CODE = 1 << 19,     /* Its compiler moves code down past guards, in quadratic time. */
    SPVSAN_QUIRK_OBEYS_UNROLL = 1 << 20,   /* At any cost. */
    SPVSAN_QUIRK_ALWAYS_ROBUST = 1 << 21,  /* It tests every buffer access anyway, so robustness is free. */
};

/* As in VkDriverId. */
enum {
    SPVSAN_DRIVER_NVIDIA = 4,
    SPVSAN_DRIVER_INTEL_MESA = 6,
    SPVSAN_DRIVER_SWIFTSHADER = 10,
    SPVSAN_DRIVER_LAVAPIPE = 13,
};

/* The quirks of a VkDriverId; 0 for a driver that has none. */
SPVSAN_API uint32_t spvsan_driver_quirks(uint32_t driver_id);

#endif
