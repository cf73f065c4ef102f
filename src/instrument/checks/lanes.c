/* subgroup-lane and derivative-divergence: what an instruction takes from other invocations, they must be there to give. */
#include "instrument/checks/checks.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"
#include "instrument/quirks/quirks.h"
#include "instrument/shadow/tags.h"
#include "spirv/grammar.h"
#include <string.h>

enum {
    MAX_LANES = 128
};

struct lanes {
    ir_id killed; /* A variable with a ballot of those that are known to have ended; 0 if none can have. */
    bool has_origins;
};
PASS_STATE(lanes, 0)

static ir_id ballot(struct ir_builder *b, ir_id condition)
{
    b->module->version = MAX(b->module->version, IR_VERSION(1, 3));
    ir_require_capability(b->module, SpvCapabilityGroupNonUniformBallot);
    return ir_emit(b, SpvOpGroupNonUniformBallot, ir_type_uvec(b->module, 4), ir_imm(b, SpvScopeSubgroup), condition);
}

static ir_id ballot_at_entry(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)pass, (void)arguments;
    return ballot(b, ir_true(b));
}

static bool kills(const struct ir_module *module, ir_id label)
{
    uint32_t op = ir_block_of(module, label)->terminator->op;
    return op == SpvOpKill || op == SpvOpTerminateInvocation;
}

/* Some drivers keep a killed invocation in their ballots, so the others note it as it branches off. */
static void note_kills(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    if (inst->op != SpvOpBranchConditional || pass_stages(pass, inst) != STAGE_BIT(SPVSAN_STAGE_FRAGMENT))
        return;
    bool if_true = kills(b->module, ir_operand(b->module, inst, 1));
    if (!if_true && !kills(b->module, ir_operand(b->module, inst, 2)))
        return;
    struct lanes *lanes = lanes_of(pass);
    lanes->killed = lanes->killed ? lanes->killed : counter_add(pass, ir_type_uvec(b->module, 4));
    struct ir_builder end = ir_at_end(b->module, inst->block);
    ir_id leaving = ballot(&end, if_true ? inst->operands[0] : ir_not(&end, inst->operands[0]));
    ir_store(&end, lanes->killed, ir_ior(&end, ir_load(&end, lanes->killed), leaving));
}

/* The bits from a lane's on, in its word of a ballot. */
static ir_id bits_from(struct ir_builder *b, ir_id lanes, ir_id lane)
{
    ir_id word = ir_emit(b, SpvOpVectorExtractDynamic, ir_type_uint(b->module), lanes,
                         ir_iand_imm(b, ir_ushr_imm(b, lane, 5), 3));
    return ir_ushr(b, word, ir_iand_imm(b, lane, 31));
}

/* A driver may leave helpers out of every ballot, though they take part in a quad's operations. So in a fragment shader a
 * lane is missing only if it was there at entry, and cannot have become such a helper since. */
static ir_id missing_lanes(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    ir_id missing = ir_emit(b, SpvOpNot, ir_type_uvec(b->module, 4), ballot(b, ir_true(b)));
    if (pass_stages(pass, inst) != STAGE_BIT(SPVSAN_STAGE_FRAGMENT))
        return missing;
    missing = ir_iand(b, missing, hoisted(pass, b, ir_type_uvec(b->module, 4), ballot_at_entry, 0));
    if (lanes_of(pass)->killed)
        missing = ir_ior(b, missing, ir_load(b, lanes_of(pass)->killed));
    if (!ir_has_capability(b->module, SpvCapabilityDemoteToHelperInvocation) ||
        has_quirk(pass, SPVSAN_QUIRK_BALLOTS_HAVE_HELPERS))
        return missing;
    ir_id none = ir_null(b->module, ir_type_uvec(b->module, 4));
    return ir_select(b, ir_any(b, ir_ine(b, ballot(b, invocation_is_helper(pass, b)), none)), missing, none);
}

static ir_id own_lane(struct pass *pass, struct ir_builder *b)
{
    return hoisted_built_in(pass, b, SpvBuiltInSubgroupLocalInvocationId, 1);
}

/* MAX_LANES or more where there is none. */
static ir_id source_lane(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    ir_id own = own_lane(pass, b), operand = pass_index(pass, b, ir_operand(b->module, inst, 2));
    ir_id step = ir_umin_imm(b, operand, MAX_LANES);
    switch (inst->op) {
    case SpvOpGroupNonUniformShuffleXor:
        return ir_ixor(b, own, operand);
    case SpvOpGroupNonUniformShuffleUp:
        return ir_isub(b, own, step);
    case SpvOpGroupNonUniformShuffleDown:
        return ir_iadd(b, own, step);
    case SpvOpGroupNonUniformQuadBroadcast:
        return ir_select(b, ir_ult_imm(b, operand, 4), ir_ior(b, ir_iand_imm(b, own, ~3U), operand),
                         ir_imm(b, MAX_LANES));
    case SpvOpGroupNonUniformQuadSwap:
        return ir_ixor(b, own, ir_iadd_imm(b, operand, 1));
    case SpvOpGroupNonUniformRotateKHR: {
        ir_id size = inst->count > 3 ? pass_index(pass, b, inst->operands[3])
                                     : hoisted_built_in(pass, b, SpvBuiltInSubgroupSize, 1);
        ir_id mask = ir_isub_imm(b, size, 1);
        return ir_ixor(b, own, ir_iand(b, ir_ixor(b, own, ir_iadd(b, own, operand)), mask));
    }
    default:
        return operand;
    }
}

/* All leaves share one test. The tag that came from the missing lane means nothing, so it is replaced. */
static struct birth test_source(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    (void)leaf;
    struct birth *birth = (struct birth *)origin->data;
    if (!birth->when) {
        ir_id lane = source_lane(pass, b, origin->inst);
        ir_id is_absent = ir_uge(b, lane, hoisted_built_in(pass, b, SpvBuiltInSubgroupSize, 1));
        ir_id is_inactive = ir_has_bits(b, bits_from(b, missing_lanes(pass, b, origin->inst), lane), 1);
        *birth = (struct birth){ir_or(b, is_absent, is_inactive), {own_lane(pass, b), lane}, .overrides = true};
    }
    return *birth;
}

static struct birth test_quad(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    (void)leaf;
    struct birth *birth = (struct birth *)origin->data;
    if (!birth->when) {
        ir_id missing = missing_lanes(pass, b, origin->inst);
        birth->when = ir_has_bits(b, bits_from(b, missing, ir_iand_imm(b, own_lane(pass, b), ~3U)), 0xF);
    }
    return *birth;
}

static bool reads_lane(uint32_t op)
{
    return op == SpvOpGroupNonUniformBroadcast ||
           (op >= SpvOpGroupNonUniformShuffle && op <= SpvOpGroupNonUniformShuffleDown) ||
           op == SpvOpGroupNonUniformQuadBroadcast || op == SpvOpGroupNonUniformQuadSwap ||
           op == SpvOpGroupNonUniformRotateKHR;
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    (void)b;
    bool is_derivative = grammar_opcode(inst->op)->group == CLASS_DERIVATIVE;
    bool needs_quad =
        is_derivative || inst->op == SpvOpImageQueryLod ||
        (grammar_opcode(inst->op)->group == CLASS_IMAGE && strstr(ir_opcode_name(inst->op), "ImplicitLod"));
    struct origin origin = {inst};
    if (reads_lane(inst->op)) {
        origin.site = (struct site){
            .kind = SPVSAN_KIND_SUBGROUP_LANE,
            .message = "lane {2} reads lane {3:i}, which is inactive or does not exist, and the value is used"};
        origin.test = test_source;
    } else if (needs_quad && inst->id) {
        origin.site = (struct site){
            .kind = SPVSAN_KIND_DERIVATIVE_DIVERGENCE,
            .message =
                is_derivative
                    ? "a part of the quad does not execute this derivative, and its value is used"
                    : "a part of the quad does not execute this sample, whose level of detail is then undefined"};
        origin.test = test_quad;
    }
    if (!origin.test || !pass_checks(pass, origin.site.kind))
        return;
    uint32_t stages = pass_stages(pass, inst);
    if (stages & ~pass->params.subgroup_stages ||
        (stages & STAGE_BIT(SPVSAN_STAGE_FRAGMENT) && stages != STAGE_BIT(SPVSAN_STAGE_FRAGMENT))) {
        pass_note_blind_spot(pass, inst, "inactive lanes are not found in a stage without subgroup ballots");
        return;
    }
    origin.data = arena_new(pass->arena, struct birth, 1);
    origin_add(pass, origin);
    lanes_of(pass)->has_origins = true;
}

void check_lanes(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_SUBGROUP_LANE) || pass_checks(pass, SPVSAN_KIND_DERIVATIVE_DIVERGENCE))
        pass_each_instruction(pass, check_instruction);
    if (lanes_of(pass)->has_origins)
        pass_each_instruction(pass, note_kills);
}
