/* barrier-divergence: every invocation of a workgroup must reach a barrier equally often. One that provably is so costs nothing. */
#include "analysis/divergence.h"
#include "analysis/loops.h"
#include "analysis/operations.h"
#include "instrument/checks/checks.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/workgroup.h"

enum {
    LEAST_SHARED_BYTES = 16384, /* That a device has. */
    WEIGHTS = 64,
};

/* Words of workgroup memory. */
enum {
    ARRIVED,    /* The sum of the weights of the barriers that invocations have come to. */
    FINISHED,   /* Invocations that have left the shader. */
    MOST_WAITS, /* Of any of those. */
    WORD_COUNT
};

struct barrier_check {
    ir_id words;
    ir_id size;        /* Of the workgroup. */
    ir_id expected;    /* A variable: ARRIVED, if every invocation did as this one has. */
    ir_id waits;       /* A variable: the barriers that this one has passed. */
    ir_id has_faulted; /* A variable. */
};

PASS_STATE(barrier_check, 0)

static ir_id apply(struct pass *pass, struct ir_builder *b, SpvOp op, uint32_t word, ir_id value)
{
    ir_id type = ir_type_uint(b->module);
    ir_id pointer = ir_emit(b, SpvOpAccessChain, ir_type_pointer(b->module, SpvStorageClassWorkgroup, type),
                            barrier_check_of(pass)->words, ir_imm(b, word));
    ir_id scope = ir_imm(b, SpvScopeWorkgroup), relaxed = ir_imm(b, 0);
    return op == SpvOpAtomicLoad ? ir_emit(b, op, type, pointer, scope, relaxed)
                                 : ir_emit(b, op, op == SpvOpAtomicStore ? 0 : type, pointer, scope, relaxed, value);
}

static void clear_words(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    for (uint32_t word = 0; word < WORD_COUNT; word++)
        apply(pass, b, SpvOpAtomicStore, word, ir_imm(b, 0));
    workgroup_barrier(pass, b);
}

/* The driver's layout is its own, so this allows for the padding that Vulkan lets it add. */
static uint64_t padded_size(struct pass *pass, struct ir_inst *type)
{
    uint32_t parts = leaf_part_count(&pass->leaves, type);
    if (!parts)
        return type->op == SpvOpTypeBool ? 4 : ir_widest_scalar(pass->module, type);
    if (type->op != SpvOpTypeStruct)
        return MIN((parts + (type->op == SpvOpTypeVector && parts == 3)) *
                       padded_size(pass, ir_operand_def(pass->module, type, 0)),
                   UINT32_MAX);
    uint64_t size = 0, alignment = 1;
    for (uint32_t i = 0; i < parts && leaf_count(&pass->leaves, type) < TOO_MANY_LEAVES; i++) {
        struct ir_inst *member = ir_operand_def(pass->module, type, i);
        uint64_t own = (uint64_t)MAX(ir_widest_scalar(pass->module, member), 4) *
                       (pass->module->ids.items[member->id].traits & IR_HOLDS_VECTOR ? 4 : 1);
        alignment = MAX(alignment, own);
        size = ALIGN_UP(size, own) + padded_size(pass, member);
    }
    return size ? ALIGN_UP(size, alignment) : UINT32_MAX;
}

static bool has_room(struct pass *pass)
{
    uint64_t used = (uint64_t)(WORD_COUNT + 1) * sizeof(uint32_t);
    ir_foreach_in_section(inst, pass->module, IR_GLOBALS) {
        if (inst->op == SpvOpVariable && inst->operands[0] == SpvStorageClassWorkgroup)
            used += ALIGN_UP(padded_size(pass, ir_pointee_type(pass->module, inst->id)), 32);
    }
    bool has_own_limit = pass->module->entry_points.items[0].stage != SPVSAN_STAGE_COMPUTE;
    return used <= (has_own_limit || !pass->params.limits.shared_bytes ? LEAST_SHARED_BYTES
                                                                       : pass->params.limits.shared_bytes) &&
           !ir_has_capability(pass->module, SpvCapabilityWorkgroupMemoryExplicitLayoutKHR);
}

/* Whoever reads the sum first sees it before anyone has gone on to the next barrier. Weights tell barriers apart. */
static void count_arrivals(struct pass *pass, struct ir_inst *barrier, uint32_t weight)
{
    const struct barrier_check *check = barrier_check_of(pass);
    struct ir_builder builder = ir_before(pass->module, barrier), *b = &builder;
    hoist_action(pass, b, clear_words, (const uint32_t[HOIST_ARGUMENTS]){0});
    apply(pass, b, SpvOpAtomicIAdd, ARRIVED, ir_imm(b, weight));
    ir_id semantics = ir_imm(b, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask);
    ir_emit(b, SpvOpMemoryBarrier, 0, ir_imm(b, SpvScopeWorkgroup), semantics);
    builder = ir_after(pass->module, barrier);
    ir_emit(b, SpvOpMemoryBarrier, 0, ir_imm(b, SpvScopeWorkgroup), semantics);
    ir_id expected = counter_advance(b, check->expected, ir_imul_imm(b, check->size, weight));
    ir_id arrived = apply(pass, b, SpvOpAtomicLoad, ARRIVED, 0);
    ir_id is_short = ir_not(b, ir_sle(b, ir_imm(b, 0), ir_isub(b, arrived, expected)));
    /* After the first fault the sum means nothing. */
    ir_id is_first = ir_and_not(b, is_short, ir_load(b, check->has_faulted));
    ir_store(b, check->has_faulted, ir_or(b, is_short, ir_load(b, check->has_faulted)));
    report_fault(pass, b,
                 &(struct fault){
                     barrier,
                     {.kind = SPVSAN_KIND_BARRIER_DIVERGENCE,
                      .message = "some invocations of the workgroup do not reach this barrier, or reach it less often"},
                     is_first});
}

/* Some GPUs wait for ever for an invocation that has left. So it goes on meeting the others until they have all left too. */
static void keep_meeting(struct pass *pass, struct ir_builder *b)
{
    const struct barrier_check *check = barrier_check_of(pass);
    apply(pass, b, SpvOpAtomicUMax, MOST_WAITS, ir_load(b, check->waits));
    apply(pass, b, SpvOpAtomicIAdd, FINISHED, ir_imm(b, 1));
    struct ir_loop loop = ir_push_loop(b);
    workgroup_barrier(pass, b);
    ir_id waits = counter_advance(b, check->waits, ir_imm(b, 1));
    ir_id have_all_left = ir_ieq(b, apply(pass, b, SpvOpAtomicLoad, FINISHED, 0), check->size);
    ir_break_if(b, &loop, ir_and(b, have_all_left, ir_ugt(b, waits, apply(pass, b, SpvOpAtomicLoad, MOST_WAITS, 0))));
    ir_pop_loop(b, &loop);
}

void barriers_finish_invocation(struct pass *pass, struct ir_builder *b)
{
    if (barrier_check_of(pass)->words && pass->module->entry_points.items[0].stage == SPVSAN_STAGE_COMPUTE)
        keep_meeting(pass, b);
}

static bool start_check(struct pass *pass, const struct ir_inst *barrier)
{
    struct ir_module *module = pass->module;
    struct barrier_check *check = barrier_check_of(pass);
    const uint32_t *size = pass->info->workgroup_size;
    if (module->entry_points.count > 1 || size[0] * size[1] * size[2] == 0 || !has_room(pass)) {
        pass_note_blind_spot(pass, barrier,
                             "a divergent barrier is not found without room for 12 bytes of workgroup memory, or if "
                             "the workgroup's size is unknown");
        return false;
    }
    check->size = ir_uint(module, size[0] * size[1] * size[2]);
    check->words = ir_add_variable(
        module, SpvStorageClassWorkgroup,
        ir_add_global(module, SpvOpTypeArray, 0, IR_WORDS(ir_type_uint(module), ir_uint(module, WORD_COUNT))));
    ir_add_to_interface(module, &module->entry_points.items[0], check->words);
    check->expected = counter_add(pass, ir_type_uint(module));
    check->waits = counter_add(pass, ir_type_uint(module));
    check->has_faulted = counter_add(pass, ir_type_bool(module));
    return true;
}

static bool is_barrier(uint32_t op)
{
    return op == SpvOpControlBarrier;
}

void check_barriers(struct pass *pass)
{
    const uint32_t *size = pass->info->workgroup_size;
    if (!pass_checks(pass, SPVSAN_KIND_BARRIER_DIVERGENCE) || !ir_has_opcode(pass->module, is_barrier) ||
        size[0] * size[1] * size[2] == 1)
        return;
    const bool *is_divergent = divergent_blocks(pass->module, pass->flow, pass->pointers);
    inst_list barriers = {0};
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (is_barrier(inst->op) && pass_stages(pass, inst) & WORKGROUP_STAGES &&
            execution_scope(pass->constants, inst) == SpvScopeWorkgroup)
            arena_push(pass->arena, &barriers, inst);
    }
    uint32_t count = 0;
    array_foreach(barrier, &barriers) {
        if (!is_divergent[(*barrier)->block->index] && !pass->params.unoptimized)
            continue;
        if (!count && !start_check(pass, *barrier))
            return;
        count_arrivals(pass, *barrier, 1 + count++ % WEIGHTS);
    }
    array_foreach(barrier, &barriers) {
        struct ir_builder b = ir_before(pass->module, *barrier);
        if (count)
            counter_advance(&b, barrier_check_of(pass)->waits, ir_imm(&b, 1));
    }
}
