#include "instrument/descriptor.h"

#include "instrument/carry.h"
#include "instrument/hoist.h"
#include "instrument/memory.h"

/* The descriptor that an index chose. */
struct choice {
    const struct ir_inst *chain;
    ir_id element;
    ir_id entry; /* State and size. In an untracked set, 0. */
    ir_id state;
};

struct descriptors {
    struct map common_needs; /* By variable: what every access of it needs. */
    struct map choices;      /* By step. */
    struct map by_index;     /* By variable and index: the latest choice. */
    struct map aliases;      /* By variable: its twin for measuring. */
    struct map listed;       /* By variable: it is in pass->resources. */
};

void descriptor_init(struct pass *pass)
{
    struct descriptors *descriptors = pass->descriptors = arena_new(pass->arena, struct descriptors, 1);
    struct map empty = {.arena = pass->arena};
    *descriptors = (struct descriptors){empty, empty, empty, empty, empty};
    array_foreach(access, &pass->accesses) {
        const struct pointer *pointer = access->pointer;
        if (!pointer->element || pointer->origin != ORIGIN_VARIABLE ||
            map_get(&pass->pointers->joined, pointer->root->id))
            continue;
        uint32_t *common = map_get(&descriptors->common_needs, pointer->root->id);
        if (!common) {
            common = arena_copy(pass->arena, &(uint32_t){UINT32_MAX}, 1, sizeof *common);
            map_put(&descriptors->common_needs, pointer->root->id, common);
        }
        *common &= descriptor_need(pass, access);
    }
}

static uint32_t common_need(const struct pass *pass, const struct descriptor *descriptor)
{
    const uint32_t *common = map_get(&pass->descriptors->common_needs, descriptor->variable->id);
    return common ? *common : SPVSAN_STATE_PAST_END;
}

/* ---- Bindings ---- */

static int compare_binding(const void *wanted, const void *candidate)
{
    uint32_t binding = *(const uint32_t *)wanted;
    uint32_t other = ((const spvsan_binding *)candidate)->binding;
    return (binding > other) - (binding < other);
}

static bool find_binding(const struct pass *pass, const struct ir_inst *variable, struct descriptor *descriptor)
{
    *descriptor = (struct descriptor){
        .variable = variable,
        .set = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationDescriptorSet, UINT32_MAX),
        .binding = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationBinding, UINT32_MAX),
    };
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
        if (set->untracked)
            return true;
        entry = (uint32_t)(found - set->bindings);
    }
    descriptor->location = SITE_LOCATION(descriptor->set, entry) | LOCATION_IN_TABLE;
    return descriptor->set < SPVSAN_MAX_SETS && entry <= SITE_LOCATION_ENTRY_MASK;
}

bool descriptor_find(struct pass *pass, const struct pointer *pointer, struct descriptor *descriptor)
{
    const struct ir_inst *variable = pointer_variable(pointer);
    if (!variable || !storage_has_descriptors(ir_storage_class(pass->module, variable->id)) ||
        !find_binding(pass, variable, descriptor))
        return false;
    descriptor->pointer = pointer;
    uint64_t element = 0;
    descriptor->is_static = descriptor->location && pointer->origin == ORIGIN_VARIABLE &&
                            (!pointer->element || constant_value(pass->constants, pointer->element->index, &element));
    descriptor->static_element = (uint32_t)MIN(element, LOCATION_IS_LOGGED - 1);
    if (descriptor->location)
        pass->tracked_sets |= (uint64_t)1 << descriptor->set;
    return true;
}

struct descriptor descriptor_static(struct pass *pass, ir_id variable, uint32_t element)
{
    struct descriptor descriptor;
    find_binding(pass, ir_def(pass->module, variable), &descriptor);
    descriptor.is_static = true;
    descriptor.static_element = element;
    return descriptor;
}

/* ---- Reading the tables, at entry. The first argument is a set, or a location. ---- */

static ir_id load_table(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    return memory_set_table(pass, b, arguments[0]);
}

static ir_id table_of(struct pass *pass, struct ir_builder *b, uint32_t location)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 2), load_table, (location & LOCATION_MASK) >> 24);
}

/* A binding's entry is two pairs: its first descriptor, then its start and count. */
static ir_id load_entry_half(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id table = table_of(pass, b, arguments[0]);
    uint32_t index = (arguments[0] & SITE_LOCATION_ENTRY_MASK) * 2 + arguments[1];
    return memory_read(pass, b, table, ir_uint(pass->module, index), 2);
}

/* The address of a binding's array, and its count. */
static ir_id load_array(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id span = hoisted(pass, b, ir_type_uvec(pass->module, 2), load_entry_half, arguments[0], 1);
    ir_id table = table_of(pass, b, arguments[0]);
    ir_id address = memory_address(pass, b, table, ir_component(b, span, 0), 2);
    ir_id count = ir_component(b, span, 1);
    return ir_emit(b, SpvOpCompositeConstruct, ir_type_uvec(pass->module, 3), address, count);
}

static ir_id read_element(struct pass *pass, struct ir_builder *b, ir_id array, ir_id element, uint32_t width)
{
    struct ir_module *module = pass->module;
    ir_id address = ir_emit(b, SpvOpVectorShuffle, ir_type_uvec(module, 2), array, array, 0, 1);
    ir_id count = ir_component(b, array, 2);
    return memory_read(pass, b, address, ir_glsl(b, GLSLstd450UMin, ir_type_uint(module), element, count), width);
}

static ir_id load_static(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    if (arguments[1] == 0)
        return hoisted(pass, b, ir_type_uvec(pass->module, 2), load_entry_half, arguments[0], 0);
    ir_id array = hoisted(pass, b, ir_type_uvec(pass->module, 3), load_array, arguments[0]);
    return read_element(pass, b, array, ir_uint(pass->module, arguments[1]), 2);
}

/* ---- Facts that joins carry ---- */

static struct descriptor source_descriptor(struct pass *pass, const struct pointer *pointer)
{
    struct descriptor descriptor;
    if (!descriptor_find(pass, pointer, &descriptor))
        ir_unsupported(pass->module, pointer->root, "it has no binding in the pipeline's layout");
    return descriptor;
}

static ir_id array_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct ir_module *module = pass->module;
    ir_id type = ir_type_uvec(module, 3);
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, type, array_fact);
    struct descriptor descriptor = source_descriptor(pass, pointer);
    if (descriptor.location)
        return hoisted(pass, b, type, load_array, descriptor.location);
    return ir_constant(module, type, descriptor.count);
}

static ir_id location_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    (void)b;
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, ir_type_uint(pass->module), location_fact);
    struct descriptor descriptor = source_descriptor(pass, pointer);
    if (!map_get(&pass->descriptors->listed, pointer->root->id)) {
        map_put(&pass->descriptors->listed, pointer->root->id, pointer->root);
        arena_push(pass->arena, &pass->resources,
                   (struct site_resource){descriptor.location, pointer->root->id, descriptor.set, descriptor.binding});
    }
    return ir_uint(pass->module, descriptor.location);
}

static ir_id state_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct descriptor descriptor = source_descriptor(pass, pointer);
    return descriptor_state(pass, b, &descriptor);
}

static ir_id size_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct descriptor descriptor = source_descriptor(pass, pointer);
    return descriptor_size(pass, b, &descriptor);
}

static ir_id element_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    if (pointer->element)
        return pass_index(pass, b, pointer->element->index);
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, ir_type_uint(pass->module), element_fact);
    return ir_uint(pass->module, 0);
}

/* ---- Choosing an element ---- */

static ir_id lacks(struct pass *pass, struct ir_builder *b, ir_id state, uint32_t need)
{
    uint32_t checked_states = pass->params.checks & DESCRIPTOR_KINDS;
    ir_id lacking = ir_has_bits(b, state, need);
    return checked_states == DESCRIPTOR_KINDS ? lacking : ir_and(b, lacking, ir_has_bits(b, state, checked_states));
}

static bool is_declared_element(const struct pass *pass, const struct index_step *step)
{
    uint64_t element;
    uint64_t length;
    return constant_value(pass->constants, step->index, &element) &&
           (element == 0 ||
            (step->length && constant_value(pass->constants, step->length, &length) && element < length));
}

static ir_id static_entry(struct pass *pass, struct ir_builder *b, uint32_t location, uint32_t element)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 2), load_static, location, element);
}

static struct choice look_up(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    const struct pointer *pointer = descriptor->pointer;
    struct choice choice = {pointer->element->chain, pass_index(pass, b, pointer->element->index)};
    if (descriptor->location) {
        choice.entry = descriptor->is_static ? static_entry(pass, b, descriptor->location, descriptor->static_element)
                                             : read_element(pass, b, array_fact(pass, b, pointer), choice.element, 2);
        choice.state = ir_component(b, choice.entry, 0);
        return choice;
    }
    ir_id count = pointer->origin == ORIGIN_JOIN ? ir_component(b, array_fact(pass, b, pointer), 2)
                                                 : ir_uint(module, descriptor->count);
    ir_id past_end = ir_uint(module, SPVSAN_STATE_PAST_END | SPVSAN_STATE_NOT_ANYTHING);
    ir_id is_past_end = ir_compare(b, SpvOpUGreaterThanEqual, choice.element, count);
    choice.state = ir_select(b, is_past_end, past_end, ir_uint(module, SPVSAN_STATE_WRITTEN));
    return choice;
}

static bool comes_before(const struct pass *pass, const struct ir_inst *earlier, const struct ir_inst *later)
{
    return earlier->block->function == later->block->function && earlier->offset < later->offset &&
           flow_dominates(pass->flow, earlier->block, later->block);
}

static void steer(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, ir_id state)
{
    struct ir_module *module = pass->module;
    const struct index_step *step = descriptor->pointer->element;
    ir_id is_bad = lacks(pass, b, state, common_need(pass, descriptor));
    if (is_declared_element(pass, step) || ir_is_false(module, is_bad))
        return;
    ir_id index = ir_select(b, is_bad, ir_constant(module, ir_type_of(module, step->index)->id, 0), step->index);
    if (ir_def(module, index)->op == SpvOpSelect &&
        ir_decoration(module, step->index, IR_WHOLE, SpvDecorationNonUniform))
        ir_decorate(module, index, SpvDecorationNonUniform);
    step->chain->operands[step->operand] = index;
}

static const struct choice *choose(struct pass *pass, const struct descriptor *descriptor)
{
    struct descriptors *descriptors = pass->descriptors;
    const struct pointer *pointer = descriptor->pointer;
    const struct index_step *step = pointer->element;
    struct choice *choice = map_get(&descriptors->choices, (uintptr_t)step);
    if (choice)
        return choice;
    if (!step->chain->block)
        ir_malformed(pass->module, step->chain, "it is outside any block");

    struct ir_builder b = ir_before(pass->module, step->chain);
    uint64_t key = (uint64_t)pointer->root->id << 32 | range_original(pass->ranges, step->index);
    choice = pass->params.unoptimized ? NULL : map_get(&descriptors->by_index, key);
    if (!choice || !comes_before(pass, choice->chain, step->chain)) {
        struct choice fresh = look_up(pass, &b, descriptor);
        choice = arena_copy(pass->arena, &fresh, 1, sizeof fresh);
        map_put(&descriptors->by_index, key, choice);
    }
    map_put(&descriptors->choices, (uintptr_t)step, choice);
    steer(pass, &b, descriptor, choice->state);
    return choice;
}

/* A static descriptor is read at entry, but its index may still need steering. */
static const struct choice *dynamic_choice(struct pass *pass, const struct descriptor *descriptor)
{
    const struct index_step *step = descriptor->pointer ? descriptor->pointer->element : NULL;
    if (!step || (descriptor->is_static && is_declared_element(pass, step)))
        return NULL;
    return choose(pass, descriptor);
}

ir_id descriptor_state(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct choice *choice = dynamic_choice(pass, descriptor);
    if (choice)
        return choice->state;
    if (descriptor->is_static)
        return ir_component(b, static_entry(pass, b, descriptor->location, descriptor->static_element), 0);
    if (descriptor->pointer->origin == ORIGIN_JOIN)
        return carried(pass, descriptor->pointer, ir_type_uint(pass->module), state_fact);
    return ir_uint(pass->module, SPVSAN_STATE_WRITTEN);
}

/* ---- Sizes ---- */

bool descriptor_has_size(const struct pass *pass, const struct descriptor *descriptor)
{
    return descriptor->location ||
           descriptor_buffer_need(pass->module, descriptor->variable) == SPVSAN_STATE_NOT_STORAGE_BUFFER;
}

/* Without a table, the driver can still tell a storage buffer's size: as the length of an array of words, in a
 * second variable on the same binding. */
static ir_id measuring_alias(struct pass *pass, const struct descriptor *descriptor, bool is_array)
{
    struct ir_module *module = pass->module;
    const struct ir_inst *known = map_get(&pass->descriptors->aliases, descriptor->variable->id);
    if (known)
        return known->id;
    SpvStorageClass storage = ir_storage_class(module, descriptor->variable->id);
    ir_id words = ir_add_global(module, SpvOpTypeRuntimeArray, 0, IR_WORDS(ir_type_uint(module)));
    ir_decorate(module, words, SpvDecorationArrayStride, sizeof(uint32_t));
    ir_id type = ir_add_global(module, SpvOpTypeStruct, 0, &words, 1);
    ir_decorate(module, type, storage == SpvStorageClassUniform ? SpvDecorationBufferBlock : SpvDecorationBlock);
    ir_decorate_member(module, type, 0, SpvDecorationOffset, 0);
    ir_decorate_member(module, type, 0, SpvDecorationNonWritable);
    const struct ir_inst *array = ir_pointee_type(module, descriptor->variable->id);
    if (is_array && array && ir_is_array_type(array))
        type = ir_add_global(module, array->op, 0, (const ir_id[]){type, array->operands[array->count - 1]},
                             MIN(array->count, 2));

    ir_id alias = ir_add_variable(module, storage, type);
    ir_decorate(module, alias, SpvDecorationDescriptorSet, descriptor->set);
    ir_decorate(module, alias, SpvDecorationBinding, descriptor->binding);
    arena_push(pass->arena, &pass->variables, alias);
    map_put(&pass->descriptors->aliases, descriptor->variable->id, ir_def(module, alias));
    return alias;
}

static ir_id measure(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    const struct index_step *step = descriptor->pointer->element;
    ir_id block = measuring_alias(pass, descriptor, step != NULL);
    if (step) {
        ir_id block_type = ir_operand(module, ir_pointee_type(module, block), 0);
        block = ir_emit(b, SpvOpAccessChain, ir_type_pointer(module, ir_storage_class(module, block), block_type),
                        block, step->chain->operands[step->operand]);
        if (ir_has_capability(module, SpvCapabilityShaderNonUniform))
            ir_decorate(module, block, SpvDecorationNonUniform);
    }
    ir_id length = ir_emit(b, SpvOpArrayLength, ir_type_uint(module), block, 0);
    ir_id size = ir_binary(b, SpvOpIMul, length, ir_uint(module, sizeof(uint32_t)));
    if (!pass->params.null_descriptors)
        return size;
    return ir_select(b, ir_compare(b, SpvOpIEqual, length, ir_uint(module, 0)), ir_uint(module, UINT32_MAX), size);
}

ir_id descriptor_size(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct choice *choice = dynamic_choice(pass, descriptor);
    if (choice && choice->entry)
        return ir_component(b, choice->entry, 1);
    if (descriptor->is_static)
        return ir_component(b, static_entry(pass, b, descriptor->location, descriptor->static_element), 1);
    if (descriptor->pointer->origin == ORIGIN_JOIN && !choice)
        return carried(pass, descriptor->pointer, ir_type_uint(pass->module), size_fact);
    if (descriptor->pointer->origin == ORIGIN_JOIN || !descriptor_has_size(pass, descriptor))
        return ir_uint(pass->module, UINT32_MAX);
    return measure(pass, b, descriptor);
}

/* ---- Verdicts ---- */

static ir_id test_static(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    return lacks(pass, b, ir_component(b, static_entry(pass, b, arguments[0], arguments[1]), 0), arguments[2]);
}

ir_id descriptor_is_unusable(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                             uint32_t need)
{
    if (!descriptor->is_static || dynamic_choice(pass, descriptor))
        return lacks(pass, b, descriptor_state(pass, b, descriptor), need);
    return hoisted(pass, b, ir_type_bool(pass->module), test_static, descriptor->location, descriptor->static_element,
                   need);
}

ir_id descriptor_lacks_stand_in(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                                uint32_t need)
{
    if (descriptor->is_static || !descriptor->location || !descriptor->pointer->element ||
        descriptor->pointer->origin != ORIGIN_VARIABLE)
        return ir_bool(pass->module, true);
    ir_id lacking = hoisted(pass, b, ir_type_bool(pass->module), test_static, descriptor->location, 0, need);
    uint32_t common = common_need(pass, descriptor);
    if (common == need)
        return lacking;
    return ir_or(b, lacking, ir_not(b, lacks(pass, b, descriptor_state(pass, b, descriptor), common)));
}

void descriptor_describe(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, bool logs_state,
                         struct fault *fault)
{
    const struct pointer *pointer = descriptor->pointer;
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
    fault->operands[OPERAND_ELEMENT] = element_fact(pass, b, pointer);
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
