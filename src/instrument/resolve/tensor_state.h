/* Tensor layouts and views (SPV_NV_tensor_addressing) are opaque, so the shader keeps a copy of their numbers beside
 * each one, through variables, phis and calls. */
#pragma once

#include "instrument/core/pass.h"

enum {
    TENSOR_MAX_RANK = 5
};

enum tensor_field {
    TENSOR_SIZE,
    TENSOR_STRIDE,
    /* A view has only its clip after those two. */
    TENSOR_BLOCK,
    TENSOR_OFFSET,
    TENSOR_SPAN,
    TENSOR_FIELD_COUNT
};

enum tensor_clip {
    CLIP_ROW_OFFSET,
    CLIP_ROW_SPAN,
    CLIP_COLUMN_OFFSET,
    CLIP_COLUMN_SPAN,
    CLIP_COUNT
};

/* 32-bit unsigned values; 0 where the type has none. */
struct tensor_state {
    const struct ir_inst *type;
    uint32_t rank;
    ir_id fields[TENSOR_FIELD_COUNT][TENSOR_MAX_RANK];
    ir_id clip[CLIP_COUNT];
};

/* Whether it is a layout or a view. It may be NULL. */
bool tensor_is_state_type(const struct ir_inst *type);

/* NULL if the module keeps any layout or view where it cannot be followed, such as in an array. */
const struct tensor_state *tensor_state_of(struct pass *pass, ir_id value);

/* These fold constants. The divisor may be 0, which counts as 1. */
ir_id tensor_min(struct ir_builder *b, ir_id left, ir_id right);
ir_id tensor_divide(struct ir_builder *b, ir_id value, ir_id divisor);
