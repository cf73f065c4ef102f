/* What a module declares, and what a checked shader checks. A result is immutable and owns all that it points to.
 * A name is NULL where the module has none. These calls are thread-safe. */
#ifndef SPVSAN_INSPECT_H
#define SPVSAN_INSPECT_H

#include <spvsan/location.h>
#include <spvsan/tables.h>

/* ---- A module's interface ---- */

/* Pointers are read only during the call. */
typedef struct spvsan_inspect_params {
    const uint32_t *words; /* In either byte order. */
    size_t word_count;
    const spvsan_constant *constants; /* Sizes and lengths follow these values, and the defaults of the rest. */
    uint32_t constant_count;
} spvsan_inspect_params;

typedef struct spvsan_entry_point {
    const char *name;
    spvsan_stage stage;         /* SPVSAN_STAGE_NONE for an execution model that Vulkan lacks. */
    uint32_t workgroup_size[3]; /* Zeros where there is none. */
} spvsan_entry_point;

/* A descriptor variable. Several may share a binding. */
typedef struct spvsan_resource {
    const char *name;
    uint32_t set;
    uint32_t binding;
    spvsan_descriptor_type type;
    uint32_t stages; /* Bit N: code that an entry point of spvsan_stage N reaches uses it. */
    bool is_array;
    bool is_runtime_array;
    uint32_t count;        /* Descriptors: 1 without an array; 0 for a runtime array, or a length that is unknown. */
    const char *dimension; /* Of an image, as SPIR-V names it: "2D", "Cube", "Buffer"... NULL for other types. */
    bool arrayed;
    bool multisampled;
} spvsan_resource;

/* A push-constant block or one of its members, in bytes. Padding at either end does not count. */
typedef struct spvsan_push_constant {
    const char *name;
    uint32_t offset;
    uint32_t size;
    uint32_t stages; /* Of a block; as in spvsan_resource. */
    const struct spvsan_push_constant *members;
    uint32_t member_count;
} spvsan_push_constant;

#define SPVSAN_NO_MEMBER UINT32_MAX

typedef struct spvsan_built_in {
    const char *built_in;      /* As SPIR-V names it, such as "Position". */
    const char *storage_class; /* "Input" or "Output"; NULL for a constant. */
    const char *name;          /* Of the variable, or of the member. */
    uint32_t member;           /* Its number in its block, or SPVSAN_NO_MEMBER. */
} spvsan_built_in;

typedef struct spvsan_spec_constant {
    const char *name;
    uint32_t id;
    const char *type; /* "bool", "int", "uint" or "float". */
    uint32_t bits;    /* 32 for a boolean, as in a VkSpecializationInfo. */
    uint64_t value;   /* The given value or else the default, zero-extended. */
    const char *text; /* The same as assembly spells it: "true", "-3", "0.5". */
} spvsan_spec_constant;

typedef struct spvsan_atomic {
    spvsan_location location;
    const char *storage_class; /* As SPIR-V names it. */
    const char *type;          /* "int", "uint" or "float". */
    uint32_t bits;
    uint32_t components;
    /* The Vulkan feature for this type, place and operation, such as "shaderBufferInt64Atomics". NULL for 32-bit
     * integers, which need none. */
    const char *feature;
} spvsan_atomic;

/* Resources are in order of set and binding, constants in order of id, and the rest as in the module. */
typedef struct spvsan_reflection {
    uint32_t version; /* Of SPIR-V, as in the module's header. */
    const spvsan_entry_point *entry_points;
    const spvsan_resource *resources;
    const spvsan_push_constant *push_constants;
    const spvsan_built_in *built_ins;
    const spvsan_spec_constant *spec_constants;
    const spvsan_atomic *atomics;
    uint32_t entry_point_count;
    uint32_t resource_count;
    uint32_t push_constant_count;
    uint32_t built_in_count;
    uint32_t spec_constant_count;
    uint32_t atomic_count;
} spvsan_reflection;

/* On success the caller owns *reflection; on failure it is NULL. */
SPVSAN_API spvsan_status spvsan_inspect(const spvsan_inspect_params *params, spvsan_reflection **reflection,
                                        spvsan_error *error);

/* NULL is allowed. */
SPVSAN_API void spvsan_reflection_destroy(spvsan_reflection *reflection);

/* Such as "storage-buffer"; a static string. NULL for a number that is no type. */
SPVSAN_API const char *spvsan_descriptor_type_name(spvsan_descriptor_type type);

/* ---- A checked shader's sites ---- */

/* A checked instruction. */
typedef struct spvsan_site {
    spvsan_location location;
    spvsan_kinds kinds;   /* The faults that it can report. */
    const char *variable; /* What it accesses, if that is one variable. */
} spvsan_site;

typedef struct spvsan_located_gap {
    spvsan_location location; /* All zeros for a gap that is not one instruction's. */
    bool blind_spot;          /* As in spvsan_gap. */
    const char *reason;
} spvsan_located_gap;

/* Both lists are in the order of the original module. */
typedef struct spvsan_coverage {
    const spvsan_site *sites;
    const spvsan_located_gap *gaps;
    uint32_t site_count;
    uint32_t gap_count;
} spvsan_coverage;

/* On success the caller owns *coverage, which may outlive the shader; on failure it is NULL. */
SPVSAN_API spvsan_status spvsan_shader_coverage(const spvsan_shader *shader, spvsan_coverage **coverage,
                                                spvsan_error *error);

/* NULL is allowed. */
SPVSAN_API void spvsan_coverage_destroy(spvsan_coverage *coverage);

#endif
