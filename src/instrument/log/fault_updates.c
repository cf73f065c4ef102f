/* The code with which sites update the private state. A driver's time grows with every instruction of it, so the sites
 * of a batch, in straight code, share one load and one store of each variable, and those with one condition share one
 * select. Where that is still much work for a CPU, it all goes into one branch at the batch's last site. */
#include "instrument/log/fault_sites.h"

#include "analysis/operations.h"
#include "instrument/quirks/quirks.h"

enum {
    MAX_BATCH = 16, /* Sites. Until a word is stored, a compiler may keep every condition that leads to it. */
    /* The selects that a branch must save. The speed of code that runs once follows its size, which a branch adds to. In
     * a loop on a CPU, each select also costs a load and a store in every turn. */
    BRANCH_COST = 24,
    BRANCH_COST_IN_LOOP = 5,
};

/* The bits that one condition sets in one word, at the first site that has it. */
struct setting {
    uint32_t batch;
    ir_id kinds;
    uint32_t bits; /* With `kinds`, the lowest of each site's. */
};

struct update {
    struct ir_inst *place;
    const struct pending_fault *pending;
    struct setting *setting; /* NULL if an earlier site sets its bits. */
};

struct held {
    ir_id pointer;
    ir_id value; /* 0 until the batch loads it. */
};

/* Sites that all run if one does, with nothing between them that reads or writes the state. */
struct batch {
    struct pass *pass;
    uint32_t number;
    ir_id label; /* The first label of its block. */
    ARRAY(struct update) updates;
    struct map settings; /* By condition and word. */
    struct held *held;   /* For each word of the state. */
    ARRAY(struct held *) loaded;
};

static struct held *hold(struct batch *batch, struct ir_builder *b, struct state_row row, uint32_t index)
{
    struct held *held = &batch->held[row.first + index];
    if (!held->value) {
        held->pointer = state_word(&pass_fault_sites(batch->pass)->state, b, row, index);
        held->value = ir_load(b, held->pointer);
        arena_push(batch->pass->arena, &batch->loaded, held);
    }
    return held;
}

static void set_bits(struct batch *batch, struct ir_builder *b, const struct update *update)
{
    const struct setting *setting = update->setting;
    struct held *word = hold(batch, b, pass_fault_sites(batch->pass)->words, update->pending->first_site / 32);
    ir_id bits = ir_imm(b, setting->bits);
    if (setting->kinds)
        bits = ir_imul(b, setting->kinds, bits);
    /* Unlike a select of the whole word, this makes no long chain for the driver to schedule. */
    bits = ir_select(b, update->pending->fault.when, bits, ir_imm(b, 0));
    word->value = ir_ior(b, word->value, bits);
}

static void keep_operands(struct batch *batch, struct ir_builder *b, const struct pending_fault *pending, uint32_t set,
                          ir_id when)
{
    struct pass *pass = batch->pass;
    const struct fault *fault = &pending->fault;
    for (uint32_t i = 0, lane = 0; i < SPVSAN_RECORD_OPERANDS; i++) {
        if (!(fault->site.logged_operands & 1 << i))
            continue;
        struct held *held = hold(batch, b, pass_fault_sites(pass)->lanes[lane++], set);
        held->value = ir_select(b, when, fault->operands[i], held->value);
    }
}

static void store_held(struct batch *batch, struct ir_builder *b)
{
    array_foreach(held, &batch->loaded) {
        ir_store(b, (*held)->pointer, (*held)->value);
        (*held)->value = 0;
    }
    batch->loaded.count = 0;
}

/* Once the path is a constant, one word and one set are left. */
static void apply_by_path(struct batch *batch, struct ir_builder *b, const struct pending_fault *pending)
{
    const struct fault *fault = &pending->fault;
    uint32_t stride = fault->kinds ? WIDE_BITS : 1, last = pending->first_site + (pending->paths.count - 1) * stride;
    ir_id path = ir_load(b, pending->paths.variable), zero = ir_imm(b, 0);
    ir_id site = ir_iadd_imm(b, ir_imul_imm(b, path, stride), pending->first_site);
    ir_id bits = ir_select(b, fault->when,
                           ir_ishl(b, fault->kinds ? fault->kinds : ir_imm(b, 1), ir_iand_imm(b, site, 31)), zero);
    for (uint32_t index = pending->first_site / 32; index <= last / 32; index++) {
        struct held *word = hold(batch, b, pass_fault_sites(batch->pass)->words, index);
        ir_id is_here =
            pending->first_site / 32 == last / 32 ? ir_true(b) : ir_ieq_imm(b, ir_ushr_imm(b, site, 5), index);
        word->value = ir_ior(b, word->value, ir_select(b, is_here, bits, zero));
    }
    for (uint32_t turn = 0; fault->site.logged_operands && turn < MIN(pending->paths.count, OPERAND_SETS); turn++) {
        ir_id is_turn = ir_ieq_imm(b, ir_iand_imm(b, path, OPERAND_SETS - 1), turn);
        keep_operands(batch, b, pending, (pending->set + turn) % OPERAND_SETS, ir_and(b, fault->when, is_turn));
    }
}

static void apply(struct batch *batch, struct ir_builder *b, const struct update *update)
{
    if (update->pending->paths.variable) {
        apply_by_path(batch, b, update->pending);
        return;
    }
    if (update->setting)
        set_bits(batch, b, update);
    keep_operands(batch, b, update->pending, update->pending->set, update->pending->fault.when);
}

static void update_at_each_site(struct batch *batch)
{
    struct ir_builder b = {batch->pass->module};
    array_foreach(update, &batch->updates) {
        b.cursor = update->place;
        apply(batch, &b, update);
    }
    store_held(batch, &b);
}

static void update_in_branch(struct batch *batch)
{
    struct ir_builder b = ir_before(batch->pass->module, batch->updates.items[batch->updates.count - 1].place);
    ir_id any = ir_bool(b.module, false);
    array_foreach(update, &batch->updates) {
        if (update->setting)
            any = ir_or(&b, any, update->pending->fault.when);
    }
    struct ir_if faulted = ir_push_rare_if(&b, any);
    array_foreach(update, &batch->updates)
        apply(batch, &b, update);
    store_held(batch, &b);
    ir_pop_if(&b, &faulted);
}

static bool is_worth_a_branch(const struct batch *batch)
{
    const struct pass *pass = batch->pass;
    if (!has_quirk(pass, SPVSAN_QUIRK_SLOW_SELECTS))
        return false;
    int selects = 0;
    array_foreach(update, &batch->updates)
        selects += (update->setting != NULL) + count_bits(update->pending->fault.site.logged_operands);
    const struct ir_block *block = batch->updates.items[0].pending->fault.inst->block;
    bool repeats = block && flow_of(pass->flow, block)->loop;
    return selects >= (repeats ? BRANCH_COST_IN_LOOP : BRANCH_COST);
}

static void end_batch(struct batch *batch)
{
    if (!batch->updates.count)
        return;
    if (is_worth_a_branch(batch))
        update_in_branch(batch);
    else
        update_at_each_site(batch);
    batch->updates.count = 0;
    batch->number++;
}

static void add_site(struct batch *batch, struct ir_inst *place)
{
    struct arena *arena = batch->pass->arena;
    struct update update = {place, &pass_fault_sites(batch->pass)->pending.items[place->operands[0]]};
    const struct fault *fault = &update.pending->fault;
    uint64_t key = (uint64_t)fault->when << 32 | update.pending->first_site / 32;
    struct setting *setting = map_get(&batch->settings, key);
    if (!setting || setting->batch != batch->number || setting->kinds != fault->kinds ||
        batch->pass->params.unoptimized || update.pending->paths.variable) {
        setting = update.setting =
            arena_copy(arena, &(struct setting){batch->number, fault->kinds}, 1, sizeof *setting);
        if (!update.pending->paths.variable)
            map_put(&batch->settings, key, setting);
    }
    setting->bits |= 1U << update.pending->first_site % 32;
    arena_push(arena, &batch->updates, update);
}

static bool interrupts(const struct ir_inst *inst)
{
    bool is_break = inst->op == SpvOpBranchConditional && inst->prev->op != SpvOpSelectionMerge;
    return is_break || inst->op == SpvOpReturn || inst->op == SpvOpReturnValue || may_call(inst->op) ||
           ends_stores(inst->op);
}

void fault_sites_emit_updates(struct pass *pass)
{
    struct batch batch = {pass, .settings.arena = pass->arena,
                          .held = arena_new(pass->arena, struct held, pass_fault_sites(pass)->state.count)};
    ir_id label = 0;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (inst->op == SpvOpLabel) {
            label = ir_first_label(pass->module, inst);
        } else if (inst->op == IR_OP_MARKER) {
            if (label != batch.label || batch.updates.count == MAX_BATCH)
                end_batch(&batch);
            batch.label = label;
            add_site(&batch, inst);
        } else if (interrupts(inst)) {
            end_batch(&batch);
        }
    }
    end_batch(&batch);
}
