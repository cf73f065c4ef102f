/* Splits an instruction's operand words as the grammar says. */
#pragma once

#include "spirv/ir.h"

struct ir_operand {
    /* Never a pair: its halves come one by one. Words that a newer grammar would explain are literal integers. */
    enum grammar_kind kind;
    uint32_t index; /* Of its first word, in inst->operands. */
    uint32_t words;
};

/* Calls `visit` for each operand in order, the parameters of an enumerant after it. */
void ir_visit_operands(const struct ir_module *module, const struct ir_inst *inst,
                       void (*visit)(const struct ir_inst *inst, struct ir_operand operand, void *data), void *data);

/* Calls `visit` for each operand that is an id, which it may change. */
void ir_visit_ids(const struct ir_module *module, struct ir_inst *inst,
                  void (*visit)(struct ir_inst *inst, ir_id *id, void *data), void *data);

/* The operand that holds the first parameter of `bit` in the mask at operand `mask_index`. 0 if the instruction has
 * no such mask or the bit is clear. */
uint32_t ir_mask_parameter(const struct ir_module *module, const struct ir_inst *inst, uint32_t mask_index,
                           enum grammar_kind kind, uint32_t bit);

/* The operand after the mask at `mask_index` and all its parameters. */
uint32_t ir_mask_end(const struct ir_inst *inst, uint32_t mask_index, enum grammar_kind kind);
