#include "analysis/interface.h"
#include "analysis/demand.h"
#include "spirv/types.h"
#include <string.h>

static uint32_t locations_in(struct leaves *leaves, struct ir_inst *type)
{
    if (type->op == SpvOpTypeVector)
        return 1 + (type->operands[1] > 2 && ir_widest_scalar(leaves->module, type) == sizeof(uint64_t));
    uint32_t parts = leaf_part_count(leaves, type);
    if (type->op != SpvOpTypeStruct)
        return parts ? parts * locations_in(leaves, ir_operand_def(leaves->module, type, 0)) : 1;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < parts; i++)
        sum += locations_in(leaves, ir_operand_def(leaves->module, type, i));
    return sum;
}

static bool is_arrayed(const struct ir_module *module, const struct ir_inst *variable, spvsan_stage stage)
{
    if (ir_decoration(module, variable->id, IR_WHOLE, SpvDecorationPatch))
        return false;
    if (variable->operands[0] == SpvStorageClassOutput)
        return stage == SPVSAN_STAGE_TESS_CONTROL || stage == SPVSAN_STAGE_MESH;
    return stage != SPVSAN_STAGE_FRAGMENT || ir_decoration(module, variable->id, IR_WHOLE, SpvDecorationPerVertexKHR);
}

static void apply_decorations(const struct ir_module *module, ir_id id, uint32_t member, struct interface_slot *slot)
{
    slot->location = ir_decoration_value(module, id, member, SpvDecorationLocation, slot->location);
    slot->component = ir_decoration_value(module, id, member, SpvDecorationComponent, slot->component);
    slot->built_in = ir_decoration_value(module, id, member, SpvDecorationBuiltIn, slot->built_in);
}

struct interface_slot interface_slot_of(struct leaves *leaves, const struct ir_inst *variable, spvsan_stage stage,
                                        uint32_t leaf)
{
    const struct ir_module *module = leaves->module;
    struct ir_inst *type = ir_pointee_type(module, variable->id);
    struct interface_slot slot = {NO_LOCATION, 0, SpvBuiltInMax};
    if (!type || leaf_count(leaves, type) == TOO_MANY_LEAVES || leaf >= leaf_count(leaves, type))
        return slot;
    apply_decorations(module, variable->id, IR_WHOLE, &slot);
    if (ir_is_array_type(type) && is_arrayed(module, variable, stage))
        leaf_descend(leaves, &type, &leaf);

    while (leaf_part_count(leaves, type) && type->op != SpvOpTypeVector) {
        struct ir_inst *whole = type;
        uint32_t part = leaf_descend(leaves, &type, &leaf);
        if (whole->op != SpvOpTypeStruct && slot.location != NO_LOCATION)
            slot.location += part * locations_in(leaves, type);
        for (uint32_t i = 0; whole->op == SpvOpTypeStruct && i <= part; i++) {
            slot.component = 0;
            if (i && slot.location != NO_LOCATION)
                slot.location += locations_in(leaves, ir_operand_def(module, whole, i - 1));
            slot.built_in = SpvBuiltInMax;
            apply_decorations(module, whole->id, i, &slot);
        }
    }
    slot.component += leaf << (ir_widest_scalar(module, type) == sizeof(uint64_t));
    slot.location += slot.location == NO_LOCATION ? 0 : slot.component / 4;
    slot.component %= 4;
    return slot;
}

void interface_inputs_read(struct ir_module *module, const char *entry_point, spvsan_stage stage,
                           uint8_t components[SPVSAN_MAX_LOCATIONS])
{
    struct leaves leaves = {module, constants_fold(module, false, NULL, 0), {module->arena}};
    const uint64_t *used_leaves = leaves_demanded(&leaves);
    bool *is_own = arena_new(module->arena, bool, module->ids.count);
    array_foreach(entry, &module->entry_points) {
        for (uint32_t i = ir_interface_start(entry);
             entry->stage == stage && strcmp(entry->name, entry_point) == 0 && i < entry->inst->count; i++)
            is_own[ir_operand_def(module, entry->inst, i)->id] = true;
    }
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->op != SpvOpLoad || ir_storage_class(module, inst->operands[0]) != SpvStorageClassInput)
            continue;
        const struct ir_inst *variable = ir_operand_def(module, inst, 0);
        for (int i = 0; i < IR_MAX_NESTING && ir_is_plain_chain(variable->op); i++)
            variable = ir_operand_def(module, variable, 0);
        uint32_t first = leaf_of_pointer(&leaves, inst->operands[0]);
        uint64_t used = used_leaves[inst->id] & first_leaves(leaf_count(&leaves, ir_def(module, inst->type)));
        for (; used && variable->op == SpvOpVariable && is_own[variable->id]; used &= used - 1) {
            struct interface_slot slot =
                interface_slot_of(&leaves, variable, stage, first + (uint32_t)lowest_bit(used));
            if (slot.location < SPVSAN_MAX_LOCATIONS)
                components[slot.location] |= 1 << slot.component;
        }
    }
}
