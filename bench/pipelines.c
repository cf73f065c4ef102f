/* Descriptor sets and pipelines. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BINDINGS = 8,
    MAX_MODULE_BYTES = 1 << 20
};

struct layout make_layout(struct gpu *gpu, const VkDescriptorPoolSize *bindings, uint32_t binding_count,
                          uint32_t set_count)
{
    VkDescriptorSetLayoutBinding entries[MAX_BINDINGS];
    VkDescriptorBindingFlags flags[MAX_BINDINGS];
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    bool bindless = false;
    for (uint32_t index = 0; index < binding_count; index++) {
        VkDescriptorPoolSize each = bindings[index];
        entries[index] = (VkDescriptorSetLayoutBinding){index, each.type, each.descriptorCount, VK_SHADER_STAGE_ALL};
        sizes[index] = (VkDescriptorPoolSize){each.type, each.descriptorCount * set_count};
        flags[index] = each.descriptorCount > 1
                           ? VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT
                           : 0;
        bindless |= each.descriptorCount > 1;
    }

    struct layout layout;
    VkDescriptorSetLayoutBindingFlagsCreateInfo flag_list = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, NULL, binding_count, flags};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flag_list,
                                           bindless ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT : 0,
                                           binding_count, entries};
    MUST(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &layout.set));
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .flags = bindless ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT : 0,
                                       set_count, binding_count, sizes};
    MUST(vkCreateDescriptorPool(gpu->device, &pool, NULL, &layout.pool));
    VkPipelineLayoutCreateInfo pipeline = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                           &layout.set, 1, &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 16}};
    MUST(vkCreatePipelineLayout(gpu->device, &pipeline, NULL, &layout.pipeline));
    return layout;
}

VkDescriptorSet make_set(struct gpu *gpu, struct layout layout)
{
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, layout.pool, 1,
                                        &layout.set};
    MUST(vkAllocateDescriptorSets(gpu->device, &info, &set));
    return set;
}

void write_buffer(struct gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                  struct buffer buffer)
{
    VkDescriptorBufferInfo info = {buffer.handle, 0, buffer.size};
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding, element, 1, type, .pBufferInfo = &info};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

void write_texture(struct gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element, struct image image)
{
    VkDescriptorImageInfo info = {gpu->sampler, image.view, VK_IMAGE_LAYOUT_GENERAL};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,    NULL, set, binding, element, 1,
                                  VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, &info};
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}

void bind_set(struct gpu *gpu, VkPipelineBindPoint point, struct layout layout, VkDescriptorSet set)
{
    vkCmdBindDescriptorSets(gpu->commands, point, layout.pipeline, 0, 1, &set, 0, NULL);
}

void push(struct gpu *gpu, struct layout layout, uint32_t first, uint32_t second)
{
    const uint32_t words[] = {first, second};
    vkCmdPushConstants(gpu->commands, layout.pipeline, VK_SHADER_STAGE_ALL, 0, sizeof(words), words);
}

static VkPipelineShaderStageCreateInfo load_stage(struct gpu *gpu, const char *name, VkShaderStageFlagBits stage)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s.spv", gpu->folder, name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(3);
    }
    uint32_t *words = must_allocate(MAX_MODULE_BYTES, 1);
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = fread(words, 1, MAX_MODULE_BYTES, file), .pCode = words};
    fclose(file);
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                            .pName = "main"};
    MUST(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
    free(words);
    return info;
}

VkPipeline make_compute_pipeline(struct gpu *gpu, struct layout layout, const char *name, uint32_t variant)
{
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = load_stage(gpu, name, VK_SHADER_STAGE_COMPUTE_BIT),
                                        .layout = layout.pipeline};
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){.size = sizeof(variant)}, sizeof(variant), &variant};
    VkPipeline pipeline;
    MUST(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

VkPipeline make_graphics_pipeline(struct gpu *gpu, struct layout layout, uint32_t side, const char *first,
                                  const char *fragment, bool has_depth)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(gpu, first, strstr(first, ".mesh") ? VK_SHADER_STAGE_MESH_BIT_EXT : VK_SHADER_STAGE_VERTEX_BIT),
        load_stage(gpu, fragment, VK_SHADER_STAGE_FRAGMENT_BIT)};
    const VkPipelineRenderingCreateInfo target = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = 1, &(VkFormat){VK_FORMAT_R8G8B8A8_UNORM},
                                                  has_depth ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_UNDEFINED};
    const VkPipelineDepthStencilStateCreateInfo depth = {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                         .depthTestEnable = has_depth, has_depth, VK_COMPARE_OP_LESS};
    const VkPipelineVertexInputStateCreateInfo input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
    const VkPipelineViewportStateCreateInfo view = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                    .viewportCount = 1, &(VkViewport){0, 0, side, side, 0, 1}, 1,
                                                    &(VkRect2D){.extent = {side, side}}};
    const VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                           .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                          .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendStateCreateInfo blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                       .attachmentCount = 1,
                                                       &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF}};
    const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                               &target,
                                               0,
                                               COUNT_OF(stages),
                                               stages,
                                               &input,
                                               &assembly,
                                               NULL,
                                               &view,
                                               &raster,
                                               &samples,
                                               &depth,
                                               &blend,
                                               NULL,
                                               layout.pipeline};
    VkPipeline pipeline;
    MUST(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}
