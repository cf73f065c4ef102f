#include "instrument/quirks/turns.h"

struct turn turn_begin(struct ir_builder *b)
{
    b->module->version = MAX(b->module->version, IR_VERSION(1, 3));
    ir_require_capability(b->module, SpvCapabilityGroupNonUniform);
    struct turn turn = {ir_push_loop(b)};
    turn.is_first = ir_emit(b, SpvOpGroupNonUniformElect, ir_type_bool(b->module), ir_imm(b, SpvScopeSubgroup));
    turn.branch = ir_push_if(b, turn.is_first);
    return turn;
}

ir_id turn_end(struct ir_builder *b, const struct turn *turn, ir_id value)
{
    ir_id variable = ir_add_local_with(b, value);
    ir_pop_if(b, &turn->branch);
    ir_break_if(b, &turn->loop, turn->is_first);
    ir_pop_loop(b, &turn->loop);
    return ir_load(b, variable);
}
