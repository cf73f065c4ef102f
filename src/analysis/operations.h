/* Sorts of instruction that several analyses must tell apart. */
#pragma once

#include "analysis/pointer.h"

struct operand_span {
    uint32_t first;
    uint32_t end;
};

/* The operands, all ids, that alone decide the result. Empty, with an `end` of 0, if anything else has a say. */
struct operand_span pure_inputs(const struct ir_module *module, const struct ir_inst *inst);

/* Whether a component of the result depends on other components of an operand that has as many. */
bool mixes_components(const struct ir_module *module, const struct ir_inst *inst);

/* Whether an OpLoad has no memory operand that orders it or makes it volatile. */
bool is_plain_load(const struct ir_inst *load);

/* Function and Private variables. */
bool is_invocation_memory(const struct pointer *pointer);
/* Push constants and uniform buffers, which are the same for a whole command. */
bool is_constant_memory(const struct ir_module *module, const struct pointer *pointer);

/* What an integer comparison asks of its left operand. */
struct ordering {
    bool is_signed;
    bool below;
    bool strict;
};

/* False for any other opcode, tests of equality included. */
bool ordering_of(uint32_t op, struct ordering *ordering);

bool ends_invocation(uint32_t op);
/* Those, and demotion. */
bool ends_stores(uint32_t op);

/* The invocations that an OpControlBarrier, or a cooperative matrix type, unites. SpvScopeInvocation for any other
 * instruction, and where the scope is unknown. */
SpvScope execution_scope(const struct constants *constants, const struct ir_inst *inst);

/* Whether every invocation of the workgroup must reach the instruction together. */
bool joins_workgroup(const struct constants *constants, const struct ir_module *module, const struct ir_inst *inst);

/* Whether the block that `terminator` ends has a constant condition that leads away from its successor `to`. */
bool never_branches_to(const struct constants *constants, const struct ir_inst *terminator, const struct ir_block *to);
