/* Each command is checked against the sets that it has, however they came to be bound. */
#include "harness.h"

/* shader second_set.comp
layout(set = 1, binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint slot; };
void main()
{
    results[slot] = data[inputs[0]]; // @read
}
*/
/* shader first_set.comp
void main()
{
    results[9] = inputs[0];
}
*/

static struct set *set_of_words(struct gpu *g, uint32_t count, uint32_t first_value)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, count * sizeof(uint32_t), first_value));
    return set;
}

static void bind_set(struct gpu *g, const struct pipeline *pipeline, uint32_t index, const struct set *set)
{
    vkCmdBindDescriptorSets(commands(g), pipeline->bind_point, pipeline->layout, index, 1, &set->handle, 0, NULL);
}

static void launch_into(struct gpu *g, const struct pipeline *pipeline, uint32_t slot)
{
    vkCmdBindPipeline(commands(g), pipeline->bind_point, pipeline->handle);
    PUSH(pipeline, slot);
    launch(g, pipeline, 1);
}

CASE(each_command_has_its_own)
{
    struct set *large = set_of_words(g, 8, 20);
    struct pipeline *pipeline = PIPELINE("second_set.comp", .sets = {large}, .push_size = 4);
    SET_INPUTS(3);
    bind_sets(g, pipeline);
    bind_set(g, pipeline, 1, SET({0, STORAGE_BUFFER})); /* Never written, and replaced before any command. */
    bind_set(g, pipeline, 1, set_of_words(g, TWIN(4, 3), 10));
    launch_into(g, pipeline, 0);
    bind_set(g, pipeline, 1, large);
    launch_into(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(13, 0), 23);
    if (g->faulty)
        expect_report("buffer-bounds @read limit=12");
}

TRAP(a_shorter_layout_leaves_later_sets)
{
    struct pipeline *longer = PIPELINE("second_set.comp", .sets = {set_of_words(g, 4, 10)}, .push_size = 4);
    struct pipeline *shorter = PIPELINE("first_set.comp", .push_size = 4);
    SET_INPUTS(2);
    bind_sets(g, longer);
    bind_pipeline(g, shorter);
    launch(g, shorter, 1);
    launch_into(g, longer, 0);
    submit(g);
    EXPECT_RESULTS(12);
    EXPECT_WORDS(g->results->words + 9, 2);
}

TRAP(bound_from_last_to_first_over_another_layout)
{
    struct set *other = SET({0, UNIFORM_BUFFER});
    struct pipeline *pipeline = PIPELINE("second_set.comp", .sets = {set_of_words(g, 4, 10)}, .push_size = 4);
    bind_sets(g, describe_pipeline(g, (struct pipeline_params){"first_set.comp", .sets = {other, other}, true}));
    bind_set(g, pipeline, 1, pipeline->sets[1]);
    bind_set(g, pipeline, 0, pipeline->sets[0]);
    launch_into(g, pipeline, 0);
    submit(g);
    EXPECT_RESULTS(10);
}

/* Binding set 0 with a layout that differs there unbinds set 1. */
CASE(disturbed_set, .breaks = "08600")
{
    struct pipeline *pipeline = PIPELINE("second_set.comp", .sets = {set_of_words(g, 4, 10)}, .push_size = 4);
    struct pipeline_params other = {"first_set.comp", .sets = {SET({0, UNIFORM_BUFFER})}, true, .push_size = 4};
    bind_sets(g, pipeline);
    if (g->faulty) {
        bind_sets(g, describe_pipeline(g, other));
        bind_set(g, pipeline, 0, g->standard_set);
        expect_report("descriptor-unwritten @read set=1");
    }
    launch_into(g, pipeline, 0);
    submit(g);
    EXPECT_RESULTS(TWIN(10, 0));
}

/* shader unused_set_zero.comp
#version 450
layout(set = 1, binding = 0) buffer Results { uint results[]; };
void main()
{
    results[0] = 5;
}
*/
TRAP(unused_set_zero)
{
    struct pipeline *pipeline = PIPELINE(.sets = {g->standard_set});
    vkCmdBindPipeline(commands(g), pipeline->bind_point, pipeline->handle);
    bind_set(g, pipeline, 1, g->standard_set);
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(5);
}

/* shader every_slot.comp
layout(set = 7, binding = 0) buffer Data { uint data[]; };
void main()
{
    results[0] = data[inputs[0]]; // FAULT buffer-bounds set=7
}
*/
CASE(every_slot)
{
    struct pipeline_params params = {0};
    if (g->properties.limits.maxBoundDescriptorSets < 8)
        unsupported("the device binds under 8 sets");
    for (uint32_t i = 0; i < 7; i++)
        params.sets[i] = set_of_words(g, 4, 10 * i);
    SET_INPUTS(TWIN(3, 4));
    run(g, make_pipeline(g, params), 1);
    EXPECT_RESULTS(TWIN(63, 0));
}

/* shader for_two_bind_points_at_once.frag
layout(set = 1, binding = 0) readonly buffer Data { uint data[]; };
layout(location = 0) out uint color;
void main()
{
    color = data[inputs[0]]; // FAULT buffer-bounds stage=fragment
}
*/
CASE(for_two_bind_points_at_once, .needs = "VK_KHR_maintenance6 maintenance6")
{
    struct set *set = set_of_words(g, 4, 10);
    struct pipeline *draw = PIPELINE(.sets = {set}, .push_size = 4);
    struct pipeline *compute = PIPELINE("second_set.comp", .layout = draw->layout);
    SET_INPUTS(TWIN(3, 4));
    CALL(vkCmdBindDescriptorSets2KHR, commands(g),
         &(VkBindDescriptorSetsInfo){VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO, NULL,
                                     VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT, draw->layout, 0, 2,
                                     (VkDescriptorSet[]){g->standard_set->handle, set->handle}});
    launch_into(g, compute, 0);
    vkCmdBindPipeline(commands(g), draw->bind_point, draw->handle);
    launch(g, draw, 3);
    submit(g);
    EXPECT_RESULTS(TWIN(13, 0));
    EXPECT_WORDS(read_image(g, draw->target), TWIN(13, 0));
    if (g->faulty)
        expect_report("buffer-bounds @read stage=compute");
}

CASE(pushed_with_the_second_form, .needs = "VK_KHR_push_descriptor VK_KHR_maintenance6 maintenance6")
{
    struct set *set =
        make_set(g, BINDINGS({0, STORAGE_BUFFER}), VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
    struct pipeline *pipeline = PIPELINE("second_set.comp", .sets = {set}, .push_size = 4);
    VkWriteDescriptorSet write = describe_write(set, 0, 0);
    write.pBufferInfo = &(VkDescriptorBufferInfo){make_counting_buffer(g, 16, 10)->handle, 0, TWIN(16, 12)};
    SET_INPUTS(3);
    bind_sets(g, pipeline);
    CALL(vkCmdPushDescriptorSet2KHR, commands(g),
         &(VkPushDescriptorSetInfo){VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO, NULL, VK_SHADER_STAGE_COMPUTE_BIT,
                                    pipeline->layout, 1, 1, &write});
    launch_into(g, pipeline, 0);
    submit(g);
    EXPECT_RESULTS(TWIN(13, 0));
    if (g->faulty)
        expect_report("buffer-bounds @read limit=12");
}
