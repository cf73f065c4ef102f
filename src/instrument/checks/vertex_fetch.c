/* vertex-fetch: an attribute must lie inside its buffer. The host knows the buffers, and gives each draw the number of
 * vertices and of instances that they hold. Only the shader sees every index, whatever the form of the draw. */
#include "instrument/checks/checks.h"

#include "instrument/emit/hoist.h"

/* Components of the hoisted verdict. */
enum {
    BAD_LOCATION, /* UINT32_MAX if there is none. */
    BAD_INDEX,
    BAD_LIMIT,
};

static ir_id load_verdict(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    struct ir_module *module = pass->module;
    ir_id record = memory_command_record(pass, b);
    ir_id locations = memory_field(pass, b, record, spvsan_command_record, vertex_locations, 1);
    ir_id limits = memory_field(pass, b, record, spvsan_command_record, vertex_limits, 2);
    ir_id verdict[] = {ir_imm(b, 0), 0, 0};
    for (uint32_t rate = 0; rate < SPVSAN_RATE_COUNT; rate++) {
        SpvBuiltIn built_in = rate == SPVSAN_RATE_VERTEX ? SpvBuiltInVertexIndex : SpvBuiltInInstanceIndex;
        ir_id index = hoisted_built_in(pass, b, built_in, 1);
        ir_id limit = ir_component(b, limits, rate);
        uint32_t shift = 8 * (offsetof(spvsan_command_record, vertex_locations) % sizeof(uint32_t) + rate);
        ir_id location =
            ir_emit(b, SpvOpBitFieldUExtract, ir_type_uint(module), locations, ir_imm(b, shift), ir_imm(b, 8));
        ir_id is_past = ir_uge(b, index, limit);
        is_past = ir_and(b, is_past, ir_ine_imm(b, location, 0));
        verdict[BAD_LOCATION] = ir_select(b, is_past, location, verdict[BAD_LOCATION]);
        verdict[BAD_INDEX] = verdict[BAD_INDEX] ? ir_select(b, is_past, index, verdict[BAD_INDEX]) : index;
        verdict[BAD_LIMIT] = verdict[BAD_LIMIT] ? ir_select(b, is_past, limit, verdict[BAD_LIMIT]) : limit;
    }
    verdict[BAD_LOCATION] = ir_isub_imm(b, verdict[BAD_LOCATION], 1);
    return ir_uvec_of(b, verdict, 3);
}

/* The locations that a type takes: at least 1, and at most SPVSAN_MAX_VERTEX_INPUTS. */
static uint64_t count_locations(const struct pass *pass, const struct ir_inst *type)
{
    const struct ir_module *module = pass->module;
    if (type->op != SpvOpTypeArray && type->op != SpvOpTypeMatrix)
        return ir_widest_scalar(module, type) * ir_component_count(module, type) > 16 ? 2 : 1;
    uint64_t count = type->operands[1];
    if (type->op == SpvOpTypeArray && !constant_value(pass->constants, type->operands[1], &count))
        count = 1;
    count = MIN(MAX(count, 1), SPVSAN_MAX_VERTEX_INPUTS) * count_locations(pass, ir_operand_def(module, type, 0));
    return MIN(count, SPVSAN_MAX_VERTEX_INPUTS);
}

/* The fetch happens whether or not the load runs, so the test goes at the start of the load's function. */
static void check_input(struct pass *pass, const struct ir_inst *load, ir_id variable, uint32_t first)
{
    struct ir_module *module = pass->module;
    uint32_t count = (uint32_t)count_locations(pass, ir_pointee_type(module, variable));
    pass->info->vertex_inputs |= UINT64_MAX >> (SPVSAN_MAX_VERTEX_INPUTS - count) << first;

    struct ir_builder b = ir_at_start(module, load->block->function->blocks.items[0]);
    ir_id verdict = hoisted(pass, &b, ir_type_uvec(module, 3), load_verdict, 0);
    ir_id distance = ir_isub_imm(&b, ir_component(&b, verdict, BAD_LOCATION), first);
    struct fault fault = {
        .inst = load,
        .site = {.kind = SPVSAN_KIND_VERTEX_FETCH,
                 .variable = variable,
                 .flags = SITE_READS | SITE_HAS_INDEX |
                          (pass->params.robustness & SPVSAN_ROBUST_VERTEX_INPUTS ? SITE_WARNING : 0),
                 .message = "index {2:i} fetches {name} from outside its vertex buffer, which has room for {3}"},
        .when = ir_ult_imm(&b, distance, count),
    };
    fault.operands[OPERAND_INDEX] = ir_component(&b, verdict, BAD_INDEX);
    fault.operands[OPERAND_LIMIT] = ir_component(&b, verdict, BAD_LIMIT);
    report_fault(pass, &b, &fault);
}

void check_vertex_fetches(struct pass *pass)
{
    bool is_defined = pass->params.robustness & SPVSAN_ROBUST_VERTEX_INPUTS;
    if (!pass_checks(pass, SPVSAN_KIND_VERTEX_FETCH))
        return;
    struct map seen = {.arena = pass->arena};
    array_foreach(access, &pass->accesses) {
        struct ir_inst *variable = pointer_variable(access->pointer);
        if (access->pointer->storage != SpvStorageClassInput || !variable ||
            pass_stages(pass, access->inst) != STAGE_BIT(SPVSAN_STAGE_VERTEX))
            continue;
        uint64_t key = (uint64_t)access->inst->block->function->index << 32 | variable->id;
        if (map_get(&seen, key))
            continue;
        map_put(&seen, key, variable);
        uint32_t first = ir_decoration_value(pass->module, variable->id, IR_WHOLE, SpvDecorationLocation, UINT32_MAX);
        if (first >= SPVSAN_MAX_VERTEX_INPUTS || !ir_pointee_type(pass->module, variable->id))
            continue;
        if (is_defined && !pass->params.strict)
            pass->info->hides_overruns = true;
        else
            check_input(pass, access->inst, variable->id, first);
    }
}
