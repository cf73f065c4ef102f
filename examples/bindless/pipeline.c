#include "pipeline.h"

#include "floor_frag.h"
#include "floor_vert.h"

static void create_set(const struct gpu *gpu, struct pipeline *pipeline, uint32_t material_count)
{
    VkDescriptorSetLayoutBinding bindings[] = {
        {TILES_BINDING, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_VERTEX_BIT},
        {MATERIALS_BINDING, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, MAX_MATERIALS, VK_SHADER_STAGE_FRAGMENT_BIT},
    };
    VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
    VkDescriptorSetLayoutBindingFlagsCreateInfo flag_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, .bindingCount = 2, .pBindingFlags = flags};
    VkDescriptorSetLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flag_info,
                                              .bindingCount = 2, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &layout, NULL, &pipeline->set_layout));

    VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, material_count}};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &pipeline->pool));

    VkDescriptorSetVariableDescriptorCountAllocateInfo count = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, .descriptorSetCount = 1,
        .pDescriptorCounts = &material_count};
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, &count, pipeline->pool,
                                       .descriptorSetCount = 1, .pSetLayouts = &pipeline->set_layout};
    CHECK(vkAllocateDescriptorSets(gpu->device, &set, &pipeline->set));
}

static VkPipelineShaderStageCreateInfo create_stage(const struct gpu *gpu, VkShaderStageFlagBits kind,
                                                    const uint32_t *code, size_t size)
{
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = kind,
                                             .pName = "main"};
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
    CHECK(vkCreateShaderModule(gpu->device, &info, NULL, &stage.module));
    return stage;
}

static void compile(const struct gpu *gpu, struct pipeline *pipeline, const VkPipelineShaderStageCreateInfo stages[2])
{
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = 1,
                                               .pColorAttachmentFormats = &(VkFormat){IMAGE_FORMAT}};
    VkPipelineVertexInputStateCreateInfo no_attributes = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo strips = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                     .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){.width = FRAME_SIDE, .height = FRAME_SIDE, .maxDepth = 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = {FRAME_SIDE, FRAME_SIDE}},
    };
    VkPipelineRasterizationStateCreateInfo filled = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                     .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo one_sample = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                       .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendAttachmentState rgba = {.colorWriteMask = 0xF};
    VkPipelineColorBlendStateCreateInfo opaque = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = 1, .pAttachments = &rgba};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &no_attributes,
        .pInputAssemblyState = &strips,
        .pViewportState = &viewport,
        .pRasterizationState = &filled,
        .pMultisampleState = &one_sample,
        .pColorBlendState = &opaque,
        .layout = pipeline->layout,
    };
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline->handle));
    set_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline->handle, "floor tiles");
}

struct pipeline create_pipeline(const struct gpu *gpu, uint32_t material_count)
{
    struct pipeline pipeline;
    create_set(gpu, &pipeline, material_count);
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline.set_layout};
    CHECK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &pipeline.layout));
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, floor_vert, sizeof(floor_vert)),
        create_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, floor_frag, sizeof(floor_frag)),
    };
    compile(gpu, &pipeline, stages);
    vkDestroyShaderModule(gpu->device, stages[0].module, NULL);
    vkDestroyShaderModule(gpu->device, stages[1].module, NULL);
    return pipeline;
}

void destroy_pipeline(const struct gpu *gpu, struct pipeline pipeline)
{
    vkDestroyPipeline(gpu->device, pipeline.handle, NULL);
    vkDestroyPipelineLayout(gpu->device, pipeline.layout, NULL);
    vkDestroyDescriptorPool(gpu->device, pipeline.pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, pipeline.set_layout, NULL);
}
