/* The fault log may be half written, or hold anything. */
#include <spvsan/report.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../dice.h"
#include <cmocka.h>

enum {
    CAPACITY = 16,
    RECORD_WORDS = sizeof(spvsan_log_record) / sizeof(uint32_t),
};

struct log {
    spvsan_log_header header;
    spvsan_log_bucket buckets[CAPACITY];
    spvsan_log_record records[CAPACITY];
};

static void seal(spvsan_log_record *record)
{
    uint32_t words[RECORD_WORDS];
    record->seal = SPVSAN_RECORD_SEAL;
    memcpy(words, record, sizeof words);
    record->seal = 0;
    for (size_t i = 0; i < RECORD_WORDS; i++)
        record->seal += words[i];
}

static spvsan_log_record *add_fault(struct log *log, uint32_t bucket, uint32_t count)
{
    log->buckets[bucket] = (spvsan_log_bucket){100 + bucket, 1, count};
    spvsan_log_record *record = &log->records[log->header.record_count++];
    *record = (spvsan_log_record){bucket, 1, .operands = {7}};
    seal(record);
    return record;
}

static spvsan_log_reader *open_log(const struct log *log)
{
    spvsan_log_reader *reader = NULL;
    assert_int_equal(spvsan_log_reader_create(log, CAPACITY, &reader, NULL), SPVSAN_OK);
    return reader;
}

static spvsan_log_entry *expect_entry(spvsan_log_reader *reader, uint32_t shader, bool is_new, uint32_t added)
{
    spvsan_log_entry *entry = spvsan_log_next(reader);
    assert_non_null(entry);
    assert_int_equal(entry->shader_id, shader);
    assert_int_equal(entry->is_new, is_new);
    assert_int_equal(entry->added, added);
    return entry;
}

static void entries_come_once_and_then_as_counts(void **state)
{
    (void)state;
    struct log log = {0};
    spvsan_log_reader *reader = open_log(&log);
    assert_null(spvsan_log_next(reader));
    add_fault(&log, 3, 2);
    expect_entry(reader, 103, true, 2)->user = &log;
    assert_null(spvsan_log_next(reader));
    assert_null(spvsan_log_next(reader));

    log.buckets[3].count = UINT32_MAX;
    assert_ptr_equal(expect_entry(reader, 103, false, SPVSAN_LOG_COUNT_LIMIT - 2)->user, &log);
    assert_null(spvsan_log_next(reader));
    assert_false(spvsan_log_overflowed(reader));
    log.header.overflowed = 1;
    assert_null(spvsan_log_next(reader));
    assert_true(spvsan_log_overflowed(reader));
    spvsan_log_reader_destroy(reader);
}

static void a_record_on_its_way_waits_and_hides_no_other(void **state)
{
    (void)state;
    struct log log = {0};
    spvsan_log_reader *reader = open_log(&log);
    spvsan_log_record *torn = add_fault(&log, 1, 1);
    add_fault(&log, 2, 0);
    add_fault(&log, 3, 1);
    torn->operands[0] = 0;
    log.buckets[2].shader = 0;
    expect_entry(reader, 103, true, 1);
    assert_null(spvsan_log_next(reader));

    torn->operands[0] = 7;
    log.buckets[2].shader = 102;
    assert_int_equal(expect_entry(reader, 101, true, 1)->record.operands[0], 7);
    expect_entry(reader, 102, true, 1);
    assert_null(spvsan_log_next(reader));
    spvsan_log_reader_destroy(reader);
}

static void garbage_gives_each_bucket_at_most_once(void **state)
{
    (void)state;
    unsigned seed = 1;
    uint32_t total = 0;
    for (int round = 0; round < 200; round++) {
        struct log *log = malloc(sizeof *log);
        spvsan_log_reader *reader = open_log(log);
        bool seen[CAPACITY] = {0};
        for (int pass = 0; pass < 3; pass++) {
            for (size_t i = 0; i < sizeof *log; i++)
                ((unsigned char *)log)[i] = (unsigned char)next_random(&seed);
            for (size_t i = 0; i < CAPACITY; i += 2) {
                log->records[i].bucket %= 2 * CAPACITY;
                seal(&log->records[i]);
            }
            for (spvsan_log_entry *entry; (entry = spvsan_log_next(reader)); total++) {
                assert_true(entry->record.bucket < CAPACITY && entry->count <= SPVSAN_LOG_COUNT_LIMIT);
                assert_int_equal(entry->is_new, !seen[entry->record.bucket]);
                seen[entry->record.bucket] = true;
            }
        }
        spvsan_log_reader_destroy(reader);
        free(log);
    }
    assert_true(total > 0);
}

static void a_bad_capacity_is_refused(void **state)
{
    (void)state;
    struct log log = {0};
    spvsan_log_reader *reader = NULL;
    spvsan_error error;
    assert_int_equal(spvsan_log_reader_create(&log, 12, &reader, &error), SPVSAN_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, "power of two"));
    assert_null(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_come_once_and_then_as_counts),
        cmocka_unit_test(a_record_on_its_way_waits_and_hides_no_other),
        cmocka_unit_test(garbage_gives_each_bucket_at_most_once),
        cmocka_unit_test(a_bad_capacity_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
