/* What is bound to each bind point: pipelines or shader objects, sets and push descriptors. */
#pragma once

#include "layer/state/commands/command_buffer.h"

/* For a point in new memory. */
void bind_point_reset(struct bind_point *point);

/* Fills in `needs` from the shader objects. */
void bind_point_gather(struct device *device, struct bind_point *point);

/* One bit for each point that some stages belong to. */
unsigned points_of_stages(VkShaderStageFlags stages);

void bind_pipeline(struct command_buffer *commands, VkPipelineBindPoint bind_point, VkPipeline pipeline);
void bind_shaders(struct command_buffer *commands, uint32_t count, const VkShaderStageFlagBits *stages,
                  const VkShaderEXT *shaders);

enum point point_of(VkPipelineBindPoint point);

void bind_table(struct bind_point *point, const struct pipeline_layout *layout, uint32_t set, struct set_table table);
void bind_sets(struct command_buffer *commands, unsigned points, VkPipelineLayout handle, uint32_t first,
               uint32_t count, const VkDescriptorSet *sets);

/* Either writes, or a template and its data. */
struct push {
    VkPipelineLayout layout;
    uint32_t set;
    uint32_t write_count;
    const VkWriteDescriptorSet *writes;
    VkDescriptorUpdateTemplate update_template;
    const void *data;
};

void push_set(struct command_buffer *commands, unsigned points, const struct push *push);

void push_set_with_template(struct command_buffer *commands, const struct push *push);

/* Sets that lie in descriptor buffers. */
void bind_buffer_sets(struct command_buffer *commands, unsigned points, uint32_t first, uint32_t count,
                      const uint32_t *buffers, const VkDeviceSize *offsets);
