#include "instrument/resolve/contents.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/address_lookup.h"
#include "instrument/resolve/descriptor_parts.h"
#include "spirv/link.h"

#include "instrument/contents_code.h"

PASS_STATE(ir_library, 0)

static ir_id is_null(struct ir_builder *b, ir_id address)
{
    return ir_ieq_imm(b, ir_ior(b, ir_component(b, address, 0), ir_component(b, address, 1)), 0);
}

/* `is_missing` says that there is no memory at the address. */
static ir_id recognize(struct pass *pass, struct ir_builder *b, ir_id address, ir_id size, ir_id is_readable,
                       ir_id is_missing)
{
    struct ir_library *library = ir_library_of(pass);
    if (!library->from)
        *library = ir_library_open(pass->module, contents_code, COUNT_OF(contents_code));
    ir_id table = hoisted_context(pass, b, descriptors, 2);
    ir_id harmless = hoisted_context(pass, b, log, 2);
    is_readable = ir_and_not(b, is_readable, is_null(b, table));
    ir_id reads = ir_and_not(b, is_readable, is_missing);
    const ir_id arguments[] = {ir_select(b, is_readable, table, harmless), ir_select(b, reads, address, harmless),
                               ir_select(b, reads, ir_ushr_imm(b, size, 2), ir_imm(b, 0))};
    ir_id found = ir_library_call(library, b, "recognize", arguments, COUNT_OF(arguments));
    ir_id unwritten = ir_uvec(b, ir_imm(b, SPVSAN_STATE_UNWRITTEN | SPVSAN_STATE_NOT_ANYTHING), ir_imm(b, UINT32_MAX));
    found = ir_select(b, ir_ieq_imm(b, ir_component(b, found, 0), 0), unwritten, found);
    return ir_select(b, is_readable, found, ir_uvec(b, ir_imm(b, SPVSAN_STATE_WRITTEN), ir_imm(b, UINT32_MAX)));
}

/* A uvec4: the descriptor's address or 0, the size that is hashed, and the stride of its array. */
static ir_id place_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    ir_id place, zero = ir_imm(b, 0);
    if (pointer->origin == ORIGIN_JOIN) {
        place = carried(pass, pointer, ir_type_uvec(pass->module, 4), place_fact);
    } else {
        struct descriptor descriptor = descriptor_of_source(pass, pointer);
        const spvsan_binding *binding = descriptor.bytes;
        if (!binding)
            return ir_uvec(b, zero, zero, zero, zero);
        pass->info->tracked_sets |= (uint64_t)1 << descriptor.set;
        pass->info->buffer_sets |= (uint64_t)1 << descriptor.set;
        ir_id set = memory_set_table(pass, b, descriptor.set);
        ir_id start = memory_above(b, set, ir_imm(b, binding->offset));
        place =
            ir_uvec(b, ir_component(b, start, 0), ir_component(b, start, 1),
                    ir_select(b, is_null(b, set), zero, ir_imm(b, binding->known_size)), ir_imm(b, binding->stride));
    }
    if (!pointer->element)
        return place;
    ir_id stride = ir_component(b, place, 3);
    ir_id address = memory_above(b, place, ir_imul(b, pass_index(pass, b, pointer->element->index), stride));
    return ir_uvec(b, ir_component(b, address, 0), ir_component(b, address, 1), ir_component(b, place, 2), stride);
}

ir_id contents_in_buffer(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                         ir_id is_readable)
{
    if (!descriptor->bytes || (descriptor->pointer->origin == ORIGIN_JOIN && descriptor->pointer->join->unknown))
        return 0;
    ir_id place = place_fact(pass, b, descriptor->pointer), size = ir_component(b, place, 2);
    ir_id address = ir_uvec(b, ir_component(b, place, 0), ir_component(b, place, 1));
    /* A variable count lets a set end, with its buffer, before its layout does. */
    ir_id is_missing = address_is_lost(pass, b, descriptor->variable, address, size);
    return recognize(pass, b, address, size, ir_and(b, is_readable, ir_ine_imm(b, size, 0)), is_missing);
}

ir_id contents_in_heap(struct pass *pass, struct ir_builder *b, enum heap heap, ir_id offset, uint32_t size,
                       ir_id is_readable)
{
    const size_t addresses = sizeof(spvsan_command_record) + 2 * sizeof(spvsan_heap_range);
    ir_id start = hoisted_field(pass, b, false, addresses / sizeof(uint64_t) + heap, 2);
    return recognize(pass, b, memory_above(b, start, offset), ir_imm(b, size), is_readable, ir_false(b));
}
