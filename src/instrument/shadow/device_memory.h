/* Where in the device's memory an access lands, and the routines of memory.comp that judge it there. */
#pragma once

#include "instrument/resolve/descriptor.h"

#define call_routine(pass, b, name, ...) routine_call(pass, b, name, IR_WORDS(__VA_ARGS__))
ir_id routine_call(struct pass *pass, struct ir_builder *b, const char *name, const ir_id *arguments, size_t count);
/* The routines' `execution` and `head`. */
ir_id execution_address(struct pass *pass, struct ir_builder *b);
ir_id execution_head(struct pass *pass, struct ir_builder *b);

/* An access to a buffer or an image that the layer follows. */
struct tracked {
    const struct access *access;
    struct descriptor descriptor; /* Its `location` is 0 for a device address. */
    bool is_image;
};

/* Calls `check` for each, with a builder before it, if the kind is on. */
void each_tracked_access(struct pass *pass, spvsan_kind kind,
                         void (*check)(struct pass *pass, struct ir_builder *b, const struct tracked *use));
/* With the descriptor named. */
struct fault tracked_fault(struct pass *pass, struct ir_builder *b, const struct tracked *use, spvsan_kind kind,
                           ir_id when);

struct buffer_place {
    ir_id address; /* 0 in the shader if the descriptor is unusable, or the access leaves its range. */
    ir_id size;
    ir_id offset, range; /* 0 for a device address. */
};
struct buffer_place buffer_place_of(struct pass *pass, struct ir_builder *b, const struct tracked *use);
/* What find_shadow() gives for it. */
ir_id buffer_shadow(struct pass *pass, struct ir_builder *b, const struct tracked *use,
                    const struct buffer_place *place);

/* The routines' `target` and `chosen`. */
ir_id image_target(struct pass *pass, struct ir_builder *b, const struct tracked *use);
ir_id image_chosen(struct pass *pass, struct ir_builder *b, const struct tracked *use);
/* What find_texel() gives for a texel that the access surely touches; 0 if none is known. */
ir_id image_texel(struct pass *pass, struct ir_builder *b, const struct tracked *use);

/* The bits of one leaf of a value: all of them, or of a 64-bit one, those of its two words combined. 0 if unknown. */
ir_id leaf_bits(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf, uint32_t bytes);
