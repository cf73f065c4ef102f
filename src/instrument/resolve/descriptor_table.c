/* Reads the set tables. What can be is read at entry, where a function's first argument is a set or a location. */
#include "instrument/resolve/descriptor_parts.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"
#include "sites/tracking.h"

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
    return memory_read(pass, b, table, ir_imm(b, index), 2);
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

ir_id table_entry(struct pass *pass, struct ir_builder *b, ir_id array, ir_id element)
{
    struct ir_module *module = pass->module;
    ir_id address = ir_emit(b, SpvOpVectorShuffle, ir_type_uvec(module, 2), array, array, 0, 1);
    ir_id count = ir_component(b, array, 2);
    return memory_read(pass, b, address, ir_umin(b, invocation_vary(pass, b, element), count), 2);
}

static ir_id load_static(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    if (arguments[1] == 0)
        return hoisted(pass, b, ir_type_uvec(pass->module, 2), load_entry_half, arguments[0], 0);
    ir_id array = hoisted(pass, b, ir_type_uvec(pass->module, 3), load_array, arguments[0]);
    return table_entry(pass, b, array, ir_imm(b, arguments[1]));
}

ir_id table_static_entry(struct pass *pass, struct ir_builder *b, uint32_t location, uint32_t element)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 2), load_static, location, element);
}

ir_id table_latest_element(struct pass *pass, struct ir_builder *b, uint32_t location)
{
    ir_id one = ir_imm(b, 1);
    ir_id span = hoisted(pass, b, ir_type_uvec(pass->module, 2), load_entry_half, location, 1);
    /* A uniform table's arrays start at 0. */
    ir_id start = ir_umax(b, ir_component(b, span, 0), one);
    ir_id table = table_of(pass, b, location);
    return ir_component(b, memory_read(pass, b, table, ir_isub(b, start, one), 2), 1);
}

ir_id table_array_at(struct pass *pass, struct ir_builder *b, uint32_t location)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 3), load_array, location);
}

ir_id table_array_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct ir_module *module = pass->module;
    ir_id type = ir_type_uvec(module, 3);
    if (pointer->origin == ORIGIN_JOIN)
        return carried(pass, pointer, type, table_array_of);
    return table_array_at(pass, b, descriptor_of_source(pass, pointer).location);
}

/* ---- Targets ---- */

static ir_id load_targets(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id start = ir_component(b, hoisted(pass, b, ir_type_uvec(pass->module, 2), load_entry_half, arguments[0], 1), 0);
    return memory_below(b, table_of(pass, b, arguments[0]),
                        ir_iadd_imm(b, ir_imul_imm(b, start, sizeof(uint64_t)), TARGETS_BELOW_TABLE));
}

static ir_id targets_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    ir_id type = ir_type_uvec(pass->module, 2);
    return pointer->origin == ORIGIN_JOIN
               ? carried(pass, pointer, type, targets_of)
               : hoisted(pass, b, type, load_targets, descriptor_of_source(pass, pointer).location);
}

/* The tables that stand in for any set have no targets, and a count of zero, so their own address is read instead. */
static ir_id read_target(struct pass *pass, struct ir_builder *b, ir_id array, ir_id targets, ir_id element)
{
    ir_id pair = ir_type_uvec(b->module, 2), entry = table_entry(pass, b, array, element);
    ir_id is_usable = ir_and(b, ir_ult(b, element, ir_component(b, array, 2)),
                             ir_has_bits(b, ir_component(b, entry, 0), SPVSAN_STATE_WRITTEN));
    ir_id place = ir_select(b, is_usable, memory_below(b, targets, ir_imul_imm(b, element, sizeof(uint64_t))),
                            ir_emit(b, SpvOpVectorShuffle, pair, array, array, 0, 1));
    ir_id target = ir_select(b, is_usable, memory_read(pass, b, place, invocation_vary(pass, b, ir_imm(b, 0)), 2),
                             ir_null(b->module, pair));
    return ir_emit(b, SpvOpCompositeConstruct, ir_type_uvec(b->module, 3), target, ir_component(b, entry, 1));
}

ir_id descriptor_static_target(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id array = table_array_at(pass, b, arguments[0]);
    return read_target(pass, b, array, hoisted(pass, b, ir_type_uvec(b->module, 2), load_targets, arguments[0]),
                       ir_imm(b, arguments[1]));
}

ir_id descriptor_target(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct pointer *pointer = descriptor->pointer;
    if (descriptor->is_static)
        return hoisted(pass, b, ir_type_uvec(b->module, 3), descriptor_static_target, descriptor->location,
                       descriptor->static_element);
    ir_id array = table_array_of(pass, b, pointer), targets = targets_of(pass, b, pointer);
    return read_target(pass, b, array, targets, descriptor_element(pass, b, pointer));
}
