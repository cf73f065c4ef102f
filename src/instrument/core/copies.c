#include "instrument/core/copies.h"

#include "spirv/operands.h"

/* Gives `half` the memory operands at `mask_index` of the copy, less the bit that only the other half may have. */
static void add_memory_operands(struct ir_module *module, struct ir_inst *half, const struct ir_inst *copy,
                                uint32_t mask_index, uint32_t unwanted)
{
    half->offset = copy->offset;
    if (mask_index >= copy->count)
        return;
    uint32_t dropped = ir_mask_parameter(module, copy, mask_index, KIND_MEMORY_ACCESS, unwanted);
    ir_append_operands(module, half, IR_WORDS(copy->operands[mask_index] & ~unwanted));
    for (uint32_t i = mask_index + 1; i < ir_mask_end(copy, mask_index, KIND_MEMORY_ACCESS); i++) {
        if (i != dropped)
            ir_append_operands(module, half, IR_WORDS(ir_operand(module, copy, i)));
    }
}

static void split_copy(struct ir_module *module, struct ir_inst *copy)
{
    const struct ir_inst *type = ir_pointee_type(module, copy->operands[1]);
    if (!type)
        type = ir_pointee_type(module, copy->operands[0]);
    if (!type)
        ir_malformed(module, copy, "neither pointer has a type");

    /* A second mask is the source's; a single one is for both. */
    uint32_t second_mask = ir_mask_end(copy, 2, KIND_MEMORY_ACCESS);
    struct ir_builder b = ir_before(module, copy);
    ir_id value = ir_emit(&b, SpvOpLoad, type->id, copy->operands[1]);
    add_memory_operands(module, copy->prev, copy, second_mask < copy->count ? second_mask : 2,
                        SpvMemoryAccessMakePointerAvailableMask);
    ir_store(&b, copy->operands[0], value);
    add_memory_operands(module, copy->prev, copy, 2, SpvMemoryAccessMakePointerVisibleMask);
    ir_unlink(copy);
}

static bool is_copy(uint32_t op)
{
    return op == SpvOpCopyMemory;
}

void split_copies(struct pass *pass)
{
    struct ir_module *module = pass->module;
    if (!ir_has_opcode(module, is_copy))
        return;
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (is_copy(inst->op) && inst->block)
            split_copy(module, inst);
    }
}
