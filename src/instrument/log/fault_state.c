#include "instrument/log/fault_state.h"

#include "instrument/quirks/quirks.h"

struct state_row state_add_row(struct fault_state *state, uint32_t count)
{
    state->count += count;
    return (struct state_row){state->count - count, count};
}

static ir_id array_type(struct ir_module *module, const struct fault_state *state)
{
    ir_id word = ir_type_uint(module);
    return ir_add_global(module, SpvOpTypeArray, 0, IR_WORDS(word, ir_uint(module, state->count)));
}

void state_declare(struct pass *pass, struct fault_state *state)
{
    if (state->count && has_quirk(pass, SPVSAN_QUIRK_SLOW_REGISTERS)) {
        state->array = pass_add_private(pass, array_type(pass->module, state));
        return;
    }
    state->variables = arena_new(pass->arena, ir_id, state->count);
    for (uint32_t i = 0; i < state->count; i++)
        state->variables[i] = pass_add_private(pass, ir_type_uint(pass->module));
}

static ir_id element(const struct fault_state *state, struct ir_builder *b, ir_id index)
{
    ir_id type = ir_type_pointer(b->module, ir_storage_class(b->module, state->array), ir_type_uint(b->module));
    return ir_emit(b, SpvOpAccessChain, type, state->array, index);
}

ir_id state_word(const struct fault_state *state, struct ir_builder *b, struct state_row row, uint32_t index)
{
    return state->array ? element(state, b, ir_imm(b, row.first + index)) : state->variables[row.first + index];
}

struct fault_state state_of_values(struct ir_builder *b, const ir_id *values, uint32_t count)
{
    struct fault_state state = {count};
    state.array = ir_add_local(b, array_type(b->module, &state));
    for (uint32_t i = 0; i < count; i++)
        ir_store(b, element(&state, b, ir_imm(b, i)), values[i]);
    return state;
}

ir_id state_pick(const struct fault_state *state, struct ir_builder *b, struct state_row row, ir_id index)
{
    if (state->array && row.count > 1)
        return ir_load(b, element(state, b, ir_iadd_imm(b, ir_umin_imm(b, index, row.count - 1), row.first)));
    ir_id value = ir_load(b, state_word(state, b, row, 0));
    for (uint32_t i = 1; i < row.count; i++)
        value = ir_select(b, ir_ieq_imm(b, index, i), ir_load(b, state_word(state, b, row, i)), value);
    return value;
}

void state_clear(const struct fault_state *state, struct ir_builder *b, struct state_row row)
{
    for (uint32_t i = 0; i < row.count; i++)
        ir_store(b, state_word(state, b, row, i), ir_imm(b, 0));
}
