/* The commands whose arguments are in GPU memory. */
#pragma once

#include "layer/core/registry.h"
#include "report/indirect.h"

struct draws {
    enum indirect_form form;
    VkBuffer buffer;
    VkDeviceSize offset;
    uint32_t count;
    uint32_t stride;
    VkBuffer count_buffer;
    VkDeviceSize count_offset;

    struct command_buffer *commands;
    bool is_conditional;
};

struct launch {
    enum indirect_form form;
    uint64_t address; /* These three are replaced by those of the checked copy. */
    VkBuffer buffer;
    VkDeviceSize offset;
};

/* The command comes next, and then end_draws(). */
struct command_buffer *begin_draws(VkCommandBuffer handle, struct draws *draws);

void end_draws(const struct draws *draws);

/* Returns where the command goes next. */
const struct device_dispatch *prepare_launch(VkCommandBuffer handle, struct launch *launch);
