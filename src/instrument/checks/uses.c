/* The sinks of undefined values: conditions, indices, addresses, coordinates, and what leaves the shader. */
#include "analysis/interface.h"
#include "instrument/checks/checks.h"
#include "instrument/resolve/image_size.h"
#include "instrument/shadow/tags.h"
#include "spirv/grammar.h"
#include <string.h>

static uint32_t format_components(const struct ir_inst *image)
{
    const char *name =
        image->count > IMAGE_FORMAT && grammar_enumerant(KIND_IMAGE_FORMAT, image->operands[IMAGE_FORMAT])
            ? grammar_enumerant(KIND_IMAGE_FORMAT, image->operands[IMAGE_FORMAT])->name
            : "";
    return strncmp(name, "Rgb", 3) == 0 ? 4 : strncmp(name, "R11", 3) == 0 ? 3 : strncmp(name, "Rg", 2) == 0 ? 2 : 1;
}

static uint64_t consumed_leaves(struct pass *pass, const struct ir_inst *variable, uint32_t stages, uint32_t first,
                                uint32_t count)
{
    uint64_t consumed = 0;
    for (uint32_t leaf = 0; leaf < MIN(count, MAX_VALUE_LEAVES); leaf++) {
        struct interface_slot slot =
            interface_slot_of(&pass->leaves, variable, (spvsan_stage)lowest_bit(stages), first + leaf);
        bool is_taken = slot.built_in == SpvBuiltInPosition
                            ? pass->params.pipeline & SPVSAN_PIPELINE_RASTERIZES
                            : slot.location < SPVSAN_MAX_LOCATIONS &&
                                  !ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationIndex, 0) &&
                                  pass->params.consumed_outputs[slot.location] >> slot.component & 1;
        consumed |= (uint64_t)is_taken << leaf;
    }
    return consumed;
}

bool stores_outside(const struct access *access, ir_id *value, uint64_t *leaves)
{
    const struct ir_inst *inst = access->inst;
    SpvStorageClass storage = access->pointer->storage;
    bool is_buffer = storage_has_descriptors(storage) || storage == SpvStorageClassPhysicalStorageBuffer;
    uint32_t operand = inst->op == SpvOpImageWrite                               ? 2
                       : inst->op == SpvOpStore || access->kind == ACCESS_MATRIX ? 1
                       : inst->op == SpvOpAtomicCompareExchange                  ? 4
                       : access->atomic                                          ? 3
                                                                                 : UINT32_MAX;
    if (!access->writes || (!is_buffer && access->kind != ACCESS_TEXEL) || operand >= inst->count)
        return false;
    *value = inst->operands[operand];
    *leaves = inst->op == SpvOpImageWrite ? first_leaves(format_components(access->place.type)) : UINT64_MAX;
    return true;
}

static void check_access_uses(struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    struct sink sink = {access->inst, .leaves = 1};
    for (const struct index_step *step = pointer->steps; step; step = step->outer)
        sink_add(pass, (struct sink){access->inst, step->index, 1});
    if (pointer->element)
        sink_add(pass, (struct sink){access->inst, pointer->element->index, 1});
    if (pointer->storage == SpvStorageClassPhysicalStorageBuffer)
        sink_add(pass, (struct sink){access->inst, access->target, 1});
    if ((access->kind == ACCESS_TEXEL || access->kind == ACCESS_SAMPLE) &&
        (pointer->texel || access->inst->count > 1)) {
        const uint32_t *type = access->place.type->operands;
        uint32_t axes = image_axes(access->place.type) + (type[IMAGE_ARRAYED] || type[IMAGE_DIM] == SpvDimCube);
        sink_add(pass, (struct sink){access->inst, image_texel_operand(access, 1), first_leaves(axes)});
    }

    if (access->inst->op == SpvOpStore && pointer->storage == SpvStorageClassOutput &&
        pointer->origin == ORIGIN_VARIABLE) {
        uint32_t first = leaf_of_pointer(&pass->leaves, access->target);
        sink_add(pass, (struct sink){access->inst, access->inst->operands[1],
                                     consumed_leaves(pass, pointer->root, pass_stages(pass, access->inst), first,
                                                     leaf_count(&pass->leaves, access->place.type))});
    } else if (stores_outside(access, &sink.value, &sink.leaves)) {
        sink_add(pass, sink);
    }
}

static void check_outputs(struct pass *pass, struct ir_inst *inst)
{
    const struct ir_entry_point *entry = &pass->module->entry_points.items[0];
    bool hands_over = entry->stage == SPVSAN_STAGE_GEOMETRY
                          ? inst->op == SpvOpEmitVertex
                          : inst->op == SpvOpReturn && inst->block->function == entry->function;
    if (!hands_over || pass->module->entry_points.count > 1 || !pass_checks(pass, SPVSAN_KIND_LOCAL_UNINITIALIZED))
        return;
    for (uint32_t i = ir_interface_start(entry); i < entry->inst->count; i++) {
        const struct ir_inst *variable = ir_operand_def(pass->module, entry->inst, i);
        if (variable->op == SpvOpVariable && variable->operands[0] == SpvStorageClassOutput)
            sink_add(pass, (struct sink){
                               inst, variable->id,
                               consumed_leaves(pass, variable, STAGE_BIT(entry->stage), 0,
                                               leaf_count(&pass->leaves, ir_pointee_type(pass->module, variable->id))),
                               CARRIES_UNWRITTEN});
    }
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    (void)b;
    if (inst->op == SpvOpBranchConditional || inst->op == SpvOpSwitch)
        sink_add(pass, (struct sink){inst, inst->operands[0], 1});
    else if (inst->op == SpvOpVectorExtractDynamic || inst->op == SpvOpVectorInsertDynamic)
        sink_add(pass, (struct sink){inst, inst->operands[inst->count - 1], 1});
    else if (inst->op == SpvOpReturn || inst->op == SpvOpEmitVertex)
        check_outputs(pass, inst);
}

void check_uses(struct pass *pass)
{
    if (!(pass->params.checks & SPVSAN_KINDS_UNDEFINED))
        return;
    array_foreach(access, &pass->accesses)
        check_access_uses(pass, access);
    pass_each_instruction(pass, check_instruction);
}
