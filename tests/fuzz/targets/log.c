/* The log reader and the decoder. An input is the memory of a log, and then a module that its records refer to. */
#include "fuzz.h"

#include "report/indirect.h"
#include "report/indirect_rules.h"

#include <string.h>

enum {
    CAPACITY = 4,
    RECORD_WORDS = sizeof(spvsan_log_record) / sizeof(uint32_t),
};

struct log {
    spvsan_log_header header;
    spvsan_log_bucket buckets[CAPACITY];
    spvsan_log_record records[CAPACITY];
};

/* Changes only the log. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    (void)max_size;
    struct dice dice = {seed};
    uint32_t *words = (uint32_t *)data;
    for (uint32_t changes = size < sizeof(struct log) ? 0 : 1 + roll(&dice, 16); changes; changes--) {
        uint32_t *word = &words[roll(&dice, sizeof(struct log) / sizeof *words)];
        *word = one_in(&dice, 2) ? *word ^ 1U << roll(&dice, 32) : roll_edge(&dice);
    }
    return size;
}

static void seal(spvsan_log_record *record)
{
    uint32_t words[RECORD_WORDS];
    record->seal = SPVSAN_RECORD_SEAL;
    memcpy(words, record, sizeof words);
    record->seal = 0;
    for (size_t i = 0; i < RECORD_WORDS; i++)
        record->seal += words[i];
}

static void decode_as_command_data(spvsan_log_entry entry)
{
    struct text text = {0};
    entry.record.key = INDIRECT_FIRST_KEY + entry.record.key % 512;
    if (is_indirect_record(&entry.record)) {
        spvsan_finding finding = indirect_finding(&entry, &text);
        decode_finding(NULL, &finding);
    }
    text_free(&text);
}

static void read_log(struct log *log, const spvsan_shader *shader)
{
    spvsan_log_reader *reader;
    REQUIRE(spvsan_log_reader_create(log, CAPACITY, &reader, NULL) == SPVSAN_OK);
    bool seen[CAPACITY] = {0};
    /* One more record becomes whole before each pass. */
    for (size_t i = 0; i < CAPACITY; i++) {
        seal(&log->records[i]);
        for (const spvsan_log_entry *entry; (entry = spvsan_log_next(reader));) {
            REQUIRE(entry->record.bucket < CAPACITY && entry->count <= SPVSAN_LOG_COUNT_LIMIT);
            REQUIRE(entry->is_new && !seen[entry->record.bucket]);
            seen[entry->record.bucket] = true;
            decode_entry(shader, entry);
            decode_as_command_data(*entry);
        }
    }
    spvsan_log_reader_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct log log;
    if (size < sizeof log)
        return 0;
    memcpy(&log, data, sizeof log);
    struct fuzz_module input = as_module(data + sizeof log, size - sizeof log);
    spvsan_instrument_params params = {input.words, input.count, .checks = SPVSAN_KINDS_ALL};
    spvsan_shader *shader;
    if (spvsan_instrument(&params, &shader, NULL) == SPVSAN_OK)
        read_log(&log, shader);
    spvsan_shader_destroy(shader);
    return 0;
}
