/* A pipeline's vertex attributes. */
#pragma once

#include "layer/state/pipelines/pipeline_info.h"

#include <spvsan/layout.h>

struct stage_set;

enum {
    MAX_VERTEX_BINDINGS = 64 /* Higher ones are not checked. */
};

struct attribute {
    uint8_t location;
    uint8_t binding;
    uint8_t rate; /* SPVSAN_RATE_* */
    uint32_t end; /* Of its bytes in one element. */
    uint32_t stride;
    uint32_t divisor;
};

/* A pipeline's. */
struct vertex_input {
    bool dynamic;
    bool dynamic_strides;
    uint32_t count;
    struct attribute attributes[];
};

extern const struct vertex_input dynamic_vertex_input; /* That of shader objects. */

/* Gives a pipeline its vertex input, from the create info or a library. Call it once the pipeline has all
 * its stages. False if there is no memory. */
bool vertex_input_keep(struct stage_set *stage_set, const struct pipeline_info *info,
                       const struct vertex_input *linked);

/* False for an attribute that cannot be checked. The binding's part is filled in later. */
bool describe_attribute(uint32_t location, uint32_t binding, VkFormat format, uint32_t offset,
                        struct attribute *attribute);
