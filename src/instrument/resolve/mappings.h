/* Which heap mapping a variable with a set and binding has. */
#pragma once

#include "instrument/core/pass.h"

void mappings_init(struct pass *pass);
/* NULL if the variable has none. */
const spvsan_mapping *mapping_of(const struct pass *pass, const struct ir_inst *variable);
bool mapping_has_descriptors(const spvsan_mapping *mapping);
bool mapping_has_address(const spvsan_mapping *mapping);
bool mapping_reads_record(const spvsan_mapping *mapping);
/* A shader may have one shader-record block, so where it has its own, the mapping's part cannot be read. */
bool mapping_can_be_followed(const struct pass *pass, const spvsan_mapping *mapping);
