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

static int compare_descriptors(const void *left, const void *right)
{
    const struct pending_fault *a = *(struct pending_fault *const *)left;
    const struct pending_fault *b = *(struct pending_fault *const *)right;
    uint64_t x = descriptor_key(a->fault.descriptor);
    uint64_t y = descriptor_key(b->fault.descriptor);
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

static void add_sites(struct pass *pass, struct pending_fault *pending)
{
    struct faults *faults = pass->faults;
    /* One fault's bits stay in one word. The padding has no instruction. */
    while (faults->sites.count % 32 + pending->fault.kind_count > 32)
        arena_push(pass->arena, &faults->sites, (struct site){0});
    pending->first_site = (uint32_t)faults->sites.count;
    for (uint32_t i = 0; i < pending->fault.kind_count; i++) {
        struct site site = pending->fault.site;
        site.kind += i;
        arena_push(pass->arena, &faults->sites, site);
    }
}

/* Sites that share a descriptor get neighbouring numbers, so the log's routine finds it with a few comparisons. */
static void number_sites(struct pass *pass)
{
    struct faults *faults = pass->faults;
    struct pending_fault **sorted = arena_new(pass->arena, struct pending_fault *, faults->pending.count);
    for (size_t i = 0; i < faults->pending.count; i++)
        sorted[i] = &faults->pending.items[i];
    qsort(sorted, faults->pending.count, sizeof(struct pending_fault *), compare_descriptors);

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

static void keep(struct pass *pass, struct ir_builder *b, ir_id *variable, ir_id when, ir_id value)
{
    if (!*variable)
        *variable = pass_add_private(pass, ir_type_uint(pass->module));
    ir_store(b, *variable, ir_select(b, when, value, ir_load(b, *variable)));
}

static void keep_operands(struct pass *pass, struct ir_builder *b, const struct pending_fault *pending,
                          struct operand_set *set, bool is_only_user)
{
    const struct fault *fault = &pending->fault;
    uint32_t tag = pending->first_site << TAG_KIND_BITS;
    if (fault->kinds)
        keep(pass, b, &set->tag, fault->when, ir_binary(b, SpvOpBitwiseOr, fault->kinds, ir_uint(pass->module, tag)));
    else if (is_only_user)
        set->tag = ir_uint(pass->module, tag | 1);
    else
        keep(pass, b, &set->tag, fault->when, ir_uint(pass->module, tag | 1));

    ir_id *lane = set->lanes;
    for (uint32_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++) {
        if (fault->site.logged_operands & 1 << i)
            keep(pass, b, lane++, fault->when, fault->operands[i]);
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
    size_t users = 0;
    struct map instructions = {.arena = pass->arena};
    array_foreach(pending, &faults->pending) {
        users += pending->fault.site.logged_operands != 0;
        map_put(&instructions, pending->fault.site.instruction, pending);
    }
    faults->instruction_count = (uint32_t)instructions.count;

    size_t turn = 0;
    array_foreach(pending, &faults->pending) {
        struct ir_builder b = ir_before(pass->module, pending->place);
        set_bit(pass, &b, pending);
        if (pending->fault.site.logged_operands) {
            bool is_only_user = turn < OPERAND_SETS && turn + OPERAND_SETS >= users;
            keep_operands(pass, &b, pending, &faults->sets[turn++ % OPERAND_SETS], is_only_user);
        }
    }
}

static void clear(struct ir_builder *b, ir_id variable)
{
    if (variable && ir_def(b->module, variable)->op == SpvOpVariable)
        ir_store(b, variable, ir_uint(b->module, 0));
}

void faults_clear(struct pass *pass, struct ir_builder *b)
{
    array_foreach(word, &pass->faults->words)
        clear(b, *word);
    for (size_t i = 0; i < OPERAND_SETS; i++) {
        clear(b, pass->faults->sets[i].tag);
        /* A compiler may take a select with an undefined side for its other side. */
        for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS; lane++)
            clear(b, pass->faults->sets[i].lanes[lane]);
    }
}
