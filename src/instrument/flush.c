/* In outline, and only for an invocation that faulted:
 *
 *     for each site whose bit is set:
 *         find its operands and its descriptor
 *         probe the log for its bucket, and claim an empty one
 *         if the bucket's count was 0: append a record
 *
 * It is all one loop, with one probe in a turn and its exit last, since lavapipe runs the rest of a turn even when every
 * invocation has left. Addresses are loaded before it: some drivers miscompile reading through one loaded inside. */
#include "instrument/flush.h"

#include "analysis/operations.h"
#include "instrument/ballast.h"
#include "instrument/faults.h"
#include "instrument/memory.h"

#define UINT(value) ir_uint(b->module, value)

/* The words of one group of sites, laid over each other. */
struct overlay {
    ir_id once;
    ir_id twice;
};

struct writer {
    struct pass *pass;
    struct fault_state state; /* A copy that can be indexed. */
    struct overlay wide;
    struct overlay narrow;
    ir_id invocation;
    ir_id command;
    ir_id log;
    ir_id capacity;
    ir_id tables[SPVSAN_MAX_SETS];
};

/* One fault on its way to the log. */
struct entry {
    ir_id key;
    ir_id has_operands;
    ir_id operands[SPVSAN_RECORD_OPERANDS];
    ir_id descriptor; /* State, size, count, 0. */
};

static ir_id uvec4(struct ir_builder *b, const ir_id components[4])
{
    return ir_emit_words(b, SpvOpCompositeConstruct, ir_type_uvec(b->module, 4), components, 4);
}

static ir_id load_word(const struct faults *faults, struct ir_builder *b, uint32_t index)
{
    return ir_load(b, state_word(&faults->state, b, faults->words, index));
}

static struct overlay overlay_sites(const struct faults *faults, struct ir_builder *b, uint32_t first, uint32_t end)
{
    struct overlay overlay = {UINT(0), UINT(0)};
    for (uint32_t base = first / 32 * 32; base < end && first < end; base += 32) {
        uint32_t mask = (base < first ? UINT32_MAX << (first - base) : UINT32_MAX) &
                        (end - base < 32 ? (1U << (end - base)) - 1 : UINT32_MAX);
        ir_id bits = ir_binary(b, SpvOpBitwiseAnd, load_word(faults, b, base / 32), UINT(mask));
        if (base > first)
            overlay.twice =
                ir_binary(b, SpvOpBitwiseOr, ir_binary(b, SpvOpBitwiseAnd, bits, overlay.once), overlay.twice);
        overlay.once = ir_binary(b, SpvOpBitwiseOr, bits, overlay.once);
    }
    return overlay;
}

/* Adds to `count` the faults that an overlay has in `pattern`; it is exact up to 1. */
static ir_id count_faults(struct ir_builder *b, ir_id count, struct overlay overlay, uint32_t pattern, ir_id shift)
{
    ir_id mask = ir_binary(b, SpvOpShiftLeftLogical, UINT(pattern), shift);
    const ir_id layers[] = {overlay.once, overlay.twice};
    for (size_t i = 0; i < COUNT_OF(layers) && layers[i] != UINT(0); i++) {
        ir_id bits = ir_binary(b, SpvOpBitwiseAnd, layers[i], mask);
        count = ir_binary(b, SpvOpIAdd, ir_emit(b, SpvOpBitCount, ir_type_uint(b->module), bits), count);
    }
    return count;
}

static void find_operands(const struct writer *writer, struct ir_builder *b, ir_id site, struct entry *entry)
{
    const struct faults *faults = writer->pass->faults;
    ir_id is_wide =
        faults->wide_end ? ir_compare(b, SpvOpULessThan, site, UINT(faults->wide_end)) : ir_bool(b->module, false);
    ir_id turn = ir_select(b, is_wide, ir_binary(b, SpvOpUDiv, site, UINT(WIDE_BITS)), site);
    ir_id set = ir_binary(b, SpvOpBitwiseAnd, turn, UINT(OPERAND_SETS - 1));
    ir_id count = count_faults(b, UINT(0), writer->narrow, 0x01010101, set);
    count = count_faults(b, count, writer->wide, (1 << WIDE_BITS) - 1, ir_binary(b, SpvOpIMul, set, UINT(WIDE_BITS)));
    ir_id has_set = ir_compare(b, SpvOpULessThan, site, UINT(faults->operands_end));
    entry->has_operands = ir_and(b, has_set, ir_compare(b, SpvOpIEqual, count, UINT(1)));

    for (size_t lane = 0; lane < SPVSAN_RECORD_OPERANDS; lane++) {
        struct state_row row = faults->lanes[lane];
        entry->operands[lane] = row.count ? state_pick(&writer->state, b, row, set) : UINT(0);
    }
}

static ir_id read_descriptor(const struct writer *writer, struct ir_builder *b, ir_id location, ir_id element)
{
    ir_id set =
        ir_binary(b, SpvOpShiftRightLogical, ir_binary(b, SpvOpBitwiseAnd, location, UINT(LOCATION_MASK)), UINT(24));
    ir_id table = 0;
    for (uint32_t i = 0; i < SPVSAN_MAX_SETS; i++) {
        if (writer->tables[i])
            table = table ? ir_select(b, ir_compare(b, SpvOpIEqual, set, UINT(i)), writer->tables[i], table)
                          : writer->tables[i];
    }
    ir_id entry = ir_binary(b, SpvOpBitwiseAnd, location, UINT(SITE_LOCATION_ENTRY_MASK));
    ir_id binding = memory_read(writer->pass, b, table, entry, 4);
    ir_id start = ir_component(b, binding, MEMORY_INDEX(spvsan_binding_entry, start, 1));
    ir_id count = ir_component(b, binding, MEMORY_INDEX(spvsan_binding_entry, count, 1));
    ir_id slot = ir_binary(b, SpvOpIAdd, start, ir_glsl(b, GLSLstd450UMin, ir_type_uint(b->module), element, count));
    ir_id descriptor = memory_read(writer->pass, b, table, slot, 2);
    return ir_emit(b, SpvOpCompositeConstruct, ir_type_uvec(b->module, 4), descriptor, count, UINT(0));
}

static ir_id find_descriptor(const struct writer *writer, struct ir_builder *b, ir_id site, const struct entry *entry)
{
    const struct faults *faults = writer->pass->faults;
    ir_id none = ir_null(b->module, ir_type_uvec(b->module, 4));
    if (!faults->runs.count)
        return none;
    ir_id location = UINT(0);
    ir_id element = UINT(0);
    array_foreach(run, &faults->runs) {
        ir_id is_in_run = ir_compare(b, SpvOpUGreaterThanEqual, site, UINT(run->first_site));
        bool is_logged = run->descriptor.element >= LOCATION_IS_LOGGED;
        ir_id own = run->descriptor.element == LOCATION_IS_LOGGED ? entry->operands[1] : UINT(run->descriptor.location);
        location = ir_select(b, is_in_run, is_logged ? ir_select(b, entry->has_operands, own, UINT(0)) : own, location);
        element = ir_select(b, is_in_run, is_logged ? entry->operands[0] : UINT(run->descriptor.element), element);
    }
    struct ir_if is_in_table = ir_push_if(b, ir_has_bits(b, location, LOCATION_IN_TABLE));
    ir_id descriptor = read_descriptor(writer, b, location, element);
    ir_pop_if(b, &is_in_table);
    return ir_if_phi(b, &is_in_table, descriptor, none);
}

static struct entry describe(const struct writer *writer, struct ir_builder *b, ir_id site)
{
    struct entry entry;
    find_operands(writer, b, site, &entry);
    entry.descriptor = find_descriptor(writer, b, site, &entry);
    ir_id state = ir_binary(b, SpvOpBitwiseAnd, ir_component(b, entry.descriptor, 0), UINT(SPVSAN_KEY_STATE_MASK));
    entry.key = ir_binary(b, SpvOpIAdd, site, UINT(1));
    entry.key = ir_binary(b, SpvOpBitwiseOr, entry.key,
                          ir_binary(b, SpvOpShiftLeftLogical, state, UINT(SPVSAN_KEY_STATE_SHIFT)));
    entry.key = ir_binary(b, SpvOpBitwiseOr, entry.key,
                          ir_select(b, entry.has_operands, UINT(1U << SPVSAN_KEY_OPERANDS_SHIFT), UINT(0)));
    return entry;
}

/* The log is counted in rows of four words: the header, a row for each bucket, four rows for each record. */
static void append_record(const struct writer *writer, struct ir_builder *b, const struct entry *entry, ir_id bucket)
{
    struct pass *pass = writer->pass;
    ir_id rows[4] = {0, writer->invocation, uvec4(b, entry->operands), entry->descriptor};
    ir_id sums = ir_binary(b, SpvOpIAdd, ir_binary(b, SpvOpIAdd, rows[1], rows[2]), rows[3]);
    ir_id head[4] = {bucket, entry->key, writer->command, UINT(SPVSAN_RECORD_SEAL)};
    sums = ir_binary(b, SpvOpIAdd, sums, uvec4(b, head));
    head[3] = ir_component(b, sums, 0);
    for (uint32_t i = 1; i < 4; i++)
        head[3] = ir_binary(b, SpvOpIAdd, head[3], ir_component(b, sums, i));
    rows[0] = uvec4(b, head);

    ir_id counter = UINT(MEMORY_INDEX(spvsan_log_header, record_count, 1));
    ir_id number = memory_atomic(pass, b, SpvOpAtomicIAdd, writer->log, counter, UINT(1));
    number = ir_binary(b, SpvOpBitwiseAnd, number, ir_binary(b, SpvOpISub, writer->capacity, UINT(1)));
    ir_id first_row = ir_binary(b, SpvOpIAdd, ir_binary(b, SpvOpIMul, number, UINT(4)), writer->capacity);
    for (uint32_t i = 0; i < 4; i++)
        memory_write(pass, b, writer->log, ir_binary(b, SpvOpIAdd, first_row, UINT(1 + i)), rows[i]);
}

/* Whether the bucket's word now holds `value`. */
static ir_id claim(const struct writer *writer, struct ir_builder *b, ir_id row, uint32_t word, ir_id value)
{
    ir_id index = ir_binary(b, SpvOpIAdd, ir_binary(b, SpvOpIMul, row, UINT(4)), UINT(word));
    ir_id held = memory_claim_if_zero(writer->pass, b, writer->log, index, value);
    ir_id was_free = ir_compare(b, SpvOpIEqual, held, UINT(0));
    return ir_or(b, was_free, ir_compare(b, SpvOpIEqual, held, value));
}

/* A plain read spares a flood of faults all the atomics. */
static ir_id is_saturated(const struct writer *writer, struct ir_builder *b, ir_id row, ir_id shader, ir_id key)
{
    ir_id bucket = memory_read_live(writer->pass, b, writer->log, row, 4);
    ir_id is_ours = ir_compare(b, SpvOpIEqual, ir_component(b, bucket, 0), shader);
    is_ours = ir_and(b, is_ours, ir_compare(b, SpvOpIEqual, ir_component(b, bucket, 1), key));
    return ir_and(b, is_ours,
                  ir_compare(b, SpvOpUGreaterThanEqual, ir_component(b, bucket, 2), UINT(SPVSAN_LOG_COUNT_LIMIT)));
}

/* Tries the entry's bucket of that number. Returns whether the entry is dealt with. */
static ir_id probe_log(const struct writer *writer, struct ir_builder *b, const struct entry *entry, ir_id probe)
{
    struct pass *pass = writer->pass;
    ir_id shader = UINT(pass->params.shader_id);
    ir_id hash = ir_binary(b, SpvOpIMul, ir_binary(b, SpvOpIAdd, entry->key, shader), UINT(0x9E3779B1));
    hash = ir_binary(b, SpvOpBitwiseXor, hash, ir_binary(b, SpvOpShiftRightLogical, hash, UINT(16)));
    ir_id mask = ir_binary(b, SpvOpISub, writer->capacity, UINT(1));
    ir_id bucket = ir_binary(b, SpvOpBitwiseAnd, ir_binary(b, SpvOpIAdd, hash, probe), mask);
    ir_id row = ir_binary(b, SpvOpIAdd, bucket, UINT(1));
    struct ir_if counts = ir_push_unless(b, is_saturated(writer, b, row, shader, entry->key));

    struct ir_if is_our_shader =
        ir_push_if(b, claim(writer, b, row, MEMORY_INDEX(spvsan_log_bucket, shader, 1), shader));
    ir_id is_ours = claim(writer, b, row, MEMORY_INDEX(spvsan_log_bucket, key, 1), entry->key);
    ir_pop_if(b, &is_our_shader);
    is_ours = ir_if_phi(b, &is_our_shader, is_ours, ir_bool(b->module, false));
    ir_id is_done = ir_or(b, is_ours, ir_compare(b, SpvOpIEqual, probe, UINT(SPVSAN_LOG_PROBE_LIMIT - 1)));

    struct ir_if done = ir_push_if(b, is_done);
    ir_id count =
        ir_binary(b, SpvOpIAdd, ir_binary(b, SpvOpIMul, row, UINT(4)), UINT(MEMORY_INDEX(spvsan_log_bucket, count, 1)));
    ir_id counter = ir_select(b, is_ours, count, UINT(MEMORY_INDEX(spvsan_log_header, overflowed, 1)));
    ir_id earlier = memory_atomic(pass, b, SpvOpAtomicIAdd, writer->log, counter, UINT(1));
    struct ir_if is_first = ir_push_if(b, ir_and(b, is_ours, ir_compare(b, SpvOpIEqual, earlier, UINT(0))));
    append_record(writer, b, entry, bucket);
    ir_pop_if(b, &is_first);
    ir_pop_if(b, &done);
    ir_pop_if(b, &counts);
    return ir_if_phi(b, &counts, is_done, ir_bool(b->module, true));
}

static struct writer open_log(struct pass *pass, struct ir_builder *b, const struct flush *flush)
{
    const struct faults *faults = pass->faults;
    struct writer writer = {pass, state_as_array(&faults->state, b)};
    writer.wide = overlay_sites(faults, b, 0, faults->wide_end);
    writer.narrow = overlay_sites(faults, b, faults->wide_end, faults->operands_end);
    writer.invocation = ir_load(b, flush->invocation);
    ir_id record = memory_command_record(pass, b);
    writer.command = memory_read(pass, b, record, UINT(MEMORY_INDEX(spvsan_command_record, command, 1)), 1);
    ir_id context = memory_context(pass, b);
    writer.log = memory_read(pass, b, context, UINT(MEMORY_INDEX(spvsan_context, log, 2)), 2);
    writer.capacity = memory_read(pass, b, context, UINT(MEMORY_INDEX(spvsan_context, log_capacity, 1)), 1);
    for (uint32_t set = 0; set < SPVSAN_MAX_SETS; set++) {
        if (pass->tracked_sets >> set & 1)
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
    return ir_compare(b, SpvOpIEqual, ir_load(b, cursor.bits), UINT(0));
}

static void step_in_word(const struct writer *writer, struct ir_builder *b, struct cursor cursor, ir_id first_site)
{
    ir_id bits = ir_load(b, cursor.bits);
    ir_id probe = ir_load(b, cursor.probe);
    ir_id lowest = ir_glsl(b, GLSLstd450FindILsb, ir_type_uint(b->module), bits);
    struct entry entry = describe(writer, b, ir_binary(b, SpvOpIAdd, lowest, first_site));
    ir_id is_done = probe_log(writer, b, &entry, probe);
    ir_id higher = ir_binary(b, SpvOpBitwiseAnd, bits, ir_binary(b, SpvOpISub, bits, UINT(1)));
    ir_store(b, cursor.bits, ir_select(b, is_done, higher, bits));
    ir_store(b, cursor.probe, ir_select(b, is_done, UINT(0), ir_binary(b, SpvOpIAdd, probe, UINT(1))));
}

static void log_only_word(const struct writer *writer, struct ir_builder *b, struct cursor cursor)
{
    struct ir_loop loop = ir_push_loop(b);
    step_in_word(writer, b, cursor, UINT(0));
    ir_break_if(b, &loop, is_word_done(b, cursor));
    ir_pop_loop(b, &loop);
}

static void log_words(const struct writer *writer, struct ir_builder *b, struct cursor cursor)
{
    struct state_row words = writer->pass->faults->words;
    ir_id word_variable = ir_add_local_with(b, UINT(0));
    struct ir_loop loop = ir_push_loop(b);
    ir_id word = ir_load(b, word_variable);
    struct ir_if has_site = ir_push_unless(b, is_word_done(b, cursor));
    step_in_word(writer, b, cursor, ir_binary(b, SpvOpIMul, word, UINT(32)));
    ir_pop_if(b, &has_site);

    ir_id moves_on = is_word_done(b, cursor);
    word = ir_select(b, moves_on, ir_binary(b, SpvOpIAdd, word, UINT(1)), word);
    ir_store(b, word_variable, word);
    ir_id next_bits = state_pick(&writer->state, b, words, word);
    ir_store(b, cursor.bits, ir_select(b, moves_on, next_bits, ir_load(b, cursor.bits)));
    ir_break_if(b, &loop, ir_compare(b, SpvOpIEqual, word, UINT(words.count)));
    ir_pop_loop(b, &loop);
}

static void emit_routine(struct pass *pass, struct ir_builder *b, const struct flush *flush)
{
    const struct faults *faults = pass->faults;
    ir_id any = ballast_value(pass, b);
    for (uint32_t i = 0; i < faults->words.count; i++)
        any = ir_binary(b, SpvOpBitwiseOr, load_word(faults, b, i), any);
    struct ir_if faulted = ir_push_if(b, ir_compare(b, SpvOpINotEqual, any, UINT(0)));
    struct writer writer = open_log(pass, b, flush);
    struct cursor cursor = {ir_add_local_with(b, load_word(faults, b, 0))};
    cursor.probe = ir_add_local_with(b, UINT(0));
    if (faults->words.count == 1)
        log_only_word(&writer, b, cursor);
    else
        log_words(&writer, b, cursor);
    state_clear(&faults->state, b, faults->words); /* The invocation may go on to another way out. */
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
        }
    }
    return flush;
}
