/* Names a descriptor in a fault. */
#include "instrument/resolve/descriptor.h"

#include "instrument/emit/carry.h"
#include "instrument/resolve/descriptor_parts.h"

struct listed {
    struct map variables; /* Those that are among the sites' resources. */
};
PASS_STATE(listed, {pass->arena})

static ir_id location_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    (void)b;
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, ir_type_uint(pass->module), location_fact);
    struct descriptor descriptor = descriptor_of_source(pass, pointer);
    if (!map_get(&listed_of(pass)->variables, pointer->root->id)) {
        map_put(&listed_of(pass)->variables, pointer->root->id, pointer->root);
        arena_push(pass->arena, &pass_fault_sites(pass)->resources,
                   (struct site_resource){descriptor.location, pointer->root->id, descriptor.set, descriptor.binding});
    }
    return ir_imm(b, descriptor.location);
}

ir_id descriptor_element(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    if (pointer->element)
        return pass_index(pass, b, pointer->element->index);
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, ir_type_uint(pass->module), descriptor_element);
    return ir_imm(b, 0);
}

/* One that is named by its place in a heap: the heap's variable, and the index of the innermost array. */
static void describe_in_heap(struct pass *pass, struct ir_builder *b, const struct pointer *pointer,
                             struct fault *fault)
{
    if (pointer->origin != ORIGIN_VARIABLE)
        return;
    fault->site.variable = pointer->root->id;
    const struct ir_inst *type = pointer->place.type;
    const struct index_step *step = pointer->steps;
    while (step && step->is_member)
        step = step->outer;
    if (step && type && (ir_is_handle_type(type) || type->op == SpvOpTypeBufferEXT)) {
        fault->site.flags |= SITE_ARRAYED;
        fault->operands[OPERAND_ELEMENT] = pass_index(pass, b, step->index);
    }
}

void descriptor_describe(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, bool logs_state,
                         struct fault *fault)
{
    const struct pointer *pointer = descriptor->pointer;
    if (pass->params.heaps && !descriptor->mapping) {
        describe_in_heap(pass, b, pointer_to_descriptor(pass->pointers, pointer), fault);
        return;
    }
    const struct join *join = pointer->origin == ORIGIN_JOIN ? pointer->join : NULL;
    bool is_one_variable = !join || !join->several;
    if (is_one_variable) {
        fault->site.variable = descriptor->variable->id;
        fault->site.set = descriptor->set;
        fault->site.binding = descriptor->binding;
        fault->site.flags |= SITE_HAS_BINDING;
    }
    if (pointer->element || (join && join->has_element))
        fault->site.flags |= SITE_ARRAYED;
    fault->operands[OPERAND_ELEMENT] = descriptor_element(pass, b, pointer);
    if (!logs_state || !descriptor->location)
        return;

    fault->descriptor = (struct fault_descriptor){descriptor->location, ELEMENT_IS_LOGGED};
    uint64_t element;
    if (ir_literal_value(pass->module, fault->operands[OPERAND_ELEMENT], &element) && is_one_variable) {
        fault->descriptor.element = (uint32_t)MIN(element, LOCATION_IS_LOGGED - 1);
    } else if (!is_one_variable) {
        fault->site.flags |= SITE_LOCATION_IN_DETAIL;
        /* A copy is no constant, so it is logged, and the location comes second. */
        fault->operands[OPERAND_ELEMENT] =
            ir_emit(b, SpvOpCopyObject, ir_type_uint(pass->module), fault->operands[OPERAND_ELEMENT]);
        fault->operands[OPERAND_DETAIL] = location_fact(pass, b, pointer);
        fault->descriptor.element = LOCATION_IS_LOGGED;
    }
}
