/* The checks. Those on accesses share one walk, in accesses.c, so that a faulty access gets one guard and one
 * report. Any other check is a pass of its own in the list in instrument.c. */
#ifndef INSTRUMENT_CHECKS_H
#define INSTRUMENT_CHECKS_H

#include "instrument/descriptors/descriptor.h"
#include "instrument/groups/load_groups.h"
#include "instrument/guard.h"

/* What the checks so far have found of one instruction. Each is a boolean in the shader, false at first. */
struct verdict {
    ir_id faulted; /* A later check has nothing to add. */
    ir_id skip;
    ir_id discard; /* It runs, somewhere safe, and its result is replaced by zero. */
};

struct access_check {
    struct pass *pass;
    struct ir_builder b; /* Before the instruction. */
    const struct access *access;
    const struct descriptor *descriptor; /* NULL if there is none, or it is unknown. */
    struct verdict verdict;
};

/* A fault of this access, where `when` holds and no earlier check found one. */
struct fault access_fault(struct access_check *check, spvsan_kind kind, enum site_rule rule, ir_id when);
void access_skip(struct access_check *check, ir_id when);
/* Reports an access's fault, and has the access skipped. */
void access_stop(struct access_check *check, const struct fault *fault, ir_id when);
/* For an overrun that Vulkan defines: it runs on, and is reported only in strict mode. */
void access_warn(struct access_check *check, struct fault *fault, ir_id when);
/* Guards the instruction with the verdict so far. Code added afterwards runs only if the instruction does. */
void access_guard(struct access_check *check);

void check_descriptor(struct access_check *check);
/* For a shader that uses descriptor heaps. False if it has also checked the bytes that the access touches. */
bool check_heap(struct access_check *check);
void check_texel(struct access_check *check);
/* Whether check_buffer() also finds every fault of the descriptor, at no extra cost. */
bool buffer_check_covers_descriptor(const struct access_check *check);
/* By robustness. */
bool buffer_overrun_is_defined(const struct access_check *check);
void check_buffer(struct access_check *check);
void check_address(struct access_check *check);
/* For a variable that stands for the memory at an address. */
void check_address_at(struct access_check *check, ir_id address);
/* In place of check_address(), in a tensor's decode function. */
void check_in_decoder(struct access_check *check);
void check_array(struct access_check *check);

/* ---- For the fast path. These report nothing, and give false only where the check would find nothing. ---- */

ir_id buffer_is_in_doubt(struct access_check *check);
ir_id array_is_in_doubt(struct access_check *check);
ir_id address_is_in_doubt(struct pass *pass, struct ir_builder *b, const struct load_group *group);
/* The address_verdict bits that are checked. */
uint32_t address_kinds(const struct pass *pass);
/* Whether nonuniform-index has to test the access. */
bool index_is_suspect(const struct pass *pass, const struct access *access);

/* ---- Passes ---- */

/* Just before check_accesses(). */
void add_fast_paths(struct pass *pass);
void check_accesses(struct pass *pass);
void check_vector_indices(struct pass *pass);
/* Before check_accesses(), which hides the values that bound a loop behind guards. */
void check_loops(struct pass *pass);
/* Before it too, which steers bad indices to good elements. */
void check_shared_memory(struct pass *pass);
/* After it, so that an access that was skipped gets no second report. */
void check_uniform_indices(struct pass *pass);
void check_arithmetic(struct pass *pass);
void check_undefined_values(struct pass *pass);
void check_non_finite_outputs(struct pass *pass);
void check_rays(struct pass *pass);
void check_meshes(struct pass *pass);
void check_vertex_fetches(struct pass *pass);
void rewrite_printf(struct pass *pass);

#endif
