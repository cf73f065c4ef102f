#include "instrument/faults.h"

void faults_init(struct pass *pass)
{
    pass->faults = arena_new(pass->arena, struct faults, 1);
}

void report_fault(struct pass *pass, struct ir_builder *b, const struct fault *fault)
{
    if (ir_is_false(pass->module, fault->when))
        return;
    struct pending_fault pending = {*fault};
    ir_mark(b, (uint32_t)pass->faults->pending.count);
    struct site *site = &pending.fault.site;
    site->instruction = fault->inst->offset;
    pending.fault.kind_count = MAX(fault->kind_count, 1);
    for (uint32_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++) {
        uint64_t constant;
        if (fault->operands[i] && ir_literal_value(pass->module, fault->operands[i], &constant)) {
            site->constant_operands |= 1 << i;
            site->constants[i] = (uint32_t)constant;
        } else if (fault->operands[i]) {
            site->logged_operands |= 1 << i;
        }
    }
    arena_push(pass->arena, &pass->faults->pending, pending);
}

static uint64_t descriptor_key(struct fault_descriptor descriptor)
{
    return (uint64_t)descriptor.location << 32 | descriptor.element;
}

enum site_group {
    GROUP_WIDE,
    GROUP_WITH_OPERANDS,
    GROUP_PLAIN,
};

static enum site_group group_of(const struct fault *fault)
{
    if (fault->kinds)
        return GROUP_WIDE;
    return fault->site.logged_operands ? GROUP_WITH_OPERANDS : GROUP_PLAIN;
}

/* Sites that share a descriptor get neighbouring numbers, so the log's routine finds it with a few comparisons. */
static int compare_faults(const void *left, const void *right)
{
    const struct fault *a = &(*(struct pending_fault *const *)left)->fault;
    const struct fault *b = &(*(struct pending_fault *const *)right)->fault;
    uint64_t x = descriptor_key(a->descriptor);
    uint64_t y = descriptor_key(b->descriptor);
    if (group_of(a) != group_of(b))
        return (int)group_of(a) - (int)group_of(b);
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

/* With sites that have no instruction. */
static void pad_sites(struct pass *pass, size_t remainder, size_t modulus)
{
    while (pass->faults->sites.count % modulus != remainder % modulus)
        arena_push(pass->arena, &pass->faults->sites, (struct site){0});
}

static void add_sites(struct pass *pass, struct pending_fault *pending)
{
    struct faults *faults = pass->faults;
    enum site_group group = group_of(&pending->fault);
    if (group == GROUP_WITH_OPERANDS && faults->sites.count == faults->wide_end) /* The turns go on. */
        pad_sites(pass, faults->wide_end / WIDE_BITS, OPERAND_SETS);
    pending->first_site = (uint32_t)faults->sites.count;
    pending->set = pending->first_site / (group == GROUP_WIDE ? WIDE_BITS : 1) % OPERAND_SETS;
    for (uint32_t i = 0; i < pending->fault.kind_count; i++) {
        struct site site = pending->fault.site;
        site.kind += i;
        arena_push(pass->arena, &faults->sites, site);
    }
    if (group == GROUP_WIDE) {
        pad_sites(pass, 0, WIDE_BITS);
        faults->wide_end = (uint32_t)faults->sites.count;
    }
    if (group != GROUP_PLAIN)
        faults->operands_end = (uint32_t)faults->sites.count;
}

static void number_sites(struct pass *pass)
{
    struct faults *faults = pass->faults;
    struct pending_fault **sorted = arena_new(pass->arena, struct pending_fault *, faults->pending.count);
    for (size_t i = 0; i < faults->pending.count; i++)
        sorted[i] = &faults->pending.items[i];
    qsort(sorted, faults->pending.count, sizeof(struct pending_fault *), compare_faults);

    uint64_t run_key = 0;
    for (size_t i = 0; i < faults->pending.count; i++) {
        add_sites(pass, sorted[i]);
        struct fault_descriptor descriptor = sorted[i]->fault.descriptor;
        if (descriptor_key(descriptor) != run_key)
            arena_push(pass->arena, &faults->runs, (struct descriptor_run){sorted[i]->first_site, descriptor});
        run_key = descriptor_key(descriptor);
    }
    if (faults->sites.count >= MAX_SITES)
        ir_unsupported(pass->module, NULL, "the module has more than %d check sites", MAX_SITES);
}

static void make_state(struct pass *pass)
{
    struct faults *faults = pass->faults;
    uint32_t set_counts[SPVSAN_RECORD_OPERANDS] = {0};
    array_foreach(pending, &faults->pending) {
        for (int lane = 0; lane < __builtin_popcount(pending->fault.site.logged_operands); lane++)
            set_counts[lane] = MAX(set_counts[lane], pending->set + 1);
    }
    faults->words = state_add_row(&faults->state, (uint32_t)(faults->sites.count + 31) / 32);
    for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS; lane++)
        faults->lanes[lane] = state_add_row(&faults->state, set_counts[lane]);
    state_declare(pass, &faults->state);
}

void faults_finish(struct pass *pass)
{
    struct faults *faults = pass->faults;
    number_sites(pass);
    make_state(pass);
    bool *is_counted = arena_new(pass->arena, bool, pass->module->word_count);
    array_foreach(pending, &faults->pending) {
        faults->instruction_count += !is_counted[pending->fault.site.instruction];
        is_counted[pending->fault.site.instruction] = true;
    }
}

void faults_clear(struct pass *pass, struct ir_builder *b)
{
    /* The operands too, since a compiler may take a select with an undefined side for its other side. */
    const struct fault_state *state = &pass->faults->state;
    state_clear(state, b, (struct state_row){0, state->count});
}
