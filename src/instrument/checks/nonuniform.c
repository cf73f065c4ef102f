/* nonuniform-index: a descriptor that differs within a subgroup must be reached through NonUniform. */
#include "instrument/checks/checks.h"

#include "analysis/uniformity.h"
#include "instrument/emit/carry.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"

enum {
    MAX_PATH = 64, /* Instructions between an index and its access. */
    DRAW_STAGES = STAGE_BIT(SPVSAN_STAGE_VERTEX) | STAGE_BIT(SPVSAN_STAGE_TESS_CONTROL) |
                  STAGE_BIT(SPVSAN_STAGE_TESS_EVALUATION) | STAGE_BIT(SPVSAN_STAGE_GEOMETRY) |
                  STAGE_BIT(SPVSAN_STAGE_FRAGMENT),
};

static bool is_marked(const struct ir_module *module, ir_id id)
{
    return id && ir_decoration(module, id, IR_WHOLE, SpvDecorationNonUniform);
}

/* The specification wants the mark on the access's own operand. Compilers have put it on the index, the pointer, the
 * handle or the result instead, and drivers accept each. They do not look behind a conversion of the index. */
static bool is_marked_on_path(const struct ir_module *module, ir_id id, bool is_sampler)
{
    for (int i = 0; i < MAX_PATH && !is_marked(module, id); i++) {
        const struct ir_inst *def = ir_def(module, id);
        bool takes_second = (def->op == SpvOpSampledImage && is_sampler) || def->op == SpvOpUntypedAccessChainKHR ||
                            def->op == SpvOpUntypedInBoundsAccessChainKHR;
        bool is_link = takes_second || def->op == SpvOpSampledImage || def->op == SpvOpImage || def->op == SpvOpLoad ||
                       def->op == SpvOpCopyObject || ir_is_plain_chain(def->op) || def->op == SpvOpImageTexelPointer ||
                       def->op == SpvOpRawAccessChainNV ||
                       (def->op == SpvOpBitcast && ir_is_pointer_type(ir_def(module, def->type)));
        if (!is_link)
            return false;
        id = ir_operand(module, def, takes_second);
    }
    return true;
}

static bool may_differ(const struct pass *pass, const struct index_step *step, const struct ir_block *block)
{
    return !uniformity_at(pass->uniformities, step->index, block) && !is_marked(pass->module, step->chain->id) &&
           !is_marked_on_path(pass->module, step->index, false);
}

/* The index if it is unmarked and may differ; else 0. */
static ir_id suspect_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    if (pointer->element && may_differ(pass, pointer->element, b->cursor->block))
        return pass_index(pass, b, pointer->element->index);
    if (!pointer->element && pointer->origin == ORIGIN_JOIN && pointer->join->has_element)
        return carried(pass, pointer, ir_type_uint(pass->module), suspect_fact);
    return ir_imm(b, 0);
}

static ir_id load_is_one_draw(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    ir_id index = ir_imm(b, MEMORY_INDEX(spvsan_command_record, flags, 1));
    ir_id flags = memory_read(pass, b, memory_command_record(pass, b), index, 1);
    return ir_not(b, ir_has_bits(b, flags, SPVSAN_COMMAND_SEVERAL_DRAWS));
}

/* A helper's index may be extrapolated, and one that was redirected has had its report. */
static ir_id takes_part(struct pass *pass, struct ir_builder *b, const struct access *access, uint32_t stages)
{
    ir_id votes = stages == STAGE_BIT(SPVSAN_STAGE_FRAGMENT) ? ir_not(b, invocation_is_helper(pass, b)) : ir_true(b);
    const struct index_step *step = access->pointer->element;
    ir_id used = step ? step->chain->operands[step->operand] : 0;
    return step && used != step->index ? ir_and(b, votes, ir_ieq(b, used, step->index)) : votes;
}

static void report_divergence(struct pass *pass, struct ir_builder *b, const struct access *access,
                              const struct descriptor *descriptor, ir_id index)
{
    struct ir_module *module = pass->module;
    module->version = MAX(module->version, IR_VERSION(1, 3));
    ir_require_capability(module, SpvCapabilityGroupNonUniformVote);
    ir_id is_equal = ir_emit(b, SpvOpGroupNonUniformAllEqual, ir_type_bool(module), ir_imm(b, SpvScopeSubgroup), index);
    struct fault fault = {
        .inst = access->inst,
        .site = {.kind = SPVSAN_KIND_NONUNIFORM_INDEX,
                 .flags = (access->reads ? SITE_READS : 0) | (access->writes ? SITE_WRITES : 0),
                 .message = "the index of {name} differs within a subgroup but is not marked NonUniform "
                            "(nonuniformEXT, NonUniformResourceIndex)",
                 .vuid = "VUID-RuntimeSpirv-subgroupSize-10149"},
        .when = ir_not(b, is_equal),
    };
    /* An index need only be uniform in its draw, and a device may put several draws in a subgroup. */
    if (pass_stages(pass, access->inst) & DRAW_STAGES)
        fault.when = ir_and(b, fault.when, hoisted(pass, b, ir_type_bool(module), load_is_one_draw, 0));
    descriptor_describe(pass, b, descriptor, false, &fault);
    report_fault(pass, b, &fault);
}

bool index_is_suspect(const struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    if (access->kind == ACCESS_QUERY || access->kind == ACCESS_DESCRIPTOR)
        return false;
    bool is_chosen = pointer->element ? may_differ(pass, pointer->element, access->inst->block)
                                      : pointer->origin == ORIGIN_JOIN && pointer->join->has_element;
    return is_chosen && !is_marked(pass->module, access->inst->id) &&
           !is_marked_on_path(pass->module, access->target, access->kind == ACCESS_SAMPLER);
}

static void check_index(struct pass *pass, const struct access *access)
{
    struct descriptor descriptor;
    uint32_t stages = pass_stages(pass, access->inst);
    if (!index_is_suspect(pass, access) || !descriptor_find(pass, access->pointer, &descriptor))
        return;
    if (stages & ~pass->params.subgroup_stages) {
        pass_note_blind_spot(pass, access->inst, "a divergent index is not found in a stage without subgroup votes");
        return;
    }
    if (stages & STAGE_BIT(SPVSAN_STAGE_FRAGMENT) && stages != STAGE_BIT(SPVSAN_STAGE_FRAGMENT)) {
        pass_note_blind_spot(pass, access->inst,
                             "a divergent index is not found in a function that a fragment shader shares with others");
        return;
    }

    struct ir_builder b = ir_before(pass->module, access->inst);
    const struct index_step *step = access->pointer->element;
    ir_id index = step ? pass_index(pass, &b, step->index) : suspect_fact(pass, &b, access->pointer);
    ir_id votes = takes_part(pass, &b, access, stages);
    if (ir_is_true(pass->module, votes)) {
        report_divergence(pass, &b, access, &descriptor, index);
        return;
    }
    struct ir_if branch = ir_push_if(&b, votes);
    report_divergence(pass, &b, access, &descriptor, index);
    ir_pop_if(&b, &branch);
}

void check_uniform_indices(struct pass *pass)
{
    if (!pass_checks(pass, SPVSAN_KIND_NONUNIFORM_INDEX) ||
        ir_has_capability(pass->module, SpvCapabilityDescriptorHeapEXT))
        return;
    array_foreach(access, &pass->accesses)
        check_index(pass, access);
}
