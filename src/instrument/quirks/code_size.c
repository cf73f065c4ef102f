#include "instrument/quirks/code_size.h"

#include "analysis/operations.h"
#include "analysis/termination.h"
#include "instrument/quirks/quirks.h"
#include "instrument/quirks/unrolling.h"

enum {
    MOST_REGISTERS = 52000,        /* The driver's limit, less the most that an estimate was seen to fall short. */
    SIZE_CEILING = 1 << 30,        /* Sums stop here, so that products cannot overflow. */
    USUAL_ITERATIONS = 32,         /* The most that the driver unrolls unasked. */
    CONSTANT_ITERATIONS = 1 << 16, /* A loop that may run longer is taken to have no constant count. */
    NARROW_WORKGROUP = 512,        /* A larger one may need 32 lanes to fit the hardware's threads. */
};

/* Registers at up to 16 lanes. They were fitted to err on the high side: docs/drivers.md has the method. */
enum {
    IMAGE_SIZE = 16,
    INDEX_SIZE = 3,
    /* For each 32 bits of a value. */
    SELECT_SIZE = 2,
    WIDE_OPERATION_SIZE = 3,
    LONG_OPERATION_SIZE = 4,
    MESSAGE_SIZE = 4,
    FUNCTION_SIZE = 8,
    WIDE_DIVISION_SIZE = 320,
};

/* By the index of a block that the module was read with. */
struct block_size {
    bool is_dead;        /* A specialization constant leads away from it. */
    uint64_t iterations; /* For a loop's header; 0 if they are unknown. */
    uint64_t body;       /* For a loop's header: the size of one iteration. */
    bool stays_rolled;   /* For a loop's header, by the last measurement. */
};

struct sizes {
    struct block_size *blocks;
    uint32_t block_count;
    const struct loops *loops;
};
PASS_STATE(sizes, arena_new(pass->arena, struct block_size, pass->module->block_count), pass->module->block_count)

static bool is_dead(const struct pass *pass, const struct ir_block *block)
{
    const struct flow_node *node = flow_of(pass->flow, block);
    if (!node->dominator)
        return !node->order;
    if (sizes_of(pass)->blocks[node->dominator->index].is_dead)
        return true;
    return node->predecessors.count == 1 && never_branches_to(pass->constants, node->dominator->terminator, block);
}

void code_size_note_flow(struct pass *pass)
{
    if (!has_quirk(pass, SPVSAN_QUIRK_LIMITS_CODE_SIZE))
        return;
    struct block_size *blocks = sizes_of(pass)->blocks;
    array_foreach(function, &pass->module->functions) {
        array_foreach(block, &(*function)->blocks)
            blocks[(*block)->index].is_dead = is_dead(pass, *block);
    }
    const struct loops *loops = sizes_of(pass)->loops =
        loops_find(pass->calls, pass->constants, pass->flow, pass->ranges, pass->pointers, &pass->accesses);
    array_foreach(loop, &loops->list) {
        uint64_t iterations = loop_estimate_iterations(loops, *loop);
        blocks[(*loop)->header->index].iterations = iterations <= CONSTANT_ITERATIONS ? iterations : 0;
    }
}

/* ---- Instructions ---- */

static uint64_t words_in(struct pass *pass, const struct ir_inst *type)
{
    return (uint64_t)leaf_count(&pass->leaves, type) *
           (ir_widest_scalar(pass->module, type) > sizeof(uint32_t) ? 2 : 1);
}

static uint64_t memory_size(struct pass *pass, const struct ir_inst *inst)
{
    const struct ir_module *module = pass->module;
    uint64_t size = 0, literal;
    for (uint32_t i = 1; ir_is_plain_chain(inst->op) && i < inst->count; i++)
        size += ir_literal_value(module, inst->operands[i], &literal) ? 0 : INDEX_SIZE;
    if (inst->op != SpvOpLoad && inst->op != SpvOpStore)
        return size;
    const struct ir_inst *type = ir_type_of(module, inst->op == SpvOpLoad ? inst->id : ir_operand(module, inst, 1));
    switch (ir_storage_class(module, ir_operand(module, inst, 0))) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate: /* An array may have to stay in memory. */
        return inst->op == SpvOpStore && ir_is_array_type(type) ? MESSAGE_SIZE * words_in(pass, type) : 0;
    case SpvStorageClassPhysicalStorageBuffer:
    case SpvStorageClassPushConstant:
    case SpvStorageClassInput:
        return words_in(pass, type);
    default:
        return MESSAGE_SIZE * words_in(pass, type);
    }
}

static uint64_t arithmetic_size(uint32_t op, bool is_wide)
{
    if (op >= SpvOpUDiv && op <= SpvOpFMod)
        return is_wide ? WIDE_DIVISION_SIZE : LONG_OPERATION_SIZE;
    if (op >= SpvOpVectorTimesMatrix && op <= SpvOpDot)
        return LONG_OPERATION_SIZE;
    return is_wide ? WIDE_OPERATION_SIZE : 1;
}

/* Copies cost nothing. A comparison is paid for by the select that uses it, or sets only a flag. */
static uint64_t instruction_size(struct pass *pass, const struct ir_inst *inst)
{
    const struct ir_module *module = pass->module;
    if (inst->op == IR_OP_MARKER || ir_is_debug_note(module, inst))
        return 0;
    struct ir_inst *type = inst->type ? ir_def(module, inst->type) : NULL;
    uint64_t words = type ? words_in(pass, type) : 1;
    switch (grammar_opcode(inst->op)->group) {
    case CLASS_MEMORY:
        return memory_size(pass, inst);
    case CLASS_IMAGE:
        return IMAGE_SIZE;
    case CLASS_ARITHMETIC:
        return words * arithmetic_size(inst->op, type && ir_widest_scalar(module, type) > sizeof(uint32_t));
    case CLASS_BIT:
        return words;
    case CLASS_RELATIONAL_AND_LOGICAL:
        return inst->op == SpvOpSelect ? SELECT_SIZE * words : 0;
    case CLASS_EXTENSION:
        return words * (type && ir_scalar_type(module, type)->op == SpvOpTypeFloat ? FUNCTION_SIZE : 1);
    case CLASS_ATOMIC:
    case CLASS_BARRIER:
    case CLASS_DERIVATIVE:
    case CLASS_NON_UNIFORM:
        return MESSAGE_SIZE * words;
    default:
        return 0;
    }
}

/* ---- Loops and calls ---- */

/* The copies of its body that the driver may make. It knows more counts than spvsan does, once it has inlined. */
static uint64_t copies_of(const struct pass *pass, const struct ir_block *header)
{
    uint64_t iterations = sizes_of(pass)->blocks[header->index].iterations;
    uint32_t control = ir_operand(pass->module, header->merge, 2);
    if (control & SpvLoopControlUnrollMask)
        return iterations ? iterations : USUAL_ITERATIONS;
    return control & SpvLoopControlDontUnrollMask || !iterations || iterations > USUAL_ITERATIONS ? 1 : iterations;
}

struct measuring {
    struct pass *pass;
    function_list order;
    uint64_t *functions;   /* Their sizes, by index. */
    uint64_t largest_loop; /* One that would be larger if unrolled counts as rolled. */
};

static void add_size(uint64_t *sum, uint64_t size)
{
    *sum = MIN(*sum + size, SIZE_CEILING);
}

static void measure_function(const struct measuring *measuring, const struct ir_function *function)
{
    struct pass *pass = measuring->pass;
    const struct sizes *sizes = sizes_of(pass);
    uint64_t *total = &measuring->functions[function->index];
    *total = 0;
    ir_foreach_in_function(inst, function) {
        bool was_read = inst->block && inst->block->index < sizes->block_count;
        if (was_read && sizes->blocks[inst->block->index].is_dead)
            continue;
        const struct ir_block *header = was_read ? flow_of(pass->flow, inst->block)->loop : NULL;
        add_size(header ? &sizes->blocks[header->index].body : total,
                 inst->op == SpvOpFunctionCall
                     ? measuring->functions[ir_function_of(pass->module, inst->operands[0])->index]
                     : instruction_size(pass, inst));
    }
    /* A block comes after its dominators, so this takes inner loops first. */
    for (size_t i = function->blocks.count; i-- > 0;) {
        const struct ir_block *header = function->blocks.items[i];
        if (header->index >= sizes->block_count || flow_of(pass->flow, header)->loop != header)
            continue;
        struct block_size *loop = &sizes->blocks[header->index];
        uint64_t unrolled = loop->body * copies_of(pass, header);
        loop->stays_rolled = unrolled > MAX(measuring->largest_loop, loop->body);
        const struct ir_block *outer = flow_outer_loop(pass->flow, header);
        add_size(outer ? &sizes->blocks[outer->index].body : total, loop->stays_rolled ? loop->body : unrolled);
        loop->body = 0;
    }
}

/* The driver then splits each instruction in two. */
static bool may_have_32_lanes(const struct pass *pass, const struct ir_entry_point *entry)
{
    if (pass->params.subgroup_size)
        return pass->params.subgroup_size >= 32;
    if (!(STAGE_BIT(entry->stage) & WORKGROUP_STAGES))
        return entry->stage == SPVSAN_STAGE_FRAGMENT;
    const uint32_t *size = pass->info->workgroup_size;
    uint64_t invocations = (uint64_t)size[0] * size[1] * size[2];
    return !invocations || invocations > NARROW_WORKGROUP ||
           pass->params.pipeline & SPVSAN_PIPELINE_LARGEST_SUBGROUPS ||
           ir_has_capability(pass->module, SpvCapabilityCooperativeMatrixKHR);
}

static bool fits(const struct measuring *measuring)
{
    for (size_t i = measuring->order.count; i-- > 0;)
        measure_function(measuring, measuring->order.items[i]);
    array_foreach(entry, &measuring->pass->module->entry_points) {
        if (measuring->functions[entry->function->index] << may_have_32_lanes(measuring->pass, entry) > MOST_REGISTERS)
            return false;
    }
    return true;
}

bool code_size_fit(struct pass *pass)
{
    if (!has_quirk(pass, SPVSAN_QUIRK_LIMITS_CODE_SIZE))
        return true;
    struct ir_module *module = pass->module;
    struct measuring measuring = {pass, call_graph_order(call_graph_build(module)),
                                  arena_new(pass->arena, uint64_t, module->functions.count), MOST_REGISTERS};
    for (; !fits(&measuring); measuring.largest_loop /= 2) {
        if (!measuring.largest_loop)
            return false;
    }
    const struct sizes *sizes = sizes_of(pass);
    array_foreach(loop, &sizes->loops->list) {
        const struct block_size *size = &sizes->blocks[(*loop)->header->index];
        /* Without its hint, a loop of unknown count gets no more copies than were assumed. */
        if (size->stays_rolled || !size->iterations)
            drop_unroll_hint(module, (*loop)->header, size->stays_rolled);
    }
    return true;
}
