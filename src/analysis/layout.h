/* Where values lie in explicitly laid out memory, from the module's own decorations. */
#pragma once

#include "analysis/constants.h"

/* A type in its place: how a matrix is laid out is said by the struct member that holds it. */
struct placed_type {
    struct ir_inst *type; /* NULL behind an untyped pointer. */
    uint32_t matrix_stride;
    bool row_major; /* For a vector: it is a column of a row-major matrix. */
};

struct layouts {
    struct ir_module *module;
    const struct constants *constants;
    struct map last_members; /* By struct: the Offset decoration that is highest. */
};

/* An array whose length is a specialization constant of unknown value. */
struct open_array {
    ir_id length;
    uint32_t stride;
};

/* From a value's first byte to its last, so without trailing padding: `bytes`, plus (length - 1) * stride for each
 * open array. */
struct extent {
    uint64_t bytes; /* At most EXTENT_HUGE. */
    ARRAY(struct open_array) open_arrays;
};

#define EXTENT_HUGE ((uint64_t)UINT32_MAX)

/* `base` + `count` * `stride`, or EXTENT_HUGE if that is more. */
uint64_t layout_advance(uint64_t base, uint64_t count, uint64_t stride);

/* Steps into a member, and returns its offset. */
uint32_t layout_enter_member(const struct ir_module *module, struct placed_type *place, uint32_t member);
/* Steps into an element of an array, matrix or vector, and returns the stride. */
uint32_t layout_enter_element(const struct ir_module *module, struct placed_type *place);

struct extent layout_extent(struct layouts *layouts, struct placed_type place);
