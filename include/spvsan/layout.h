/* The memory that the host and a checked shader share. All of it is reached through device addresses:
 *
 *   root (8 bytes of push constants, or of a uniform buffer)
 *     -> command record -> set tables
 *                       -> context -> fault log
 *                                  -> address table
 *
 * Every structure starts on a 16-byte boundary. <spvsan/tables.h> has helpers that size and fill them. */
#ifndef SPVSAN_LAYOUT_H
#define SPVSAN_LAYOUT_H

#include <stdint.h>

/* ---- One for each draw, dispatch or trace ---- */

enum {
    SPVSAN_MAX_SETS = 64,
    SPVSAN_MAX_VERTEX_INPUTS = 64, /* Higher locations are not checked. */
};

enum {
    SPVSAN_COMMAND_SEVERAL_DRAWS = 1 << 0 /* It may make more than one draw, as an indirect or a multi-draw can. */
};

enum {
    SPVSAN_RATE_VERTEX,
    SPVSAN_RATE_INSTANCE,
    SPVSAN_RATE_COUNT
};

/* Followed by one uint64_t for each set up to the last that the shader uses: the address of its table. */
typedef struct spvsan_command_record {
    uint64_t context; /* Address of a spvsan_context. */
    uint32_t command; /* Any number; it comes back in fault records. */
    uint16_t flags;   /* SPVSAN_COMMAND_* bits. */
    /* For each rate, of the attributes in spvsan_shader_info.vertex_inputs, the one whose buffer ends first: its
     * location plus one, or 0 to check nothing. */
    uint8_t vertex_locations[SPVSAN_RATE_COUNT];
    uint64_t push_constants; /* Address of the application's push constants, for a shader whose own were moved. */
    /* The lowest VertexIndex or InstanceIndex that fetches that attribute from outside its buffer. For a trace, the records in the
 * binding tables instead, or 0 to check nothing: those for misses in 16 bits and those for hits above them, then callables. */
    uint32_t vertex_limits[SPVSAN_RATE_COUNT];
} spvsan_command_record;

/* What only checks that are off by default need. With `has_command_details`, it lies just before the record. */
typedef struct spvsan_command_details {
    uint64_t unpushed_words; /* Bit N: nothing was pushed to bytes 4 N to 4 N + 3 of the push constants. */
    uint64_t execution;      /* With `tracks_memory`: an address that the layer gives. */
} spvsan_command_details;

/* For a shader that uses descriptor heaps, the record is instead followed by two of these: the resource heap's, then
 * the sampler heap's. Offsets past 4 GiB are given as UINT32_MAX, and a heap of that size has no end to check. */
typedef struct spvsan_heap_range {
    uint32_t size;           /* 0 if no heap is bound. */
    uint32_t reserved_start; /* The implementation's part. Both are 0 if it has none. */
    uint32_t reserved_end;
    uint32_t padding;
} spvsan_heap_range;

/* ---- One for each device ---- */

enum {
    SPVSAN_HANG_COUNT = 16,
    SPVSAN_LONG_LOOP_COUNT = 64,
};

/* A loop that was left at its time limit, so that other invocations need not wait as long. */
typedef struct spvsan_hang {
    uint32_t loop;
    uint32_t command;
    uint32_t clock_ms;
    uint32_t iterations;
} spvsan_hang;

/* A loop that is not known to end writes one of these each time that its count doubles, from 4,096 on. */
typedef struct spvsan_long_loop {
    uint32_t shader;
    uint32_t instruction; /* Word offset in the original module. */
    uint32_t command;
    uint32_t iterations;
} spvsan_long_loop;

typedef struct spvsan_context {
    uint64_t log;          /* Address of a spvsan_log_header. */
    uint32_t log_capacity; /* Buckets, and records, in the log: a power of two. */
    uint32_t clock_ms;     /* Advanced by the host while work runs, if a shader has a loop limit. */
    uint64_t addresses;    /* Address of the address table; read only by shaders that use device addresses. */
    uint64_t printf_log;   /* Address of the printf log; read only by shaders that print. */

    uint64_t shadow_claims; /* Address of SPVSAN_SHADOW_CLAIMS words, zero at first: see "Shadow memory". */
    uint64_t shadow;        /* Address of `shadow_size` bytes with any contents. */
    uint32_t shadow_size;   /* 0 if there is none. */

    uint32_t last_hang_ms; /* This and `hangs` start as zeros, and are the shaders' to write. */
    uint64_t long_loops;   /* Address of SPVSAN_LONG_LOOP_COUNT spvsan_long_loop, zero at first; or 0. */
    spvsan_hang hangs[SPVSAN_HANG_COUNT];
    uint64_t positions;   /* Address of a spvsan_positions, zero at first; read only with `logs_positions`. */
    uint64_t descriptors; /* For the layer alone. */
} spvsan_context;

/* ---- Shadow memory ----
 *
 * Read only by shaders with shared-race or shared-uninitialized. It is cut into equal parts, and part N into slots of
 * SPVSAN_SHADOW_SMALLEST_SLOT << 2 * N bytes. A workgroup holds a slot while it runs, and waits if none is free. */
enum {
    SPVSAN_SHADOW_PARTS = 5,
    SPVSAN_SHADOW_SMALLEST_SLOT = 1 << 13,
    SPVSAN_SHADOW_PART_SLOTS = 2047, /* At most. */
    SPVSAN_SHADOW_CLAIMS = SPVSAN_SHADOW_PARTS * SPVSAN_SHADOW_PART_SLOTS,
};

/* ---- Set tables ----
 *
 * A table is one spvsan_binding_entry for each binding, then an array of spvsan_descriptor for each binding. Each
 * array has one more element than its binding, in the state SPVSAN_STATE_PAST_END, which a bad index is redirected to.
 * Before each array is one more, whose size is the number of the element that was last made valid. */

/* The low four bits say what a descriptor is, and exactly one is set. The NOT bits say what it cannot be used as; a
 * shader tests only those. A descriptor that is not WRITTEN therefore has every NOT bit, except that an immutable
 * sampler is usable without a write. A null descriptor lacks only the uses of other descriptor types. */
enum {
    SPVSAN_STATE_PAST_END = 1 << 0,
    SPVSAN_STATE_UNWRITTEN = 1 << 1,
    SPVSAN_STATE_DESTROYED = 1 << 2,
    SPVSAN_STATE_WRITTEN = 1 << 3,
    SPVSAN_STATE_NULL = 1 << 4,

    SPVSAN_STATE_NOT_UNIFORM_BUFFER = 1 << 5,
    SPVSAN_STATE_NOT_STORAGE_BUFFER = 1 << 6,
    SPVSAN_STATE_NOT_SAMPLED = 1 << 7, /* Sampled or combined image, uniform texel buffer. */
    SPVSAN_STATE_NOT_STORAGE = 1 << 8, /* Storage image, storage texel buffer. */
    SPVSAN_STATE_NOT_INPUT_ATTACHMENT = 1 << 9,
    SPVSAN_STATE_NOT_SAMPLER = 1 << 10,
    SPVSAN_STATE_NOT_ACCELERATION_STRUCTURE = 1 << 11,

    SPVSAN_STATE_NOT_1D = 1 << 12,
    SPVSAN_STATE_NOT_2D = 1 << 13,
    SPVSAN_STATE_NOT_3D = 1 << 14,
    SPVSAN_STATE_NOT_CUBE = 1 << 15,
    SPVSAN_STATE_NOT_TEXEL_BUFFER = 1 << 16,
    SPVSAN_STATE_NOT_ARRAYED = 1 << 17,
    SPVSAN_STATE_NOT_UNARRAYED = 1 << 18,
    SPVSAN_STATE_NOT_MULTISAMPLED = 1 << 19,
    SPVSAN_STATE_NOT_SINGLE_SAMPLED = 1 << 20,

    SPVSAN_STATE_NOT_FLOAT = 1 << 21,
    SPVSAN_STATE_NOT_SIGNED = 1 << 22,
    SPVSAN_STATE_NOT_UNSIGNED = 1 << 23,

    SPVSAN_STATE_NOT_COMPARABLE = 1 << 24, /* The view's format has no depth comparison. */
    SPVSAN_STATE_NOT_ATOMIC = 1 << 25,     /* The view's format has no atomics. */
    SPVSAN_STATE_NOT_NORMALIZED = 1 << 26, /* The sampler has unnormalized coordinates. */

    SPVSAN_STATE_NOT_ANYTHING = (1 << 27) - (1 << 5),

    /* Only a descriptor that is known to be so has these. With the first three, the access is reported and still runs. */
    SPVSAN_STATE_NOT_COMPARING = 1 << 27, /* The sampler's compareEnable is off. */
    SPVSAN_STATE_NOT_PLAIN = 1 << 28,     /* It is on. */
    /* The view's format has no linear filter, and the sampler filters linearly. One without the other half has the bit for its own. */
    SPVSAN_STATE_NOT_FILTERABLE = 1 << 29,
    SPVSAN_STATE_NOT_BUILT = 1 << 27, /* These two are for acceleration structures. */
    SPVSAN_STATE_NOT_TOP_LEVEL = 1 << 28,
};

/* Read while the host may be writing, so publish both words with one aligned 8-byte store. */
typedef struct spvsan_descriptor {
    uint32_t state;
    /* Bytes in a buffer's range, at most UINT32_MAX, which a null descriptor also has. For a storage image or storage texel buffer, the `format` of its spvsan_view. */
    uint32_t size;
} spvsan_descriptor;

typedef struct spvsan_binding_entry {
    spvsan_descriptor first; /* A copy of element 0, which spares most shaders a dependent load. */
    uint32_t start;          /* Where the binding's array is, in descriptors from the start of the table. */
    uint32_t count;
} spvsan_binding_entry;

/* ---- The address table ----
 *
 * Two levels of 32-bit words lead from an address to the few ranges that touch its page:
 *
 *   leaf = table[(address >> SPVSAN_REGION_BITS) % SPVSAN_REGION_COUNT]       a word index into the table
 *   run  = table[leaf + (address >> SPVSAN_PAGE_BITS) % SPVSAN_LEAF_PAGES]    first << SPVSAN_RUN_COUNT_BITS | count
 *
 * `first` counts spvsan_address_range from the start of the table. The ranges of a run rise in both start and end,
 * so none holds another, and a destroyed one overlaps no other. An unused region leads to a leaf of zeros.
 *
 * A leaf starts on an even word, and is followed by one spvsan_address_guess for each of its pages. */
enum {
    SPVSAN_PAGE_BITS = 12,
    SPVSAN_REGION_BITS = 24,
    SPVSAN_LEAF_PAGES = 1 << (SPVSAN_REGION_BITS - SPVSAN_PAGE_BITS),
    SPVSAN_REGION_COUNT = 1 << 17,
    SPVSAN_RUN_COUNT_BITS = 10,
};
#define SPVSAN_RANGE_DESTROYED ((uint64_t)1 << 63)

typedef struct spvsan_address_range {
    uint64_t start;
    uint64_t size; /* With SPVSAN_RANGE_DESTROYED, the place of a buffer that is gone. */
} spvsan_address_range;

/* One live range of a page's run, where a GPU finds it with no further cache miss. An address on that page is in the
 * range if, with signed shifts for the tags,
 *
 *   address >> SPVSAN_GUESS_TAG_START == packed >> (32 - SPVSAN_GUESS_TAG_BITS)
 *   (uint32_t)address - start < packed << SPVSAN_GUESS_TAG_BITS >> packed % 32
 *
 * All zeros is always right, but slow. Publish both words with one aligned 8-byte store. */
enum {
    SPVSAN_GUESS_TAG_START = 41, /* The lowest bit that neither level of the table depends on. */
    SPVSAN_GUESS_TAG_BITS = 11,
};

typedef struct spvsan_address_guess {
    uint32_t start;
    uint32_t packed; /* From bit 0: a shift of 5 bits, 16 bits of the length, and the tag. */
} spvsan_address_guess;

/* ---- The fault log ----
 *
 * A header, `log_capacity` buckets and `log_capacity` records, all zero at first. The buckets are a hash table with
 * one entry for each distinct fault, so a noisy fault takes no room from another. Whoever counts a bucket's first
 * hit appends its record. */
enum {
    SPVSAN_LOG_COUNT_LIMIT = 4096, /* Counting stops about here. */
    SPVSAN_LOG_PROBE_LIMIT = 64,
    SPVSAN_RECORD_OPERANDS = 4,
};

typedef struct spvsan_log_header {
    uint32_t record_count; /* Records claimed so far; the latest may still be on their way. */
    uint32_t overflowed;   /* Not zero if a fault found no bucket. */
    uint32_t reserved[2];
} spvsan_log_header;

/* A key is a site's number plus one, the low bits of its descriptor's state, and whether operands were kept. */
enum {
    SPVSAN_KEY_SITE_MASK = (1 << 24) - 1,
    SPVSAN_KEY_STATE_SHIFT = 24,
    SPVSAN_KEY_STATE_MASK = 0x7F,
    SPVSAN_KEY_OPERANDS_SHIFT = 31,
};

typedef struct spvsan_log_bucket {
    uint32_t shader; /* The key plus a hash of the shader's id. If the record has no id, this is the id itself. */
    uint32_t key;
    uint32_t count;    /* Faulting invocations. */
    uint32_t reserved; /* A bit for a hash of each one's operands. */
} spvsan_log_bucket;

#define SPVSAN_RECORD_SEAL 0x5EA1ED01u

typedef struct spvsan_log_record {
    uint32_t bucket; /* Where the count is. */
    uint32_t key;
    uint32_t command;
    /* SPVSAN_RECORD_SEAL plus the other 15 words, modulo 2^32. Vulkan does not order a running shader's stores as
     * the host sees them, so this sum is what tells a whole record from a part of one. */
    uint32_t seal;
    /* Vertex: vertex and instance index. Tessellation control and geometry: primitive and invocation id.
     * Tessellation evaluation: primitive id and the bits of the float coordinates u and v. Fragment: the bits of
     * the float coordinates x and y. Compute, task and mesh: global invocation id. Ray stages: launch id. */
    uint32_t invocation[3];
    uint32_t stage; /* A spvsan_stage. */
    uint32_t operands[SPVSAN_RECORD_OPERANDS];
    spvsan_descriptor descriptor; /* For a site that reads a set table: what it showed. */
    uint32_t descriptor_count;
    uint32_t shader; /* Its id, or 0. */
} spvsan_log_record;

enum {
    SPVSAN_POSITION_COUNT = 1 << 18
};

/* The invocations that were counted. The last row takes all for which there is no room. */
typedef struct spvsan_positions {
    uint32_t count;
    uint32_t padding[3];
    struct {
        uint32_t invocation[3];
        uint32_t bucket; /* Plus one. */
    } rows[SPVSAN_POSITION_COUNT];
} spvsan_positions;

/* ---- The printf log ----
 *
 * A header, then a ring of 16-byte rows, all zero at first. The counters count rows from the start, modulo 2^32. A
 * shader adds its line's rows to `reserved`, and takes them off again if that is more than a ring ahead of `released`.
 * Otherwise adding them to `claimed` gives it the line's place. */
typedef struct spvsan_printf_header {
    uint32_t reserved;
    uint32_t claimed;
    uint32_t dropped; /* Lines that found no room. */
    uint32_t unused[29];
    /* The host's words are in a cache line of their own. */
    uint32_t capacity; /* Rows: a power of two. */
    uint32_t released;
    uint32_t more_unused[30];
} spvsan_printf_header;

/* An argument is a tag and its components: one word each, or two, low first, if it is WIDE. Narrow types are widened
 * to 32 bits. A STRING is the word offset of its OpString. A type that cannot be printed has no components. */
enum {
    SPVSAN_PRINTF_COUNT_MASK = 0xFF,
    SPVSAN_PRINTF_WIDE = 1 << 8,
    SPVSAN_PRINTF_STRING = 1 << 9,
    SPVSAN_PRINTF_BYTES_SHIFT = 10, /* Two bits: the size of an integer that was widened, or 0. */
    SPVSAN_PRINTF_ARGUMENT_WORDS = 247,
    SPVSAN_PRINTF_SEAL_FACTOR = 0x01000193,
};

/* In the ring a line has only `word_count` words, and then zeros up to the end of the row. */
typedef struct spvsan_printf_line {
    /* Starts as SPVSAN_RECORD_SEAL plus the line's place. For each later word of its rows, it is multiplied by
     * SPVSAN_PRINTF_SEAL_FACTOR and the word is added. */
    uint32_t seal;
    uint32_t word_count;
    uint32_t shader;
    uint32_t instruction; /* Word offset in the original module. */
    uint32_t invocation[3];
    uint32_t stage;
    uint32_t command;                                 /* These three are as in spvsan_log_record. */
    uint32_t arguments[SPVSAN_PRINTF_ARGUMENT_WORDS]; /* The first is the format. */
} spvsan_printf_line;

#endif
