/* Shaders may be writing the log, and a faulty driver or shader may have written anything in it. It may also be in
 * uncached memory, so each word is read as seldom as possible, and every decision rests on a private copy. */
#include "report/log.h"
#include "base/array.h"
#include "base/error.h"
#include "base/shared_words.h"

#include <spvsan/report.h>
#include <string.h>

enum {
    RECORD_WORDS = sizeof(spvsan_log_record) / sizeof(uint32_t)
};

struct spvsan_log_reader {
    const spvsan_log_header *header;
    const spvsan_log_bucket *buckets;
    const spvsan_log_record *records;
    uint32_t capacity;

    uint32_t claimed;                /* Records that are known of. */
    ARRAY(uint32_t) waiting;         /* Those of them that were not whole yet, in rising order. */
    ARRAY(spvsan_log_entry) entries; /* Those that were. */
    size_t next_entry;               /* Where the pass is. */
    bool in_pass;
    bool overflowed;
    uint8_t bucket_taken[]; /* A bit for each. */
};

spvsan_status spvsan_log_reader_create(const void *log, uint32_t capacity, spvsan_log_reader **reader,
                                       spvsan_error *error)
{
    *reader = NULL;
    if (!log || (uintptr_t)log % sizeof(uint32_t) != 0)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the log's address must be a multiple of 4, and not null");
    if (capacity == 0 || (capacity & (capacity - 1)) != 0)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "a log's capacity must be a power of two, not %u", capacity);
    spvsan_log_reader *made = calloc(1, sizeof *made + capacity / 8 + 1);
    if (!made)
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    made->header = log;
    made->buckets = (const spvsan_log_bucket *)(made->header + 1);
    made->records = (const spvsan_log_record *)(made->buckets + capacity);
    made->capacity = capacity;
    *reader = made;
    return SPVSAN_OK;
}

static bool copy_whole_record(const spvsan_log_record *source, spvsan_log_record *record)
{
    uint32_t words[RECORD_WORDS];
    uint32_t sum = SPVSAN_RECORD_SEAL;
    for (size_t i = 0; i < RECORD_WORDS; i++) {
        words[i] = shared_load((const uint32_t *)source + i);
        sum += words[i];
    }
    memcpy(record, words, sizeof words);
    return sum - record->seal == record->seal;
}

/* False if the record must be tried again. */
static bool take_record(spvsan_log_reader *reader, uint32_t number)
{
    spvsan_log_entry entry = {0};
    if (!copy_whole_record(&reader->records[number], &entry.record))
        return false;
    uint32_t bucket = entry.record.bucket;
    uint8_t bit = (uint8_t)(1U << bucket % 8);
    if (bucket >= reader->capacity || reader->bucket_taken[bucket / 8] & bit)
        return true;
    entry.shader_id = entry.record.shader ? entry.record.shader : shared_load(&reader->buckets[bucket].shader);
    if (entry.shader_id == 0)
        return false;
    if (!array_push(&reader->entries, entry)) {
        reader->overflowed = true;
        return false;
    }
    reader->bucket_taken[bucket / 8] |= bit;
    return true;
}

static void begin_pass(spvsan_log_reader *reader)
{
    reader->in_pass = true;
    uint32_t claimed = shared_load(&reader->header->record_count);
    reader->overflowed = shared_load(&reader->header->overflowed) != 0;

    size_t kept = 0;
    array_foreach(number, &reader->waiting) {
        if (!take_record(reader, *number))
            reader->waiting.items[kept++] = *number;
    }
    reader->waiting.count = kept;

    for (; reader->claimed < MIN(claimed, reader->capacity); reader->claimed++) {
        if (!take_record(reader, reader->claimed) && !array_push(&reader->waiting, reader->claimed)) {
            reader->overflowed = true;
            return;
        }
    }
}

spvsan_log_entry *spvsan_log_next(spvsan_log_reader *reader)
{
    if (!reader->in_pass)
        begin_pass(reader);
    while (reader->next_entry < reader->entries.count) {
        spvsan_log_entry *entry = &reader->entries.items[reader->next_entry++];
        if (entry->count == SPVSAN_LOG_COUNT_LIMIT)
            continue;
        /* The record proves one hit, even if the bucket does not show it yet. */
        uint32_t count = shared_load(&reader->buckets[entry->record.bucket].count);
        count = MIN(MAX(count, 1), SPVSAN_LOG_COUNT_LIMIT);
        if (count > entry->count) {
            entry->is_new = entry->count == 0;
            entry->added = count - entry->count;
            entry->count = count;
            uint32_t hashes = shared_load(&reader->buckets[entry->record.bucket].reserved);
            entry->varies = entry->record.key >> SPVSAN_KEY_OPERANDS_SHIFT && hashes & (hashes - 1);
            return entry;
        }
    }
    reader->in_pass = false;
    reader->next_entry = 0;
    return NULL;
}

uint32_t log_taken_count(const spvsan_log_reader *reader)
{
    return reader->claimed - (uint32_t)reader->waiting.count;
}

void log_skip_known(spvsan_log_reader *reader)
{
    reader->next_entry = reader->entries.count;
}

bool spvsan_log_overflowed(const spvsan_log_reader *reader)
{
    return reader->overflowed;
}

void spvsan_log_reader_destroy(spvsan_log_reader *reader)
{
    if (!reader)
        return;
    array_free(&reader->waiting);
    array_free(&reader->entries);
    free(reader);
}
