/* memory-race: two accesses to the same bytes or texel, one a write and one not atomic, need something that orders them. Whichever comes second finds the other in the shadow. Nothing is changed. */
#include "analysis/barriers.h"
#include "analysis/demand.h"
#include "analysis/operations.h"
#include "instrument/checks/checks.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/invocation.h"
#include "instrument/shadow/device_memory.h"
#include "sites/tracking.h"
#include <string.h>

struct races {
    ir_id phase; /* Variables: the CELL_PHASE bits, and the RACE bits that an invocation gains as it runs. */
    ir_id mode;
    uint32_t count;
    const uint64_t *used_leaves;
};
PASS_STATE(races, 0)

/* ---- Who is accessing ---- */

static ir_id fold(struct ir_builder *b, ir_id value, uint32_t bits, uint32_t shift)
{
    ir_id folded = value;
    for (uint32_t from = bits; from < 32; from += bits)
        folded = ir_ixor(b, folded, ir_ushr_imm(b, value, from));
    return ir_ishl_imm(b, ir_iand_imm(b, folded, (1U << bits) - 1), shift);
}

static ir_id combine(struct ir_builder *b, ir_id vector)
{
    ir_id sum = ir_iadd(b, ir_component(b, vector, 0), ir_imul_imm(b, ir_component(b, vector, 1), 0x9E3779B1));
    return ir_iadd(b, sum, ir_imul_imm(b, ir_component(b, vector, 2), 0x85EBCA6B));
}

/* The stages of one command differ, but for the ray stages, which are one invocation. */
static uint32_t stage_bits(spvsan_stage stage)
{
    return stage == SPVSAN_STAGE_COMPUTE || stage > SPVSAN_STAGE_MESH
               ? 0
               : (uint32_t)(stage > SPVSAN_STAGE_COMPUTE ? stage - 1 : stage) << CELL_STAGE_SHIFT;
}

static ir_id hash_invocation(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    spvsan_stage stage = hoist_entry_point(pass)->stage;
    ir_id identity = invocation_identity(pass, b), group, local;
    if (STAGE_BIT(stage) & WORKGROUP_STAGES) {
        group = combine(b, hoisted_built_in(pass, b, SpvBuiltInWorkgroupId, 3));
        local = hoisted_built_in(pass, b, SpvBuiltInLocalInvocationIndex, 1);
    } else if (stage == SPVSAN_STAGE_TESS_CONTROL) {
        group = ir_component(b, identity, 0);
        local = ir_component(b, identity, 1);
    } else {
        local = combine(b, identity);
        group = ir_imul_imm(b, local, 0x2545F491);
    }
    return ir_ior(b, fold(b, group, 6, CELL_GROUP_SHIFT), fold(b, local, 5, CELL_LOCAL_SHIFT));
}

/* ---- What orders accesses within a command ---- */

static bool orders_device_memory(struct pass *pass, const struct ir_inst *inst, uint32_t operand)
{
    uint64_t semantics;
    return !constant_value(pass->constants, ir_operand(pass->module, inst, operand), &semantics) ||
           semantics & (SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask);
}

static bool reads_device_atomically(const struct pass *pass)
{
    array_foreach(access, &pass->accesses) {
        if (access->atomic && access->reads && access->pointer->storage != SpvStorageClassWorkgroup)
            return true;
    }
    return false;
}

static void add_bits(struct ir_builder *b, ir_id variable, uint32_t bits)
{
    ir_store(b, variable, ir_ior_imm(b, ir_load(b, variable), bits));
}

/* An invocation that has passed a fence, in a shader whose atomics can carry a signal, may have acquired anything. */
static void follow_ordering(struct pass *pass)
{
    const struct races *races = races_of(pass);
    bool has_signals = reads_device_atomically(pass);
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (!pass_stages(pass, inst))
            continue;
        struct ir_builder builder = ir_before(pass->module, inst), *b = &builder;
        bool is_atomic = strncmp(ir_opcode_name(inst->op), "OpAtomic", strlen("OpAtomic")) == 0;
        bool is_fence = inst->op == SpvOpControlBarrier || inst->op == SpvOpMemoryBarrier || is_atomic;
        if (is_fence && has_signals && orders_device_memory(pass, inst, inst->op == SpvOpMemoryBarrier ? 1 : 2))
            add_bits(b, races->mode, RACE_HAS_ACQUIRED);
        if (inst->op == SpvOpBeginInvocationInterlockEXT)
            add_bits(b, races->mode, RACE_IS_INTERLOCKED);
        if (inst->op == SpvOpControlBarrier && execution_scope(pass->constants, inst) == SpvScopeWorkgroup)
            ir_store(b, races->phase,
                     ir_umin_imm(b, ir_iadd_imm(b, ir_load(b, races->phase), 1U << CELL_PHASE_SHIFT), CELL_PHASE));
        else if (inst->op == SpvOpControlBarrier)
            add_bits(b, races->phase, CELL_PHASE);
    }
}

/* ---- Accesses ---- */

struct visit {
    const struct tracked *use;
    ir_id address, shadow, identity, mode;
    ir_id found; /* From the routine; 0 before the first. */
};

static void visit_span(struct pass *pass, struct ir_builder *b, struct visit *visit, uint32_t offset, uint32_t size,
                       const ir_id values[4])
{
    ir_id span = ir_uvec(b, ir_imm(b, offset), ir_imm(b, size));
    const char *routine = visit->use->access->writes ? "find_write_race" : "find_read_race";
    ir_id other = call_routine(pass, b, routine, execution_address(pass, b), execution_head(pass, b), visit->address,
                               visit->shadow, span, visit->identity, visit->mode, ir_uvec_of(b, values, 4));
    visit->found =
        visit->found ? ir_select(b, ir_ine_imm(b, ir_component(b, visit->found, 0), 0), visit->found, other) : other;
}

static ir_id mix_in(struct ir_builder *b, ir_id hash, ir_id bits)
{
    return bits ? ir_iadd(b, ir_imul_imm(b, hash, 31), bits) : hash;
}

/* Leaves that follow one another in memory are one span. Padding, and what a read leaves unused, is not touched. */
static void visit_buffer(struct pass *pass, struct ir_builder *b, struct visit *visit)
{
    const struct access *access = visit->use->access;
    uint64_t used = access->inst->op == SpvOpLoad ? races_of(pass)->used_leaves[access->inst->id] : UINT64_MAX;
    ir_id zero = ir_imm(b, 0), values[4] = {zero, zero, zero, zero};
    uint32_t start = 0, end = 0;
    for (used &= first_leaves(leaf_count(&pass->leaves, access->place.type)); used; used &= used - 1) {
        uint32_t leaf = (uint32_t)lowest_bit(used);
        struct placed_type place = access->place;
        uint32_t offset = leaf_offset(&pass->leaves, &place, leaf),
                 bytes = MAX(ir_widest_scalar(b->module, place.type), 1);
        if (end > start && (offset != end || (access->writes && offset + bytes - start > sizeof values))) {
            visit_span(pass, b, visit, start, end - start, values);
            values[0] = values[1] = values[2] = values[3] = zero;
            end = start;
        }
        start = end > start ? start : offset;
        end = offset + bytes;
        ir_id bits = access->inst->op == SpvOpStore ? leaf_bits(pass, b, access->inst->operands[1], leaf, bytes) : 0;
        for (uint32_t word = (offset - start) / 4; bits && word < (end - start + 3) / 4; word++)
            values[word] = mix_in(b, values[word], bits);
    }
    if (end > start)
        visit_span(pass, b, visit, start, end - start, values);
}

static void visit_texel(struct pass *pass, struct ir_builder *b, struct visit *visit)
{
    const struct ir_inst *inst = visit->use->access->inst;
    ir_id zero = ir_imm(b, 0), hash = zero;
    struct ir_inst *type = inst->op == SpvOpImageWrite ? ir_type_of(b->module, ir_operand(b->module, inst, 2)) : NULL;
    for (uint32_t i = 0; type && i < ir_component_count(b->module, type); i++)
        hash = mix_in(b, hash, leaf_bits(pass, b, inst->operands[2], i, ir_widest_scalar(b->module, type)));
    visit_span(pass, b, visit, 0, sizeof(uint32_t), (const ir_id[]){hash, zero, zero, zero});
}

static bool locate(struct pass *pass, struct ir_builder *b, struct visit *visit, ir_id *offset)
{
    ir_id pair = ir_type_uvec(b->module, 2);
    if (visit->use->is_image) {
        ir_id texel = image_texel(pass, b, visit->use);
        if (!texel)
            return false;
        visit->address = ir_emit(b, SpvOpVectorShuffle, pair, texel, texel, 0, 1);
        visit->shadow = ir_emit(b, SpvOpVectorShuffle, pair, texel, texel, 2, 3);
    } else {
        struct buffer_place place = buffer_place_of(pass, b, visit->use);
        visit->address = place.address;
        visit->shadow = buffer_shadow(pass, b, visit->use, &place);
        *offset = place.offset;
    }
    if (pass_stages(pass, visit->use->access->inst) == STAGE_BIT(SPVSAN_STAGE_FRAGMENT))
        visit->address = ir_select(b, invocation_is_helper(pass, b), ir_null(b->module, pair), visit->address);
    return true;
}

static void check_race(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    struct races *races = races_of(pass);
    const struct access *access = use->access;
    if (!races->phase)
        *races = (struct races){counter_add(pass, ir_type_uint(b->module)), counter_add(pass, ir_type_uint(b->module)),
                                .used_leaves = leaves_demanded(&pass->leaves)};
    struct visit visit = {use};
    ir_id offset = 0;
    if (!locate(pass, b, &visit, &offset))
        return;
    bool has_stages = pass_stages(pass, access->inst) != STAGE_BIT(SPVSAN_STAGE_COMPUTE);
    uint32_t number =
        ++races->count < 1U << ((has_stages ? CELL_STAGE_SHIFT : 32) - CELL_SITE_SHIFT) ? races->count : 0;
    number |= stage_bits((spvsan_stage)lowest_bit(pass_stages(pass, access->inst))) >> CELL_SITE_SHIFT;
    visit.identity = ir_ior(b, hoisted(pass, b, ir_type_uint(b->module), hash_invocation, 0), ir_load(b, races->phase));
    visit.identity = ir_ior_imm(b, visit.identity, number << CELL_SITE_SHIFT | (access->atomic ? CELL_ATOMIC : 0));
    visit.mode = ir_ior_imm(b, ir_load(b, races->mode), has_stages ? RACE_HAS_STAGES : 0);
    (use->is_image ? visit_texel : visit_buffer)(pass, b, &visit);
    if (!visit.found)
        return;
    ir_id other = ir_component(b, visit.found, 0);
    struct fault fault = tracked_fault(pass, b, use, SPVSAN_KIND_MEMORY_RACE, ir_ine_imm(b, other, 0));
    fault.site.rule = RULE_RACE;
    fault.site.bias = number;
    fault.operands[OPERAND_INDEX] = offset;
    fault.operands[OPERAND_LIMIT] = other;
    if (!(fault.site.flags & SITE_LOCATION_IN_DETAIL))
        fault.operands[OPERAND_DETAIL] = ir_component(b, visit.found, 1);
    report_fault(pass, b, &fault);
}

void check_memory_races(struct pass *pass)
{
    each_tracked_access(pass, SPVSAN_KIND_MEMORY_RACE, check_race);
    if (races_of(pass)->phase)
        follow_ordering(pass);
}
