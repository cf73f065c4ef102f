/* Where a descriptor, or data, lies in a descriptor heap, and whether that is the application's part of it. */
#pragma once

#include "instrument/resolve/heap_mapping.h"

#define VUID_MAPPED_RANGE "VUID-*-None-11398"

/* The place that a pointer or handle has in one heap. For a pointer into a buffer, it is that of the descriptor. */
struct heap_place heap_place_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap);

/* Of the bound heap, in bytes. */
ir_id heap_size(struct pass *pass, struct ir_builder *b, enum heap heap);
/* Whether any of `size` bytes from a known place is past the heap's end or in its reserved range. */
ir_id heap_excludes(struct pass *pass, struct ir_builder *b, enum heap heap, const struct heap_place *place,
                    ir_id size);

/* After the checks. An index that leads past a heap's end becomes 0 where it is used, since a driver may fetch the
 * descriptor there, ahead of any guard. */
void heap_redirect_indices(struct pass *pass);
