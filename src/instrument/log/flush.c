/* In outline, and only for an invocation that faulted:
 *
 *     for each site whose bit is set:
 *         find its operands and its descriptor
 *         probe the log for its bucket, and claim an empty one
 *         count the fault, and if the bucket was empty, append a record
 *
 * Sites and probes share one loop, with one probe in a turn and its exit last, since lavapipe runs the rest of a turn
 * even when every invocation has left. Addresses are loaded before it: some drivers miscompile reading through one
 * loaded inside. */
#include "instrument/log/flush.h"

#include "analysis/operations.h"
#include "instrument/emit/memory.h"
#include "instrument/log/fault_sites.h"
#include "instrument/log/log_writer.h"
#include "instrument/quirks/guard_padding.h"

/* The words of one group of sites, laid over each other. */
struct overlay {
    ir_id once;
    ir_id twice;
};

struct writer {
    struct pass *pass;

    struct overlay wide;
    struct overlay narrow;
    struct log_writer log;
    ir_id tables[SPVSAN_MAX_SETS];
};

static ir_id load_word(const struct fault_sites *all, struct ir_builder *b, uint32_t index)
{
    return ir_load(b, state_word(&all->state, b, all->words, index));
}

static struct overlay overlay_sites(const struct fault_sites *all, struct ir_builder *b, uint32_t first, uint32_t end)
{
    struct overlay overlay = {ir_imm(b, 0), ir_imm(b, 0)};
    for (uint32_t base = first / 32 * 32; base < end && first < end; base += 32) {
        uint32_t mask = (base < first ? UINT32_MAX << (first - base) : UINT32_MAX) &
                        (end - base < 32 ? (1U << (end - base)) - 1 : UINT32_MAX);
        ir_id bits = ir_iand_imm(b, load_word(all, b, base / 32), mask);
        if (base > first)
            overlay.twice = ir_ior(b, ir_iand(b, bits, overlay.once), overlay.twice);
        overlay.once = ir_ior(b, bits, overlay.once);
    }
    return overlay;
}

/* Adds to `count` the faults that an overlay has in `pattern`; it is exact up to 1. */
static ir_id count_faults(struct ir_builder *b, ir_id count, struct overlay overlay, uint32_t pattern, ir_id shift)
{
    ir_id mask = ir_ishl(b, ir_imm(b, pattern), shift);
    const ir_id layers[] = {overlay.once, overlay.twice};
    for (size_t i = 0; i < COUNT_OF(layers) && layers[i] != ir_imm(b, 0); i++) {
        ir_id bits = ir_iand(b, layers[i], mask);
        count = ir_iadd(b, ir_emit(b, SpvOpBitCount, ir_type_uint(b->module), bits), count);
    }
    return count;
}

static void find_operands(const struct writer *writer, struct ir_builder *b, ir_id site, struct log_entry *entry)
{
    const struct fault_sites *all = pass_fault_sites(writer->pass);
    ir_id is_wide = all->wide_end ? ir_ult_imm(b, site, all->wide_end) : ir_false(b);
    ir_id turn = ir_select(b, is_wide, ir_udiv_imm(b, site, WIDE_BITS), site);
    ir_id set = ir_iand_imm(b, turn, OPERAND_SETS - 1);
    entry->has_operands = ir_true(b);
    if (all->wide_end || all->operands_end > OPERAND_SETS) {
        ir_id count = count_faults(b, ir_imm(b, 0), writer->narrow, 0x01010101, set);
        count = count_faults(b, count, writer->wide, (1 << WIDE_BITS) - 1, ir_imul_imm(b, set, WIDE_BITS));
        entry->has_operands = ir_ieq_imm(b, count, 1);
    }
    if (all->operands_end < all->sites.count) /* Or another site's operands would make a new key. */
        entry->has_operands = ir_and(b, entry->has_operands, ir_ult_imm(b, site, all->operands_end));
    for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS; lane++) {
        struct state_row row = all->lanes[lane];
        entry->operands[lane] = row.count ? state_pick(&all->state, b, row, set) : ir_imm(b, 0);
    }
}

/* `element` is 0 where every site has the first. */
static ir_id read_descriptor(const struct writer *writer, struct ir_builder *b, ir_id location, ir_id element)
{
    ir_id set = ir_ushr_imm(b, ir_iand_imm(b, location, LOCATION_MASK), 24);
    ir_id table = 0;
    for (uint32_t i = 0; i < SPVSAN_MAX_SETS; i++) {
        if (writer->tables[i])
            table = table ? ir_select(b, ir_ieq_imm(b, set, i), writer->tables[i], table) : writer->tables[i];
    }
    ir_id binding = memory_read(writer->pass, b, table, ir_iand_imm(b, location, SITE_LOCATION_ENTRY_MASK), 4);
    ir_id count = ir_component(b, binding, MEMORY_INDEX(spvsan_binding_entry, count, 1));
    ir_id descriptor = binding;
    if (element) {
        ir_id start = ir_component(b, binding, MEMORY_INDEX(spvsan_binding_entry, start, 1));
        descriptor = memory_read(writer->pass, b, table, ir_iadd(b, start, ir_umin(b, element, count)), 2);
    }
    return ir_uvec(b, ir_component(b, descriptor, 0), ir_component(b, descriptor, 1), count);
}

/* A site without one reads some other's, so that no branch is needed, and gets a state of 0. */
static ir_id find_descriptor(const struct writer *writer, struct ir_builder *b, ir_id site,
                             const struct log_entry *entry)
{
    const struct fault_sites *all = pass_fault_sites(writer->pass);
    if (!all->runs.count)
        return ir_null(b->module, ir_type_uvec(b->module, 3));
    ir_id none = ir_imm(b, all->runs.items[0].descriptor.location & LOCATION_MASK);
    ir_id location = none;
    ir_id element = 0;
    bool is_sure = all->runs.items[0].first_site == 0;
    array_foreach(run, &all->runs) {
        struct fault_descriptor own = run->descriptor;
        bool is_logged = own.element >= LOCATION_IS_LOGGED;
        ir_id is_in_run = run->first_site ? ir_uge_imm(b, site, run->first_site) : ir_true(b);
        ir_id known = own.element == LOCATION_IS_LOGGED ? entry->operands[1]
                      : own.location                    ? ir_imm(b, own.location)
                                                        : none;
        location =
            ir_select(b, is_in_run, is_logged ? ir_select(b, entry->has_operands, known, none) : known, location);
        if (own.element || element)
            element = ir_select(b, is_in_run, is_logged ? entry->operands[0] : ir_imm(b, own.element),
                                element ? element : ir_imm(b, 0));
        is_sure &= own.location && !is_logged;
    }
    ir_id descriptor = read_descriptor(writer, b, location, element);
    if (is_sure)
        return descriptor;
    ir_id state =
        ir_select(b, ir_has_bits(b, location, LOCATION_IN_TABLE), ir_component(b, descriptor, 0), ir_imm(b, 0));
    return ir_emit(b, SpvOpCompositeInsert, ir_type_uvec(b->module, 3), state, descriptor, 0);
}

static struct log_entry describe(const struct writer *writer, struct ir_builder *b, ir_id site)
{
    struct log_entry entry;
    find_operands(writer, b, site, &entry);
    entry.descriptor = find_descriptor(writer, b, site, &entry);
    ir_id state = ir_iand_imm(b, ir_component(b, entry.descriptor, 0), SPVSAN_KEY_STATE_MASK);
    entry.key = ir_iadd_imm(b, site, 1);
    entry.key = ir_ior(b, entry.key, ir_ishl_imm(b, state, SPVSAN_KEY_STATE_SHIFT));
    entry.key = ir_ior(b, entry.key, ir_bits_if(b, entry.has_operands, 1U << SPVSAN_KEY_OPERANDS_SHIFT));
    return entry;
}

static struct writer open_log(struct pass *pass, struct ir_builder *b, const struct flush *flush)
{
    const struct fault_sites *all = pass_fault_sites(pass);
    struct writer writer = {pass};
    writer.wide = overlay_sites(all, b, 0, all->wide_end);
    writer.narrow = overlay_sites(all, b, all->wide_end, all->operands_end);
    writer.log = log_writer_open(pass, b, ir_load(b, flush->invocation));
    if (pass->params.logs_positions)
        writer.log.positions = memory_field(pass, b, memory_context(pass, b), spvsan_context, positions, 2);
    for (uint32_t set = 0; set < SPVSAN_MAX_SETS; set++) {
        if (pass->info->tracked_sets >> set & 1)
            writer.tables[set] = memory_set_table(pass, b, set);
    }
    return writer;
}

/* Of the walk over the sites. */
struct cursor {
    ir_id bits;  /* A variable: what is left of the current word. */
    ir_id probe; /* A variable: how many buckets its lowest site has tried. */
};

static ir_id is_word_done(struct ir_builder *b, struct cursor cursor)
{
    return ir_ieq_imm(b, ir_load(b, cursor.bits), 0);
}

static void step_in_word(const struct writer *writer, struct ir_builder *b, struct cursor cursor, ir_id first_site)
{
    ir_id bits = ir_load(b, cursor.bits);
    ir_id probe = ir_load(b, cursor.probe);
    ir_id lowest = ir_glsl(b, GLSLstd450FindILsb, ir_type_uint(b->module), bits);
    struct log_entry entry = describe(writer, b, ir_iadd(b, lowest, first_site));
    ir_id is_done = log_writer_probe(&writer->log, b, &entry, probe);
    ir_id higher = ir_iand(b, bits, ir_isub_imm(b, bits, 1));
    ir_store(b, cursor.bits, ir_select(b, is_done, higher, bits));
    ir_store(b, cursor.probe, ir_select(b, is_done, ir_imm(b, 0), ir_iadd_imm(b, probe, 1)));
}

static void log_only_word(const struct writer *writer, struct ir_builder *b, struct cursor cursor)
{
    struct ir_loop loop = ir_push_loop(b);
    step_in_word(writer, b, cursor, ir_imm(b, 0));
    ir_break_if(b, &loop, is_word_done(b, cursor));
    ir_pop_loop(b, &loop);
}

static void log_words(const struct writer *writer, struct ir_builder *b, struct cursor cursor)
{
    struct state_row words = pass_fault_sites(writer->pass)->words;
    ir_id word_variable = ir_add_local_with(b, ir_imm(b, 0));
    struct ir_loop loop = ir_push_loop(b);
    ir_id word = ir_load(b, word_variable);
    struct ir_if has_site = ir_push_unless(b, is_word_done(b, cursor));
    step_in_word(writer, b, cursor, ir_imul_imm(b, word, 32));
    ir_pop_if(b, &has_site);

    ir_id moves_on = is_word_done(b, cursor);
    word = ir_select(b, moves_on, ir_iadd_imm(b, word, 1), word);
    ir_store(b, word_variable, word);
    ir_id next_bits = state_pick(&pass_fault_sites(writer->pass)->state, b, words, word);
    ir_store(b, cursor.bits, ir_select(b, moves_on, next_bits, ir_load(b, cursor.bits)));
    ir_break_if(b, &loop, ir_ieq_imm(b, word, words.count));
    ir_pop_loop(b, &loop);
}

static void emit_routine(struct pass *pass, struct ir_builder *b, const struct flush *flush)
{
    const struct fault_sites *all = pass_fault_sites(pass);
    if (all->before_flush)
        ir_emit(b, SpvOpFunctionCall, ir_type_void(b->module), all->before_flush);
    ir_id any = padding_value(pass, b);
    for (uint32_t i = 0; i < all->words.count; i++)
        any = ir_ior(b, load_word(all, b, i), any);
    ir_id logs = ir_ine_imm(b, any, 0);
    array_foreach(entry, &pass->module->entry_points) {
        if (entry->stage == SPVSAN_STAGE_FRAGMENT) {
            logs = ir_and(b, logs, ir_has_bits(b, ir_component(b, ir_load(b, flush->invocation), 3), UINT32_MAX));
            break;
        }
    }
    struct ir_if faulted = ir_push_if(b, logs);
    struct writer writer = open_log(pass, b, flush);
    struct cursor cursor = {ir_add_local_with(b, load_word(all, b, 0))};
    cursor.probe = ir_add_local_with(b, ir_imm(b, 0));
    if (all->words.count == 1)
        log_only_word(&writer, b, cursor);
    else
        log_words(&writer, b, cursor);
    state_clear(&all->state, b, all->words); /* The invocation may go on to another way out. */
    ir_pop_if(b, &faulted);
}

void flush_call(struct ir_builder *b, const struct flush *flush)
{
    ir_emit(b, SpvOpFunctionCall, ir_type_void(b->module), flush->function);
}

struct flush flush_add(struct pass *pass)
{
    struct ir_builder b = {pass->module};
    struct flush flush = {.invocation = pass_add_private(pass, ir_type_uvec(pass->module, 4))};
    flush.function = ir_add_function(&b, ir_type_void(pass->module), NULL, 0, NULL)->begin->id;
    emit_routine(pass, &b, &flush);
    if (!ir_has_opcode(pass->module, ends_stores))
        return flush;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (ends_stores(inst->op) && pass_stages(pass, inst)) {
            b = ir_before(pass->module, inst);
            flush_call(&b, &flush);
            if (inst->op == SpvOpDemoteToHelperInvocation)
                ir_store(&b, flush.invocation, ir_null(pass->module, ir_type_uvec(pass->module, 4)));
        }
    }
    return flush;
}
