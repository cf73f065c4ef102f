/* The table in which the layer's shader finds an acceleration structure by its address: open addressing, from the slot
 * that STRUCTURE_HOME gives. Shared with GLSL, so it has only macros. */
#pragma once

#define STRUCTURE_SLOTS (1 << 17)
#define STRUCTURE_PROBES 128
#define STRUCTURE_HOME(low, high) ((((low) >> 8) + (high)*0x01000193u) * 0x9E3779B1u >> 15)

/* The words of a slot. The host writes the first three, and the shader the rest, as each build executes. */
#define STRUCTURE_ADDRESS 0
#define STRUCTURE_HOST_FLAGS 2
#define STRUCTURE_FLAGS 3
#define STRUCTURE_SUMS                                                                                                 \
    4 /* Of its last build: a hash of the indices, one of the inactive primitives, and their count. */
#define STRUCTURE_WORDS 8

#define STRUCTURE_BUILT 1 /* From the host, it means filled in a way that the shader did not see. */
#define STRUCTURE_TOP_LEVEL 2
#define STRUCTURE_DESTROYED 4
