/* The render pass and the fixed-function state of a graphics pipeline. */
#include "internal.h"

static VkAttachmentDescription describe_attachment(const struct image *image)
{
    return (VkAttachmentDescription){
        .format = image->params.format,
        .samples = image->params.samples,
        .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
        .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
    };
}

static void add_render_pass(struct gpu *g, struct pipeline *pipeline)
{
    const struct image *images[] = {pipeline->target, pipeline->params.depth, pipeline->params.input_attachment};
    VkAttachmentDescription attachments[COUNT_OF(images)];
    VkAttachmentReference references[COUNT_OF(images)];
    VkImageView views[COUNT_OF(images)];
    uint32_t count = 0, size = pipeline->target->params.size;
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        references[i] = (VkAttachmentReference){images[i] ? count : VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_GENERAL};
        if (images[i]) {
            attachments[count] = describe_attachment(images[i]);
            views[count++] = images[i]->view;
        }
    }
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &references[0],
        .pDepthStencilAttachment = &references[1],
        .inputAttachmentCount = images[2] != NULL,
        .pInputAttachments = &references[2],
    };
    VkRenderPassCreateInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, count, attachments, 1, &subpass};
    CHECK(vkCreateRenderPass(g->device, &pass, NULL, &pipeline->render_pass));
    OWN(vkDestroyRenderPass, pipeline->render_pass);

    VkFramebufferCreateInfo framebuffer = {
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pipeline->render_pass, count, views, size, size, 1};
    CHECK(vkCreateFramebuffer(g->device, &framebuffer, NULL, &pipeline->framebuffer));
    OWN(vkDestroyFramebuffer, pipeline->framebuffer);
}

static VkPrimitiveTopology topology_of(const struct pipeline *pipeline)
{
    if (pipeline->stage_flags & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
        return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    return pipeline->params.points ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

#define STATE(Name, NAME, ...)                                                                                         \
    KEEP(VkPipeline##Name##StateCreateInfo, .sType = VK_STRUCTURE_TYPE_PIPELINE_##NAME##_STATE_CREATE_INFO, __VA_ARGS__)

void describe_graphics(struct gpu *g, struct pipeline *pipeline)
{
    const struct pipeline_params *params = &pipeline->params;
    pipeline->target = params->target ? params->target : IMAGE(0);
    add_render_pass(g, pipeline);

    uint32_t size = pipeline->target->params.size;
    const VkViewport *viewport = KEEP(VkViewport, 0, 0, size, size, 0, 1);
    const VkRect2D *scissor = KEEP(VkRect2D, .extent = {size, size});
    const VkPipelineColorBlendAttachmentState *blend = KEEP(VkPipelineColorBlendAttachmentState, .colorWriteMask = 0xF);
    bool has_fragments = pipeline->stage_flags & VK_SHADER_STAGE_FRAGMENT_BIT, has_depth = params->depth != NULL;
    pipeline->graphics = (VkGraphicsPipelineCreateInfo){
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = params->next,
        .flags = params->flags,
        .stageCount = pipeline->stage_count,
        .pStages = pipeline->stages,
        .pVertexInputState = params->vertex_input ? params->vertex_input : STATE(VertexInput, VERTEX_INPUT, .flags = 0),
        .pInputAssemblyState = STATE(InputAssembly, INPUT_ASSEMBLY, .topology = topology_of(pipeline)),
        .pTessellationState = STATE(Tessellation, TESSELLATION, .patchControlPoints = 3),
        .pViewportState = STATE(Viewport, VIEWPORT, .viewportCount = 1, viewport, 1, scissor),
        .pRasterizationState =
            STATE(Rasterization, RASTERIZATION, .rasterizerDiscardEnable = !has_fragments, .lineWidth = 1),
        .pMultisampleState = STATE(Multisample, MULTISAMPLE, .rasterizationSamples = pipeline->target->params.samples),
        .pDepthStencilState = STATE(DepthStencil, DEPTH_STENCIL, .depthTestEnable = has_depth,
                                    .depthWriteEnable = has_depth, .depthCompareOp = VK_COMPARE_OP_LESS),
        .pColorBlendState = STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1, .pAttachments = blend),
        .layout = pipeline->layout,
        .renderPass = pipeline->render_pass,
    };
}
