#include "analysis/variance.h"

#include "spirv/operands.h"
#include "spirv/types.h"

enum {
    ALL_COMPONENTS = 0xFF
};

struct variance {
    struct ir_module *module;
    size_t bound;
    uint8_t *masks;    /* By id, a bit for each component that varies; for a pointer, of what is loaded through it. */
    uint8_t wide_axes; /* Along which every entry point's workgroup is more than one invocation. */
};

static uint8_t mask_of(const struct variance *variance, ir_id value)
{
    return value < variance->bound ? variance->masks[value] : 0;
}

bool variance_is_plain(const struct variance *variance, ir_id value)
{
    return mask_of(variance, value) != 0;
}

static uint8_t of_component(uint8_t mask, uint64_t component)
{
    return component < 8 && (mask >> component & 1) ? ALL_COMPONENTS : 0;
}

static uint8_t of_input(const struct variance *variance, const struct ir_inst *variable)
{
    const struct ir_module *module = variance->module;
    switch (ir_decoration_value(module, variable->id, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax)) {
    case SpvBuiltInGlobalInvocationId:
    case SpvBuiltInLocalInvocationId:
        return variance->wide_axes;
    case SpvBuiltInLocalInvocationIndex:
        return variance->wide_axes ? ALL_COMPONENTS : 0;
    case SpvBuiltInFragCoord:
    case SpvBuiltInVertexIndex:
    case SpvBuiltInSubgroupLocalInvocationId:
        return ALL_COMPONENTS;
    default:
        return 0;
    }
}

static uint8_t of_chain(const struct variance *variance, const struct ir_inst *chain)
{
    for (uint32_t i = 1; i < chain->count; i++) {
        if (mask_of(variance, chain->operands[i]))
            return ALL_COMPONENTS;
    }
    uint8_t base = mask_of(variance, chain->operands[0]);
    uint64_t component;
    if (base != ALL_COMPONENTS && chain->count == 2 &&
        ir_literal_value(variance->module, chain->operands[1], &component))
        return of_component(base, component);
    return base == ALL_COMPONENTS ? base : 0;
}

static uint8_t of_shuffle(const struct variance *variance, const struct ir_inst *inst)
{
    uint32_t first_count = ir_component_count(variance->module, ir_type_of(variance->module, inst->operands[0]));
    uint8_t mask = 0;
    for (uint32_t i = 2; i < MIN(inst->count, 10); i++) {
        bool is_second = inst->operands[i] >= first_count;
        uint32_t component = inst->operands[i] - (is_second ? first_count : 0);
        mask |= of_component(mask_of(variance, inst->operands[is_second]), component) & 1 << (i - 2);
    }
    return mask;
}

static void add_operand(struct ir_inst *inst, ir_id *id, void *data)
{
    struct variance *variance = data;
    variance->masks[inst->id] |= mask_of(variance, *id);
}

static void follow(struct variance *variance, const struct ranges *ranges, struct ir_inst *inst)
{
    uint8_t *mask = &variance->masks[inst->id];
    uint8_t group = grammar_opcode(inst->op)->group;
    if (inst->op == SpvOpVariable && inst->operands[0] == SpvStorageClassInput)
        *mask = of_input(variance, inst);
    else if (ir_is_plain_chain(inst->op))
        *mask = of_chain(variance, inst);
    else if (inst->op == SpvOpLoad || inst->op == SpvOpCopyObject)
        *mask = mask_of(variance, inst->operands[0]) | mask_of(variance, range_original(ranges, inst->id));
    else if (inst->op == SpvOpCompositeExtract)
        *mask = of_component(mask_of(variance, inst->operands[0]), inst->count == 2 ? inst->operands[1] : UINT64_MAX);
    else if (inst->op == SpvOpVectorShuffle)
        *mask = of_shuffle(variance, inst);
    else if (group == CLASS_ARITHMETIC || group == CLASS_BIT || group == CLASS_CONVERSION || inst->op == SpvOpPhi)
        ir_visit_ids(variance->module, inst, add_operand, variance);
}

struct variance *variance_find(struct ir_module *module, const struct constants *constants, const struct ranges *ranges)
{
    struct variance *variance = arena_new(module->arena, struct variance, 1);
    *variance = (struct variance){module, module->ids.count, arena_new(module->arena, uint8_t, module->ids.count), 7};
    array_foreach(entry, &module->entry_points) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t size;
            if (!constant_workgroup_size(constants, entry, axis, &size) || size == 1)
                variance->wide_axes &= ~(1 << axis);
        }
    }
    ir_foreach(inst, &module->markers[IR_GLOBALS], &module->markers[IR_SECTION_COUNT]) {
        if (inst->type)
            follow(variance, ranges, inst);
    }
    return variance;
}
