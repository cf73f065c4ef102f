/* What reports need to know of a device, kept in one region of memory that `spvsan run` can still read when the process
 * is gone: a header, the logs, and then blocks, each found by its kind and a key. Both ends must be the same build. */
#pragma once

#include "base/array.h"
#include "base/macros.h"
#include "base/platform.h"
#include "report/labels.h"
#include <spvsan/layout.h>
#include <stdatomic.h>

#define DEVICE_STATE_SIZE ((size_t)2 << 30) /* Of addresses. Only what is used takes memory. */

enum {
    DEVICE_LOG_CAPACITY = 1 << 15,
    DEVICE_PRINTF_ROWS = 1 << 19,
    DEVICE_QUEUE_SLOTS = 64,
    COMMAND_SHADERS = 3,
    BLOCK_CLASSES = 32,
    IMPORT_ALIGNMENT = 1 << 16,
};

/* What shaders write. A driver that can import host memory has them write it here. */
struct fault_memory {
    spvsan_long_loop long_loops[SPVSAN_LONG_LOOP_COUNT];
    spvsan_log_header log;
    spvsan_log_bucket buckets[DEVICE_LOG_CAPACITY];
    spvsan_log_record records[DEVICE_LOG_CAPACITY];
};

struct device_printf {
    spvsan_printf_header header;
    uint32_t rows[DEVICE_PRINTF_ROWS][4];
};

struct device_header {
    uint64_t format;
    char program[256];
    _Atomic bool is_closed; /* The layer has told all that there is to tell. */
    _Atomic uint64_t end;   /* Of the blocks, from the start of the region. */
    /* By a queue's slot: the submissions up to this one have finished. Slot 0 stands for all queues together. */
    _Atomic uint64_t finished[DEVICE_QUEUE_SLOTS];
    _Atomic uint32_t dropped_lines;         /* As last counted. */
    uint16_t reported[DEVICE_LOG_CAPACITY]; /* By bucket: the part of its count that has been told. */
};

/* How the region begins. Each part can be imported by itself. */
struct device_region {
    union {
        struct device_header header;
        char header_room[ALIGN_UP(sizeof(struct device_header), IMPORT_ALIGNMENT)];
    };
    union {
        struct fault_memory faults;
        char faults_room[ALIGN_UP(sizeof(struct fault_memory), IMPORT_ALIGNMENT)];
    };
    union {
        struct device_printf printf;
        char printf_room[ALIGN_UP(sizeof(struct device_printf), IMPORT_ALIGNMENT)];
    };
};

enum block_kind {
    BLOCK_NONE,
    BLOCK_MODULE,       /* By its hash: the words. */
    BLOCK_SHADER,       /* By its id: a site map without the module. */
    BLOCK_COMMANDS,     /* By command buffer: a struct saved_commands. */
    BLOCK_OUTER_LABELS, /* By command buffer: the bytes of the label_stack that was open when it was submitted. */
    /* The rest are strings. */
    BLOCK_COMMAND_NAME, /* By the address that notes have for it. */
    BLOCK_PIPELINE_NAME,
    BLOCK_MODULE_NAME,
    BLOCK_COMMAND_BUFFER_NAME,
    BLOCK_SHADER_NAME, /* By its id, since it outlives its module. */
    BLOCK_KIND_COUNT
};

struct block {
    _Atomic uint32_t kind; /* BLOCK_NONE until the payload is whole. */
    uint32_t size_class;   /* The block takes 1 << this many bytes; 0 if it is on the heap instead. */
    uint64_t key;
    uint64_t size;
    struct block *next_free;
    char payload[];
};

/* The host's note on one draw, dispatch or trace. */
struct note {
    const char *command;
    uint64_t pipeline; /* 0 with shader objects. */
    uint32_t id;       /* As it appears in the log. */
    uint32_t number;
    uint32_t label;
    uint32_t offset; /* Of its record, in the memory of its chunk. */
    uint16_t table_count;
    uint16_t push_size; /* Bytes of push constants that follow its tables. */
    const struct backtrace *stack;
    uint32_t shaders[COMMAND_SHADERS]; /* The ids of the first few; then zeros. */
};

/* Followed by the notes, then the states of a label_history, then its names. */
struct saved_commands {
    _Atomic uint64_t serial; /* Of the latest submission; 0 if there was none. */
    _Atomic uint32_t queue_slot;
    uint32_t note_count;
    uint32_t label_count;
    uint32_t names_size;
    struct note notes[];
};

/* ---- The layer's end. Thread-safe. ---- */

struct device_state {
    struct device_region *region;
    bool is_shared; /* With the command. */
    struct mutex lock;
    size_t committed;
    struct block *free[BLOCK_CLASSES];
};

uint64_t device_state_format(void);
/* `state` starts as all zeros, and `inbox` is the command's or 0. False if there is no memory. */
bool device_state_create(struct device_state *state, uint64_t inbox);
/* Every block must have been removed. It may follow a failed or missing create. */
void device_state_destroy(struct device_state *state);

/* A block whose payload the caller fills in and then publishes. NULL if there is no memory. Once the region is full,
 * blocks come from the heap, where only their owner finds them. */
struct block *block_add(struct device_state *state, uint64_t key, size_t size);
void block_publish(struct block *block, enum block_kind kind);
/* The two above, with a copy of some bytes. */
struct block *block_add_copy(struct device_state *state, enum block_kind kind, uint64_t key, const void *bytes,
                             size_t size);
/* NULL is allowed. */
void block_remove(struct device_state *state, struct block *block);
