/* How far a cooperative matrix that is loaded or stored through a tensor layout reaches. */
#ifndef INSTRUMENT_TENSOR_H
#define INSTRUMENT_TENSOR_H

#include "instrument/tensor_state.h"

/* An element that the access is sure to touch, if it touches any: so a report on it is never false. It is the last
 * one wherever the matrix covers whole lines of the slice. */
struct tensor_reach {
    ir_id touches;
    ir_id last; /* In bytes from the pointer, to the element's start. */
    uint32_t element_size;
};

bool is_tensor_access(const struct access *access);

/* The access's layout; NULL, with a blind spot noted, if it cannot be followed. */
const struct tensor_state *tensor_layout_of(struct pass *pass, const struct access *access);

/* The function that reads memory in the instruction's stead; 0 if there is none. */
ir_id tensor_decoder_of(const struct ir_module *module, const struct access *access);

/* For an access that has none. */
struct tensor_reach tensor_reach_of(struct pass *pass, struct ir_builder *b, const struct access *access);

#endif
