/* Where each pointer, image and sampler comes from: its variable, its descriptor, and the indices on the way. */
#pragma once

#include "analysis/calls.h"
#include "analysis/layout.h"

enum pointer_origin {
    ORIGIN_UNKNOWN,
    ORIGIN_VARIABLE, /* Or an OpBufferPointerEXT, which declares the memory of a buffer in a descriptor heap. */
    ORIGIN_JOIN,
    ORIGIN_ADDRESS, /* A device address, which is checked by its value. */
};

/* One index of an access chain. A struct member is one only if a constant gives its offset, which is then `index`. */
struct index_step {
    const struct index_step *outer;
    struct ir_inst *chain;
    uint32_t operand;
    ir_id index;                  /* As it was before any check replaced it. */
    ir_id length;                 /* Of a sized array; else 0. */
    uint32_t fixed_length;        /* Of a vector or matrix; else 0. */
    const struct ir_inst *matrix; /* The type of a cooperative matrix, whose length only the driver knows. */
    uint32_t stride;
    ir_id stride_id; /* In a descriptor heap: the constant that stands for `stride`, which is then 0. */
    uint32_t depth;
    bool is_member;
    bool moves; /* OpPtrAccessChain's: it is added to the index before it, and may be negative. */
};

struct join_source {
    ir_id value;
    struct ir_inst *before; /* The instruction that passes it on. */
    ir_id condition;        /* If not 0, the source replaces the one listed before it only where this holds. */
};

/* A place where pointers from elsewhere arrive: a parameter, a phi, a select, a function's result, or a variable
 * that holds a pointer. Which of them did is known only at run time. */
struct join {
    ARRAY(struct join_source) sources;
    ARRAY(struct join *) dependents;
    struct ir_inst *variable; /* One of those that reach it. */
    bool several;             /* More than one variable does. */
    bool indexed;             /* Some source has index steps. */
    bool has_element;         /* Some source has chosen from an array of descriptors. */
    bool unknown;
};

struct pointer {
    enum pointer_origin origin;
    SpvStorageClass storage;
    struct ir_inst *root; /* The variable, the instruction that receives the join, or what makes the address. */
    struct join *join;
    struct placed_type place;
    const struct index_step *element; /* The choice from an array of descriptors. */
    const struct index_step *steps;   /* The innermost; `offset` has the members between them. */
    uint64_t offset;
    const struct pointer *sampler; /* For the result of OpSampledImage. */
    struct ir_inst *texel;         /* The OpImageTexelPointer that this comes from. */
};

struct pointers {
    struct ir_module *module;
    size_t bound;
    const struct pointer **by_id;
    struct map joins;  /* By the id of the parameter, phi, select, function or variable. */
    struct map joined; /* The variables that reach a join. */
};

/* NULL if the value is neither a pointer nor a handle. */
const struct pointer *pointer_of(const struct pointers *pointers, ir_id value);

/* The variable, or one of those that reach a join; NULL if it is unknown or there is none. */
struct ir_inst *pointer_variable(const struct pointer *pointer);

enum heap {
    HEAP_RESOURCES,
    HEAP_SAMPLERS,
    HEAP_NONE
};

/* The heap that a variable is the built-in of. */
enum heap heap_of_variable(const struct ir_module *module, const struct ir_inst *variable);
/* For a pointer into a buffer that came from a heap, the pointer to its descriptor; any other pointer itself. */
const struct pointer *pointer_to_descriptor(const struct pointers *pointers, const struct pointer *pointer);

bool storage_has_descriptors(SpvStorageClass storage);
