#include "instrument/resolve/heap_mapping.h"

#include "instrument/emit/memory.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/address_lookup.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/resolve/descriptor_need.h"
#include "instrument/resolve/mappings.h"
#include "instrument/resolve/root.h"

enum {
    COMBINED_IMAGE_BITS = 20 /* Of a combined index; the rest is the sampler's. */
};

struct followed_mappings {
    ir_id record; /* The shader record, as an array of words. */
};
PASS_STATE(followed_mappings, 0)

/* One variable's way to one heap. */
struct way {
    const spvsan_mapping *mapping;
    spvsan_route route;
    bool is_combined_index;
    enum heap heap;
};

struct heap_place heap_nowhere(struct ir_module *module)
{
    ir_id no = ir_bool(module, false);
    return (struct heap_place){ir_uint(module, 0), no, no};
}

/* ---- What a mapping reads ---- */

/* As long as the mappings need: a shader record cannot end in a runtime array. */
static ir_id add_record(struct pass *pass)
{
    struct ir_module *module = pass->module;
    const spvsan_heap_params *heaps = pass->params.heaps;
    uint32_t last = 0;
    for (const spvsan_mapping *mapping = heaps->mappings; mapping != heaps->mappings + heaps->mapping_count;
         mapping++) {
        if (mapping_reads_record(mapping))
            last = MAX(last, MAX(mapping->route.data_offset, mapping->sampler_route.data_offset));
    }
    ir_id length = ir_uint(module, last / 4 + 2);
    ir_id words = ir_add_global(module, SpvOpTypeArray, 0, IR_WORDS(ir_type_uint(module), length));
    ir_id record = ir_add_variable(module, SpvStorageClassShaderRecordBufferKHR,
                                   descriptor_add_word_block(module, words, SpvDecorationBlock));
    arena_push(pass->arena, &pass->variables, record);
    return record;
}

static ir_id read_record_word(struct pass *pass, struct ir_builder *b, uint32_t offset)
{
    struct ir_module *module = pass->module;
    ir_id *record = &followed_mappings_of(pass)->record;
    if (!*record)
        *record = add_record(pass);
    ir_id type = ir_type_pointer(module, SpvStorageClassShaderRecordBufferKHR, ir_type_uint(module));
    ir_id zero = ir_imm(b, 0);
    return ir_load(b, ir_emit(b, SpvOpAccessChain, type, *record, zero, ir_imm(b, offset / 4)));
}

static ir_id read_data(struct pass *pass, struct ir_builder *b, const spvsan_mapping *mapping, uint32_t offset,
                       uint32_t width)
{
    if (!mapping_reads_record(mapping))
        return root_read_push_data(pass, b, offset, width);
    ir_id low = read_record_word(pass, b, offset);
    if (width == 1)
        return low;
    ir_id high = read_record_word(pass, b, offset + 4);
    return ir_uvec(b, low, high);
}

/* Through the application's own address in push data, once that is known to be good. Otherwise the result is junk. */
static ir_id read_indirect(struct pass *pass, struct ir_builder *b, uint32_t push_offset, ir_id offset, uint32_t width,
                           ir_id *is_lost)
{
    ir_id pushed = root_read_push_data(pass, b, push_offset, 2), address = memory_above(b, pushed, offset);
    *is_lost = address_is_lost(pass, b, ir_def(pass->module, ir_imm(b, push_offset)), address, ir_imm(b, width * 4));
    *is_lost = ir_or(b, *is_lost, ir_has_bits(b, ir_component(b, pushed, 0), width * 4 - 1));
    ir_id fallback = memory_command_record(pass, b);
    return memory_read(pass, b, ir_select(b, *is_lost, fallback, address), ir_imm(b, 0), width);
}

ir_id mapping_start(struct pass *pass, struct ir_builder *b, const spvsan_mapping *mapping, ir_id *is_lost)
{
    const spvsan_route *route = &mapping->route;
    *is_lost = ir_false(b);
    return mapping->source == SPVSAN_SOURCE_INDIRECT_ADDRESS
               ? read_indirect(pass, b, route->data_offset, ir_imm(b, route->address_offset), 2, is_lost)
               : read_data(pass, b, mapping, route->data_offset, 2);
}

/* ---- Places in a heap ---- */

static bool find_way(const struct pass *pass, const struct ir_inst *variable, enum heap heap, struct way *way)
{
    const spvsan_mapping *mapping = mapping_of(pass, variable);
    if (!mapping || !mapping_can_be_followed(pass, mapping) ||
        (!mapping_has_descriptors(mapping) && mapping->source != SPVSAN_SOURCE_HEAP_DATA))
        return false;
    uint32_t type = descriptor_type_of(pass->module, variable)->op;
    bool is_combined = type == SpvOpTypeSampledImage;
    *way = (struct way){mapping, mapping->route, is_combined && (mapping->flags & SPVSAN_MAPPING_COMBINED_INDEX), heap};
    if (heap == HEAP_RESOURCES)
        return type != SpvOpTypeSampler;
    if (is_combined)
        way->route = mapping->sampler_route;
    if (way->is_combined_index) {
        way->route.data_offset = mapping->route.data_offset;
        way->route.address_offset = mapping->route.address_offset;
    }
    return (is_combined || type == SpvOpTypeSampler) && !(mapping->flags & SPVSAN_MAPPING_EMBEDDED_SAMPLER);
}

/* `base` plus `stride` for each descriptor that the mapping has before the pointer's. */
static ir_id advance_to_element(struct pass *pass, struct ir_builder *b, const struct pointer *pointer,
                                const struct way *way, uint32_t base, uint32_t stride)
{
    struct ir_module *module = pass->module;
    uint32_t earlier =
        ir_decoration_value(module, pointer->root->id, IR_WHOLE, SpvDecorationBinding, 0) - way->mapping->first_binding;
    ir_id start = ir_imm(b, (uint32_t)layout_advance(base, earlier, stride));
    if (!pointer->element)
        return start;
    return byte_advance(b, start, pass_index(pass, b, pointer->element->index), ir_imm(b, stride));
}

static ir_id read_index(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, const struct way *way,
                        ir_id *is_lost)
{
    const spvsan_route *route = &way->route;
    uint32_t source = way->mapping->source;
    if (source != SPVSAN_SOURCE_INDIRECT_INDEX && source != SPVSAN_SOURCE_INDIRECT_INDEX_ARRAY)
        return read_data(pass, b, way->mapping, route->data_offset, 1);
    uint32_t stride = source == SPVSAN_SOURCE_INDIRECT_INDEX_ARRAY ? sizeof(uint32_t) : 0;
    ir_id offset = advance_to_element(pass, b, pointer, way, route->address_offset, stride);
    return read_indirect(pass, b, route->data_offset, offset, 1, is_lost);
}

static ir_id own_part(struct ir_builder *b, const struct way *way, ir_id index)
{
    if (!way->is_combined_index)
        return index;
    if (way->heap == HEAP_SAMPLERS)
        return ir_ushr_imm(b, index, COMBINED_IMAGE_BITS);
    return ir_iand_imm(b, index, (1U << COMBINED_IMAGE_BITS) - 1);
}

ir_id mapping_least_offset(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap)
{
    struct way way;
    if (!find_way(pass, pointer->root, heap, &way))
        return 0;
    return advance_to_element(pass, b, pointer, &way, way.route.heap_offset, way.route.array_stride);
}

struct heap_place mapping_place(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap)
{
    struct ir_module *module = pass->module;
    struct heap_place place = heap_nowhere(module);
    struct way way;
    if (!find_way(pass, pointer->root, heap, &way))
        return place;
    place.offset = mapping_least_offset(pass, b, pointer, heap);
    if (way.mapping->source != SPVSAN_SOURCE_CONSTANT_OFFSET) {
        ir_id index = own_part(b, &way, read_index(pass, b, pointer, &way, &place.is_lost));
        uint32_t stride = way.mapping->source == SPVSAN_SOURCE_HEAP_DATA ? 1 : way.route.index_stride;
        place.offset = byte_advance(b, place.offset, index, ir_imm(b, stride));
    }
    place.is_known = ir_not(b, place.is_lost);
    return place;
}

ir_id mapping_pushed_address(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap)
{
    struct way way = {.route = mapping_of(pass, pointer->root)->route};
    find_way(pass, pointer->root, heap, &way);
    return root_read_push_data(pass, b, way.route.data_offset, 2);
}
