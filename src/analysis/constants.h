/* The values of integer and boolean constants, with specialization expressions folded. */
#pragma once

#include "spirv/ir.h"

struct constants;

/* Unless `specialized`, whatever depends on a specialization constant is unknown. Otherwise those not in `values`
 * have their defaults. */
struct constants *constants_fold(struct ir_module *module, bool specialized, const spvsan_constant *values,
                                 uint32_t value_count);

/* A scalar's bits, zero-extended. False if the id is no constant, or its value is unknown. */
bool constant_value(const struct constants *constants, ir_id id, uint64_t *value);
bool constant_component(const struct constants *constants, ir_id vector, uint32_t index, uint64_t *value);

/* One dimension of an entry point's workgroup. False if it has none, or the size is unknown. */
bool constant_workgroup_size(const struct constants *constants, const struct ir_entry_point *entry, uint32_t axis,
                             uint32_t *size);
