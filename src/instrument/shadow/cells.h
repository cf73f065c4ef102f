/* Numbers the locations of workgroup memory. A cell is one scalar of an ordinary variable, whose layout the driver
 * keeps to itself. Explicitly laid out blocks all overlap, so they share cells of the narrowest size that is used. */
#pragma once

#include "instrument/core/pass.h"

/* `lines` runs of `length` cells, `stride` apart. All are 32-bit unsigned values. */
struct span {
    ir_id first;
    ir_id length;
    ir_id lines;
    ir_id stride;
};

typedef ARRAY(struct span) span_list;

/* Returns the number of cells: a constant, or a specialization expression. */
ir_id cells_plan(struct pass *pass, const access_list *accesses);

bool cells_are_aliased(const struct pass *pass, const struct ir_inst *variable);

/* The cells of an access, or none if they cannot be told. Bit N of `parts` is clear if member or component N of the
 * value does not count. An index that is out of range gives cells past the last. */
span_list cells_of(struct pass *pass, struct ir_builder *b, const struct access *access, uint32_t parts);
