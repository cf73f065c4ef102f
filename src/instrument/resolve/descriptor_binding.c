/* Which binding a variable has, and how its descriptors are kept. */
#include "instrument/resolve/descriptor.h"

#include "instrument/resolve/descriptor_parts.h"
#include "instrument/resolve/mappings.h"

static int compare_binding(const void *wanted, const void *candidate)
{
    uint32_t binding = *(const uint32_t *)wanted;
    uint32_t other = ((const spvsan_binding *)candidate)->binding;
    return (binding > other) - (binding < other);
}

static bool find_in_heaps(const struct pass *pass, struct descriptor *descriptor)
{
    const struct ir_inst *variable = descriptor->variable;
    if (variable->op == SpvOpBufferPointerEXT || heap_of_variable(pass->module, variable) != HEAP_NONE)
        return true;
    descriptor->mapping = mapping_of(pass, variable);
    return descriptor->mapping;
}

static bool find_binding(const struct pass *pass, const struct ir_inst *variable, struct descriptor *descriptor)
{
    *descriptor = (struct descriptor){
        .variable = variable,
        .count = DESCRIPTOR_UNCOUNTED,
        .set = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationDescriptorSet, UINT32_MAX),
        .binding = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationBinding, UINT32_MAX),
    };
    if (pass->params.heaps)
        return find_in_heaps(pass, descriptor);
    uint32_t entry = descriptor->binding;
    if (pass->params.sets) {
        const spvsan_set_layout *set =
            descriptor->set < pass->params.set_count ? &pass->params.sets[descriptor->set] : NULL;
        const spvsan_binding *found = NULL;
        if (set && set->binding_count)
            found = bsearch(&descriptor->binding, set->bindings, set->binding_count, sizeof *found, compare_binding);
        if (!found)
            return false;
        descriptor->count = found->count;
        descriptor->flags = found->flags;
        descriptor->bytes = set->untracked && found->known_size && descriptor->set < SPVSAN_MAX_SETS ? found : NULL;
        if (set->untracked)
            return true;
        entry = (uint32_t)(found - set->bindings);
    }
    descriptor->location = SITE_LOCATION(descriptor->set, entry) | LOCATION_IN_TABLE;
    return descriptor->set < SPVSAN_MAX_SETS && entry <= SITE_LOCATION_ENTRY_MASK;
}

/* Compilers declare a length of 1 for an array that has none. */
static ir_id find_shorter_length(const struct pass *pass, const struct descriptor *descriptor)
{
    const struct ir_inst *type = ir_pointee_type(pass->module, descriptor->variable->id);
    if (!type || type->op != SpvOpTypeArray || descriptor->variable->op == SpvOpBufferPointerEXT)
        return 0;
    ir_id length = type->operands[1];
    uint64_t value;
    if (ir_literal_value(pass->module, length, &value) && value == 1)
        return 0;
    return constant_value(pass->constants, length, &value) && value >= descriptor->count ? 0 : length;
}

bool descriptor_is_declared_element(const struct pass *pass, const struct index_step *step)
{
    uint64_t element;
    uint64_t length;
    return constant_value(pass->constants, step->index, &element) &&
           (element == 0 ||
            (step->length && constant_value(pass->constants, step->length, &length) && element < length));
}

bool descriptor_find(struct pass *pass, const struct pointer *pointer, struct descriptor *descriptor)
{
    const struct ir_inst *variable = pointer_variable(pointer);
    if (!variable || !storage_has_descriptors(ir_storage_class(pass->module, variable->id)) ||
        !find_binding(pass, variable, descriptor))
        return false;
    descriptor->pointer = pointer;
    descriptor->length = find_shorter_length(pass, descriptor);
    if (pointer->element && pointer->origin == ORIGIN_VARIABLE &&
        descriptor_is_declared_element(pass, pointer->element))
        descriptor->length = 0;
    uint64_t element = 0;
    descriptor->is_static = descriptor->location && pointer->origin == ORIGIN_VARIABLE &&
                            (!pointer->element || (!descriptor->length &&
                                                   constant_value(pass->constants, pointer->element->index, &element)));
    descriptor->static_element = (uint32_t)MIN(element, LOCATION_IS_LOGGED - 1);
    if (descriptor->location)
        pass->info->tracked_sets |= (uint64_t)1 << descriptor->set;
    return true;
}

bool descriptor_exists(const struct descriptor *descriptor)
{
    return !descriptor->mapping || mapping_has_descriptors(descriptor->mapping);
}

struct descriptor descriptor_static(struct pass *pass, ir_id variable, uint32_t element)
{
    struct descriptor descriptor;
    find_binding(pass, ir_def(pass->module, variable), &descriptor);
    descriptor.is_static = true;
    descriptor.static_element = element;
    return descriptor;
}

struct descriptor descriptor_of_source(struct pass *pass, const struct pointer *pointer)
{
    struct descriptor descriptor;
    if (!descriptor_find(pass, pointer, &descriptor))
        ir_unsupported(pass->module, pointer->root, "it has no binding in the pipeline's layout");
    return descriptor;
}
