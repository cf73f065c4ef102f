/* The shader's way into the memory of <spvsan/layout.h>. An address is a uvec2, so no 64-bit feature is needed.
 * The memory behind it is seen as an array whose elements are `width` words: 1, 2 or 4. */
#pragma once

#include "instrument/core/pass.h"

/* The element at which a member of a shared structure lies. */
#define MEMORY_INDEX(type, member, width) ((uint32_t)(offsetof(type, member) / ((width) * sizeof(uint32_t))))

/* For what does not change while the shader runs. */
ir_id memory_read(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width);
#define memory_field(pass, b, address, type, member, width)                                                            \
    memory_read(pass, b, address, ir_imm(b, MEMORY_INDEX(type, member, width)), width)
/* For what the host or other invocations are changing. */
ir_id memory_read_live(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width);
void memory_write(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, ir_id value);
/* The address of an element. */
ir_id memory_address(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width);

/* The first takes the first two components of any vector. */
ir_id memory_above(struct ir_builder *b, ir_id address, ir_id bytes);
ir_id memory_below(struct ir_builder *b, ir_id address, ir_id bytes);

/* On one word. Both return what it held. */
ir_id memory_atomic(struct pass *pass, struct ir_builder *b, SpvOp op, ir_id address, ir_id index, ir_id value);
/* Of a word that only this workgroup writes, which a GPU may therefore take from its nearest cache. */
ir_id memory_read_in_group(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index);
ir_id memory_claim_if_zero(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, ir_id value);

/* These addresses can be had in any function, spvsan's own included. */
ir_id memory_command_record(struct pass *pass, struct ir_builder *b);
ir_id memory_context(struct pass *pass, struct ir_builder *b);
ir_id memory_set_table(struct pass *pass, struct ir_builder *b, uint32_t set);

/* Whether any code asked for the command record. If so, each entry point must begin by giving it. */
bool memory_is_used(const struct pass *pass);
bool memory_is_written(const struct pass *pass);
void memory_set_command_record(struct pass *pass, struct ir_builder *b, ir_id address);
