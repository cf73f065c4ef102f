/* VK_EXT_device_generated_commands. */
#include "harness.h"

#define GENERATED                                                                                                      \
    "VK_EXT_device_generated_commands VK_KHR_maintenance5 maintenance5 deviceGeneratedCommands bufferDeviceAddress "

/* The commands push `slot`; the application pushes `added`. */
/* shader generated.comp
layout(push_constant) uniform Push { uint slot, added; };
void main()
{
    results[slot] = added + inputs[inputs[slot]]; // FAULT buffer-bounds command=vkCmdExecuteGeneratedCommandsEXT
}
*/
/* shader nothing.comp
void main()
{
}
*/

struct sequence {
    uint32_t member; /* Of the execution set. */
    uint32_t slot;
    VkDispatchIndirectCommand dispatch;
};

enum {
    SEQUENCES = 2,
    COMPUTE = VK_SHADER_STAGE_COMPUTE_BIT,
};

static const VkPushConstantRange push_range = {COMPUTE, 0, 8};

static VkPipelineLayoutCreateInfo describe_layout(struct gpu *g)
{
    return (VkPipelineLayoutCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &g->standard_set->layout, 1, &push_range};
}

static struct pipeline *make_member(struct gpu *g, const char *shader)
{
    const VkPipelineCreateFlags2CreateInfo flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                    VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT};
    VkPipelineLayoutCreateInfo info = describe_layout(g);
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(g->device, &info, NULL, &layout));
    OWN(vkDestroyPipelineLayout, layout);
    return PIPELINE(shader, .layout = layout, .next = &flags);
}

struct generation {
    struct pipeline *bound;
    VkIndirectExecutionSetEXT set;
    VkIndirectExecutionSetInfoTypeEXT set_type;
    bool preprocess;
    bool inline_layout;
};

static VkIndirectCommandsLayoutEXT make_commands_layout(struct gpu *g, const struct generation *how)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT;
    VkIndirectCommandsLayoutTokenEXT tokens[] = {
        {type, .type = VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT,
         .data.pExecutionSet = &(VkIndirectCommandsExecutionSetTokenEXT){how->set_type, COMPUTE}},
        {type, .type = VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT,
         .data.pPushConstant = &(VkIndirectCommandsPushConstantTokenEXT){{COMPUTE, 0, 4}},
         offsetof(struct sequence, slot)},
        {type, .type = VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT, .offset = offsetof(struct sequence, dispatch)},
    };
    VkPipelineLayoutCreateInfo pipeline_layout = describe_layout(g);
    VkIndirectCommandsLayoutCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
        .pNext = how->inline_layout ? &pipeline_layout : NULL,
        .flags = how->preprocess ? VK_INDIRECT_COMMANDS_LAYOUT_USAGE_EXPLICIT_PREPROCESS_BIT_EXT : 0,
        .shaderStages = COMPUTE,
        .indirectStride = sizeof(struct sequence),
        .pipelineLayout = how->inline_layout ? VK_NULL_HANDLE : how->bound->layout,
        .tokenCount = COUNT_OF(tokens) - !how->set,
        .pTokens = tokens + !how->set,
    };
    VkIndirectCommandsLayoutEXT layout;
    CHECK(CALL(vkCreateIndirectCommandsLayoutEXT, g->device, &info, NULL, &layout));
    OWN(vkDestroyIndirectCommandsLayoutEXT, layout);
    return layout;
}

static VkDeviceAddress make_scratch(struct gpu *g, VkMemoryRequirements requirements)
{
    VkBufferUsageFlags2CreateInfo usage = {VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO, NULL,
                                           VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT |
                                               VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(g->device,
                         &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &usage, 0, requirements.size},
                         NULL, &buffer));
    vkGetBufferMemoryRequirements(g->device, buffer, &requirements);
    CHECK(vkBindBufferMemory(g->device, buffer, make_memory(g, requirements, 0), 0));
    OWN(vkDestroyBuffer, buffer);
    return vkGetBufferDeviceAddress(
        g->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer});
}

static void generate(struct gpu *g, struct generation how)
{
    struct buffer *sequences = make_buffer(g, SEQUENCES * sizeof(struct sequence));
    set_words(sequences, WORDS(1, 0, 1, 1, 1, 1, 1, 1, 1, 1));
    VkPipeline pipeline = how.bound->handle;
    VkGeneratedCommandsPipelineInfoEXT only = {VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, NULL, pipeline};
    VkGeneratedCommandsMemoryRequirementsInfoEXT question = {
        VK_STRUCTURE_TYPE_GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT, how.set ? NULL : &only, how.set,
        make_commands_layout(g, &how), SEQUENCES};
    VkMemoryRequirements2 answer = {VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    CALL(vkGetGeneratedCommandsMemoryRequirementsEXT, g->device, &question, &answer);
    VkGeneratedCommandsInfoEXT info = {VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
                                       question.pNext,
                                       COMPUTE,
                                       how.set,
                                       question.indirectCommandsLayout,
                                       sequences->address,
                                       sequences->size,
                                       make_scratch(g, answer.memoryRequirements),
                                       answer.memoryRequirements.size,
                                       SEQUENCES};

    SET_INPUTS(2, TWIN(3, STANDARD_WORDS), 20, 30);
    bind_sets(g, how.bound);
    vkCmdPushConstants(commands(g), how.bound->layout, COMPUTE, 0, 8, (uint32_t[]){9, 100});
    if (how.preprocess) {
        CALL(vkCmdPreprocessGeneratedCommandsEXT, commands(g), &info, commands(g));
        barrier(commands(g));
    }
    CALL(vkCmdExecuteGeneratedCommandsEXT, commands(g), how.preprocess, &info);
    submit(g);
    EXPECT_RESULTS(120, TWIN(130, 100));
}

static struct pipeline *bind_member(struct gpu *g, const char *shader)
{
    struct pipeline *pipeline = make_member(g, shader);
    vkCmdBindPipeline(commands(g), pipeline->bind_point, pipeline->handle);
    return pipeline;
}

CASE(pushed_by_the_device, .needs = GENERATED)
{
    generate(g, (struct generation){bind_member(g, "generated.comp")});
}

CASE(preprocessed_with_an_inline_layout, .needs = GENERATED "dynamicGeneratedPipelineLayout")
{
    generate(g, (struct generation){bind_member(g, "generated.comp"), .preprocess = true, .inline_layout = true});
}

static VkIndirectExecutionSetEXT make_execution_set(struct gpu *g, VkIndirectExecutionSetInfoTypeEXT type,
                                                    VkIndirectExecutionSetInfoEXT members)
{
    VkIndirectExecutionSetCreateInfoEXT info = {VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_CREATE_INFO_EXT, NULL, type,
                                                members};
    VkIndirectExecutionSetEXT set;
    CHECK(CALL(vkCreateIndirectExecutionSetEXT, g->device, &info, NULL, &set));
    OWN(vkDestroyIndirectExecutionSetEXT, set);
    return set;
}

/* What is bound has nothing to check, but the member that runs does. */
CASE(set_of_pipelines, .needs = GENERATED)
{
    struct generation how = {bind_member(g, "nothing.comp"),
                             .set_type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT};
    VkIndirectExecutionSetPipelineInfoEXT members = {VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_PIPELINE_INFO_EXT, NULL,
                                                     how.bound->handle, 2};
    how.set = make_execution_set(g, how.set_type, (VkIndirectExecutionSetInfoEXT){.pPipelineInfo = &members});
    VkWriteIndirectExecutionSetPipelineEXT write = {VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_PIPELINE_EXT, NULL,
                                                    1, make_member(g, "generated.comp")->handle};
    CALL(vkUpdateIndirectExecutionSetPipelineEXT, g->device, how.set, 1, &write);
    generate(g, how);
}

static VkShaderEXT make_shader(struct gpu *g, const char *name)
{
    VkShaderModuleCreateInfo code = load_shader(g, name);
    VkShaderCreateInfoEXT info = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  NULL,
                                  VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT,
                                  VK_SHADER_STAGE_COMPUTE_BIT,
                                  0,
                                  VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                  code.codeSize,
                                  code.pCode,
                                  "main",
                                  1,
                                  &g->standard_set->layout,
                                  1,
                                  &push_range};
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader));
    OWN(vkDestroyShaderEXT, shader);
    return shader;
}

CASE(set_of_shader_objects, .needs = GENERATED "VK_EXT_shader_object shaderObject")
{
    struct generation how = {make_member(g, "nothing.comp"),
                             .set_type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT};
    VkShaderEXT first = make_shader(g, "nothing.comp");
    VkIndirectExecutionSetShaderLayoutInfoEXT layouts = {
        VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_LAYOUT_INFO_EXT, NULL, 1, &g->standard_set->layout};
    VkIndirectExecutionSetShaderInfoEXT members = {
        VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_INFO_EXT, NULL, 1, &first, &layouts, 2, 1, &push_range};
    how.set = make_execution_set(g, how.set_type, (VkIndirectExecutionSetInfoEXT){.pShaderInfo = &members});
    VkWriteIndirectExecutionSetShaderEXT write = {VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_SHADER_EXT, NULL, 1,
                                                  make_shader(g, "generated.comp")};
    CALL(vkUpdateIndirectExecutionSetShaderEXT, g->device, how.set, 1, &write);
    CALL(vkCmdBindShadersEXT, commands(g), 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &first);
    generate(g, how);
}
