/* When the layer has no memory for a table or a resource, a shader that is already checked still runs correctly. */
#include "sabotaging.h"

#define NEEDS BINDLESS "bufferDeviceAddress VK_KHR_push_descriptor"

/* shader every_table.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(set = 1, binding = 0) buffer Source { uint words[]; } sources[3];
layout(set = 1, binding = 1) uniform usampler2D textures[3];
layout(set = 2, binding = 0) buffer Pushed { uint words[]; } pushed;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
void main()
{
    results[0] = sources[inputs[0]].words[1] + sources[1].words[2];
    results[1] = textureLod(textures[inputs[0]], vec2(0.5), 0).x;
    results[2] = pushed.words[inputs[0]];
    results[3] = Word(uvec2(inputs[1], inputs[2])).word;
}
*/
static struct set *make_material(struct gpu *g)
{
    return SET({0, STORAGE_BUFFER, 3, PARTIALLY_BOUND}, {1, COMBINED_IMAGE, 3, PARTIALLY_BOUND});
}

/* Its descriptors come by a write, a template and a copy. */
static struct set *fill_material(struct gpu *g, const struct buffer *buffer, const struct image *image)
{
    struct set *source = make_material(g), *set = make_material(g);
    write_buffer(g, set, 0, 1, buffer);
    write_view(g, source, 1, 0, make_view(g, image, SHAPE_2D, (VkImageSubresourceRange){0}), make_sampler(g, NULL));
    VkCopyDescriptorSet copy = {
        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, NULL, source->handle, 1, 0, set->handle, 1, 2, 1};
    vkUpdateDescriptorSets(g->device, 0, NULL, 1, &copy);

    VkDescriptorUpdateTemplateCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, .descriptorUpdateEntryCount = 1,
        &(VkDescriptorUpdateTemplateEntry){0, 2, 1, STORAGE_BUFFER}, .descriptorSetLayout = set->layout};
    VkDescriptorUpdateTemplate update;
    CHECK(vkCreateDescriptorUpdateTemplate(g->device, &info, NULL, &update));
    OWN(vkDestroyDescriptorUpdateTemplate, update);
    vkUpdateDescriptorSetWithTemplate(g->device, set->handle, update,
                                      &(VkDescriptorBufferInfo){buffer->handle, 0, VK_WHOLE_SIZE});
    return set;
}

/* Fails the allocation with this number among those that the tables make, and says whether there was one. */
static bool run_with_failure(struct gpu *g, size_t number)
{
    g = open_sabotaged(g);
    struct set *push_set =
        make_set(g, BINDINGS({0, STORAGE_BUFFER}), VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
    struct pipeline *pipeline = PIPELINE("every_table.comp", .sets = {make_material(g), push_set});
    struct image *image = IMAGE(.value = 7);
    struct buffer *buffer = make_counting_buffer(g, 16, 10);
    DESTROY(buffer->handle);
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 16, .usage = buffer_usage(g)};
    bind_pipeline(g, pipeline);

    plan.allocations = 0;
    plan.failing_allocation = number;
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer->handle));
    OWN(vkDestroyBuffer, buffer->handle);
    CHECK(vkBindBufferMemory(g->device, buffer->handle, buffer->memory, 0));
    struct set *set = fill_material(g, buffer, image);
    vkCmdBindDescriptorSets(commands(g), pipeline->bind_point, pipeline->layout, 1, 1, &set->handle, 0, NULL);
    VkWriteDescriptorSet write = describe_write(push_set, 0, 0);
    write.pBufferInfo = &(VkDescriptorBufferInfo){buffer->handle, 0, VK_WHOLE_SIZE};
    CALL(vkCmdPushDescriptorSetKHR, commands(g), pipeline->bind_point, pipeline->layout, 2, 1, &write);
    bool failed = plan.allocations >= number;
    plan.failing_allocation = 0;

    SET_INPUTS(2, ADDRESS(buffer->address + 12));
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(11 + 12, 7, 12, 13);
    close_gpu(g);
    return failed;
}

static void fail_each_in_turn(struct gpu *g)
{
    struct gpu *idle = open_sabotaged(g); /* Keeps the driver loaded. */
    size_t number = 2;                    /* The first is the driver's, for the buffer. */
    while (run_with_failure(g, number))
        number++;
    EXPECT(number > 15);
    close_gpu(idle);
}

TRAP(each_fails_once, SABOTAGED, .needs = NEEDS)
{
    fail_each_in_turn(g);
    expect_report("unchecked \"some descriptors\"");
    expect_report("unchecked \"some resources\"");
    expect_report("unchecked \"device addresses\" reports=1..2");
}

/* Nothing can be reported without memory, but nothing false is either. */
TRAP(all_fail_from_one_on, SABOTAGED, .needs = NEEDS)
{
    plan.fails_from_then_on = true;
    fail_each_in_turn(g);
    expect_report("unchecked reports=0..4");
}
