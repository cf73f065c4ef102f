#include "instrument/resolve/tensor_state.h"

#include "instrument/emit/carry.h"

enum {
    MAX_NUMBERS = TENSOR_FIELD_COUNT * TENSOR_MAX_RANK + CLIP_COUNT
};

/* A cell is a private variable that takes a state to a phi or parameter, from a function, or along with a variable. */
struct tensor_states {
    struct map by_value;
    struct map cells;
    bool was_sought, is_followed;
};
PASS_STATE(tensor_states, .by_value.arena = pass->arena, .cells.arena = pass->arena)

ir_id tensor_min(struct ir_builder *b, ir_id left, ir_id right)
{
    return ir_select(b, ir_ult(b, left, right), left, right);
}

ir_id tensor_divide(struct ir_builder *b, ir_id value, ir_id divisor)
{
    struct ir_module *module = b->module;
    uint64_t x;
    uint64_t y;
    if (ir_literal_value(module, value, &x) && ir_literal_value(module, divisor, &y))
        return ir_imm(b, (uint32_t)(x / MAX(y, 1)));
    ir_id is_zero = ir_ieq_imm(b, divisor, 0);
    return ir_udiv(b, value, ir_select(b, is_zero, ir_imm(b, 1), divisor));
}

bool tensor_is_state_type(const struct ir_inst *type)
{
    return type && (type->op == SpvOpTypeTensorLayoutNV || type->op == SpvOpTypeTensorViewNV);
}

/* The layout or view type that `id` has or points at; NULL if it is neither. */
static const struct ir_inst *state_type_of(const struct ir_module *module, ir_id id)
{
    const struct ir_inst *def = ir_find(module, id);
    const struct ir_inst *type = def ? ir_find(module, def->type) : NULL;
    if (type && type->op == SpvOpTypePointer)
        type = ir_find(module, ir_operand(module, type, 1));
    return tensor_is_state_type(type) ? type : NULL;
}

/* 0 if it is unknown. */
static uint32_t rank_of(const struct pass *pass, const struct ir_inst *type)
{
    uint64_t rank = 0;
    constant_value(pass->constants, ir_operand(pass->module, type, 0), &rank);
    return rank <= TENSOR_MAX_RANK ? (uint32_t)rank : 0;
}

static struct tensor_state new_state(const struct pass *pass, const struct ir_inst *type)
{
    struct ir_module *module = pass->module;
    struct tensor_state state = {type, rank_of(pass, type)};
    bool is_view = type->op == SpvOpTypeTensorViewNV;
    for (uint32_t field = 0; field < (is_view ? TENSOR_BLOCK : TENSOR_FIELD_COUNT); field++) {
        for (uint32_t axis = 0; axis < state.rank; axis++)
            state.fields[field][axis] = ir_uint(module, field == TENSOR_BLOCK);
    }
    for (uint32_t i = 0; is_view && i < CLIP_COUNT; i++)
        state.clip[i] = ir_uint(module, i == CLIP_ROW_SPAN || i == CLIP_COLUMN_SPAN ? UINT32_MAX : 0);
    return state;
}

static uint32_t list_numbers(struct tensor_state *state, ir_id *numbers[MAX_NUMBERS])
{
    uint32_t count = 0;
    for (uint32_t field = 0; field < TENSOR_FIELD_COUNT; field++) {
        for (uint32_t axis = 0; axis < state->rank && state->fields[field][axis]; axis++)
            numbers[count++] = &state->fields[field][axis];
    }
    for (uint32_t i = 0; i < CLIP_COUNT && state->clip[i]; i++)
        numbers[count++] = &state->clip[i];
    return count;
}

/* An undefined value has the state of a new one. */
static struct tensor_state state_of(const struct pass *pass, ir_id value)
{
    const struct tensor_state *state = map_get(&tensor_states_of(pass)->by_value, value);
    const struct ir_inst *type = state_type_of(pass->module, value);
    if (!type)
        ir_malformed(pass->module, ir_find(pass->module, value), "%%%u is no tensor layout or view", value);
    return state ? *state : new_state(pass, type);
}

/* ---- Cells ---- */

static ir_id cell_of(struct pass *pass, ir_id owner)
{
    struct ir_module *module = pass->module;
    struct ir_inst *cell = map_get(&tensor_states_of(pass)->cells, owner);
    if (cell)
        return cell->id;
    struct tensor_state state = state_of(pass, owner);
    ir_id *numbers[MAX_NUMBERS];
    ir_id length = ir_uint(module, list_numbers(&state, numbers));
    cell = ir_def(module,
                  pass_add_private(pass, ir_intern(module, SpvOpTypeArray, 0, IR_WORDS(ir_type_uint(module), length))));
    map_put(&tensor_states_of(pass)->cells, owner, cell);
    return cell->id;
}

static void put(struct pass *pass, struct ir_builder *b, ir_id owner, ir_id value)
{
    struct tensor_state state = state_of(pass, value);
    ir_id *numbers[MAX_NUMBERS];
    ir_id values[MAX_NUMBERS];
    uint32_t count = list_numbers(&state, numbers);
    for (uint32_t i = 0; i < count; i++)
        values[i] = *numbers[i];
    ir_id cell = cell_of(pass, owner);
    ir_store(b, cell,
             ir_emit_words(b, SpvOpCompositeConstruct, ir_pointee_type(pass->module, cell)->id, values, count));
}

static struct tensor_state take(struct pass *pass, struct ir_builder b, ir_id owner)
{
    struct tensor_state state = state_of(pass, owner);
    ir_id *numbers[MAX_NUMBERS];
    uint32_t count = list_numbers(&state, numbers);
    ir_id all = ir_load(&b, cell_of(pass, owner));
    for (uint32_t i = 0; i < count; i++)
        *numbers[i] = ir_emit(&b, SpvOpCompositeExtract, ir_type_uint(pass->module), all, i);
    return state;
}

static void copy_cell(struct pass *pass, struct ir_builder *b, ir_id to, ir_id from)
{
    ir_id numbers = ir_load(b, cell_of(pass, from));
    ir_store(b, cell_of(pass, to), numbers);
}

/* ---- The instructions that make a state ---- */

static ir_id argument(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, uint32_t index)
{
    return pass_index(pass, b, ir_operand(pass->module, inst, 1 + index));
}

static void set_field(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, struct tensor_state *state,
                      enum tensor_field field)
{
    for (uint32_t axis = 0; axis < state->rank; axis++)
        state->fields[field][axis] = argument(pass, b, inst, axis);
}

static void set_dimensions(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                           struct tensor_state *state)
{
    ir_id one = ir_imm(b, 1);
    ir_id stride = one;
    set_field(pass, b, inst, state, TENSOR_SIZE);
    for (uint32_t axis = state->rank; axis-- > 0;) {
        ir_id steps = state->fields[TENSOR_SIZE][axis];
        ir_id block = state->fields[TENSOR_BLOCK][axis];
        if (block) {
            state->fields[TENSOR_SPAN][axis] = steps;
            state->fields[TENSOR_OFFSET][axis] = ir_imm(b, 0);
            steps = tensor_divide(b, ir_iadd(b, steps, ir_isub(b, block, one)), block);
        }
        state->fields[TENSOR_STRIDE][axis] = stride;
        stride = ir_imul(b, steps, stride);
    }
}

static void slice(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, struct tensor_state *state)
{
    for (uint32_t axis = 0; axis < state->rank; axis++) {
        ir_id *offset = &state->fields[TENSOR_OFFSET][axis];
        *offset = ir_iadd(b, argument(pass, b, inst, 2 * axis), *offset);
        state->fields[TENSOR_SPAN][axis] = argument(pass, b, inst, 2 * axis + 1);
    }
}

static struct tensor_state modify(struct pass *pass, struct ir_builder b, const struct ir_inst *inst)
{
    struct tensor_state state = state_of(pass, ir_operand(pass->module, inst, 0));
    switch (inst->op) {
    case SpvOpTensorLayoutSetDimensionNV:
    case SpvOpTensorViewSetDimensionNV:
        set_dimensions(pass, &b, inst, &state);
        break;
    case SpvOpTensorLayoutSetStrideNV:
    case SpvOpTensorViewSetStrideNV:
        set_field(pass, &b, inst, &state, TENSOR_STRIDE);
        break;
    case SpvOpTensorLayoutSetBlockSizeNV:
        set_field(pass, &b, inst, &state, TENSOR_BLOCK);
        break;
    case SpvOpTensorLayoutSliceNV:
        slice(pass, &b, inst, &state);
        break;
    case SpvOpTensorViewSetClipNV:
        for (uint32_t i = 0; i < CLIP_COUNT; i++)
            state.clip[i] = argument(pass, &b, inst, i);
        break;
    default:
        break;
    }
    return state;
}

/* ---- The walk ---- */

static bool modifies(const struct ir_inst *inst)
{
    return inst->op == SpvOpCopyObject ||
           (inst->op >= SpvOpTensorLayoutSetDimensionNV && inst->op <= SpvOpTensorLayoutSetBlockSizeNV &&
            inst->op != SpvOpCreateTensorViewNV);
}

static bool can_follow(const struct pass *pass, const struct ir_inst *inst, const struct ir_inst *type)
{
    const struct ir_inst *own = ir_def(pass->module, inst->type);
    if (!rank_of(pass, type))
        return false;
    if (own != type) /* A callee could reach a private variable in two ways. */
        return (inst->op == SpvOpVariable && inst->count == 1) ||
               (inst->op == SpvOpFunctionParameter && own->operands[0] == SpvStorageClassFunction);
    return modifies(inst) || inst->op == SpvOpCreateTensorLayoutNV || inst->op == SpvOpCreateTensorViewNV ||
           inst->op == SpvOpLoad || inst->op == SpvOpPhi || inst->op == SpvOpUndef || inst->op == SpvOpFunction ||
           inst->op == SpvOpFunctionParameter || inst->op == SpvOpFunctionCall;
}

static void define(struct pass *pass, struct ir_inst *inst)
{
    struct ir_module *module = pass->module;
    struct tensor_state state;
    if (inst->op == SpvOpLoad || inst->op == SpvOpFunctionCall) {
        state = take(pass, ir_after(module, inst), inst->operands[0]);
    } else if (inst->op == SpvOpPhi || inst->op == SpvOpFunctionParameter) {
        state = take(pass, carry_arrival(pass, inst), inst->id);
    } else if (modifies(inst)) {
        state = modify(pass, ir_before(module, inst), inst);
    } else {
        return;
    }
    map_put(&tensor_states_of(pass)->by_value, inst->id, arena_copy(pass->arena, &state, 1, sizeof state));
}

static void pass_arguments(struct pass *pass, struct ir_builder *b, struct ir_inst *call)
{
    struct ir_module *module = pass->module;
    const struct ir_inst *parameter = ir_function_of(module, call->operands[0])->begin;
    struct ir_builder after = ir_after(module, call);
    for (uint32_t i = 1; i < call->count; i++) {
        parameter = ir_next_parameter(parameter);
        if (!state_type_of(module, parameter->id))
            continue;
        if (tensor_is_state_type(ir_def(module, parameter->type))) {
            put(pass, b, parameter->id, call->operands[i]);
            continue;
        }
        copy_cell(pass, b, parameter->id, call->operands[i]);
        copy_cell(pass, &after, call->operands[i], parameter->id);
    }
}

static void pass_on(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    struct ir_module *module = pass->module;
    if (inst->op == SpvOpStore && state_type_of(module, inst->operands[0])) {
        put(pass, b, inst->operands[0], inst->operands[1]);
    } else if (inst->op == SpvOpReturnValue && state_type_of(module, inst->operands[0])) {
        put(pass, b, inst->block->function->begin->id, inst->operands[0]);
    } else if (inst->op == SpvOpFunctionCall) {
        pass_arguments(pass, b, inst);
    } else if (inst->op == SpvOpPhi && state_type_of(module, inst->id)) {
        for (uint32_t i = 0; i + 1 < inst->count; i += 2) {
            struct ir_builder end = ir_at_end(module, ir_block_of(module, inst->operands[i + 1]));
            put(pass, &end, inst->id, inst->operands[i]);
        }
    }
}

static void follow_states(struct pass *pass)
{
    struct ir_module *module = pass->module;
    struct tensor_states *states = tensor_states_of(pass);
    states->was_sought = states->is_followed = true;
    ARRAY(struct ir_inst *) values = {0};
    ir_foreach(inst, &module->markers[IR_GLOBALS], &module->markers[IR_SECTION_COUNT]) {
        const struct ir_inst *type = state_type_of(module, inst->id);
        states->is_followed &= !type || can_follow(pass, inst, type);
        if (type && type->id == inst->type)
            arena_push(pass->arena, &values, inst);
    }
    if (!states->is_followed)
        return;
    array_foreach(value, &values)
        define(pass, *value);
    pass_each_instruction(pass, pass_on);
}

const struct tensor_state *tensor_state_of(struct pass *pass, ir_id value)
{
    if (!tensor_states_of(pass)->was_sought)
        follow_states(pass);
    if (!tensor_states_of(pass)->is_followed)
        return NULL;
    struct tensor_state state = state_of(pass, value);
    return arena_copy(pass->arena, &state, 1, sizeof state);
}
