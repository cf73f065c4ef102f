#include "instrument/shadow/cells.h"

#include "analysis/operations.h"
#include "instrument/emit/carry.h"

#include <string.h>

#define UINT(value) ir_uint(pass->module, value)

enum {
    MAX_CELLS = 1 << 24, /* Sizes stop here, far above any device's. */
    NO_CELL = 1 << 30,
    MAX_SPANS = 64,
};

struct cell_plan {
    uint32_t granule; /* Bytes in a cell of an aliased block. */
    struct map sizes; /* By type, and */
    struct map bases; /* by variable: the constant. */
    struct map defs;  /* By struct pointer: the instruction that makes it. */
};
PASS_STATE(cell_plan, sizeof(uint32_t), {pass->arena}, {pass->arena}, {pass->arena})

/* A type in its place, with the numbering that applies to it. */
struct cursor {
    struct placed_type place;
    bool is_aliased;
};

/* ---- Sizes ---- */

static ir_id combine_sizes(struct pass *pass, SpvOp op, ir_id left, ir_id right)
{
    uint64_t x;
    uint64_t y;
    if (!ir_literal_value(pass->module, left, &x) || !ir_literal_value(pass->module, right, &y))
        return ir_intern(pass->module, SpvOpSpecConstantOp, ir_type_uint(pass->module), IR_WORDS(op, left, right));
    return UINT((uint32_t)MIN(op == SpvOpIAdd ? x + y : x * y, MAX_CELLS));
}

static ir_id element_count(struct pass *pass, const struct ir_inst *type)
{
    if (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix)
        return UINT(type->operands[1]);
    ir_id length = ir_operand(pass->module, type, 1);
    uint64_t value;
    if (constant_value(pass->constants, length, &value))
        return UINT((uint32_t)MIN(value, MAX_CELLS));
    if (ir_widest_scalar(pass->module, ir_type_of(pass->module, length)) != sizeof(uint32_t))
        ir_unsupported(pass->module, type, "a workgroup array's length is neither known nor a 32-bit integer");
    return combine_sizes(pass, SpvOpIAdd, length, UINT(0));
}

static bool has_elements(const struct ir_inst *type)
{
    return type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix || type->op == SpvOpTypeArray ||
           type->op == SpvOpTypeVectorIdEXT;
}

static ir_id scalar_count(struct pass *pass, const struct ir_inst *type);

static ir_id scalars_before(struct pass *pass, const struct ir_inst *type, uint32_t member)
{
    ir_id count = UINT(0);
    for (uint32_t i = 0; i < member; i++)
        count = combine_sizes(pass, SpvOpIAdd, count, scalar_count(pass, ir_operand_def(pass->module, type, i)));
    return count;
}

static ir_id scalar_count(struct pass *pass, const struct ir_inst *type)
{
    const struct ir_inst *known = map_get(&cell_plan_of(pass)->sizes, type->id);
    if (known)
        return known->id;
    ir_id count = UINT(1);
    if (type->op == SpvOpTypeStruct)
        count = scalars_before(pass, type, type->count);
    else if (has_elements(type))
        count = combine_sizes(pass, SpvOpIMul, element_count(pass, type),
                              scalar_count(pass, ir_operand_def(pass->module, type, 0)));
    map_put(&cell_plan_of(pass)->sizes, type->id, ir_def(pass->module, count));
    return count;
}

static ir_id granules(struct pass *pass, uint64_t bytes)
{
    return UINT((uint32_t)MIN(bytes / cell_plan_of(pass)->granule, MAX_CELLS));
}

static ir_id size_at(struct pass *pass, struct cursor cursor)
{
    if (!cursor.is_aliased)
        return scalar_count(pass, cursor.place.type);
    struct extent extent = layout_extent(&pass->layouts, cursor.place);
    ir_id size = granules(pass, extent.bytes);
    array_foreach(array, &extent.open_arrays) {
        ir_id others = combine_sizes(pass, SpvOpIAdd, array->length, UINT(UINT32_MAX));
        size =
            combine_sizes(pass, SpvOpIAdd, size, combine_sizes(pass, SpvOpIMul, others, granules(pass, array->stride)));
    }
    return size;
}

/* Each steps into a part, and returns the member's offset or the elements' stride. */
static ir_id enter_member(struct pass *pass, struct cursor *cursor, uint32_t member)
{
    const struct ir_inst *whole = cursor->place.type;
    uint32_t bytes = layout_enter_member(pass->module, &cursor->place, member);
    return cursor->is_aliased ? granules(pass, bytes) : scalars_before(pass, whole, member);
}

static ir_id enter_element(struct pass *pass, struct cursor *cursor)
{
    uint32_t bytes = layout_enter_element(pass->module, &cursor->place);
    return cursor->is_aliased ? granules(pass, bytes) : scalar_count(pass, cursor->place.type);
}

bool cells_are_aliased(const struct pass *pass, const struct ir_inst *variable)
{
    const struct ir_inst *type = ir_pointee_type(pass->module, variable->id);
    return type && ir_decoration(pass->module, type->id, IR_WHOLE, SpvDecorationBlock);
}

static uint32_t narrowest_scalar(const struct ir_module *module, const struct ir_inst *type)
{
    uint32_t traits = module->ids.items[type->id].traits;
    uint32_t narrowest = traits & IR_HOLDS_INT8 ? 1 : traits & (IR_HOLDS_INT16 | IR_HOLDS_FLOAT16) ? 2 : 4;
    return MAX(MIN(narrowest, ir_widest_scalar(module, type)), 1);
}

static ir_id larger(struct pass *pass, ir_id left, ir_id right)
{
    uint64_t x;
    uint64_t y;
    if (ir_literal_value(pass->module, left, &x) && ir_literal_value(pass->module, right, &y))
        return x > y ? left : right;
    return combine_sizes(pass, SpvOpIAdd, left, right);
}

static void note_variable(struct pass *pass, struct ir_inst *variable, ir_id *total, bool aliased)
{
    struct cursor cursor = {{ir_pointee_type(pass->module, variable->id)}, aliased};
    if (!cursor.place.type || cells_are_aliased(pass, variable) != aliased ||
        map_get(&cell_plan_of(pass)->bases, variable->id))
        return;
    map_put(&cell_plan_of(pass)->bases, variable->id, ir_def(pass->module, aliased ? UINT(0) : *total));
    ir_id size = size_at(pass, cursor);
    *total = aliased ? larger(pass, *total, size) : combine_sizes(pass, SpvOpIAdd, *total, size);
}

ir_id cells_plan(struct pass *pass, const access_list *accesses)
{
    struct cell_plan *cells = cell_plan_of(pass);
    array_foreach(access, accesses) {
        if (access->place.type)
            cells->granule = MIN(cells->granule, narrowest_scalar(pass->module, access->place.type));
    }
    ir_id total = UINT(0);
    for (int aliased = 1; aliased >= 0; aliased--) {
        array_foreach(access, accesses) {
            if (access->pointer->origin == ORIGIN_VARIABLE)
                note_variable(pass, access->pointer->root, &total, aliased);
        }
        for (ir_id id = 1; id < pass->pointers->bound; id++) {
            const struct pointer *pointer = pointer_of(pass->pointers, id);
            if (!pointer || pointer->storage != SpvStorageClassWorkgroup)
                continue;
            map_put(&cells->defs, (uintptr_t)pointer, ir_def(pass->module, id));
            if (map_get(&pass->pointers->joined, id))
                note_variable(pass, pointer->root, &total, aliased);
        }
    }
    return total;
}

/* ---- Pointers ---- */

static ir_id advance(struct ir_builder *b, ir_id cell, ir_id count, ir_id stride)
{
    return ir_iadd(b, cell, ir_imul(b, count, stride));
}

static ir_id follow_chain(struct pass *pass, struct ir_builder *b, const struct ir_inst *chain, ir_id cell,
                          bool is_aliased)
{
    struct ir_module *module = pass->module;
    uint32_t next = chain->op >= SpvOpUntypedAccessChainKHR;
    ir_id base = chain->operands[next++];
    struct cursor cursor = {pointer_of(pass->pointers, base)->place, is_aliased};
    if (next == 2 && cursor.place.type != ir_operand_def(module, chain, 0))
        cursor.place = (struct placed_type){ir_operand_def(module, chain, 0)};
    if (strstr(ir_opcode_name(chain->op), "PtrAccessChain")) {
        uint32_t bytes =
            ir_decoration_value(module, ir_type_of(module, base)->id, IR_WHOLE, SpvDecorationArrayStride, 0);
        ir_id stride = is_aliased && bytes ? granules(pass, bytes) : size_at(pass, cursor);
        cell = advance(b, cell, pass_index(pass, b, chain->operands[next++]), stride);
    }
    for (; next < chain->count; next++) {
        ir_id index = pass_index(pass, b, chain->operands[next]);
        uint64_t member;
        if (cursor.place.type->op == SpvOpTypeStruct && ir_literal_value(module, index, &member)) {
            cell = ir_iadd(b, cell, enter_member(pass, &cursor, (uint32_t)member));
            continue;
        }
        ir_id is_inside = ir_ult(b, index, element_count(pass, cursor.place.type));
        cell = ir_select(b, is_inside, advance(b, cell, index, enter_element(pass, &cursor)), UINT(NO_CELL));
    }
    return cell;
}

static ir_id cell_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    ARRAY(const struct ir_inst *) chains = {0};
    const struct ir_inst *def = map_get(&cell_plan_of(pass)->defs, (uintptr_t)pointer);
    if (!def)
        ir_malformed(pass->module, pointer->root, "%%%u is used as workgroup memory", pointer->root->id);
    while (def != pointer->root) {
        bool is_chain = strstr(ir_opcode_name(def->op), "AccessChain");
        if (is_chain)
            arena_push(pass->arena, &chains, def);
        def = ir_operand_def(pass->module, def, is_chain && strstr(ir_opcode_name(def->op), "Untyped"));
    }
    const struct ir_inst *base = map_get(&cell_plan_of(pass)->bases, def->id);
    ir_id cell = base ? base->id : UINT(NO_CELL);
    if (pointer->origin == ORIGIN_JOIN)
        cell = carried(pass, pointer, ir_type_uint(pass->module), cell_fact);
    bool is_aliased = cells_are_aliased(pass, pointer_variable(pointer));
    while (chains.count)
        cell = follow_chain(pass, b, chains.items[--chains.count], cell, is_aliased);
    return cell;
}

/* ---- Values ---- */

struct splitter {
    struct pass *pass;
    struct ir_builder *b;
    span_list spans;
    uint32_t visits;
};

static struct span moved(struct ir_builder *b, struct span span, ir_id count, ir_id stride)
{
    span.first = advance(b, span.first, count, stride);
    return span;
}

/* Leaves out padding, and the parts that do not count. False if that takes too many spans. */
static bool split(struct splitter *splitter, struct cursor cursor, struct span span, uint32_t parts)
{
    struct pass *pass = splitter->pass;
    const struct ir_inst *type = cursor.place.type;
    bool is_dense = !cursor.is_aliased || (type->op == SpvOpTypeVector && !cursor.place.row_major);
    if (++splitter->visits > 4 * MAX_SPANS || splitter->spans.count == MAX_SPANS)
        return false;
    if ((is_dense && parts == UINT32_MAX) || (type->op != SpvOpTypeStruct && !has_elements(type))) {
        span.length = size_at(pass, cursor);
        arena_push(pass->arena, &splitter->spans, span);
        return true;
    }

    uint64_t count = type->count;
    ir_id stride = type->op == SpvOpTypeStruct ? 0 : enter_element(pass, &cursor);
    if (stride && parts == UINT32_MAX && span.lines == UINT(1))
        return split(splitter, cursor, (struct span){span.first, 0, element_count(pass, type), stride}, parts);
    if (stride && !ir_literal_value(pass->module, element_count(pass, type), &count))
        return false;
    for (uint32_t i = 0; i < count && (i < 32 || parts == UINT32_MAX); i++) {
        if (!(parts >> i % 32 & 1))
            continue;
        struct cursor part = cursor;
        struct span own = stride ? moved(splitter->b, span, UINT(i), stride)
                                 : moved(splitter->b, span, enter_member(pass, &part, i), UINT(1));
        if (!split(splitter, part, own, UINT32_MAX))
            return false;
    }
    return true;
}

/* The matrix's components need not be of the array's type. */
static bool shape_matrix(struct pass *pass, struct ir_builder *b, const struct access *access, struct cursor unit,
                         struct span *span)
{
    struct ir_module *module = pass->module;
    const struct ir_inst *inst = access->inst;
    struct ir_inst *matrix = access->place.type;
    uint32_t layout_operand = access->writes ? 2 : 1;
    uint64_t layout;
    if (matrix->op != SpvOpTypeCooperativeMatrixKHR || execution_scope(pass->constants, matrix) != SpvScopeSubgroup ||
        layout_operand + 1 >= inst->count ||
        !constant_value(pass->constants, inst->operands[layout_operand], &layout) ||
        layout > SpvCooperativeMatrixLayoutColumnMajorKHR)
        return false;
    unit.place.type = unit.place.type ? unit.place.type : ir_scalar_type(module, matrix);
    uint32_t cell_bytes =
        unit.is_aliased ? cell_plan_of(pass)->granule : MAX(ir_widest_scalar(module, unit.place.type), 1);
    ir_id line_bytes = advance(b, UINT(cell_bytes - 1), pass_index(pass, b, ir_operand(module, matrix, 3 - layout)),
                               UINT(ir_widest_scalar(module, matrix)));
    span->length = ir_udiv_imm(b, line_bytes, cell_bytes);
    span->lines = pass_index(pass, b, ir_operand(module, matrix, 2 + layout));
    span->stride = ir_imul(b, pass_index(pass, b, inst->operands[layout_operand + 1]), size_at(pass, unit));
    return true;
}

span_list cells_of(struct pass *pass, struct ir_builder *b, const struct access *access, uint32_t parts)
{
    const struct ir_inst *variable = pointer_variable(access->pointer);
    if (!variable || (access->kind != ACCESS_VALUE && access->kind != ACCESS_MATRIX))
        return (span_list){0};
    bool is_aliased = cells_are_aliased(pass, variable);
    struct splitter splitter = {pass, b};
    struct span span = {cell_fact(pass, b, access->pointer), 0, UINT(1), UINT(0)};
    if (access->kind == ACCESS_VALUE)
        return split(&splitter, (struct cursor){access->place, is_aliased}, span, parts) ? splitter.spans
                                                                                         : (span_list){0};
    if (shape_matrix(pass, b, access, (struct cursor){access->pointer->place, is_aliased}, &span))
        arena_push(pass->arena, &splitter.spans, span);
    return splitter.spans;
}
