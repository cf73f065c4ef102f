/* Every way to fill a descriptor reaches the table that shaders read. */
#include "harness.h"

#define PUSH_DESCRIPTORS BINDLESS "VK_KHR_push_descriptor "
#define READ_BUFFERS(set) PIPELINE(.shaders = "read_buffers.comp", .sets = {set})
#define SAMPLE_TEXTURES(set) PIPELINE(.shaders = "sample_textures.comp", .sets = {set})

/* Two words: `value` and the next number. */
static VkDescriptorBufferInfo two_words(struct gpu *g, uint32_t value)
{
    return (VkDescriptorBufferInfo){make_counting_buffer(g, 8, value)->handle, 0, VK_WHOLE_SIZE};
}

static void write_buffers(struct gpu *g, const struct set *set, uint32_t index, uint32_t count,
                          const VkDescriptorBufferInfo *buffers)
{
    VkWriteDescriptorSet write = describe_write(set, 0, index);
    write.descriptorType = STORAGE_BUFFER;
    write.descriptorCount = count;
    write.pBufferInfo = buffers;
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
}

static void copy(struct gpu *g, const struct set *from, uint32_t from_index, const struct set *to, uint32_t count)
{
    VkCopyDescriptorSet info = {
        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, NULL, from->handle, 0, from_index, to->handle, 0, 0, count};
    vkUpdateDescriptorSets(g->device, 0, NULL, 1, &info);
}

static VkDescriptorUpdateTemplate make_template(struct gpu *g, const struct set *set, VkPipelineLayout push_layout,
                                                VkDescriptorUpdateTemplateEntry entry)
{
    VkDescriptorUpdateTemplateCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
        .descriptorUpdateEntryCount = 1,
        .pDescriptorUpdateEntries = &entry,
        .templateType = push_layout ? VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS
                                    : VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,
        .descriptorSetLayout = set->layout,
        .pipelineBindPoint = VK_PIPELINE_BIND_POINT_COMPUTE,
        .pipelineLayout = push_layout,
        .set = 1,
    };
    VkDescriptorUpdateTemplate handle;
    CHECK(vkCreateDescriptorUpdateTemplate(g->device, &info, NULL, &handle));
    OWN(vkDestroyDescriptorUpdateTemplate, handle);
    return handle;
}

/* ---- Writes, copies and templates ---- */

CASE(write_covers_written_and_unwritten, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_BUFFER, 4, PARTIALLY_BOUND});
    write_range(g, set, 0, 1, make_buffer(g, 4), 0, 4);
    write_buffers(g, set, 0, 3, (VkDescriptorBufferInfo[]){two_words(g, 10), two_words(g, 20), two_words(g, 30)});
    SET_INPUTS(0, 1, 1, 1, TWIN(2, 3), 1);
    run(g, READ_BUFFERS(set), 3);
    EXPECT_RESULTS(11, 21, TWIN(31, 0));
    if (g->faulty)
        expect_report("descriptor-unwritten @access index=3");
}

/* shader two_bindings.comp
layout(set = 1, binding = 0) buffer First { uint word; } first[2];
layout(set = 1, binding = 1) buffer Second { uint word; } second[2];
void main()
{
    results[0] = first[1].word;
    results[1] = second[inputs[0]].word; // FAULT descriptor-unwritten binding=1 index=1
}
*/
static void read_two_bindings(struct gpu *g, struct set *set)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.shaders = "two_bindings.comp", .sets = {set}), 1);
    EXPECT_RESULTS(10, TWIN(20, 0));
}

static struct set *make_two_bindings(struct gpu *g)
{
    return SET({1, STORAGE_BUFFER, 2, PARTIALLY_BOUND}, {0, STORAGE_BUFFER, 2, PARTIALLY_BOUND});
}

CASE(write_spills_into_next_binding, .needs = BINDLESS)
{
    struct set *set = make_two_bindings(g);
    write_buffers(g, set, 1, 2, (VkDescriptorBufferInfo[]){two_words(g, 10), two_words(g, 20)});
    read_two_bindings(g, set);
}

CASE(copy_spills_into_next_binding, .needs = BINDLESS)
{
    struct set *source = SET({0, STORAGE_BUFFER, 5, PARTIALLY_BOUND}), *set = make_two_bindings(g);
    write_buffers(g, source, 2, 2, (VkDescriptorBufferInfo[]){two_words(g, 10), two_words(g, 20)});
    write_buffer(g, set, 1, 1, make_buffer(g, 4)); /* The copy makes it unwritten again. */
    copy(g, source, 1, set, 4);
    read_two_bindings(g, set);
}

CASE(template_spills_into_next_binding, .needs = BINDLESS)
{
    struct set *set = make_two_bindings(g);
    const struct {
        uint64_t other;
        VkDescriptorBufferInfo buffer;
    } data[] = {{1, two_words(g, 10)}, {2, two_words(g, 20)}};
    VkDescriptorUpdateTemplateEntry entry = {0, 1, 2, STORAGE_BUFFER, sizeof(uint64_t), sizeof(data[0])};
    vkUpdateDescriptorSetWithTemplate(g->device, set->handle, make_template(g, set, VK_NULL_HANDLE, entry), data);
    read_two_bindings(g, set);
}

CASE(copy_keeps_the_range, .needs = BINDLESS)
{
    struct set *source = SET({0, STORAGE_BUFFER}), *set = SET({0, STORAGE_BUFFER});
    write_range(g, source, 0, 0, make_counting_buffer(g, 64, 5), 0, 12);
    copy(g, source, 0, set, 1);
    write_buffer(g, source, 0, 0, make_buffer(g, 64));
    SET_INPUTS(0, TWIN(2, 3));
    run(g, READ_BUFFERS(set), 1);
    EXPECT_RESULTS(TWIN(7, 0));
    if (g->faulty)
        expect_report("buffer-bounds @access index=12 limit=12");
}

CASE(whole_size_starts_at_the_offset, .needs = BINDLESS)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC});
    write_range(g, set, 0, 0, make_counting_buffer(g, 264, 0), 256, VK_WHOLE_SIZE);
    struct pipeline *pipeline = READ_BUFFERS(set);
    SET_INPUTS(0, TWIN(1, 2));
    vkCmdBindPipeline(commands(g), pipeline->bind_point, pipeline->handle);
    vkCmdBindDescriptorSets(commands(g), pipeline->bind_point, pipeline->layout, 0, 2,
                            (VkDescriptorSet[]){g->standard_set->handle, set->handle}, 1, &(uint32_t){0});
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(65, 0));
    if (g->faulty)
        expect_report("buffer-bounds @access index=8 limit=8");
}

/* ---- When ---- */

CASE(written_between_two_submissions, .needs = BINDLESS "descriptorBindingStorageBufferUpdateAfterBind")
{
    struct set *set = SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND | UPDATE_AFTER_BIND});
    struct pipeline *pipeline = READ_BUFFERS(set);
    VkDescriptorBufferInfo buffers[] = {two_words(g, 10), two_words(g, 20)};
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    VkCommandBuffer recorded = end_commands(g);

    write_buffers(g, set, 0, 1, &buffers[0]);
    SET_INPUTS(TWIN(0, 1), 0);
    submit_commands(g, recorded);
    EXPECT_RESULTS(TWIN(10, 0));
    write_buffers(g, set, 1, 1, &buffers[1]);
    SET_INPUTS(1, 0);
    submit_commands(g, recorded);
    EXPECT_RESULTS(20);
    if (g->faulty)
        expect_report("descriptor-unwritten @access index=1 count=1");
}

CASE(unused_slot_written_while_pending, .needs = BINDLESS "descriptorBindingUpdateUnusedWhilePending timelineSemaphore")
{
    struct set *set =
        SET({0, STORAGE_BUFFER, 3, PARTIALLY_BOUND | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT});
    VkDescriptorBufferInfo buffers[] = {two_words(g, 10), two_words(g, 20)};
    write_buffers(g, set, 0, 1, &buffers[0]);
    struct pipeline *pipeline = READ_BUFFERS(set);
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    VkSemaphore gate = submit_held(g);
    write_buffers(g, set, 1, 1, &buffers[1]);
    release_held(g, gate);
    EXPECT_RESULTS(10);

    SET_INPUTS(TWIN(1, 2), 0);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(20, 0));
    if (g->faulty)
        expect_report("descriptor-unwritten @access index=2");
}

static void allocate_again(struct gpu *g, struct set *set, uint32_t count)
{
    CHECK(vkResetDescriptorPool(g->device, set->pool, 0));
    VkDescriptorSetVariableDescriptorCountAllocateInfo variable = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, NULL, 1, &count};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, count ? &variable : NULL,
                                        set->pool, 1, &set->layout};
    CHECK(vkAllocateDescriptorSets(g->device, &info, &set->handle));
}

CASE(variable_count_chosen_after_the_pipeline, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_BUFFER, 16, PARTIALLY_BOUND, .variable_count = 1});
    struct pipeline *pipeline = READ_BUFFERS(set);
    allocate_again(g, set, 3);
    write_buffers(g, set, 2, 1, (VkDescriptorBufferInfo[]){two_words(g, 30)});
    SET_INPUTS(TWIN(2, 3), 0);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(30, 0));
    if (g->faulty)
        expect_report("descriptor-index @access index=3 limit=3");
}

CASE(new_set_in_an_old_place, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND});
    VkDescriptorBufferInfo buffers[] = {two_words(g, 10), two_words(g, 20)};
    write_buffers(g, set, 0, 2, buffers);
    allocate_again(g, set, 0);
    write_buffers(g, set, 1, 1, buffers);
    SET_INPUTS(TWIN(1, 0), 0);
    run(g, READ_BUFFERS(set), 1);
    EXPECT_RESULTS(TWIN(10, 0));
    if (g->faulty)
        expect_report("descriptor-unwritten @access index=0");
}

CASE(set_never_bound, .needs = BINDLESS, .breaks = "08600", .lavapipe_only = true)
{
    struct set *set = SET({0, STORAGE_BUFFER, 4, PARTIALLY_BOUND});
    write_buffers(g, set, 3, 1, (VkDescriptorBufferInfo[]){two_words(g, 10)});
    struct pipeline *pipeline = READ_BUFFERS(set);
    pipeline->sets[1] = TWIN(set, NULL);
    SET_INPUTS(3, 0);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(10, 0));
    if (g->faulty)
        expect_report("descriptor-unwritten @access set=1");
}

/* ---- Kinds of descriptor ---- */

/* shader immutable_samplers.comp
layout(set = 1, binding = 0) uniform sampler alone;
layout(set = 1, binding = 1) uniform usampler2D combined[2];
layout(set = 1, binding = 1) uniform sampler halves[2];
layout(set = 1, binding = 5) uniform utexture2D image;
void main()
{
    results[0] = textureLod(usampler2D(image, alone), vec2(0.5), 0).x;
    results[1] = textureLod(usampler2D(image, halves[1]), vec2(0.5), 0).x;
    results[2] = textureLod(combined[inputs[0]], vec2(0.5), 0).x; // FAULT descriptor-unwritten binding=1 index=1
}
*/
CASE(immutable_samplers, .needs = BINDLESS)
{
    VkSampler samplers[] = {make_sampler(g, NULL), make_sampler(g, NULL)};
    struct set *set = SET({0, SAMPLER, .immutable_samplers = samplers},
                          {1, COMBINED_IMAGE, 2, PARTIALLY_BOUND, .immutable_samplers = samplers}, {5, SAMPLED_IMAGE});
    write_view(g, set, 1, 0, IMAGE(.value = 4)->view, (VkSampler)0xBAD); /* The sampler is ignored. */
    write_image(g, set, 5, 0, IMAGE(.value = 9));
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(9, 9, TWIN(4, 0));
}

TRAP(sampler_and_layout_replaced_by_their_like, .needs = BINDLESS "maintenance4")
{
    VkSampler old_sampler = make_sampler(g, NULL);
    struct set *old_set = SET({0, COMBINED_IMAGE, .immutable_samplers = &old_sampler});
    struct pipeline *pipeline = SAMPLE_TEXTURES(old_set);
    DESTROY(old_set->pool);
    DESTROY(old_set->layout);
    DESTROY(old_sampler);

    pipeline->sets[1] = SET({0, COMBINED_IMAGE, .immutable_samplers = &(VkSampler){make_sampler(g, NULL)}});
    write_view(g, pipeline->sets[1], 0, 0, IMAGE(.value = 6)->view, VK_NULL_HANDLE);
    run(g, pipeline, 1);
    EXPECT_RESULTS(6);
}

/* shader inline_blocks.comp
layout(set = 1, binding = 0) uniform Unwritten { uint word; } unwritten;
layout(set = 1, binding = 1) uniform Written { uvec4 rows[4]; } written;
layout(set = 1, binding = 2) buffer After { uint word; } after;
void main()
{
    results[0] = written.rows[inputs[0]].y; // FAULT buffer-bounds binding=1 limit=32
    results[1] = after.word;
    results[2] = unwritten.word;
}
*/
CASE(inline_blocks, .needs = "inlineUniformBlock")
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 16},
                          {1, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 32}, {2, STORAGE_BUFFER});
    write_range(g, set, 2, 0, make_counting_buffer(g, 4, 3), 0, 4);
    const uint32_t words[] = {40, 41};
    VkWriteDescriptorSet write = describe_write(set, 1, 16);
    write.descriptorCount = sizeof(words);
    write.pNext = &(VkWriteDescriptorSetInlineUniformBlock){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                            NULL, sizeof(words), words};
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
    SET_INPUTS(TWIN(1, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(41, 0), 3);
}

CASE(mutable_has_the_type_last_written, .needs = BINDLESS "VK_EXT_mutable_descriptor_type mutableDescriptorType")
{
    VkMutableDescriptorTypeListEXT list = {2, (VkDescriptorType[]){STORAGE_BUFFER, SAMPLED_IMAGE}};
    VkMutableDescriptorTypeCreateInfoEXT types = {VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, NULL, 1,
                                                  &list};
    struct set *set = make_set(g, BINDINGS({0, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 2, PARTIALLY_BOUND}), 0, &types);
    set->bindings[0].type = SAMPLED_IMAGE;
    struct image *replaced = IMAGE();
    write_image(g, set, 0, 0, replaced);
    write_buffers(g, set, 0, 2, (VkDescriptorBufferInfo[]){two_words(g, 10), two_words(g, 20)});
    write_image(g, set, 0, 1, IMAGE());
    DESTROY(replaced->view);
    SET_INPUTS(TWIN(0, 1), 1);
    run(g, READ_BUFFERS(set), 1);
    EXPECT_RESULTS(TWIN(11, 0));
    if (g->faulty)
        expect_report("descriptor-mismatch @access index=1");
}

/* ---- Push descriptors ---- */

/* shader pushed.comp
layout(set = 1, binding = 0) buffer Source { uint words[]; } sources[2];
layout(push_constant) uniform Command { uint result; };
void main()
{
    results[result] = sources[0].words[0] + sources[1].words[1]; // @access
}
*/
static struct set *make_push_set(struct gpu *g)
{
    return make_set(g, BINDINGS({0, STORAGE_BUFFER, 2}), VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
}

static void push_buffer(struct gpu *g, const struct pipeline *pipeline, uint32_t index, VkDescriptorBufferInfo buffer)
{
    VkWriteDescriptorSet write = describe_write(pipeline->sets[1], 0, index);
    write.pBufferInfo = &buffer;
    CALL(vkCmdPushDescriptorSetKHR, commands(g), pipeline->bind_point, pipeline->layout, 1, 1, &write);
}

CASE(each_command_keeps_what_was_pushed, .needs = PUSH_DESCRIPTORS)
{
    struct pipeline *pipeline = PIPELINE(.shaders = "pushed.comp", .sets = {make_push_set(g)}, .push_size = 4);
    bind_pipeline(g, pipeline);
    push_buffer(g, pipeline, 0, two_words(g, 100));
    const char *const names[] = {"first", "second", "third"};
    for (uint32_t command = 0; command < COUNT_OF(names); command++) {
        VkDescriptorBufferInfo buffer = two_words(g, 10 * command);
        buffer.range = g->faulty && command == 1 ? 4 : 8;
        SET_NAME(BUFFER, buffer.buffer, names[command]);
        push_buffer(g, pipeline, 1, buffer);
        PUSH(pipeline, command);
        launch(g, pipeline, 1);
    }
    submit(g);
    EXPECT_RESULTS(101, TWIN(111, 100), 121);
    if (g->faulty)
        expect_report("buffer-bounds @access limit=4 resource=second");
}

CASE(pushed_with_a_template, .needs = PUSH_DESCRIPTORS, .lavapipe_only = true)
{
    struct set *set = make_push_set(g);
    struct pipeline *pipeline = PIPELINE(.shaders = "pushed.comp", .sets = {set}, .push_size = 4);
    VkDescriptorUpdateTemplateEntry entry = {0, 0, TWIN(2, 1), STORAGE_BUFFER, 0, sizeof(VkDescriptorBufferInfo)};
    const VkDescriptorBufferInfo buffers[] = {two_words(g, 100), two_words(g, 10)};
    bind_pipeline(g, pipeline);
    CALL(vkCmdPushDescriptorSetWithTemplateKHR, commands(g), make_template(g, set, pipeline->layout, entry),
         pipeline->layout, 1, buffers);
    PUSH(pipeline, 0);
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(111, 100));
    if (g->faulty)
        expect_report("descriptor-unwritten @access index=1");
}
