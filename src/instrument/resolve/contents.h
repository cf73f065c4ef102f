/* What a slot of a descriptor buffer or heap holds, as told by its bytes. */
#pragma once

#include "instrument/resolve/descriptor.h"

/* These give a uvec2, a spvsan_descriptor. Unless `is_readable`, it passes every check. */

/* 0 for a binding whose bytes are not known. */
ir_id contents_in_buffer(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                         ir_id is_readable);
ir_id contents_in_heap(struct pass *pass, struct ir_builder *b, enum heap heap, ir_id offset, uint32_t size,
                       ir_id is_readable);
