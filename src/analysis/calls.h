/* Which functions call which, and which stages reach them. */
#pragma once

#include "spirv/ir.h"

#define STAGE_BIT(stage) (1U << (stage))

typedef ARRAY(struct ir_function *) function_list;

struct call_node {
    function_list callees;              /* With the functions that an instruction takes as an operand. */
    ARRAY(struct ir_inst *) call_sites; /* The OpFunctionCalls of this function. */
    uint32_t stages;                    /* STAGE_BITs of the entry points that reach it; 0 if none does. */
    bool decodes_tensor;                /* Reached as the decode function of a tensor load. */
    uint32_t visit;
};

struct call_graph {
    struct ir_module *module;
    struct call_node *nodes; /* By the index of the functions that the module had when this was built. */
    size_t count;
    uint32_t visit;
};

/* Whether an instruction can run one of the module's functions. */
bool may_call(uint32_t op);

struct call_graph *call_graph_build(struct ir_module *module);

/* `root` and all that it reaches, each once. */
function_list call_graph_reach(struct call_graph *graph, struct ir_function *root);
/* What the entry points reach, callers before their callees. Shaders do not recurse; a function that did is left out. */
function_list call_graph_order(const struct call_graph *graph);

enum {
    WORKGROUP_STAGES = STAGE_BIT(SPVSAN_STAGE_COMPUTE) | STAGE_BIT(SPVSAN_STAGE_TASK) | STAGE_BIT(SPVSAN_STAGE_MESH)
};
