/* The application's push constants. It keeps a value for each stage, whereas the layer pushes every byte to all
 * stages, so what one layout's push overwrites may have to be pushed again for another's. */
#pragma once

#include "layer/state/commands/command_buffer.h"

void push_constants_reset(struct push_constants *push);

static inline bool push_constants_may_differ(const struct push_constants *push, const struct needs *needs)
{
    return push->group_count > 1 || push->independent_sets != needs->independent_sets || push->must_repeat ||
           push->driver_unknown || (push->root_pushed && needs->reaches_root && !needs->root);
}

/* Brings the driver, and the first block, up to date for some shaders. */
void push_constants_restore(struct command_buffer *commands, const struct needs *needs);

/* In place of the driver's call. */
void push_constants_set(struct command_buffer *commands, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                        const void *values);
