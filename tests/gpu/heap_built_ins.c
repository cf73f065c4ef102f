/* Shaders that take their descriptors from the heaps themselves. */
#include "heaps.h"

static struct heaps *make_two_textures(struct gpu *g)
{
    struct heaps *heaps = make_heaps(g, 3, 2);
    put_image(g, heaps, 1, SAMPLED_IMAGE, IMAGE(.value = 11));
    put_image(g, heaps, 2, SAMPLED_IMAGE, IMAGE(.value = 12));
    return heaps;
}

/* shader fetch.comp
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform utexture2D textures[];
void main()
{
    results[ID] = texelFetch(textures[inputs[ID]], ivec2(0), 0).x; // @fetch
}
*/
static void fetch_with(struct gpu *g, const struct heaps *heaps, uint32_t bad_index)
{
    SET_INPUTS(1, TWIN(2, bad_index));
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, "fetch.comp", NULL), 2);
    EXPECT_RESULTS(11, TWIN(12, 0));
    if (g->faulty)
        expect_report("descriptor-index @fetch index=%u vuid~11309 \"resource heap\"", bad_index);
}

CASE(index_into_reserved_range, HEAPS, ALL_BUILDS)
{
    fetch_with(g, make_two_textures(g), 3);
}

CASE(index_far_past_heap, HEAPS)
{
    fetch_with(g, make_two_textures(g), 10000000);
}

CASE(index_that_wraps_into_heap, HEAPS)
{
    struct heaps *heaps = make_two_textures(g);
    fetch_with(g, heaps, (uint32_t)((1ULL << 32) / heaps->image_size) + 1);
}

CASE(descriptor_that_ends_past_heap, HEAPS, .lavapipe_only = true)
{
    struct heaps *heaps = make_two_textures(g);
    heaps->resource_info.heapRange.size = 3 * heaps->image_size + 4;
    heaps->resource_info.reservedRangeOffset = heaps->resource_info.reservedRangeSize = 0;
    fetch_with(g, heaps, 3);
}

CASE(reserved_range_in_the_middle, HEAPS, .lavapipe_only = true)
{
    struct heaps *heaps = make_heaps(g, 4, 1);
    put_image(g, heaps, 1, SAMPLED_IMAGE, IMAGE(.value = 11));
    put_image(g, heaps, 3, SAMPLED_IMAGE, IMAGE(.value = 13));
    heaps->resource_info.reservedRangeOffset = 2 * heaps->image_size;
    heaps->resource_info.reservedRangeSize = heaps->image_size;
    SET_INPUTS(1, 3, TWIN(1, 2));
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, "fetch.comp", NULL), 3);
    EXPECT_RESULTS(11, 13, TWIN(11, 0));
    if (g->faulty)
        expect_report("descriptor-index @fetch index=2");
}

TRAP(no_heap_is_bound, HEAPS, .breaks = "11308", .lavapipe_only = true)
{
    run(g, heap_pipeline(g, make_two_textures(g), "fetch.comp", NULL), 1);
    EXPECT_RESULTS(UNTOUCHED);
    expect_report("descriptor-index \"its 0 bytes\" reports=3");
}

/* The host never sees what the heap holds. */
CASE(heap_filled_by_a_copy, HEAPS)
{
    struct heaps *staged = make_two_textures(g), *heaps = make_heaps(g, 3, 1);
    VkBufferCopy region = {.size = 3 * heaps->image_size};
    vkCmdCopyBuffer(commands(g), staged->resources->handle, heaps->resources->handle, 1, &region);
    barrier(commands(g));
    fetch_with(g, heaps, 3);
}

CASE(each_command_has_its_own_heap, HEAPS)
{
    struct heaps *small = make_heaps(g, 2, 1), *large = make_two_textures(g);
    struct pipeline *pipeline = heap_pipeline(g, large, "fetch.comp", NULL);
    SET_INPUTS(2);
    bind_heaps(g, TWIN(large, small));
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    bind_heaps(g, large);
    run(g, pipeline, 1);
    EXPECT_RESULTS(12);
    if (g->faulty)
        expect_report("descriptor-index @fetch index=2 count=1");
}

CASE(heaps_inherited_by_secondary, HEAPS)
{
    struct heaps *heaps = make_two_textures(g);
    VkCommandBufferInheritanceDescriptorHeapInfoEXT inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_DESCRIPTOR_HEAP_INFO_EXT, NULL, &heaps->sampler_info,
        &heaps->resource_info};
    VkCommandBufferInheritanceInfo inheritance = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, &inherited};
    VkCommandBuffer secondary = g->recording = make_commands(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    CHECK(vkBeginCommandBuffer(
        secondary, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, 0, &inheritance}));
    struct pipeline *pipeline = heap_pipeline(g, heaps, "fetch.comp", NULL);
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 2);
    end_commands(g);

    SET_INPUTS(1, TWIN(2, 3));
    bind_heaps(g, heaps);
    vkCmdExecuteCommands(commands(g), 1, &secondary);
    submit(g);
    EXPECT_RESULTS(11, TWIN(12, 0));
    if (g->faulty)
        expect_report("descriptor-index @fetch index=3");
}

/* shader with_sets.comp
layout(push_constant) uniform Push { uint index; };
void main()
{
    results[index] = 7; // @sets
}
*/
CASE(between_heaps_and_sets, HEAPS)
{
    struct heaps *heaps = make_two_textures(g);
    struct pipeline *with_sets = PIPELINE("with_sets.comp", .push_size = 4);
    struct pipeline *with_heaps = heap_pipeline(g, heaps, "fetch.comp", NULL);
    SET_INPUTS(1, TWIN(2, 3));
    for (uint32_t round = 0; round < 2; round++) {
        bind_pipeline(g, with_sets);
        PUSH(with_sets, round ? TWIN(3, STANDARD_WORDS) : 2);
        launch(g, with_sets, 1);
        bind_heaps(g, heaps);
        bind_pipeline(g, with_heaps);
        launch(g, with_heaps, 1 + round);
    }
    submit(g);
    EXPECT_RESULTS(11, TWIN(12, 0), 7, TWIN(7, UNTOUCHED));
    if (g->faulty) {
        expect_report("descriptor-index @fetch index=3");
        expect_report("buffer-bounds @sets");
    }
}

/* shader without_resources.comp
#version 460
shared uint slots[4];
void main()
{
    slots[gl_WorkGroupID.x] = 1;
}
*/
/* shader pushed.comp
layout(push_constant) uniform Push { uint value; };
void main()
{
    results[0] = value;
}
*/
TRAP(heaps_outlast_a_pipeline_that_binds_nothing, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct pipeline *plain = PIPELINE("without_resources.comp", .no_standard_set = true);
    bind_heaps(g, heaps);
    PUSH_DATA(0, 5);
    bind_pipeline(g, plain);
    launch(g, plain, 1);
    run(g, heap_pipeline(g, heaps, "pushed.comp", NULL), 1);
    EXPECT_RESULTS(5);
}

TRAP(heaps_outlast_the_check_of_indirect_arguments, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct buffer *arguments = make_buffer(g, sizeof(VkDispatchIndirectCommand));
    set_words(arguments, WORDS(1, 1, 1));
    bind_pipeline(g, heap_pipeline(g, heaps, "pushed.comp", NULL));
    bind_heaps(g, heaps);
    PUSH_DATA(0, 5);
    vkCmdDispatchIndirect(commands(g), arguments->handle, 0);
    submit(g);
    EXPECT_RESULTS(5);
}

/* shader sampler_index.frag
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform utexture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(location = 0) out uint color;
void main()
{
    color = 1 + texture(usampler2D(textures[1], samplers[inputs[0]]), vec2(0)).x; // FAULT descriptor-index index=2 "sampler heap" stage=fragment
}
*/
CASE(sampler_index, HEAPS STAGE_STORES)
{
    struct heaps *heaps = make_two_textures(g);
    struct pipeline *pipeline = heap_pipeline(g, heaps, NULL, NULL);
    SET_INPUTS(TWIN(1, 2));
    bind_heaps(g, heaps);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(12, 1));
}

/* shader buffers.comp
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) buffer Words { uint words[]; } buffers[];
layout(descriptor_heap) uniform Block { uint value; } blocks[];
void main()
{
    buffers[inputs[0]].words[inputs[1]] = 9; // @store
    results[0] = blocks[inputs[2]].value; // @uniform
    results[1] = buffers[inputs[0]].words.length(); // @length
}
*/
static struct buffer *run_buffers(struct gpu *g, uint32_t storage, uint32_t word, uint32_t uniform)
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    struct buffer *buffer = make_buffer(g, 64);
    put_buffer(g, heaps, 2, STORAGE_BUFFER, buffer, 8);
    put_buffer(g, heaps, 3, UNIFORM_BUFFER, make_counting_buffer(g, 16, 20), 16);
    SET_INPUTS(storage, word, uniform);
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, "buffers.comp", NULL), 1);
    return buffer;
}

CASE(buffer_range, HEAPS, .builds = "plain optimized")
{
    EXPECT_WORDS(run_buffers(g, 2, TWIN(1, 2), 3)->words, 0, TWIN(9, 0), 0);
    EXPECT_RESULTS(20, 2);
    if (g->faulty)
        expect_report("buffer-bounds @store index=8 limit=8 element=2 vuid~11373");
}

CASE(buffer_index, HEAPS)
{
    EXPECT_WORDS(run_buffers(g, TWIN(2, 50000000), 0, TWIN(3, 60000000))->words, TWIN(9, 0));
    EXPECT_RESULTS(TWIN(20, 0), TWIN(2, 0));
    if (g->faulty) {
        expect_report("descriptor-index @store");
        expect_report("descriptor-index @uniform index=60000000");
        expect_report("descriptor-index @length");
    }
}

/* shader neighbours_with_different_ranges.comp
#extension GL_EXT_descriptor_heap : require
layout(local_size_x = 3) in;
layout(descriptor_heap) buffer Words { uint words[]; } buffers[];
void main()
{
    results[ID] = buffers[2 + ID].words[inputs[ID]]; // FAULT buffer-bounds index=4 limit=4 element=4 count=1
}
*/
CASE(neighbours_with_different_ranges, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 3, 1);
    struct buffer *buffer = make_counting_buffer(g, 64, 20);
    put_buffer(g, heaps, 2, STORAGE_BUFFER, buffer, 8);
    put_buffer(g, heaps, 3, STORAGE_BUFFER, buffer, 64);
    put_buffer(g, heaps, 4, STORAGE_BUFFER, buffer, 4);
    SET_INPUTS(1, 15, TWIN(0, 1));
    run_in_heaps(g, heaps, NULL, 1);
    EXPECT_RESULTS(21, 35, TWIN(20, 0));
}

/* shader storage_image.comp
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap, r32ui) uniform uimage2D images[];
void main()
{
    results[0] = imageAtomicAdd(images[inputs[0]], ivec2(0), 1u); // FAULT descriptor-index index=2
    results[1] = imageAtomicAdd(images[1], ivec2(inputs[1], 1), 1u); // FAULT texel-bounds index=4 limit=4
}
*/
CASE(storage_image, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    put_image(g, heaps, 1, STORAGE_IMAGE, IMAGE(.value = 5));
    SET_INPUTS(TWIN(1, 2), TWIN(3, 4));
    run_in_heaps(g, heaps, NULL, 1);
    EXPECT_RESULTS(TWIN(5, 0), TWIN(5, 0));
}

/* shader null_descriptors.comp
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) buffer Words { uint words[]; } buffers[];
layout(descriptor_heap) uniform utexture2D textures[];
void main()
{
    buffers[2].words[inputs[0]] = 9;
    results[0] = buffers[2].words[inputs[0]];
    results[1] = texelFetch(textures[1], ivec2(inputs[0]), 0).x;
}
*/
TRAP(null_descriptors, HEAPS "VK_EXT_robustness2 nullDescriptor")
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    put_buffer(g, heaps, 2, STORAGE_BUFFER, NULL, 0);
    put_image(g, heaps, 1, SAMPLED_IMAGE, NULL);
    SET_INPUTS(100);
    run_in_heaps(g, heaps, NULL, 1);
    EXPECT_RESULTS(0, 0);
}

/* shader pointer_in_push_data.comp
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(push_constant) uniform Push { Words pointer; uint index; };
void main()
{
    results[0] = pointer.words[index]; // FAULT address-bounds
}
*/
CASE(pointer_in_push_data, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct buffer *buffer = make_counting_buffer(g, 16, 30);
    PUSH_DATA(0, ADDRESS(buffer->address), TWIN(3, 4));
    run_in_heaps(g, heaps, NULL, 1);
    EXPECT_RESULTS(TWIN(33, 0));
}

/* shader structured.comp target=vulkan1.1
OpCapability UntypedPointersKHR
OpCapability DescriptorHeapEXT
OpExtension "SPV_EXT_descriptor_heap"
OpExtension "SPV_KHR_untyped_pointers"
OpName %heap "heap"
%heap_pointer = OpTypeUntypedPointerKHR UniformConstant
%buffer_pointer = OpTypeUntypedPointerKHR StorageBuffer
%heap = OpUntypedVariableKHR %heap_pointer UniformConstant
OpDecorate %heap BuiltIn ResourceHeapEXT
%image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%buffer = OpTypeBufferEXT StorageBuffer
%image_size = OpConstantSizeOfEXT %uint %image
%buffer_size = OpConstantSizeOfEXT %uint %buffer
%material_size = OpSpecConstantOp %uint IMul %image_size %u2
%Material = OpTypeStruct %image %buffer
OpMemberDecorate %Material 0 Offset 0
OpMemberDecorateIdEXT %Material 1 OffsetIdEXT %image_size
%images = OpTypeRuntimeArray %image
OpDecorateId %images ArrayStrideIdEXT %material_size
%corner = OpConstantNull %uvec2
%fetch_type = OpTypeFunction %uint %image
%fetch = OpFunction %uint None %fetch_type
%texture = OpFunctionParameter %image
%fetch_entry = OpLabel
%texel = OpImageFetch %uvec4 %texture %corner Lod %u0 ; @image
%red = OpCompositeExtract %uint %texel 0
OpReturnValue %red
OpFunctionEnd
; main
%material = OpUntypedAccessChainKHR %heap_pointer %images %heap %input
%image_slot = OpUntypedAccessChainKHR %heap_pointer %Material %material %u0
%handle = OpLoad %image %image_slot
%from_image = OpFunctionCall %uint %fetch %handle
%buffer_slot = OpUntypedAccessChainKHR %heap_pointer %Material %material %u1
%block = OpBufferPointerEXT %buffer_pointer %buffer_slot
%word = OpUntypedAccessChainKHR %buffer_pointer %Words %block %u0 %id
%from_buffer = OpLoad %uint %word ; @buffer
%sum = OpIAdd %uint %from_image %from_buffer
OpStore %result_pointer %sum
*/
/* Validation takes a size that only the driver knows for 1, and so finds the buffer misaligned. */
#define STRUCTURED HEAPS, .breaks = "11478"

/* Material 1 is an image and a buffer of two words. */
static void run_structured(struct gpu *g, uint32_t images, uint32_t count)
{
    struct heaps *heaps = make_heaps(g, images, 1);
    put_image(g, heaps, 2, SAMPLED_IMAGE, IMAGE(.value = 1));
    put_buffer(g, heaps, 3 * heaps->image_size / heaps->buffer_size, STORAGE_BUFFER, make_counting_buffer(g, 64, 20),
               8);
    SET_INPUTS(1, 1, 1);
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, "structured.comp", NULL), count);
}

CASE(members_past_the_application_part, STRUCTURED)
{
    run_structured(g, TWIN(4, 3), 1);
    EXPECT_RESULTS(TWIN(21, 1));
    if (g->faulty)
        expect_report("descriptor-index @buffer index=1");
}

CASE(handle_passed_to_a_function, STRUCTURED)
{
    run_structured(g, TWIN(4, 2), 1);
    EXPECT_RESULTS(TWIN(21, 0));
    if (g->faulty) {
        expect_report("descriptor-index @image");
        expect_report("descriptor-index @buffer");
    }
}

CASE(untyped_buffer_range, STRUCTURED)
{
    run_structured(g, 4, TWIN(2, 3));
    EXPECT_RESULTS(21, 22, TWIN(UNTOUCHED, 1));
    if (g->faulty)
        expect_report("buffer-bounds @buffer index=8 limit=8");
}
