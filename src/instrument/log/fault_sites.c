#include "instrument/log/fault_sites.h"

#include "instrument/quirks/unrolling.h"
#include "sites/kinds.h"

PASS_STATE(fault_sites, 0)

struct fault_sites *pass_fault_sites(const struct pass *pass)
{
    return fault_sites_of(pass);
}

void report_fault(struct pass *pass, struct ir_builder *b, const struct fault *fault)
{
    if (ir_is_false(pass->module, fault->when))
        return;
    struct pending_fault pending = {*fault, .function = b->cursor->block ? b->cursor->block->function : NULL};
    ir_mark(b, (uint32_t)pass_fault_sites(pass)->pending.count);
    struct site *site = &pending.fault.site;
    site->instruction = fault->inst->offset;
    unrolling_note_check(pass, fault->inst);
    for (uint32_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++) {
        uint64_t constant;
        if (fault->operands[i] && ir_literal_value(pass->module, fault->operands[i], &constant)) {
            site->constant_operands |= 1 << i;
            site->constants[i] = (uint32_t)constant;
        } else if (fault->operands[i]) {
            site->logged_operands |= 1 << i;
        }
    }
    arena_push(pass->arena, &pass_fault_sites(pass)->pending, pending);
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
    while (pass_fault_sites(pass)->sites.count % modulus != remainder % modulus)
        arena_push(pass->arena, &pass_fault_sites(pass)->sites, (struct site){0});
}

static void add_sites(struct pass *pass, struct pending_fault *pending)
{
    struct fault_sites *all = pass_fault_sites(pass);
    enum site_group group = group_of(&pending->fault);
    if (group == GROUP_WITH_OPERANDS && all->sites.count == all->wide_end) /* The round robin goes on. */
        pad_sites(pass, all->wide_end / WIDE_BITS, OPERAND_SETS);
    pending->first_site = (uint32_t)all->sites.count;
    pending->set = pending->first_site / (group == GROUP_WIDE ? WIDE_BITS : 1) % OPERAND_SETS;
    const struct kind_list *list = pending->fault.kind_list;
    for (uint32_t path = 0; path < pending->paths.count; path++) {
        for (uint32_t i = 0; i < (list ? list->count : 1); i++) {
            struct site site = pending->fault.site;
            site.kind = list ? list->kinds[i] : site.kind;
            site.path = pending->paths.first ? pending->paths.first + path : 0;
            arena_push(pass->arena, &all->sites, site);
        }
        if (group == GROUP_WIDE) {
            pad_sites(pass, 0, WIDE_BITS);
            all->wide_end = (uint32_t)all->sites.count;
        }
    }
    if (group != GROUP_PLAIN)
        all->operands_end = (uint32_t)all->sites.count;
}

static void number_sites(struct pass *pass)
{
    struct fault_sites *all = pass_fault_sites(pass);
    struct pending_fault **sorted = arena_new(pass->arena, struct pending_fault *, all->pending.count);
    for (size_t i = 0; i < all->pending.count; i++)
        sorted[i] = &all->pending.items[i];
    qsort(sorted, all->pending.count, sizeof(struct pending_fault *), compare_faults);

    uint64_t run_key = 0;
    for (size_t i = 0; i < all->pending.count; i++) {
        add_sites(pass, sorted[i]);
        struct fault_descriptor descriptor = sorted[i]->fault.descriptor;
        if (descriptor_key(descriptor) != run_key)
            arena_push(pass->arena, &all->runs, (struct descriptor_run){sorted[i]->first_site, descriptor});
        run_key = descriptor_key(descriptor);
    }
    if (all->sites.count >= MAX_SITES)
        ir_unsupported(pass->module, NULL, "the module has more than %d check sites", MAX_SITES);
}

static void make_state(struct pass *pass)
{
    struct fault_sites *all = pass_fault_sites(pass);
    uint32_t set_counts[SPVSAN_RECORD_OPERANDS] = {0};
    array_foreach(pending, &all->pending) {
        for (int lane = 0; lane < count_bits(pending->fault.site.logged_operands); lane++)
            set_counts[lane] = MAX(set_counts[lane], MIN(pending->set + pending->paths.count, OPERAND_SETS));
    }
    all->words = state_add_row(&all->state, (uint32_t)(all->sites.count + 31) / 32);
    for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS; lane++)
        all->lanes[lane] = state_add_row(&all->state, set_counts[lane]);
    state_declare(pass, &all->state);
}

/* A fault that is reported away from its instruction, as a birth is, knows its callers only if they cannot differ. */
static void find_paths(struct pass *pass)
{
    uint32_t *counts = arena_new(pass->arena, uint32_t, pass->calls->count);
    array_foreach(pending, &pass_fault_sites(pass)->pending) {
        const struct ir_block *block = pending->fault.inst->block;
        if (block && block->function->index < pass->calls->count)
            counts[block->function->index] += pending->fault.kinds ? WIDE_BITS : 1;
    }
    call_paths_number(pass, counts);
    array_foreach(pending, &pass_fault_sites(pass)->pending) {
        const struct ir_block *block = pending->fault.inst->block;
        pending->paths = block ? call_paths_of(pass, block->function) : (struct call_paths){1};
        if (block && pending->paths.count > 1 && pending->function != block->function)
            pending->paths = (struct call_paths){1};
    }
}

void fault_sites_finish(struct pass *pass)
{
    struct fault_sites *all = pass_fault_sites(pass);
    find_paths(pass);
    number_sites(pass);
    make_state(pass);
    bool *is_counted = arena_new(pass->arena, bool, pass->module->word_count);
    array_foreach(pending, &all->pending) {
        all->instruction_count += !is_counted[pending->fault.site.instruction];
        is_counted[pending->fault.site.instruction] = true;
    }
}

void fault_sites_clear(struct pass *pass, struct ir_builder *b)
{
    /* The operands too, since a compiler may take a select with an undefined side for its other side. */
    const struct fault_state *state = &pass_fault_sites(pass)->state;
    state_clear(state, b, (struct state_row){0, state->count});
}
