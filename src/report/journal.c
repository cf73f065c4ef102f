#include "report/journal.h"

#include "base/hash.h"

#include <errno.h>
#include <inttypes.h>
#include <spvsan/report.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_STEP = 1 << 16,
    CLAIM_PROBES = 32,
};

/* A process that is killed while writing leaves part of a frame. The checksums find the next whole one. */
struct frame {
    struct event event;
    uint64_t payload_checksum;
    uint64_t checksum; /* Of the members above. */
};

static uint64_t frame_checksum(const struct frame *frame)
{
    return hash_bytes(frame, offsetof(struct frame, checksum), 0);
}

static uint64_t format_of_this_build(void)
{
    return hash_bytes(SPVSAN_VERSION, sizeof SPVSAN_VERSION,
                      sizeof(struct journal_header) << 16 | sizeof(spvsan_report));
}

void journal_close(struct journal *journal)
{
    if (journal->header) {
        shared_file_unmap(journal->header, sizeof *journal->header);
        platform_close(journal->file);
    }
    array_free(&journal->unread);
    *journal = (struct journal){0};
}

static bool map_header(struct journal *journal)
{
    journal->header = shared_file_map(journal->file, sizeof *journal->header);
    if (!journal->header)
        platform_close(journal->file);
    return journal->header != NULL;
}

int journal_create(struct journal *journal)
{
    struct journal_header header = {format_of_this_build(), platform_file_identity(PLATFORM_STANDARD_ERROR)};
    char path[SHARED_PATH_SIZE];
    int error = shared_file_create(&header, sizeof header, &journal->file, path);
    if (error)
        return error;
    if (!map_header(journal))
        return ENOMEM;
    journal->read_offset = sizeof header;
    char address[SHARED_PATH_SIZE + 20];
    snprintf(address, sizeof address, "%" PRIx64 ":%s", platform_file_identity(journal->file), path);
    return platform_setenv(JOURNAL_VARIABLE, address);
}

/* False if fewer than `size` bytes are unread, even after reading on. */
static bool have_bytes(struct journal *journal, uint64_t size)
{
    while (journal->unread.count - journal->unread_start < size) {
        if (journal->unread_start) {
            journal->unread.count -= journal->unread_start;
            memmove(journal->unread.items, journal->unread.items + journal->unread_start, journal->unread.count);
            journal->unread_start = 0;
        }
        if (!array_reserve(&journal->unread, journal->unread.count + READ_STEP)) {
            journal->header->tally.lost_error = true;
            return false;
        }
        size_t got = shared_file_read(journal->file, journal->read_offset,
                                      journal->unread.items + journal->unread.count, READ_STEP);
        if (got == 0)
            return false;
        journal->read_offset += got;
        journal->unread.count += got;
    }
    return true;
}

bool journal_next(struct journal *journal, bool last, struct event *event, const void **payload)
{
    struct frame frame;
    for (; have_bytes(journal, sizeof frame); journal->unread_start++) {
        memcpy(&frame, journal->unread.items + journal->unread_start, sizeof frame);
        if (frame.checksum != frame_checksum(&frame))
            continue;
        if (!have_bytes(journal, sizeof frame + frame.event.size)) {
            if (last)
                continue;
            return false;
        }
        *payload = journal->unread.items + journal->unread_start + sizeof frame;
        if (frame.payload_checksum == hash_bytes(*payload, frame.event.size, 0)) {
            journal->unread_start += sizeof frame + frame.event.size;
            *event = frame.event;
            return true;
        }
    }
    return false;
}

bool journal_join(struct journal *journal)
{
    const char *address = platform_getenv(JOURNAL_VARIABLE);
    if (!address)
        return false;
    char *path = NULL;
    uint64_t identity = strtoull(address, &path, 16);
    if (*path != ':' || shared_file_join(path + 1, identity, &journal->file) != 0 || !map_header(journal))
        return false;
    if (journal->header->format != format_of_this_build())
        journal_close(journal);
    return journal->header != NULL;
}

bool journal_send(struct journal *journal, const struct event *event, const void *payload)
{
    struct frame frame = {*event, hash_bytes(payload, event->size, 0)};
    frame.checksum = frame_checksum(&frame);
    /* One write, so that the frames of several processes do not mix. */
    struct text bytes = {0};
    text_add_bytes(&bytes, (const char *)&frame, sizeof frame);
    text_add_bytes(&bytes, payload, event->size);
    bool sent = !bytes.failed && shared_file_append(journal->file, bytes.bytes, bytes.length) == 0;
    text_free(&bytes);
    return sent;
}

bool journal_claim(struct journal *journal, uint64_t key)
{
    for (uint64_t probe = 0; probe < CLAIM_PROBES; probe++) {
        uint64_t holder = 0;
        if (atomic_compare_exchange_strong(&journal->header->claims[(key + probe) % JOURNAL_CLAIMS], &holder, key))
            return true;
        if (holder == key)
            return false;
    }
    return true; /* Better twice than never. */
}
