/* How far a cooperative matrix that is loaded or stored through a tensor layout reaches. */
#pragma once

#include "instrument/core/pass.h"

/* An element that the access is sure to touch, if it touches any: so a report on it is never false. It is the last
 * one wherever the matrix covers whole lines of the slice. */
struct tensor_reach {
    ir_id touches;
    ir_id last;            /* In bytes from the pointer, to the element's start. */
    uint32_t element_size; /* 1 with a decode function, which need not read the whole of its block. */
};

bool is_tensor_access(const struct access *access);

/* The parameter in which a decode function gets its block; NULL if it has none. */
const struct ir_inst *tensor_block_parameter(const struct ir_function *function);

struct tensor_reach tensor_reach_of(struct pass *pass, struct ir_builder *b, const struct access *access);
