/* The later and less usual ways to do what other cases do plainly. */
#include "copying.h"

#define MAINTENANCE_5 "VK_KHR_maintenance5 maintenance5 "

/* shader freed_memory.comp
layout(set = 1, binding = 0) buffer Data { uint word; };
layout(set = 1, binding = 1, r32ui) uniform uimage2D picture;
void main()
{
    word = 5; // FAULT descriptor-destroyed binding=0
    imageStore(picture, ivec2(0), uvec4(6)); // FAULT descriptor-destroyed binding=1
    results[0] = 7;
}
*/
CASE(freed_memory, .no_validation = true)
{
    struct buffer buffer = {0};
    struct image image = {.params = {.format = VK_FORMAT_R32_UINT}};
    VkBufferCreateInfo buffer_info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 16, .usage = buffer_usage(g)};
    VkImageCreateInfo image_info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    NULL,
                                    0,
                                    VK_IMAGE_TYPE_2D,
                                    image.params.format,
                                    {4, 4, 1},
                                    1,
                                    1,
                                    VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    CHECK(vkCreateBuffer(g->device, &buffer_info, NULL, &buffer.handle));
    OWN(vkDestroyBuffer, buffer.handle);
    CHECK(vkCreateImage(g->device, &image_info, NULL, &image.handle));
    OWN(vkDestroyImage, image.handle);
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(g->device, buffer.handle, &requirements);
    buffer.memory = make_memory(g, requirements, 0);
    vkGetImageMemoryRequirements(g->device, image.handle, &requirements);
    image.memory = make_memory(g, requirements, 0);
    CHECK(vkBindBufferMemory2(
        g->device, 1,
        &(VkBindBufferMemoryInfo){VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO, NULL, buffer.handle, buffer.memory}));
    CHECK(vkBindImageMemory2(
        g->device, 1,
        &(VkBindImageMemoryInfo){VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, NULL, image.handle, image.memory}));

    struct set *set = SET({0, STORAGE_BUFFER}, {1, STORAGE_IMAGE});
    write_buffer(g, set, 0, 0, &buffer);
    write_view(g, set, 1, 0, make_view(g, &image, SHAPE_2D, (VkImageSubresourceRange){0}), VK_NULL_HANDLE);
    if (g->faulty) {
        DESTROY(buffer.memory);
        DESTROY(image.memory);
    }
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(7);
}

/* shader data.comp
layout(set = 1, binding = 0) buffer Data { uint data[]; };
void main()
{
    results[0] = data[inputs[0]]; // FAULT
}
*/

/* The new set may well get the old one's handle and table. */
CASE(set_freed_and_made_again)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *old = make_buffer(g, 16);
    write_buffer(g, set, 0, 0, old);
    CHECK(vkFreeDescriptorSets(g->device, set->pool, 2, (VkDescriptorSet[]){VK_NULL_HANDLE, set->handle}));
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, set->pool, 1,
                                        &set->layout};
    CHECK(vkAllocateDescriptorSets(g->device, &info, &set->handle));
    if (!g->faulty)
        write_buffer(g, set, 0, 0, make_counting_buffer(g, 16, 10));
    destroy_buffer(g, old);
    run(g, PIPELINE("data.comp", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(10, 0));
    faults_are("descriptor-unwritten");
}

/* The validation layer misses this push, with or without spvsan. */
CASE(template_pushed_by_structure, .needs = "VK_KHR_push_descriptor VK_KHR_maintenance6 maintenance6",
     .no_validation = true)
{
    struct set *set =
        make_set(g, BINDINGS({0, STORAGE_BUFFER}), VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
    struct pipeline *pipeline = PIPELINE("data.comp", .sets = {set});
    VkDescriptorUpdateTemplate update =
        make_push_template(g, pipeline, 1, (VkDescriptorUpdateTemplateEntry){0, 0, 1, STORAGE_BUFFER});
    VkDescriptorBufferInfo range = {make_counting_buffer(g, 16, 10)->handle, 0, 8};
    VkPushDescriptorSetWithTemplateInfo push = {
        VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO, NULL, update, pipeline->layout, 1, &range};
    CALL(vkCmdPushDescriptorSetWithTemplate2KHR, commands(g), &push);
    SET_INPUTS(TWIN(1, 2));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(11, 0));
    faults_are("buffer-bounds limit=8");
}

/* ---- Indirect arguments ---- */

/* Its usage and its memory's flags are in chained structures, which the layer has to copy. */
static VkBuffer make_chained_arguments(struct gpu *g, const uint32_t *words, size_t count)
{
    const VkBufferUsageFlags2CreateInfo usage = {VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO, NULL,
                                                 VK_BUFFER_USAGE_2_INDIRECT_BUFFER_BIT |
                                                     VK_BUFFER_USAGE_2_TRANSFER_DST_BIT};
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &usage, 0, count * sizeof(*words)};
    VkMemoryRequirements2 needed = {VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    vkGetDeviceBufferMemoryRequirements(
        g->device,
        &(VkDeviceBufferMemoryRequirements){VK_STRUCTURE_TYPE_DEVICE_BUFFER_MEMORY_REQUIREMENTS, NULL, &info}, &needed);
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO};
    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                             needed.memoryRequirements.size,
                                             __builtin_ctz(needed.memoryRequirements.memoryTypeBits)};
    VkDeviceMemory memory;
    VkBuffer buffer;
    CHECK(vkAllocateMemory(g->device, &allocation, NULL, &memory));
    OWN(vkFreeMemory, memory);
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer));
    OWN(vkDestroyBuffer, buffer);
    CHECK(vkBindBufferMemory(g->device, buffer, memory, 0));
    EXPECT(!flags.flags && !(usage.usage & VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT));
    vkCmdUpdateBuffer(commands(g), buffer, 0, info.size, words);
    barrier(commands(g));
    return buffer;
}

/* shader counting.vert
void main()
{
    atomicAdd(results[0], 1);
    gl_PointSize = 1;
}
*/
CASE(indexed_draw_in_a_second_form_of_pass, .needs = MAINTENANCE_5 STAGE_STORES "maintenance4")
{
    struct pipeline *pipeline = PIPELINE("counting.vert", .points = true);
    VkBuffer arguments = make_chained_arguments(g, WORDS(TWIN(2, 3), 1, 0, 0, 0));
    g->results->words[0] = 0;
    bind_pipeline(g, pipeline);
    CALL(vkCmdBindIndexBuffer2KHR, commands(g), make_counting_buffer(g, 16, 0)->handle, 0, 8, VK_INDEX_TYPE_UINT32);
    VkRenderPassBeginInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, pipeline->render_pass,
                                  pipeline->framebuffer, .renderArea.extent = {1, 1}};
    vkCmdBeginRenderPass2(commands(g), &pass, &(VkSubpassBeginInfo){VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO});
    vkCmdDrawIndexedIndirect(commands(g), arguments, 0, 1, 0);
    vkCmdEndRenderPass(commands(g));
    submit(g);
    EXPECT_RESULTS(TWIN(2, 0));
    if (g->faulty)
        expect_report("indirect-argument command=vkCmdDrawIndexedIndirect");
}

/* The check of the arguments is a dispatch too, and must not be counted. */
CASE(statistics_count_only_the_programs_work, .needs = MAINTENANCE_5 "maintenance4 pipelineStatisticsQuery")
{
    VkQueryPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0,
        VK_QUERY_TYPE_PIPELINE_STATISTICS,        1,    VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    VkQueryPool pool;
    CHECK(vkCreateQueryPool(g->device, &info, NULL, &pool));
    OWN(vkDestroyQueryPool, pool);
    VkBuffer arguments = make_chained_arguments(g, WORDS(3, 1, 1));
    SET_COPY_INPUTS();
    bind_pipeline(g, PIPELINE("copy.comp"));
    vkCmdResetQueryPool(commands(g), pool, 0, 1);
    vkCmdBeginQuery(commands(g), pool, 0, 0);
    vkCmdDispatchIndirect(commands(g), arguments, 0);
    vkCmdEndQuery(commands(g), pool, 0);
    submit(g);
    uint32_t invocations;
    CHECK(vkGetQueryPoolResults(g->device, pool, 0, 1, 4, &invocations, 4, VK_QUERY_RESULT_WAIT_BIT));
    EXPECT_WORDS(&invocations, 3);
    EXPECT_COPIED();
}

/* ---- Push constants ---- */

/* shader whole_push_block.comp
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
OpMemberDecorate %Push 1 Offset 4
%Push = OpTypeStruct %uint %uint
%PushPointer = OpTypePointer PushConstant %Push
%push = OpVariable %PushPointer PushConstant
; main
%alias = OpCopyObject %PushPointer %push
%whole = OpLoad %Push %alias
%second = OpCompositeExtract %uint %whole 1
%sum = OpIAdd %uint %second %input
OpStore %result_pointer %sum
*/
TRAP(whole_push_block)
{
    struct pipeline *pipeline = PIPELINE(.push_size = 8);
    SET_INPUTS(3);
    PUSH(pipeline, 1, 20);
    run(g, pipeline, 1);
    EXPECT_RESULTS(23);
}

/* ---- Devices that are not checked ---- */

static const VkPhysicalDeviceFeatures2 no_features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
static VkBaseInStructure unknown = {VK_STRUCTURE_TYPE_MAX_ENUM - 1, (const void *)&no_features};

CASE(unknown_structure_before_the_features, .device_next = &unknown, .no_validation = true)
{
    SET_COPY_INPUTS();
    run(g, PIPELINE("copy.comp"), 1);
    EXPECT_COPIED();
}
