#include "layer/checks/consumers.h"
#include "analysis/interface.h"
#include "layer/core/chain.h"
#include "layer/state/resources/render_passes.h"

static uint32_t rank(VkShaderStageFlagBits stage)
{
    return !stage ? UINT32_MAX : stage == VK_SHADER_STAGE_FRAGMENT_BIT ? UINT32_MAX - 1 : stage;
}

bool is_nearer_stage(VkShaderStageFlagBits own, VkShaderStageFlagBits stage, VkShaderStageFlagBits best)
{
    return stage & (VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_MESH_BIT_EXT) && rank(stage) > rank(own) &&
           rank(stage) < rank(best);
}

/* The blend state may dangle where there is no color attachment, so the format is asked first. */
static void add_attachments(struct device *device, const VkGraphicsPipelineCreateInfo *info, uint8_t *consumed)
{
    const VkRenderingAttachmentLocationInfo *moved =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO);
    for (uint32_t i = 0; i < SPVSAN_MAX_LOCATIONS; i++) {
        uint8_t components = format_info(pipeline_color_format(device, info, i)).components;
        const VkPipelineColorBlendStateCreateInfo *blend = components ? info->pColorBlendState : NULL;
        if (!blend || !blend->pAttachments || i >= blend->attachmentCount)
            continue;
        const VkPipelineColorWriteCreateInfoEXT *writes =
            chain_find(blend->pNext, VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT);
        uint32_t location = moved && moved->pColorAttachmentLocations && i < moved->colorAttachmentCount
                                ? moved->pColorAttachmentLocations[i]
                                : i;
        if (location < SPVSAN_MAX_LOCATIONS &&
            !(writes && i < writes->attachmentCount && !writes->pColorWriteEnables[i]))
            consumed[location] = components & blend->pAttachments[i].colorWriteMask;
    }
}

struct reading {
    const struct consumers *consumers;
    uint8_t *consumed;
};

static void read_inputs(struct arena *arena, void *data)
{
    const struct reading *reading = data;
    struct ir_module *module = ir_read(arena, reading->consumers->next.words, reading->consumers->next.word_count);
    if (!module->unknown)
        interface_inputs_read(module, reading->consumers->next_entry_point,
                              shader_stage_of(reading->consumers->next_stage), reading->consumed);
}

void consumers_describe(const struct consumers *consumers, spvsan_instrument_params *params)
{
    params->pipeline |= consumers->rasterizes ? SPVSAN_PIPELINE_RASTERIZES : 0;
    if (consumers->attachments)
        add_attachments(consumers->device, consumers->attachments, params->consumed_outputs);
    struct arena arena = {0};
    if (consumers->next.words) /* A module that cannot be read is reported in its own turn. */
        arena_try(&arena, read_inputs, &(struct reading){consumers, params->consumed_outputs}, NULL);
    arena_free(&arena);
}
