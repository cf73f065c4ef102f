#include "instrument/log/log_writer.h"

#include "base/hash.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/memory.h"
#include "instrument/log/fault_state.h"
#include "instrument/quirks/quirks.h"

enum {
    PROBE_STEP = 1021 /* Odd, and longer than the run of buckets that one shader's sites take. */
};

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
    ir_id last_row = ir_emit(b, SpvOpCompositeConstruct, ir_type_uvec(b->module, 4), entry->descriptor,
                             ir_imm(b, pass->params.shader_id));
    ir_id rows[4] = {0, writer->invocation, uvec4(b, entry->operands), last_row};
    ir_id sums = ir_iadd(b, ir_iadd(b, rows[1], rows[2]), rows[3]);
    ir_id head[4] = {bucket, entry->key, writer->command, ir_imm(b, SPVSAN_RECORD_SEAL)};
    sums = ir_iadd(b, sums, uvec4(b, head));
    head[3] = ir_component(b, sums, 0);
    for (uint32_t i = 1; i < 4; i++)
        head[3] = ir_iadd(b, head[3], ir_component(b, sums, i));
    rows[0] = uvec4(b, head);

    /* A zero that differs between lanes, or compilers add code to combine their atomics. */
    ir_id counter =
        ir_iadd_imm(b, ir_iand(b, bucket, writer->capacity), MEMORY_INDEX(spvsan_log_header, record_count, 1));
    ir_id number = memory_atomic(pass, b, SpvOpAtomicIAdd, writer->log, counter, ir_imm(b, 1));
    number = ir_iand(b, number, ir_isub_imm(b, writer->capacity, 1));
    ir_id first_row = ir_iadd(b, ir_imul_imm(b, number, 4), writer->capacity);
    first_row = ir_iadd_imm(b, first_row, 1);
    if (has_quirk(pass, SPVSAN_QUIRK_SLOW_STORES)) {
        write_in_loop(writer, b, first_row, rows);
        return;
    }
    ir_id record = memory_address(pass, b, writer->log, first_row, 4);
    for (uint32_t i = 0; i < 4; i++)
        memory_write(pass, b, record, ir_imm(b, i), rows[i]);
}

/* Two faults share a bucket only if these are equal, which one pair in 2^32 is. */
static ir_id tag_of(const struct pass *pass, struct ir_builder *b, ir_id key)
{
    return ir_iadd_imm(b, key, (uint32_t)hash_bytes(&pass->params.shader_id, sizeof pass->params.shader_id, 0));
}

static void note_operands(const struct log_writer *writer, struct ir_builder *b, const struct log_entry *entry,
                          ir_id bucket, ir_id is_ours)
{
    ir_id hash = ir_imm(b, 0);
    for (size_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++)
        hash = entry->operands[i] == ir_imm(b, 0) ? hash
                                                  : ir_imul_imm(b, ir_iadd(b, hash, entry->operands[i]), 0x9E3779B1);
    if (hash != ir_imm(b, 0))
        memory_atomic(writer->pass, b, SpvOpAtomicOr, bucket, ir_imm(b, MEMORY_INDEX(spvsan_log_bucket, reserved, 1)),
                      ir_ishl(b, ir_bits_if(b, is_ours, 1), ir_ushr_imm(b, hash, 27)));
}

static void note_position(const struct log_writer *writer, struct ir_builder *b, ir_id bucket, ir_id is_ours)
{
    struct ir_if counted = ir_push_if(b, is_ours);
    ir_id number = memory_atomic(writer->pass, b, SpvOpAtomicIAdd, writer->positions, ir_imm(b, 0), ir_imm(b, 1));
    ir_id row =
        ir_emit(b, SpvOpCompositeInsert, ir_type_uvec(b->module, 4), ir_iadd_imm(b, bucket, 1), writer->invocation, 3);
    memory_write(writer->pass, b, writer->positions,
                 ir_iadd_imm(b, ir_umin_imm(b, number, SPVSAN_POSITION_COUNT - 1), 1), row);
    ir_pop_if(b, &counted);
}

ir_id log_writer_probe(const struct log_writer *writer, struct ir_builder *b, const struct log_entry *entry,
                       ir_id probe)
{
    struct pass *pass = writer->pass;
    ir_id tag = tag_of(pass, b, entry->key);
    ir_id bucket = ir_iand(b, ir_iadd(b, tag, ir_imul_imm(b, probe, PROBE_STEP)), ir_isub_imm(b, writer->capacity, 1));

    /* A plain read spares a flood of faults all the atomics. */
    ir_id address = memory_address(pass, b, writer->log, ir_iadd_imm(b, bucket, 1), 4);
    ir_id seen = memory_read_live(pass, b, address, ir_imm(b, 0), 4);
    ir_id seen_tag = ir_component(b, seen, MEMORY_INDEX(spvsan_log_bucket, shader, 1));
    ir_id is_saturated =
        ir_uge_imm(b, ir_component(b, seen, MEMORY_INDEX(spvsan_log_bucket, count, 1)), SPVSAN_LOG_COUNT_LIMIT);
    struct ir_if counts = ir_push_unless(b, ir_and(b, is_saturated, ir_ieq(b, seen_tag, tag)));
    ir_id held = memory_claim_if_zero(pass, b, address, ir_imm(b, MEMORY_INDEX(spvsan_log_bucket, shader, 1)), tag);
    ir_id is_first = ir_ieq_imm(b, held, 0);
    ir_id is_ours = ir_or(b, is_first, ir_ieq(b, held, tag));
    ir_id is_done = ir_or(b, is_ours, ir_ieq_imm(b, probe, SPVSAN_LOG_PROBE_LIMIT - 1));
    ir_id overflowed =
        memory_address(pass, b, writer->log, ir_imm(b, MEMORY_INDEX(spvsan_log_header, overflowed, 1)), 1);
    ir_id count = memory_address(pass, b, address, ir_imm(b, MEMORY_INDEX(spvsan_log_bucket, count, 1)), 1);
    memory_atomic(pass, b, SpvOpAtomicIAdd, ir_select(b, is_ours, count, overflowed), ir_imm(b, 0),
                  ir_bits_if(b, is_done, 1));

    note_operands(writer, b, entry, address, is_ours);
    if (writer->positions)
        note_position(writer, b, bucket, is_ours);

    struct ir_if appends = ir_push_if(b, is_first);
    append_record(writer, b, entry, bucket);
    ir_pop_if(b, &appends);
    ir_pop_if(b, &counts);
    return ir_if_phi(b, &counts, is_done, ir_true(b));
}
