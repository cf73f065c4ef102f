#include "instrument/core/pass.h"

uint32_t pass_stages(const struct pass *pass, const struct ir_inst *inst)
{
    if (!inst->offset || !inst->block || !flow_of(pass->flow, inst->block)->order)
        return 0;
    return pass->calls->nodes[inst->block->function->index].stages;
}

void pass_each_instruction(struct pass *pass,
                           void (*check)(struct pass *pass, struct ir_builder *b, struct ir_inst *inst))
{
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (pass_stages(pass, inst)) {
            struct ir_builder b = ir_before(pass->module, inst);
            check(pass, &b, inst);
        }
    }
}

struct range pass_range(const struct pass *pass, ir_id value, const struct ir_inst *inst)
{
    uint64_t constant;
    if (pass->params.unoptimized && !constant_value(pass->constants, value, &constant))
        return RANGE_ANY;
    return range_at(pass->ranges, value, inst->block);
}

bool pass_is_signed(const struct pass *pass, ir_id value)
{
    const struct ir_inst *type = ir_scalar_type(pass->module, ir_type_of(pass->module, value));
    return type->op == SpvOpTypeInt && type->operands[1];
}

bool pass_computes_element(const struct pass *pass, const struct pointer *pointer)
{
    uint64_t constant;
    return pointer->element && !constant_value(pass->constants, pointer->element->index, &constant);
}

ir_id pass_index(const struct pass *pass, struct ir_builder *b, ir_id value)
{
    uint64_t constant;
    if (!constant_value(pass->constants, value, &constant))
        return ir_to_index(b, value);
    uint32_t bits = 8 * ir_widest_scalar(pass->module, ir_type_of(pass->module, value));
    if (bits && bits < 32 && pass_is_signed(pass, value) && constant >> (bits - 1))
        constant |= UINT32_MAX << bits;
    return ir_imm(b, (uint32_t)MIN(constant, UINT32_MAX));
}

ir_id pass_add_private(struct pass *pass, ir_id type)
{
    ir_id variable = ir_add_variable(pass->module, SpvStorageClassPrivate, type);
    arena_push(pass->arena, &pass->variables, variable);
    return variable;
}

static void note(struct pass *pass, spvsan_gap gap)
{
    spvsan_gap last = pass->gaps.count ? pass->gaps.items[pass->gaps.count - 1] : (spvsan_gap){0};
    if (!last.reason || last.word_offset != gap.word_offset || (last.blind_spot && !gap.blind_spot))
        arena_push(pass->arena, &pass->gaps, gap);
}

void pass_note_gap(struct pass *pass, const struct ir_inst *inst, const char *reason)
{
    note(pass, (spvsan_gap){inst->offset, false, reason});
}

void pass_note_blind_spot(struct pass *pass, const struct ir_inst *inst, const char *reason)
{
    note(pass, (spvsan_gap){inst->offset, true, reason});
}

void *pass_add_state(const struct pass *pass, const void *key, const void *initial, size_t size)
{
    void *state = arena_copy(pass->arena, initial, 1, size);
    map_put(pass->states, (uintptr_t)key, state);
    return state;
}
