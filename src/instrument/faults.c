#include "instrument/faults.h"

struct pending_fault {
    struct fault fault;
    struct ir_inst *place;
    uint32_t first_site;
};

void faults_init(struct pass *pass)
{
    pass->faults = arena_new(pass->arena, struct faults, 1);
}

void report_fault(struct pass *pass, struct ir_builder *b, const struct fault *fault)
{
    if (ir_is_false(pass->module, fault->when))
        return;
    struct pending_fault pending = {*fault, ir_mark(b)};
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
    if (faults->sites.count >= SPVSAN_KEY_SITE_MASK)
        ir_unsupported(pass->module, NULL, "the module has more than %d check sites", SPVSAN_KEY_SITE_MASK);
    for (size_t i = 0; i < (faults->sites.count + 31) / 32; i++) {
        ir_id word = pass_add_private(pass, ir_type_uint(pass->module));
        arena_push(pass->arena, &faults->words, word);
    }
}

static void keep_operands(struct pass *pass, struct ir_builder *b, const struct pending_fault *pending)
{
    const struct fault *fault = &pending->fault;
    ir_id *lane = pass->faults->sets[pending->first_site / (fault->kinds ? WIDE_BITS : 1) % OPERAND_SETS];
    for (uint32_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++) {
        if (!(fault->site.logged_operands & 1 << i))
            continue;
        if (!*lane)
            *lane = pass_add_private(pass, ir_type_uint(pass->module));
        ir_store(b, *lane, ir_select(b, fault->when, fault->operands[i], ir_load(b, *lane)));
        lane++;
    }
}

static void set_bit(struct pass *pass, struct ir_builder *b, const struct pending_fault *pending)
{
    struct ir_module *module = pass->module;
    uint32_t shift = pending->first_site % 32;
    ir_id bits = pending->fault.kinds
                     ? ir_binary(b, SpvOpShiftLeftLogical, pending->fault.kinds, ir_uint(module, shift))
                     : ir_uint(module, 1U << shift);
    ir_id word = pass->faults->words.items[pending->first_site / 32];
    ir_id before = ir_load(b, word);
    ir_store(b, word, ir_select(b, pending->fault.when, ir_binary(b, SpvOpBitwiseOr, before, bits), before));
}

void faults_finish(struct pass *pass)
{
    struct faults *faults = pass->faults;
    number_sites(pass);
    struct map instructions = {.arena = pass->arena};
    array_foreach(pending, &faults->pending) {
        struct ir_builder b = ir_before(pass->module, pending->place);
        set_bit(pass, &b, pending);
        keep_operands(pass, &b, pending);
        map_put(&instructions, pending->fault.site.instruction, pending);
    }
    faults->instruction_count = (uint32_t)instructions.count;
}

void faults_clear(struct pass *pass, struct ir_builder *b)
{
    ir_id zero = ir_uint(pass->module, 0);
    array_foreach(word, &pass->faults->words)
        ir_store(b, *word, zero);
    /* A compiler may take a select with an undefined side for its other side. */
    for (size_t set = 0; set < OPERAND_SETS; set++) {
        for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS && pass->faults->sets[set][lane]; lane++)
            ir_store(b, pass->faults->sets[set][lane], zero);
    }
}
