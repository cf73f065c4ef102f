#include "instrument/log/log_writer.h"

#include "instrument/emit/counter.h"
#include "instrument/emit/memory.h"
#include "instrument/log/fault_state.h"
#include "instrument/quirks/quirks.h"

struct log_writer log_writer_open(struct pass *pass, struct ir_builder *b, ir_id invocation)
{
    struct log_writer writer = {pass, invocation};
    ir_id record = memory_command_record(pass, b);
    writer.command = memory_field(pass, b, record, spvsan_command_record, command, 1);
    ir_id context = memory_context(pass, b);
    writer.log = memory_field(pass, b, context, spvsan_context, log, 2);
    writer.capacity = memory_field(pass, b, context, spvsan_context, log_capacity, 1);
    return writer;
}

static ir_id uvec4(struct ir_builder *b, const ir_id components[4])
{
    return ir_uvec_of(b, components, 4);
}

/* A CPU driver's compiler makes a branch for each invocation out of every store, so there one store serves all words. */
static void write_in_loop(const struct log_writer *writer, struct ir_builder *b, ir_id first_row, const ir_id rows[4])
{
    ir_id words[sizeof(spvsan_log_record) / sizeof(uint32_t)];
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        words[i] = ir_component(b, rows[i / 4], i % 4);
    struct fault_state record = state_of_values(b, words, COUNT_OF(words));
    ir_id first = ir_imul_imm(b, first_row, 4);
    ir_id counter = ir_add_local_with(b, ir_imm(b, 0));

    struct ir_loop loop = ir_push_loop(b);
    ir_id index = ir_load(b, counter);
    ir_id word = state_pick(&record, b, (struct state_row){0, record.count}, index);
    memory_write(writer->pass, b, writer->log, ir_iadd(b, first, index), word);
    ir_id written = counter_advance(b, counter, ir_imm(b, 1));
    ir_break_if(b, &loop, ir_ieq_imm(b, written, record.count));
    ir_pop_loop(b, &loop);
}

/* The log is counted in rows of four words: the header, a row for each bucket, four rows for each record. */
static void append_record(const struct log_writer *writer, struct ir_builder *b, const struct log_entry *entry,
                          ir_id bucket)
{
    struct pass *pass = writer->pass;
    ir_id rows[4] = {0, writer->invocation, uvec4(b, entry->operands), entry->descriptor};
    ir_id sums = ir_iadd(b, ir_iadd(b, rows[1], rows[2]), rows[3]);
    ir_id head[4] = {bucket, entry->key, writer->command, ir_imm(b, SPVSAN_RECORD_SEAL)};
    sums = ir_iadd(b, sums, uvec4(b, head));
    head[3] = ir_component(b, sums, 0);
    for (uint32_t i = 1; i < 4; i++)
        head[3] = ir_iadd(b, head[3], ir_component(b, sums, i));
    rows[0] = uvec4(b, head);

    ir_id counter = ir_imm(b, MEMORY_INDEX(spvsan_log_header, record_count, 1));
    ir_id number = memory_atomic(pass, b, SpvOpAtomicIAdd, writer->log, counter, ir_imm(b, 1));
    number = ir_iand(b, number, ir_isub_imm(b, writer->capacity, 1));
    ir_id first_row = ir_iadd(b, ir_imul_imm(b, number, 4), writer->capacity);
    first_row = ir_iadd_imm(b, first_row, 1);
    if (has_quirk(pass, SPVSAN_QUIRK_SLOW_STORES)) {
        write_in_loop(writer, b, first_row, rows);
        return;
    }
    for (uint32_t i = 0; i < 4; i++)
        memory_write(pass, b, writer->log, ir_iadd_imm(b, first_row, i), rows[i]);
}

/* Whether the bucket's word now holds `value`. */
static ir_id claim(const struct log_writer *writer, struct ir_builder *b, ir_id row, uint32_t word, ir_id value)
{
    ir_id index = ir_iadd_imm(b, ir_imul_imm(b, row, 4), word);
    ir_id held = memory_claim_if_zero(writer->pass, b, writer->log, index, value);
    ir_id was_free = ir_ieq_imm(b, held, 0);
    return ir_or(b, was_free, ir_ieq(b, held, value));
}

/* A plain read spares a flood of faults all the atomics. */
static ir_id is_saturated(const struct log_writer *writer, struct ir_builder *b, ir_id row, ir_id shader, ir_id key)
{
    ir_id bucket = memory_read_live(writer->pass, b, writer->log, row, 4);
    ir_id is_ours = ir_ieq(b, ir_component(b, bucket, 0), shader);
    is_ours = ir_and(b, is_ours, ir_ieq(b, ir_component(b, bucket, 1), key));
    return ir_and(b, is_ours, ir_uge_imm(b, ir_component(b, bucket, 2), SPVSAN_LOG_COUNT_LIMIT));
}

ir_id log_writer_probe(const struct log_writer *writer, struct ir_builder *b, const struct log_entry *entry,
                       ir_id probe)
{
    struct pass *pass = writer->pass;
    ir_id shader = ir_imm(b, pass->params.shader_id);
    ir_id hash = ir_imul_imm(b, ir_iadd(b, entry->key, shader), 0x9E3779B1);
    hash = ir_ixor(b, hash, ir_ushr_imm(b, hash, 16));
    ir_id mask = ir_isub_imm(b, writer->capacity, 1);
    ir_id bucket = ir_iand(b, ir_iadd(b, hash, probe), mask);
    ir_id row = ir_iadd_imm(b, bucket, 1);
    struct ir_if counts = ir_push_unless(b, is_saturated(writer, b, row, shader, entry->key));

    struct ir_if is_our_shader =
        ir_push_if(b, claim(writer, b, row, MEMORY_INDEX(spvsan_log_bucket, shader, 1), shader));
    ir_id is_ours = claim(writer, b, row, MEMORY_INDEX(spvsan_log_bucket, key, 1), entry->key);
    ir_pop_if(b, &is_our_shader);
    is_ours = ir_if_phi(b, &is_our_shader, is_ours, ir_false(b));
    ir_id is_done = ir_or(b, is_ours, ir_ieq_imm(b, probe, SPVSAN_LOG_PROBE_LIMIT - 1));

    struct ir_if done = ir_push_if(b, is_done);
    ir_id count = ir_iadd_imm(b, ir_imul_imm(b, row, 4), MEMORY_INDEX(spvsan_log_bucket, count, 1));
    ir_id counter = ir_select(b, is_ours, count, ir_imm(b, MEMORY_INDEX(spvsan_log_header, overflowed, 1)));
    ir_id earlier = memory_atomic(pass, b, SpvOpAtomicIAdd, writer->log, counter, ir_imm(b, 1));
    struct ir_if is_first = ir_push_if(b, ir_and(b, is_ours, ir_ieq_imm(b, earlier, 0)));
    append_record(writer, b, entry, bucket);
    ir_pop_if(b, &is_first);
    ir_pop_if(b, &done);
    ir_pop_if(b, &counts);
    return ir_if_phi(b, &counts, is_done, ir_true(b));
}
