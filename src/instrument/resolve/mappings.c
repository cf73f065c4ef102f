#include "instrument/resolve/mappings.h"

#include "instrument/resolve/descriptor_need.h"

#include <spvsan/layout.h>

struct mappings {
    struct map by_variable;
    bool has_own_record;
};
PASS_STATE(mappings, {pass->arena})

static uint32_t resource_bit(const struct ir_module *module, const struct ir_inst *variable)
{
    const struct ir_inst *type = descriptor_type_of(module, variable);
    bool is_read_only = ir_decoration(module, variable->id, IR_WHOLE, SpvDecorationNonWritable) ||
                        descriptor_has_read_only_members(module, variable);
    switch (type ? type->op : SpvOpNop) {
    case SpvOpTypeSampler:
        return SPVSAN_MAPS_SAMPLER;
    case SpvOpTypeSampledImage:
        return SPVSAN_MAPS_COMBINED_IMAGE;
    case SpvOpTypeAccelerationStructureKHR:
        return SPVSAN_MAPS_ACCELERATION_STRUCTURE;
    case SpvOpTypeImage:
        if (ir_operand(module, type, IMAGE_SAMPLED) == 1)
            return SPVSAN_MAPS_SAMPLED_IMAGE;
        if (type->operands[IMAGE_DIM] == SpvDimSubpassData) /* It cannot be written, whatever it says. */
            return SPVSAN_MAPS_READ_ONLY_IMAGE | SPVSAN_MAPS_READ_WRITE_IMAGE;
        return is_read_only ? SPVSAN_MAPS_READ_ONLY_IMAGE : SPVSAN_MAPS_READ_WRITE_IMAGE;
    case SpvOpTypeStruct:
        if (descriptor_buffer_need(module, variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER)
            return SPVSAN_MAPS_UNIFORM_BUFFER;
        return is_read_only ? SPVSAN_MAPS_READ_ONLY_BUFFER : SPVSAN_MAPS_READ_WRITE_BUFFER;
    default:
        return 0;
    }
}

static void find_mapping(struct pass *pass, const struct ir_inst *variable, uint32_t set)
{
    const spvsan_heap_params *heaps = pass->params.heaps;
    uint32_t binding = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationBinding, 0);
    uint32_t bit = resource_bit(pass->module, variable);
    for (uint32_t i = 0; i < heaps->mapping_count; i++) {
        const spvsan_mapping *mapping = &heaps->mappings[i];
        if (mapping->set == set && binding >= mapping->first_binding &&
            binding - mapping->first_binding < mapping->binding_count && (mapping->resources & bit) &&
            mapping->source < SPVSAN_SOURCE_COUNT) {
            map_put(&mappings_of(pass)->by_variable, variable->id, (void *)mapping);
            return;
        }
    }
}

void mappings_init(struct pass *pass)
{
    struct ir_module *module = pass->module;
    static const spvsan_heap_params defaults;
    if (!pass->params.heaps && !pass->params.sets && ir_has_capability(module, SpvCapabilityDescriptorHeapEXT))
        pass->params.heaps = &defaults;
    if (!pass->params.heaps)
        return;
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (inst->op != SpvOpVariable && inst->op != SpvOpUntypedVariableKHR)
            continue;
        uint32_t set = ir_decoration_value(module, inst->id, IR_WHOLE, SpvDecorationDescriptorSet, UINT32_MAX);
        if (set != UINT32_MAX)
            find_mapping(pass, inst, set);
        mappings_of(pass)->has_own_record |= ir_storage_class(module, inst->id) == SpvStorageClassShaderRecordBufferKHR;
    }
}

const spvsan_mapping *mapping_of(const struct pass *pass, const struct ir_inst *variable)
{
    return map_get(&mappings_of(pass)->by_variable, variable->id);
}

bool mapping_has_descriptors(const spvsan_mapping *mapping)
{
    return mapping->source <= SPVSAN_SOURCE_INDIRECT_INDEX_ARRAY || mapping->source == SPVSAN_SOURCE_RECORD_INDEX;
}

bool mapping_has_address(const spvsan_mapping *mapping)
{
    return mapping->source == SPVSAN_SOURCE_PUSH_ADDRESS || mapping->source == SPVSAN_SOURCE_INDIRECT_ADDRESS ||
           mapping->source == SPVSAN_SOURCE_RECORD_ADDRESS;
}

bool mapping_reads_record(const spvsan_mapping *mapping)
{
    return mapping->source == SPVSAN_SOURCE_RECORD_INDEX || mapping->source == SPVSAN_SOURCE_RECORD_ADDRESS;
}

bool mapping_can_be_followed(const struct pass *pass, const spvsan_mapping *mapping)
{
    return !mapping_reads_record(mapping) || !mappings_of(pass)->has_own_record;
}
