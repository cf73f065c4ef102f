/* The size of a buffer's range. Without a table, the driver can still tell a storage buffer's: as the length of an
 * array of words, in a second declaration of the same buffer. */
#include "instrument/resolve/descriptor.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/sums.h"
#include "instrument/quirks/quirks.h"
#include "instrument/quirks/turns.h"
#include "instrument/resolve/descriptor_need.h"
#include "instrument/resolve/descriptor_parts.h"
#include "instrument/resolve/heap.h"

#include <spvsan/layout.h>

struct word_views {
    struct map aliases; /* By variable: its second declaration. */
    ir_id heap_words;   /* The pointer type that measures a buffer in a heap. */
};
PASS_STATE(word_views, {pass->arena})

static bool is_mapped_block(const struct descriptor *descriptor)
{
    return descriptor->mapping && (descriptor->mapping->source == SPVSAN_SOURCE_PUSH_DATA ||
                                   descriptor->mapping->source == SPVSAN_SOURCE_RECORD_DATA);
}

bool descriptor_has_size(const struct pass *pass, const struct descriptor *descriptor)
{
    if (!descriptor_exists(descriptor))
        return is_mapped_block(descriptor);
    return descriptor->location || descriptor->known_size ||
           descriptor_buffer_need(pass->module, descriptor->variable) == SPVSAN_STATE_NOT_STORAGE_BUFFER;
}

/* It is as writable as the original, which decides the mapping that it gets in a heap. */
static ir_id add_measured_block(struct ir_module *module, const struct ir_inst *variable)
{
    bool is_old_form = ir_storage_class(module, variable->id) == SpvStorageClassUniform;
    ir_id words = ir_add_global(module, SpvOpTypeRuntimeArray, 0, IR_WORDS(ir_type_uint(module)));
    ir_id block = descriptor_add_word_block(module, words, is_old_form ? SpvDecorationBufferBlock : SpvDecorationBlock);
    if (descriptor_has_read_only_members(module, variable))
        ir_decorate_member(module, block, 0, SpvDecorationNonWritable);
    return block;
}

static ir_id add_alias(struct pass *pass, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    ir_id original = descriptor->variable->id;
    ir_id type = add_measured_block(module, descriptor->variable);
    const struct ir_inst *array = ir_pointee_type(module, original);
    if (array && ir_is_array_type(array))
        type = ir_add_global(module, array->op, 0, (const ir_id[]){type, array->operands[array->count - 1]},
                             MIN(array->count, 2));
    ir_id alias = ir_add_variable(module, ir_storage_class(module, original), type);
    ir_decorate(module, alias, SpvDecorationDescriptorSet, descriptor->set);
    ir_decorate(module, alias, SpvDecorationBinding, descriptor->binding);
    if (ir_decoration(module, original, IR_WHOLE, SpvDecorationNonWritable))
        ir_decorate(module, alias, SpvDecorationNonWritable);
    arena_push(pass->arena, &pass->variables, alias);
    return alias;
}

static ir_id words_of_binding(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    struct ir_inst *alias = map_get(&word_views_of(pass)->aliases, descriptor->variable->id);
    if (!alias) {
        alias = ir_def(module, add_alias(pass, descriptor));
        map_put(&word_views_of(pass)->aliases, descriptor->variable->id, alias);
    }
    const struct ir_inst *array = ir_pointee_type(module, alias->id);
    if (!ir_is_array_type(array))
        return alias->id;
    const struct index_step *step = descriptor->pointer->element;
    ir_id type = ir_type_pointer(module, ir_storage_class(module, alias->id), array->operands[0]);
    ir_id block =
        ir_emit(b, SpvOpAccessChain, type, alias->id, step ? step->chain->operands[step->operand] : ir_imm(b, 0));
    if (ir_has_capability(module, SpvCapabilityShaderNonUniform))
        ir_decorate(module, block, SpvDecorationNonUniform);
    return block;
}

static ir_id words_in_heap(struct pass *pass, struct ir_builder *b, const struct ir_inst *buffer)
{
    ir_id *type = &word_views_of(pass)->heap_words;
    if (!*type)
        *type = ir_type_pointer(pass->module, SpvStorageClassStorageBuffer, add_measured_block(pass->module, buffer));
    return ir_emit(b, SpvOpBufferPointerEXT, *type, buffer->operands[0]);
}

static ir_id count_words(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    ir_id block = descriptor->variable->op == SpvOpBufferPointerEXT ? words_in_heap(pass, b, descriptor->variable)
                                                                    : words_of_binding(pass, b, descriptor);
    return ir_emit(b, SpvOpArrayLength, ir_type_uint(pass->module), block, 0);
}

static bool needs_turns(const struct pass *pass, const struct descriptor *descriptor, const struct ir_inst *place)
{
    uint32_t stages = pass->calls->nodes[place->block->function->index].stages;
    if (!has_quirk(pass, SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS) || (stages & ~pass->params.subgroup_stages))
        return false;
    const struct pointer *pointer = pointer_to_descriptor(pass->pointers, descriptor->pointer);
    if (pointer->origin != ORIGIN_VARIABLE ||
        (descriptor->mapping && descriptor->mapping->source == SPVSAN_SOURCE_RECORD_INDEX))
        return true;
    uint64_t constant;
    const struct index_step *step = pointer == descriptor->pointer ? pointer->element : pointer->steps;
    while (step && constant_value(pass->constants, step->index, &constant))
        step = step->outer;
    return step;
}

static ir_id measure(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct turn turn = needs_turns(pass, descriptor, b->cursor) ? turn_begin(b) : (struct turn){0};
    ir_id length = count_words(pass, b, descriptor);
    length = turn.is_first ? turn_end(b, &turn, length) : length;
    ir_id size = byte_advance(b, ir_imm(b, 0), length, ir_imm(b, sizeof(uint32_t)));
    if (!pass->params.null_descriptors)
        return size;
    return ir_select(b, ir_ieq_imm(b, length, 0), ir_imm(b, UINT32_MAX), size);
}

/* A pointer may be passed on and never used, so here a descriptor that is outside its heap is only left alone. */
static ir_id size_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct descriptor descriptor = descriptor_of_source(pass, pointer);
    if (!pass->params.heaps || pointer->origin == ORIGIN_JOIN)
        return descriptor_size(pass, b, &descriptor);
    struct heap_place place = heap_place_of(pass, b, pointer, HEAP_RESOURCES);
    ir_id is_outside = heap_excludes(pass, b, HEAP_RESOURCES, &place, ir_imm(b, 1));
    struct ir_if is_readable = ir_push_if(b, ir_not(b, ir_or(b, is_outside, place.is_lost)));
    ir_id size = descriptor_size(pass, b, &descriptor);
    ir_pop_if(b, &is_readable);
    return ir_if_phi(b, &is_readable, size, ir_imm(b, UINT32_MAX));
}

static uint32_t declared_size(struct pass *pass, const struct ir_inst *variable)
{
    struct ir_inst *type = ir_pointee_type(pass->module, variable->id);
    if (!type)
        return UINT32_MAX;
    struct extent extent = layout_extent(&pass->layouts, (struct placed_type){type});
    return extent.open_arrays.count ? UINT32_MAX : (uint32_t)extent.bytes;
}

ir_id descriptor_size(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct choice *choice = descriptor_choice(pass, descriptor);
    if (descriptor->known_size)
        return descriptor->known_size;
    if (choice && choice->entry)
        return ir_component(b, choice->entry, 1);
    if (descriptor->is_static)
        return ir_component(b, table_static_entry(pass, b, descriptor->location, descriptor->static_element), 1);
    if (descriptor->pointer->origin == ORIGIN_JOIN && !choice)
        return carried(pass, descriptor->pointer, ir_type_uint(pass->module), size_fact);
    if (descriptor->pointer->origin == ORIGIN_JOIN || !descriptor_has_size(pass, descriptor))
        return ir_imm(b, UINT32_MAX);
    if (is_mapped_block(descriptor))
        return ir_imm(b, declared_size(pass, descriptor->variable));
    return measure(pass, b, descriptor);
}
