/* Follows, in the shader, the mapping of a variable that has a set and binding, as the driver will. */
#pragma once

#include "instrument/core/pass.h"

struct heap_place {
    ir_id offset;
    ir_id is_known; /* False where there is no place to check, as with an embedded sampler. */
    ir_id is_lost;  /* The mapping takes its index from an address that is misaligned, or in no live buffer. */
};

struct heap_place heap_nowhere(struct ir_module *module);

/* These take a pointer whose origin is its variable. */

/* Of its descriptor, or of the data that stands for it. */
struct heap_place mapping_place(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap);
/* The part of that offset which needs no memory to be read; 0 if there is no place. */
ir_id mapping_least_offset(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap);

/* The device address that a mapping leads to, unless *is_lost. */
ir_id mapping_start(struct pass *pass, struct ir_builder *b, const spvsan_mapping *mapping, ir_id *is_lost);

/* The address in push data that a variable's mapping follows to an index or to another address. */
ir_id mapping_pushed_address(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap);
