#include "instrument/counter.h"

ir_id counter_add(struct pass *pass, ir_id type)
{
    ir_id zero = ir_null(pass->module, type);
    ir_id variable = pass_add_private(pass, type);
    ir_append_operands(pass->module, ir_def(pass->module, variable), &zero, 1);
    return variable;
}

ir_id counter_advance(struct ir_builder *b, ir_id counter, ir_id amount)
{
    ir_id value = ir_binary(b, SpvOpIAdd, ir_load(b, counter), amount);
    ir_store(b, counter, value);
    return value;
}
