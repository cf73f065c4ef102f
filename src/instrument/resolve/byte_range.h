/* The bytes that an access touches, as the shader computes them. They stop at UINT32_MAX. */
#pragma once

#include "instrument/core/pass.h"

/* index * scale + bias. Where one index decides the offset, it is left unscaled, so that the check can compare it
 * with a limit that was divided beforehand. */
struct byte_offset {
    ir_id index;
    uint32_t scale;
    uint32_t bias;
    bool is_signed;
};

/* From the start of the pointer's variable, or of its element in an array of descriptors. */
struct byte_offset byte_offset_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);

/* The same as one number. */
ir_id byte_total_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);

/* From the pointer to the last byte: a constant where it can be, and 1 where it is unknown. */
ir_id byte_size_of(struct pass *pass, struct ir_builder *b, const struct access *access);

/* The rows or columns of a cooperative matrix in memory. */
struct matrix_lines {
    ir_id count, length;
    ir_id stride;
    uint32_t unit; /* Bytes in what the stride counts. */
    uint32_t component_size;
};

/* False for a vendor's own layout. */
bool matrix_lines_of(struct pass *pass, struct ir_builder *b, const struct access *access, struct matrix_lines *lines);
