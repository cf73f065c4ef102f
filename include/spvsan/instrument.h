/* Rewrites a SPIR-V module so that it checks itself. The result needs the bufferDeviceAddress feature, stores and
 * atomics in its stage, and the memory of <spvsan/layout.h>. The same input always gives the same bytes. */
#ifndef SPVSAN_INSTRUMENT_H
#define SPVSAN_INSTRUMENT_H

#include <spvsan/common.h>
#include <spvsan/heaps.h>
#include <spvsan/quirks.h>

typedef struct spvsan_shader spvsan_shader; /* Immutable, so safe to share between threads. */

enum {
    SPVSAN_BINDING_INLINE = 1 << 0, /* An inline uniform block, which robustness does not cover. */
    /* For `robust_loads`: it is one buffer of that type, and its descriptor was written at some time. */
    SPVSAN_BINDING_ROBUST_UNIFORM = 1 << 1,
    SPVSAN_BINDING_ROBUST_STORAGE = 1 << 2,
};

typedef struct spvsan_binding {
    uint32_t binding;
    uint32_t count; /* Descriptors; 1 for an inline uniform block. A set's table may have fewer. */
    uint32_t flags; /* SPVSAN_BINDING_* bits. */
    /* For the layer alone: where the descriptors are in a descriptor buffer, and how many bytes of each tell what it is. */
    uint32_t offset, stride, known_size;
} spvsan_binding;

/* A set's table has one entry for each of these bindings, in this order. */
typedef struct spvsan_set_layout {
    const spvsan_binding *bindings; /* In rising order of `binding`. */
    uint32_t binding_count;
    /* The set has no table, as with descriptor buffers: only indices and storage-buffer ranges are checked. */
    bool untracked;
} spvsan_set_layout;

/* Where a shader finds the address of its command record. */
typedef enum spvsan_root {
    SPVSAN_ROOT_PUSH_CONSTANT,  /* 8 bytes of push constants at `root_offset`. */
    SPVSAN_ROOT_UNIFORM_BUFFER, /* The first 8 bytes of a uniform buffer at `root_set` and `root_binding`. */
} spvsan_root;

/* Accesses whose overruns the pipeline defines, which are then not faults. */
enum {
    SPVSAN_ROBUST_UNIFORM_BUFFERS = 1 << 0, /* With uniform texel buffers. */
    SPVSAN_ROBUST_STORAGE_BUFFERS = 1 << 1, /* With storage texel buffers. */
    SPVSAN_ROBUST_IMAGES = 1 << 2,
    SPVSAN_ROBUST_COOPERATIVE_MATRICES = 1 << 3, /* Counts only beside the buffer's own bit. */
    SPVSAN_ROBUST_VERTEX_INPUTS = 1 << 4,
};

enum {
    SPVSAN_MAX_LOCATIONS = 32,
    SPVSAN_DEFAULT_LOOP_LIMIT_MS = 0 /* None. */
};

/* What some rules must know of the pipeline. */
enum {
    SPVSAN_PIPELINE_SKIPS_TRIANGLES = 1 << 0,
    SPVSAN_PIPELINE_SKIPS_BOXES = 1 << 1,
    SPVSAN_PIPELINE_NO_TASK = 1 << 2,           /* No task shader comes before the mesh shader. */
    SPVSAN_PIPELINE_64_BIT_INDEXING = 1 << 3,   /* A buffer's range may pass 4 GiB. */
    SPVSAN_PIPELINE_RASTERIZES = 1 << 4,        /* The stage is the last before the rasterizer, which is on. */
    SPVSAN_PIPELINE_SIGNED_REMAINDERS = 1 << 5, /* The maintenance8 feature is on. */
    /* The stage may have to run with the largest subgroups, as when it requires full ones. */
    SPVSAN_PIPELINE_LARGEST_SUBGROUPS = 1 << 6,
};

/* What other rules must know of the device. A rule whose limits are zero is not checked. */
typedef struct spvsan_device_limits {
    uint32_t mesh_group_counts[3]; /* maxMeshWorkGroupCount */
    uint32_t mesh_group_total;     /* maxMeshWorkGroupTotalCount */
    uint32_t record_index;         /* maxShaderBindingTableRecordIndex */
    uint32_t shared_bytes;         /* maxComputeSharedMemorySize; 0 stands for the least that Vulkan allows. */
} spvsan_device_limits;

/* Arithmetic features that the device does not have on. A module that only stores 8-bit or 16-bit types gains their
 * capability if it reaches them by address, or copies 16-bit floats. Where the feature is lacking, it is refused. */
enum {
    SPVSAN_LACKS_INT8 = 1 << 0,
    SPVSAN_LACKS_INT16 = 1 << 1,
    SPVSAN_LACKS_FLOAT16 = 1 << 2,
};

/* Zero is the default for every member but the first two. Pointers are read only during the call. */
typedef struct spvsan_instrument_params {
    const uint32_t *words; /* In either byte order. */
    size_t word_count;

    /* The one entry point to keep; NULL for all. The stage is needed only where entry points share a name. */
    const char *entry_point;
    spvsan_stage stage;

    spvsan_kinds checks; /* 0 selects SPVSAN_KINDS_DEFAULT. */
    uint32_t robustness; /* SPVSAN_ROBUST_* bits. */
    bool strict;         /* Also report the overruns that Vulkan defines, as warnings. No result changes. */
    uint32_t shader_id;  /* Names the shader in the log. 0 selects a hash of the module and these parameters. */

    spvsan_root root;
    /* A multiple of 8; 0 selects 120, the last 8 bytes that every device has. If the module's own push constants
     * reach that far, they are moved: see spvsan_shader_info. */
    uint32_t root_offset;
    uint32_t root_set;
    uint32_t root_binding;

    /* The pipeline's sets. Without them, entry N of a set's table describes binding N. */
    const spvsan_set_layout *sets;
    uint32_t set_count;
    /* In place of sets. A module that declares DescriptorHeapEXT and is given neither gets one of all zeros. */
    const spvsan_heap_params *heaps;

    /* With `specialized`, the result may only run with these values, and defaults for the constants not listed.
     * In return, the checks that they prove needless are left out. */
    bool specialized;
    const spvsan_constant *constants;
    uint32_t constant_count;

    uint32_t pipeline; /* SPVSAN_PIPELINE_* bits. */
    spvsan_device_limits limits;

    uint32_t lacking; /* SPVSAN_LACKS_* bits. */
    /* For a driver that runs on the CPU, where its id is not at hand: adds the `quirks` of lavapipe, but for the next. */
    bool runs_skipped_loads;
    bool null_descriptors; /* The nullDescriptor feature is on, so an empty range in an untracked set is no fault. */
    /* No pipeline state, such as alpha-to-coverage, makes the time of the depth test visible. A fragment shader that
     * does not either then keeps its early test, which the log's stores would otherwise cost it. */
    bool early_fragment_tests;
    bool unoptimized; /* Leave out no check, and share none. The reports are the same, so tests compare the two. */

    /* If not 0, a loop that is not known to end is left after this long by spvsan_context's clock, even if correct. */
    uint32_t loop_limit_ms;
    /* Bit N: the spvsan_stage N has subgroup votes and ballots, which some checks need. A module older than
     * SPIR-V 1.3 is raised to that version if it gets one, so leave it 0 under Vulkan 1.0. */
    uint32_t subgroup_stages;
    bool shares_array_lengths; /* Adds SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS. */
    uint32_t quirks;           /* From spvsan_driver_quirks(). */
    /* Leave it to the driver to contain bad loads from SPVSAN_BINDING_ROBUST_* bindings, which is much faster. If the
     * result has `robust_sets`, the stage needs robustBufferAccess2, and those sets must be bound. Faults are still
     * judged by `robustness`. */
    bool robust_loads;
    uint32_t subgroup_size; /* If the stage can run with only one. */
    /* For undefined values, by location: a bit for each component of the outputs that the next stage or an attachment
     * takes. The position counts with SPVSAN_PIPELINE_RASTERIZES. */
    uint8_t consumed_outputs[SPVSAN_MAX_LOCATIONS];
    bool has_command_details; /* Each command record comes after a spvsan_command_details. */
    bool logs_positions;      /* Each faulting invocation that is counted goes into the context's `positions`. */
    bool tracks_memory;       /* For the layer alone. Without it, SPVSAN_KINDS_MEMORY find nothing. */
} spvsan_instrument_params;

/* An access that runs without some check. */
typedef struct spvsan_gap {
    uint32_t word_offset; /* Of the instruction, in the original module; 0 for all of it. */
    bool blind_spot;      /* A documented limit of one check, as opposed to a failure to follow this module. */
    const char *reason;
} spvsan_gap;

/* Everything here is valid until the shader is destroyed. */
typedef struct spvsan_shader_info {
    const uint32_t *words; /* The checked module, in the host's byte order. */
    size_t word_count;
    uint32_t id;           /* As it appears in the log; never 0. */
    uint64_t hash;         /* Of the original module alone, so the same in every run and pipeline. */
    bool needs_root;       /* False if there was nothing to check: the shader reads no command record. */
    uint32_t site_count;   /* Checked instructions. */
    uint64_t tracked_sets; /* Bit N: the command record must hold a table for set N. */
    /* Not 0 if the shader now reads this many bytes of push constants from the command record's `push_constants`.
     * Where it has 8-bit or 16-bit push constants, it then needs the storage-buffer feature of that width. */
    uint32_t moved_push_bytes;
    uint64_t vertex_inputs; /* Bit N: it reads location N, and checks that against the record's `vertex_limits`. */
    bool prints;            /* See <spvsan/printf.h>. */
    const spvsan_gap *gaps;
    uint32_t gap_count;
    bool uses_heaps;      /* The command record is followed by the heaps' ranges, and by no tables. */
    bool hides_overruns;  /* Some access goes unchecked because robustness defines its overrun, and `strict` is off. */
    uint64_t robust_sets; /* Bit N: it relies on a SPVSAN_BINDING_ROBUST_* binding of set N. */
    uint32_t workgroup_size[3]; /* Zeros where it is unknown. */
    bool asserts;
    spvsan_kinds omitted_checks; /* Left out for SPVSAN_QUIRK_LIMITS_CODE_SIZE. Each also has a gap. */

    /* The rest is for the layer alone. */
    uint64_t buffer_sets;    /* Those of `tracked_sets` that want their address in a descriptor buffer. */
    uint32_t log_function;   /* The id of the function that writes the log, or 0. */
    bool is_repeatable;      /* Without the calls of that function, it writes nothing but its outputs. */
    bool misses_early_tests; /* It is a costly fragment shader, and only a discard keeps its tests late. */
} spvsan_shader_info;

/* On success the caller owns *shader; on failure it is NULL. Thread-safe. */
SPVSAN_API spvsan_status spvsan_instrument(const spvsan_instrument_params *params, spvsan_shader **shader,
                                           spvsan_error *error);

SPVSAN_API const spvsan_shader_info *spvsan_shader_get_info(const spvsan_shader *shader);

/* Frees the checked module's words once the driver has them, leaving what decoding needs. Call it before sharing. */
SPVSAN_API void spvsan_shader_trim(spvsan_shader *shader);

/* NULL is allowed. */
SPVSAN_API void spvsan_shader_destroy(spvsan_shader *shader);

#endif
