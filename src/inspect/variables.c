/* Descriptors, push constants and built-ins: what a module's global variables say. */
#include "analysis/layout.h"
#include "inspect/inspector.h"
#include "spirv/disassemble.h"
#include "spirv/types.h"

const char *spvsan_descriptor_type_name(spvsan_descriptor_type type)
{
    static const char *const names[] = {
        [SPVSAN_DESCRIPTOR_UNKNOWN] = "unknown",
        [SPVSAN_DESCRIPTOR_SAMPLER] = "sampler",
        [SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER] = "combined-image-sampler",
        [SPVSAN_DESCRIPTOR_SAMPLED_IMAGE] = "sampled-image",
        [SPVSAN_DESCRIPTOR_STORAGE_IMAGE] = "storage-image",
        [SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER] = "uniform-texel-buffer",
        [SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER] = "storage-texel-buffer",
        [SPVSAN_DESCRIPTOR_UNIFORM_BUFFER] = "uniform-buffer",
        [SPVSAN_DESCRIPTOR_STORAGE_BUFFER] = "storage-buffer",
        [SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT] = "input-attachment",
        [SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE] = "acceleration-structure",
    };
    return (unsigned)type < COUNT_OF(names) ? names[type] : NULL;
}

static bool is_variable(const struct ir_inst *inst)
{
    return inst->op == SpvOpVariable || inst->op == SpvOpUntypedVariableKHR;
}

/* The variable's type without the arrays around it; NULL for an untyped one. */
static struct ir_inst *element_type(const struct ir_module *module, const struct ir_inst *variable)
{
    struct ir_inst *type = ir_pointee_type(module, variable->id);
    while (type && ir_is_array_type(type))
        type = ir_operand_def(module, type, 0);
    return type;
}

/* ---- Descriptors ---- */

static void count_descriptors(const struct inspector *inspector, const struct ir_inst *variable,
                              spvsan_resource *resource)
{
    const struct ir_module *module = inspector->module;
    uint64_t count = 1;
    const struct ir_inst *type = ir_pointee_type(module, variable->id);
    for (; type && ir_is_array_type(type); type = ir_operand_def(module, type, 0)) {
        uint64_t length = 0;
        if (type->op == SpvOpTypeArray)
            constant_value(inspector->constants, ir_operand(module, type, 1), &length);
        count = MIN(count * MIN(length, UINT32_MAX), UINT32_MAX);
        resource->is_array = true;
        resource->is_runtime_array |= type->op == SpvOpTypeRuntimeArray;
    }
    resource->count = (uint32_t)count;
}

static void describe_image(const struct ir_module *module, const struct ir_inst *type, spvsan_resource *resource)
{
    const struct ir_inst *image = type->op == SpvOpTypeSampledImage ? ir_operand_def(module, type, 0) : type;
    uint32_t dimension = ir_operand(module, image, IMAGE_DIM);
    bool storage = ir_operand(module, image, IMAGE_SAMPLED) == 2;
    resource->dimension = ir_enumerant_text(module, KIND_DIM, dimension);
    resource->arrayed = ir_operand(module, image, IMAGE_ARRAYED);
    resource->multisampled = ir_operand(module, image, IMAGE_MULTISAMPLED);
    if (dimension == SpvDimBuffer)
        resource->type = storage ? SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER : SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER;
    else if (dimension == SpvDimSubpassData)
        resource->type = SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT;
    else if (image != type)
        resource->type = SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER;
    else
        resource->type = storage ? SPVSAN_DESCRIPTOR_STORAGE_IMAGE : SPVSAN_DESCRIPTOR_SAMPLED_IMAGE;
}

static spvsan_resource describe_resource(const struct inspector *inspector, const struct ir_inst *variable)
{
    const struct ir_module *module = inspector->module;
    spvsan_resource resource = {
        .name = source_variable_name(inspector->source, variable->id),
        .set = ir_decoration_value(module, variable->id, IR_WHOLE, SpvDecorationDescriptorSet, 0),
        .binding = ir_decoration_value(module, variable->id, IR_WHOLE, SpvDecorationBinding, 0),
        .stages = inspector->stages[variable->id],
    };
    count_descriptors(inspector, variable, &resource);
    const struct ir_inst *type = element_type(module, variable);
    uint32_t op = type ? type->op : SpvOpNop;
    SpvStorageClass storage = ir_storage_class(module, variable->id);
    if (storage == SpvStorageClassStorageBuffer ||
        (type && ir_decoration(module, type->id, IR_WHOLE, SpvDecorationBufferBlock)))
        resource.type = SPVSAN_DESCRIPTOR_STORAGE_BUFFER;
    else if (storage == SpvStorageClassUniform)
        resource.type = SPVSAN_DESCRIPTOR_UNIFORM_BUFFER;
    else if (op == SpvOpTypeSampler)
        resource.type = SPVSAN_DESCRIPTOR_SAMPLER;
    else if (op == SpvOpTypeAccelerationStructureKHR)
        resource.type = SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE;
    else if (op == SpvOpTypeImage || op == SpvOpTypeSampledImage)
        describe_image(module, type, &resource);
    return resource;
}

static int compare_bindings(const void *left, const void *right)
{
    const spvsan_resource *a = left;
    const spvsan_resource *b = right;
    if (a->set != b->set)
        return a->set < b->set ? -1 : 1;
    return (a->binding > b->binding) - (a->binding < b->binding);
}

void inspect_resources(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    ARRAY(spvsan_resource) found = {0};
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (is_variable(inst) && ir_decoration(module, inst->id, IR_WHOLE, SpvDecorationBinding))
            arena_push(module->arena, &found, describe_resource(inspector, inst));
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_bindings);
    inspector->reflection->resources = found.items;
    inspector->reflection->resource_count = (uint32_t)found.count;
}

/* ---- Push constants ---- */

static const spvsan_push_constant *describe_block(struct layouts *layouts, struct ir_inst *type)
{
    const struct ir_module *module = layouts->module;
    spvsan_push_constant *block = arena_new(module->arena, spvsan_push_constant, 1);
    spvsan_push_constant *members = arena_new(module->arena, spvsan_push_constant, type->count);
    uint64_t start = type->count ? UINT32_MAX : 0;
    uint64_t end = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        struct placed_type place = {type};
        members[i].name = ir_name(module, type->id, i);
        members[i].offset = layout_enter_member(module, &place, i);
        members[i].size = (uint32_t)layout_extent(layouts, place).bytes;
        start = MIN(start, members[i].offset);
        end = MAX(end, (uint64_t)members[i].offset + members[i].size);
    }
    *block =
        (spvsan_push_constant){NULL, (uint32_t)start, (uint32_t)MIN(end - start, UINT32_MAX), 0, members, type->count};
    return block;
}

void inspect_push_constants(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    struct layouts layouts = {inspector->module, inspector->constants, {module->arena}};
    struct map blocks = {module->arena};
    ARRAY(spvsan_push_constant) found = {0};
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (!is_variable(inst) || ir_storage_class(module, inst->id) != SpvStorageClassPushConstant)
            continue;
        struct ir_inst *type = element_type(module, inst);
        if (!type || type->op != SpvOpTypeStruct)
            continue;
        if (!map_get(&blocks, type->id))
            map_put(&blocks, type->id, (void *)describe_block(&layouts, type));
        spvsan_push_constant block = *(const spvsan_push_constant *)map_get(&blocks, type->id);
        block.name = source_variable_name(inspector->source, inst->id);
        block.stages = inspector->stages[inst->id];
        arena_push(module->arena, &found, block);
    }
    inspector->reflection->push_constants = found.items;
    inspector->reflection->push_constant_count = (uint32_t)found.count;
}

/* ---- Built-ins ---- */

typedef ARRAY(spvsan_built_in) built_in_list;

static void add_if_built_in(const struct ir_module *module, built_in_list *found, const struct ir_inst *value, ir_id id,
                            uint32_t member)
{
    if (!ir_decoration(module, id, member, SpvDecorationBuiltIn))
        return;
    spvsan_built_in built_in = {
        .built_in =
            ir_enumerant_text(module, KIND_BUILT_IN, ir_decoration_value(module, id, member, SpvDecorationBuiltIn, 0)),
        .name = ir_name(module, id, member),
        .member = member == IR_WHOLE ? SPVSAN_NO_MEMBER : member,
    };
    if (is_variable(value))
        built_in.storage_class = ir_enumerant_text(module, KIND_STORAGE_CLASS, ir_storage_class(module, value->id));
    arena_push(module->arena, found, built_in);
}

void inspect_built_ins(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    struct map listed = {module->arena}; /* A block's members are listed once for each storage class. */
    built_in_list found = {0};
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (inst->type)
            add_if_built_in(module, &found, inst, inst->id, IR_WHOLE);
        struct ir_inst *block = is_variable(inst) ? element_type(module, inst) : NULL;
        if (!block || block->op != SpvOpTypeStruct)
            continue;
        uint64_t key = (uint64_t)block->id << 1 | (ir_storage_class(module, inst->id) == SpvStorageClassOutput);
        if (map_get(&listed, key))
            continue;
        map_put(&listed, key, block);
        for (uint32_t member = 0; member < block->count; member++)
            add_if_built_in(module, &found, inst, block->id, member);
    }
    inspector->reflection->built_ins = found.items;
    inspector->reflection->built_in_count = (uint32_t)found.count;
}
