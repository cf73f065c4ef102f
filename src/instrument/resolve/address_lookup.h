/* The shader's search of the address table. */
#pragma once

#include "instrument/core/pass.h"

/* As in address_kinds. */
enum address_verdict {
    ADDRESS_OUTSIDE = 1 << 0,
    ADDRESS_FREED = 1 << 1,
    ADDRESS_MISALIGNED = 1 << 2,
};

/* An invocation remembers the last buffer that it found for `pointer`'s base. This is false if that buffer holds
 * `size` bytes from the uvec2 `address`, so most accesses need no search. */
ir_id address_misses_window(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address,
                            ir_id size);

/* False if the buffer that the page's hint names holds the bytes. That takes two loads and no branch. The buffer that
 * was remembered gives way to this one, or else to none, which is cheaper. */
ir_id address_misses_hint(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address,
                          ir_id size, bool remembers);

/* 0 if a live buffer holds the bytes; else ADDRESS_OUTSIDE or ADDRESS_FREED. */
ir_id address_look_up(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address,
                      ir_id size);

/* The address_verdict bits that are checked. */
uint32_t address_checks(const struct pass *pass);
ir_id address_is_misaligned(const struct pass *pass, struct ir_builder *b, const struct access *access, ir_id address);

/* Whether no live buffer holds the bytes. `base` stands for a pointer, and so for a buffer that is remembered. */
ir_id address_is_lost(struct pass *pass, struct ir_builder *b, const struct ir_inst *base, ir_id address, ir_id size);
