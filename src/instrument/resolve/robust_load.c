#include "instrument/resolve/robust_load.h"
#include "instrument/quirks/quirks.h"
#include "instrument/resolve/descriptor_need.h"

enum {
    MAX_CHAINS = 8,
    FEWEST_LOADS = 16,
    HEADROOM = 64, /* Bytes that a driver may add to an offset when it widens a load. */
};

static bool is_variable(const struct pass *pass, const struct index_step *step)
{
    uint64_t index;
    return !constant_value(pass->constants, step->index, &index);
}

/* The outermost step that is known only at run time, and the index that takes the access farthest. */
struct far_element {
    const struct index_step *step;
    uint32_t index;
};

static struct far_element find_far_element(struct pass *pass, const struct access *access)
{
    struct extent extent = layout_extent(&pass->layouts, access->place);
    uint64_t end = layout_advance(access->pointer->offset, 1, extent.bytes + HEADROOM);
    const struct index_step *outermost = NULL;
    for (const struct index_step *step = access->pointer->steps; step; step = step->outer) {
        uint64_t index;
        if (constant_value(pass->constants, step->index, &index))
            end = layout_advance(end, index, step->stride);
        else
            outermost = step;
    }
    /* Indices are signed, so a stride of 1 cannot reach that far. */
    if (!outermost || outermost->fixed_length || outermost->stride < 2 || outermost->stride > UINT16_MAX ||
        extent.open_arrays.count || end > INT32_MAX)
        return (struct far_element){0};
    return (struct far_element){outermost, (uint32_t)((UINT32_MAX - end) / outermost->stride)};
}

/* From the access back to its variable. Returns how many there are, or 0 if anything else is on the way. */
static size_t list_chains(const struct pass *pass, const struct access *access,
                          const struct ir_inst *chains[MAX_CHAINS])
{
    const struct ir_inst *def = ir_def(pass->module, access->target);
    size_t count = 0;
    for (; count < MAX_CHAINS && ir_is_plain_chain(def->op); count++) {
        chains[count] = def;
        def = ir_operand_def(pass->module, def, 0);
    }
    return def == access->pointer->root ? count : 0;
}

static bool is_possible(struct pass *pass, const struct access *access, const struct descriptor *descriptor)
{
    bool is_uniform = descriptor_buffer_need(pass->module, descriptor->variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER;
    const struct ir_inst *chains[MAX_CHAINS];
    return descriptor->flags & (is_uniform ? SPVSAN_BINDING_ROBUST_UNIFORM : SPVSAN_BINDING_ROBUST_STORAGE) &&
           descriptor->is_static && !access->pointer->element && access->inst->op == SpvOpLoad &&
           pass->params.robust_loads && !pass->params.unoptimized && !pass_indexes_64_bits(pass) &&
           find_far_element(pass, access).step && list_chains(pass, access, chains);
}

/* A GPU may add a test of its own to every load, even to those that one test of ours has cleared together. That costs a
 * loop more than it saves. Long straight code gains, since its time follows its size. */
void robust_loads_choose(struct pass *pass)
{
    if (!pass->params.robust_loads || has_quirk(pass, SPVSAN_QUIRK_ALWAYS_ROBUST))
        return;
    size_t counts[2] = {0};
    array_foreach(access, &pass->accesses) {
        struct descriptor descriptor;
        if (access->inst->op == SpvOpLoad && descriptor_find(pass, access->pointer, &descriptor) &&
            is_possible(pass, access, &descriptor))
            counts[flow_of(pass->flow, access->inst->block)->loop != NULL]++;
    }
    pass->params.robust_loads = counts[false] >= FEWEST_LOADS + 2 * counts[true];
}

static ir_id redirect_index(const struct buffer_access *use, const struct index_step *step, struct far_element far,
                            ir_id is_bad)
{
    struct pass *pass = use->pass;
    ir_id index = pass_index(pass, use->b, step->index);
    return ir_select(use->b, is_bad, ir_imm(use->b, step == far.step ? far.index : 0), index);
}

/* The chains may serve other accesses, so the load gets one of its own. */
bool robust_load_redirect(const struct buffer_access *use, ir_id is_bad)
{
    struct pass *pass = use->pass;
    const struct access *access = use->access;
    if (!is_possible(pass, access, use->descriptor))
        return false;

    struct far_element far = find_far_element(pass, access);
    const struct ir_inst *chains[MAX_CHAINS];
    ir_ids operands = {0};
    arena_push(pass->arena, &operands, access->pointer->root->id);
    for (size_t chain = list_chains(pass, access, chains); chain-- > 0;) {
        for (uint32_t i = 1; i < chains[chain]->count; i++) {
            const struct index_step *step = access->pointer->steps;
            while (step && (step->chain != chains[chain] || step->operand != i))
                step = step->outer;
            ir_id index =
                step && is_variable(pass, step) ? redirect_index(use, step, far, is_bad) : chains[chain]->operands[i];
            arena_push(pass->arena, &operands, index);
        }
    }
    access->inst->operands[0] = ir_emit_words(use->b, SpvOpAccessChain, ir_type_of(pass->module, access->target)->id,
                                              operands.items, operands.count);
    pass->info->robust_sets |= (uint64_t)1 << use->descriptor->set;
    return true;
}
