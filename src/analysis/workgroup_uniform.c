#include "analysis/workgroup_uniform.h"

#include "spirv/operands.h"

enum {
    QUERY_BUDGET = 256 /* Values visited. */
};

struct query {
    const struct ir_module *module;
    const struct ranges *ranges;
    int budget; /* Negative once the answer is no. */
};

static bool is_shared_variable(const struct ir_module *module, const struct ir_inst *variable)
{
    uint32_t built_in = ir_decoration_value(module, variable->id, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax);
    switch (variable->operands[0]) {
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPushConstant:
    case SpvStorageClassWorkgroup:
    case SpvStorageClassTaskPayloadWorkgroupEXT:
        return true;
    default:
        return built_in == SpvBuiltInWorkgroupId || built_in == SpvBuiltInNumWorkgroups ||
               built_in == SpvBuiltInDrawIndex;
    }
}

/* Whether equal operands give an equal result. */
static bool follows_from_operands(const struct ir_module *module, const struct ir_inst *inst)
{
    uint32_t group = grammar_opcode(inst->op)->group;
    return inst->op == SpvOpLoad || ir_is_plain_chain(inst->op) || inst->op == SpvOpExtInstImport ||
           ir_is_extended(module, inst, "GLSL.std.450") || group == CLASS_ARITHMETIC || group == CLASS_BIT ||
           group == CLASS_CONVERSION || group == CLASS_COMPOSITE || group == CLASS_RELATIONAL_AND_LOGICAL;
}

static void visit(struct ir_inst *user, ir_id *value, void *data)
{
    (void)user;
    struct query *query = data;
    if (--query->budget < 0)
        return;
    struct ir_inst *def = ir_def(query->module, range_original(query->ranges, *value));
    if (grammar_opcode(def->op)->group == CLASS_CONSTANT_CREATION ||
        (def->op == SpvOpVariable && is_shared_variable(query->module, def)))
        return;
    if (follows_from_operands(query->module, def))
        ir_visit_ids(query->module, def, visit, query);
    else
        query->budget = -1;
}

bool is_workgroup_uniform(const struct ir_module *module, const struct ranges *ranges, ir_id value)
{
    struct query query = {module, ranges, QUERY_BUDGET};
    visit(NULL, &value, &query);
    return query.budget >= 0;
}
