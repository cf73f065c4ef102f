/* The checks. Those on accesses share one walk, in accesses.c. Any other is a pass of its own in the list in instrument.c. */
#pragma once

#include "instrument/checks/access_check.h"
#include "instrument/resolve/heap.h"

void check_descriptor(struct access_check *check);
/* For a shader that uses descriptor heaps. False if it has also checked the bytes that the access touches. */
bool check_heap(struct access_check *check);
/* After the guard. A driver follows a mapping where the access chain is, so that is repeated inside the guard. */
void guard_mapping(struct access_check *check);
void check_buffer_contents(struct access_check *check);
/* `size` is that of the least descriptor of its class. */
void check_heap_contents(struct access_check *check, enum heap heap, const struct heap_place *place, uint32_t size);
void check_matrix_alignment(struct access_check *check);
/* For a ray's acceleration structure. */
void check_scene(struct access_check *check);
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

/* All of the above that apply, in order of precedence. A dry run leaves out the search for an address. */
void check_access(struct access_check *check);

/* Whether nonuniform-index has to test the access. */
bool index_is_suspect(const struct pass *pass, const struct access *access);

/* ---- Passes ---- */

void check_accesses(struct pass *pass);
void check_vector_indices(struct pass *pass);
/* Before check_accesses(), which hides the values that bound a loop behind guards. */
void check_loops(struct pass *pass);
/* Before it too, which redirects bad indices to good elements. */
void check_shared_memory(struct pass *pass);
/* After it, so that an access that was skipped gets no second report. */
void check_uniform_indices(struct pass *pass);
void check_arithmetic(struct pass *pass);
void check_barriers(struct pass *pass);
/* Once the entry point has returned, and its faults are in the log. */
void barriers_finish_invocation(struct pass *pass, struct ir_builder *b);
void check_assertions(struct pass *pass);
void check_rays(struct pass *pass);
void check_meshes(struct pass *pass);
void check_vertex_fetches(struct pass *pass);
void rewrite_printf(struct pass *pass);

/* These only name origins and sinks, for tags_follow(). */
void check_local_variables(struct pass *pass);
void check_lanes(struct pass *pass);
void check_memory_state(struct pass *pass);
void check_memory_races(struct pass *pass);
void check_domains(struct pass *pass);
void check_non_finite_values(struct pass *pass);
void check_uses(struct pass *pass);

/* Whether an access puts a value into a buffer or an image, and which of its leaves. */
bool stores_outside(const struct access *access, ir_id *value, uint64_t *leaves);
