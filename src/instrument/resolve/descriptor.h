/* Finds, in the shader, the state and size of the descriptor behind a pointer or handle. It also redirects a bad index
 * to element 0 where it is chosen, since a driver may fetch the descriptor there, ahead of any guard. */
#pragma once

#include "instrument/emit/hoist.h"
#include "instrument/log/fault_sites.h"

#define DESCRIPTOR_UNCOUNTED UINT32_MAX

struct descriptor {
    const struct pointer *pointer;
    const struct ir_inst *variable; /* At a join, one of those that reach it. */
    uint32_t set;
    uint32_t binding;
    uint32_t location; /* As in struct fault_descriptor, so 0 in an untracked set or a heap. */
    uint32_t count;    /* In the layout, or DESCRIPTOR_UNCOUNTED. A table may have fewer. */
    uint32_t flags;    /* SPVSAN_BINDING_* bits. */
    ir_id length;      /* Of the declared array, if an index may be past that and yet in the binding; else 0. */
    const spvsan_mapping *mapping; /* With heaps, unless the shader takes it from a heap itself. */
    const spvsan_binding *bytes;   /* In a descriptor buffer, if they tell what it holds. */
    ir_id known_size;              /* From those, at the access that is being checked; or 0. */
    /* Known at compile time, and in a table: whatever follows from it alone can be hoisted. */
    bool is_static;
    uint32_t static_element;
};

void descriptor_init(struct pass *pass);

/* Emits nothing. False if the pointer is not known to lead to a binding of the pipeline's. */
bool descriptor_find(struct pass *pass, const struct pointer *pointer, struct descriptor *descriptor);
/* For hoisted code, which has only numbers to go by. */
struct descriptor descriptor_static(struct pass *pass, ir_id variable, uint32_t element);

/* False for a variable that is mapped straight to memory. */
bool descriptor_exists(const struct descriptor *descriptor);

ir_id descriptor_state(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
/* The same at any place that its index reaches, for a descriptor that is straight from a variable with a table. */
ir_id descriptor_state_at(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
/* The STATE_KIND_BITS bits of its state. */
ir_id descriptor_kind_bits(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
/* How many indices are good. */
ir_id descriptor_count(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
/* Of a buffer's range, in bytes. UINT32_MAX if it cannot be known. */
ir_id descriptor_size(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
bool descriptor_has_size(const struct pass *pass, const struct descriptor *descriptor);

/* Whether it has any of the NOT bits in `need`, as a fault of a kind that is being checked. */
ir_id descriptor_is_unusable(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                             uint32_t need);
/* For an access that must run in the whole quad: whether even the element that was redirected to is unusable.
 * Where nothing was redirected, the constant true. */
ir_id descriptor_lacks_fallback(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                                uint32_t need);

/* Names the descriptor in a fault, with its ELEMENT, and has the log read it if `logs_state`. */
void descriptor_describe(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, bool logs_state,
                         struct fault *fault);

/* Its index in its binding, as the application computed it. */
ir_id descriptor_element(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);
/* A uvec3: the target that sites/tracking.h describes, or 0 if the descriptor is not usable; then a buffer's range. */
ir_id descriptor_target(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor);
/* The same for hoisted code. */
ir_id descriptor_static_target(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]);
