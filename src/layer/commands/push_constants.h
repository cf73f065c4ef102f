/* The application's push constants. It keeps a value for each stage, whereas the layer pushes every byte to all
 * stages, so what one layout's push overwrites may have to be pushed again for another's. */
#ifndef LAYER_PUSH_CONSTANTS_H
#define LAYER_PUSH_CONSTANTS_H

#include "layer/pipelines/programs.h"

struct command_buffer;

/* Stages that have so far been given the same values. Most programs have one group, or a few. */
struct push_group {
    VkShaderStageFlags stages;
    struct push_span written;
};

struct push_constants {
    /* Blocks of the device's size: what the driver has, as the application sees it, and then one for each group. */
    uint8_t *blocks;
    uint32_t group_count;
    struct push_group groups[STAGE_BITS];
    bool root_pushed;    /* The driver's last 8 bytes are not those of the first block. */
    bool driver_unknown; /* Nor may any of the others be. */
    bool independent_sets; /* Which of the device's push layouts is in use. */
    bool must_repeat;      /* The other has been used since the values were pushed. */
};

/* False if there is no memory. */
bool push_constants_init(struct push_constants *push, const struct device *device);
void push_constants_reset(struct push_constants *push);
void push_constants_free(struct push_constants *push);

static inline bool push_constants_may_differ(const struct push_constants *push, const struct needs *needs)
{
    return push->group_count > 1 || push->independent_sets != needs->independent_sets || push->must_repeat || push->driver_unknown || (push->root_pushed && needs->reaches_root && !needs->root);
}

/* Brings the driver, and the first block, up to date for some shaders. */
void push_constants_restore(struct command_buffer *commands, const struct needs *needs);

#endif
