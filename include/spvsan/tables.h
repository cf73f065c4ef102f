/* Sizes and fills the memory that <spvsan/layout.h> describes. Nothing here calls Vulkan: the caller supplies mapped,
 * host-coherent memory on a 16-byte boundary. No call reads that memory back, so it may be write-combined. */
#ifndef SPVSAN_TABLES_H
#define SPVSAN_TABLES_H

#include <spvsan/instrument.h>
#include <spvsan/layout.h>

/* ---- The log, the context and command records ---- */

/* `capacity` is the number of distinct faults that the log holds: a power of two. */
SPVSAN_API size_t spvsan_log_size(uint32_t capacity);
SPVSAN_API void spvsan_log_init(void *log, uint32_t capacity);

/* `address_table` may be 0 if no shader uses device addresses. */
SPVSAN_API void spvsan_context_init(void *context, uint64_t log, uint32_t log_capacity, uint64_t address_table);

SPVSAN_API size_t spvsan_command_record_size(uint32_t set_count);
SPVSAN_API void spvsan_command_record_init(void *record, uint64_t context, uint32_t command, const uint64_t *set_tables,
                                           uint32_t set_count);

/* ---- Descriptors ---- */

/* A dynamic buffer or inline uniform block counts as a plain buffer, and a mutable descriptor as what it holds. */
typedef enum spvsan_descriptor_type {
    SPVSAN_DESCRIPTOR_UNKNOWN, /* Passes every check. */
    SPVSAN_DESCRIPTOR_SAMPLER,
    SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER,
    SPVSAN_DESCRIPTOR_SAMPLED_IMAGE,
    SPVSAN_DESCRIPTOR_STORAGE_IMAGE,
    SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER,
    SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER,
    SPVSAN_DESCRIPTOR_UNIFORM_BUFFER,
    SPVSAN_DESCRIPTOR_STORAGE_BUFFER,
    SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT,
    SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE,
} spvsan_descriptor_type;

typedef enum spvsan_view_type {
    SPVSAN_VIEW_ANY,
    SPVSAN_VIEW_1D,
    SPVSAN_VIEW_2D,
    SPVSAN_VIEW_3D,
    SPVSAN_VIEW_CUBE,
    SPVSAN_VIEW_1D_ARRAY,
    SPVSAN_VIEW_2D_ARRAY,
    SPVSAN_VIEW_CUBE_ARRAY,
} spvsan_view_type;

/* As a shader sees a format: normalized formats and depth are float, stencil is unsigned. */
typedef enum spvsan_numeric {
    SPVSAN_NUMERIC_ANY,
    SPVSAN_NUMERIC_FLOAT,
    SPVSAN_NUMERIC_SIGNED,
    SPVSAN_NUMERIC_UNSIGNED,
} spvsan_numeric;

/* An image view or buffer view. A member that is zero allows every use. */
typedef struct spvsan_view {
    spvsan_view_type type;
    spvsan_numeric numeric;
    uint32_t samples;
    bool either_arrayed; /* A single layer that shaders may see both as an array and not. */
    bool no_comparison;  /* The format has no depth comparison. */
    bool no_atomics;
    bool no_linear_filter;
    uint8_t format; /* The SpvImageFormat that matches, or SPVSAN_FORMAT_OTHER if none does. */
} spvsan_view;

enum {
    SPVSAN_FORMAT_OTHER = 255
};

/* What is known of a sampler. */
enum {
    SPVSAN_SAMPLER_UNNORMALIZED = 1 << 0,
    SPVSAN_SAMPLER_COMPARES = 1 << 1,
    SPVSAN_SAMPLER_PLAIN = 1 << 2,  /* It does not compare. */
    SPVSAN_SAMPLER_LINEAR = 1 << 3, /* It needs a format with linear filtering. */
};

/* What was written to a descriptor. Members that its type does not have are ignored. */
typedef struct spvsan_descriptor_info {
    spvsan_descriptor_type type;
    bool null;         /* The buffer, view or acceleration structure is VK_NULL_HANDLE. */
    bool unnormalized; /* The sampler's coordinates. */
    uint64_t size;     /* Bytes in the buffer's range. */
    spvsan_view view;
    uint32_t sampler; /* SPVSAN_SAMPLER bits. */
} spvsan_descriptor_info;

SPVSAN_API spvsan_descriptor spvsan_descriptor_written(const spvsan_descriptor_info *info);
SPVSAN_API spvsan_descriptor spvsan_descriptor_unwritten(void);
SPVSAN_API spvsan_descriptor spvsan_descriptor_destroyed(void);

/* A combined descriptor, in any state, with an immutable sampler that has these SPVSAN_SAMPLER bits. */
SPVSAN_API spvsan_descriptor spvsan_descriptor_with_sampler(spvsan_descriptor descriptor, uint32_t sampler);

/* ---- Set tables ---- */

/* `variable_count` caps the count of the layout's last binding; for a set without a variable count, pass this. */
#define SPVSAN_FIXED_COUNT UINT32_MAX

/* 0 if the table would be over 32 GiB, which its entries cannot address. */
SPVSAN_API size_t spvsan_set_table_size(const spvsan_set_layout *layout, uint32_t variable_count);

/* Every descriptor starts unwritten. */
SPVSAN_API void spvsan_set_table_init(void *table, const spvsan_set_layout *layout, uint32_t variable_count);

/* Where one binding is in the tables of a layout. */
typedef struct spvsan_table_place {
    uint32_t entry;
    uint32_t start;
} spvsan_table_place;

/* Fills in one place for each of the layout's bindings. */
SPVSAN_API void spvsan_set_table_places(const spvsan_set_layout *layout, spvsan_table_place *places);

/* `element` is below the binding's count. Shaders may be reading the table. */
SPVSAN_API void spvsan_set_table_store(void *table, spvsan_table_place place, uint32_t element,
                                       spvsan_descriptor descriptor);

/* A uniform table shows one descriptor at every index of every binding, so it stands in for a set of any layout with up
 * to `binding_count` bindings: an unwritten one for a set that is not bound, an unknown one for a set without a table.
 */
SPVSAN_API size_t spvsan_uniform_table_size(uint32_t binding_count);
SPVSAN_API void spvsan_uniform_table_init(void *table, uint32_t binding_count, spvsan_descriptor descriptor);

/* ---- The address table ----
 *
 * Knows the buffers that pointers may reach, and keeps the table that shaders read up to date while they run. After
 * creating it, and after each change:
 *
 *     size_t size = spvsan_address_table_wanted_size(table);
 *     if (size) {
 *         spvsan_address_table_move(table, allocate(size), size);
 *         ... store the new address in the context, and free the old memory once earlier work has finished ...
 *     }
 *     spvsan_address_table_recycle(table, submitted, finished);
 *
 * One table is not thread-safe. */
typedef struct spvsan_address_table spvsan_address_table;

#define SPVSAN_MAX_BUFFER_SIZE ((uint64_t)1 << 40)

typedef struct spvsan_buffer {
    uint64_t address;
    uint64_t size;
    void *tag; /* The caller's; it tells buffers with the same range apart. */
} spvsan_buffer;

/* The table remembers the last `history` destroyed ranges, each until a new buffer reuses any of it. NULL if there is
 * no memory. */
SPVSAN_API spvsan_address_table *spvsan_address_table_create(uint32_t history);

/* NULL is allowed. The shaders' memory stays the caller's. */
SPVSAN_API void spvsan_address_table_destroy(spvsan_address_table *table);

/* Both take time for the buffer's own pages only, and buffers may overlap in any way.
 * SPVSAN_ERROR_ARGUMENT changes nothing: the buffer is empty, passes the end of memory, or was not added.
 * After any other error the table has given up. SPVSAN_ERROR_UNSUPPORTED means a buffer over SPVSAN_MAX_BUFFER_SIZE,
 * over 1,023 ranges on one page with none inside another, or over 64 MiB of runs (enough for 250,000 separate buffers). */
SPVSAN_API spvsan_status spvsan_address_table_add(spvsan_address_table *table, const spvsan_buffer *buffer,
                                                  spvsan_error *error);
SPVSAN_API spvsan_status spvsan_address_table_remove(spvsan_address_table *table, const spvsan_buffer *buffer,
                                                     spvsan_error *error);

/* From now on every address is good, and changes are ignored. Needs no memory, so it is the way on when none is left.
 */
SPVSAN_API void spvsan_address_table_give_up(spvsan_address_table *table);

/* 0 while the shaders' memory is up to date. Otherwise it is missing or full, and this is the size to move to. */
SPVSAN_API size_t spvsan_address_table_wanted_size(const spvsan_address_table *table);

/* Writes the table to new memory of at least the wanted size, best on a 128-byte boundary, and keeps it there. The old
 * memory is never written again. */
SPVSAN_API void spvsan_address_table_move(spvsan_address_table *table, void *memory, size_t size);

/* Lets the table reuse what changes have left behind. `submitted` numbers the latest work that was submitted, read
 * after those changes; all work up to `finished` has ended. Neither ever falls. */
SPVSAN_API void spvsan_address_table_recycle(spvsan_address_table *table, uint64_t submitted, uint64_t finished);

typedef struct spvsan_nearest_buffer {
    spvsan_buffer buffer;
    bool destroyed;
    uint64_t distance; /* From the address to the buffer's nearest byte; 0 inside it. */
} spvsan_nearest_buffer;

/* The destroyed buffer that held an address, or else the nearest live one; of several that hold it, the one that ends
 * last. False if there is none. */
SPVSAN_API bool spvsan_address_table_nearest(const spvsan_address_table *table, uint64_t address,
                                             spvsan_nearest_buffer *nearest);

#endif
