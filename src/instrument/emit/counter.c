#include "instrument/emit/counter.h"

ir_id counter_add_from(struct pass *pass, ir_id constant)
{
    ir_id variable = pass_add_private(pass, ir_type_of(pass->module, constant)->id);
    ir_append_operands(pass->module, ir_def(pass->module, variable), &constant, 1);
    return variable;
}

ir_id counter_add(struct pass *pass, ir_id type)
{
    return counter_add_from(pass, ir_null(pass->module, type));
}

ir_id counter_advance(struct ir_builder *b, ir_id counter, ir_id amount)
{
    ir_id value = ir_iadd(b, ir_load(b, counter), amount);
    ir_store(b, counter, value);
    return value;
}
