/* VK_EXT_descriptor_buffer, where the layout gives the counts and the driver the ranges. */
#include "harness.h"

#define DESCRIPTOR_BUFFERS .needs = BINDLESS "VK_EXT_descriptor_buffer descriptorBuffer bufferDeviceAddress "

enum {
    SET_SPACING = 2048
};

/* Set 0 is like the standard one, and set 1 is the case's. */
struct described {
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes;
    struct buffer *memory;
    struct set *sets[2];
};

static const VkBufferUsageFlags usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                        VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT |
                                        VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT;

static void put(struct gpu *g, const struct described *all, uint32_t set, uint32_t binding, uint32_t index, size_t size,
                VkDescriptorDataEXT data)
{
    VkDeviceSize offset;
    CALL(vkGetDescriptorSetLayoutBindingOffsetEXT, g->device, all->sets[set]->layout, binding, &offset);
    VkDescriptorGetInfoEXT info = {VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, NULL,
                                   all->sets[set]->bindings[binding].type, data};
    CALL(vkGetDescriptorEXT, g->device, &info, size,
         (char *)all->memory->words + (size_t)set * SET_SPACING + offset + index * size);
}

/* A NULL buffer gives a null descriptor. */
static void put_range(struct gpu *g, const struct described *all, uint32_t set, uint32_t binding, uint32_t index,
                      const struct buffer *buffer, VkDeviceSize range)
{
    const VkPhysicalDeviceDescriptorBufferPropertiesEXT *sizes = &all->sizes;
    size_t size = is_needed(g, "robustBufferAccess") ? sizes->robustStorageBufferDescriptorSize
                                                     : sizes->storageBufferDescriptorSize;
    if (all->sets[set]->bindings[binding].type == UNIFORM_BUFFER)
        size = sizes->uniformBufferDescriptorSize;
    VkDescriptorAddressInfoEXT bytes = {VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, NULL,
                                        buffer ? buffer->address : 0, range};
    put(g, all, set, binding, index, size, (VkDescriptorDataEXT){.pStorageBuffer = buffer ? &bytes : NULL});
}

static struct described describe(struct gpu *g, const struct binding *bindings, size_t count)
{
    const VkDescriptorSetLayoutCreateFlags flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
    struct described all = {{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT},
                            make_buffer_for(g, 2 * (VkDeviceSize)SET_SPACING, usage)};
    vkGetPhysicalDeviceProperties2(
        g->physical_device, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &all.sizes});
    all.sets[0] = make_set(g, BINDINGS({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER}), flags, NULL);
    all.sets[1] = make_set(g, bindings, count, flags, NULL);
    put_range(g, &all, 0, 0, 0, g->results, g->results->size);
    put_range(g, &all, 0, 1, 0, g->inputs, g->inputs->size);
    return all;
}

static void run_described(struct gpu *g, const struct described *all, const char *shaders, uint32_t count)
{
    struct pipeline *pipeline = PIPELINE(shaders, .sets = {all->sets[0], all->sets[1]}, .no_standard_set = true,
                                         .flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT);
    VkDescriptorBufferBindingInfoEXT binding = {VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, NULL,
                                                all->memory->address, usage};
    CALL(vkCmdBindDescriptorBuffersEXT, commands(g), 1, &binding);
    CALL(vkCmdSetDescriptorBufferOffsetsEXT, commands(g), pipeline->bind_point, pipeline->layout, 0, 2,
         (uint32_t[]){0, 0}, (VkDeviceSize[]){0, SET_SPACING});
    run(g, pipeline, count);
}

/* shader buffers.comp
layout(local_size_x = 2) in;
layout(set = 1, binding = 0) buffer Words { uint words[]; } buffers[];
void main()
{
    results[ID] = atomicAdd(buffers[nonuniformEXT(inputs[ID])].words[inputs[2]], 100); // @add
}
*/
/* Buffer 0 has a range of four words, and buffer 1 of two. */
static const uint32_t *add_to_buffers(struct gpu *g, uint32_t element, uint32_t word)
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER, 2}));
    struct buffer *second = make_counting_buffer(g, 64, 20);
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 10), 16);
    put_range(g, &all, 1, 0, 1, second, 8);
    SET_INPUTS(0, element, word);
    run_described(g, &all, "buffers.comp", 1);
    return second->words;
}

CASE(buffer_index, DESCRIPTOR_BUFFERS, ALL_BUILDS)
{
    EXPECT_WORDS(add_to_buffers(g, TWIN(1, 50000000), 0), TWIN(120, 20));
    EXPECT_RESULTS(10, TWIN(20, 0));
    if (g->faulty)
        expect_report("descriptor-index @add index=50000000 limit=2");
}

CASE(each_element_has_its_own_range, DESCRIPTOR_BUFFERS, ALL_BUILDS)
{
    const uint32_t *words = add_to_buffers(g, 1, TWIN(1, 2));
    EXPECT_RESULTS(TWIN(11, 12), TWIN(21, 0));
    EXPECT_WORDS(words, 20, TWIN(121, 21), 22);
    if (g->faulty)
        expect_report("buffer-bounds @add index=8 limit=8 element=1 count=1");
}

TRAP(robust_overrun, DESCRIPTOR_BUFFERS "robustBufferAccess")
{
    EXPECT(add_to_buffers(g, 1, 100)[15] == 35);
}

TRAP(null_descriptor, DESCRIPTOR_BUFFERS "VK_EXT_robustness2 nullDescriptor")
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER, 2}));
    put_range(g, &all, 1, 0, 0, NULL, 0);
    SET_INPUTS(0, 0, 100);
    run_described(g, &all, "buffers.comp", 1);
    EXPECT_RESULTS(0, 0);
}

/* shader range_ends_inside_a_word.comp
#extension GL_EXT_shader_16bit_storage : require
layout(set = 1, binding = 0) buffer Halves { uint16_t halves[]; };
void main()
{
    results[0] = uint(halves[inputs[0]]); // FAULT buffer-bounds index=8
}
*/
CASE(range_ends_inside_a_word, DESCRIPTOR_BUFFERS "storageBuffer16BitAccess")
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER}));
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 20), 6);
    SET_INPUTS(TWIN(2, 4));
    run_described(g, &all, NULL, 1);
    EXPECT_RESULTS(TWIN(21, 0));
}

/* shader old_buffer_block.comp target=vulkan1.0
layout(set = 1, binding = 0) buffer Fixed { uint first; uvec4 last; };
void main()
{
    results[0] = first;
    results[1] = last.w; // FAULT buffer-bounds index=28 limit=28
}
*/
CASE(old_buffer_block, DESCRIPTOR_BUFFERS)
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER}));
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 20), TWIN(32, 28));
    run_described(g, &all, NULL, 1);
    EXPECT_RESULTS(20, TWIN(27, 0));
}

/* shader chosen_pointer.comp
OpCapability VariablePointers
%first = OpVariable %Words_pointer StorageBuffer
OpDecorate %first DescriptorSet 1
OpDecorate %first Binding 0
; main
%is_first = OpIEqual %bool %input %u1
%in_first = OpAccessChain %word_pointer %first %u0 %u2
%in_inputs = OpAccessChain %word_pointer %inputs %u0 %u2
%chosen = OpSelect %word_pointer %is_first %in_first %in_inputs
%value = OpLoad %uint %chosen ; FAULT buffer-bounds index=8 limit=8
OpStore %result_pointer %value
*/
CASE(chosen_pointer, DESCRIPTOR_BUFFERS "variablePointers variablePointersStorageBuffer")
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER}));
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 20), TWIN(12, 8));
    SET_INPUTS(0, 1, 5);
    run_described(g, &all, NULL, 2);
    EXPECT_RESULTS(5, TWIN(22, 0));
}

/* shader uniform_index.comp
layout(set = 1, binding = 0) uniform Block { uint value; } blocks[];
void main()
{
    results[0] = blocks[inputs[0]].value; // FAULT descriptor-index index=1 limit=1
}
*/
CASE(uniform_index, DESCRIPTOR_BUFFERS)
{
    struct described all = describe(g, BINDINGS({0, UNIFORM_BUFFER}));
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 16, 20), 16);
    SET_INPUTS(TWIN(0, 1));
    run_described(g, &all, NULL, 1);
    EXPECT_RESULTS(TWIN(20, 0));
    expect_stderr("a uniform buffer's range is unknown");
}

/* shader images.comp
layout(set = 1, binding = 0) uniform utexture2D textures[];
uint fetch(utexture2D image)
{
    return texelFetch(image, ivec2(0), 0).x; // FAULT descriptor-index index=2 limit=2
}
void main()
{
    results[0] = fetch(textures[inputs[0]]);
    results[1] = texelFetch(textures[1], ivec2(inputs[1], 0), 0).x; // FAULT texel-bounds index=4 limit=4
}
*/
CASE(images, DESCRIPTOR_BUFFERS)
{
    struct described all = describe(g, BINDINGS({0, SAMPLED_IMAGE, 2}));
    VkDescriptorImageInfo image = {VK_NULL_HANDLE, IMAGE(.value = 11)->view, VK_IMAGE_LAYOUT_GENERAL};
    put(g, &all, 1, 0, 1, all.sizes.sampledImageDescriptorSize, (VkDescriptorDataEXT){.pSampledImage = &image});
    SET_INPUTS(TWIN(1, 2), TWIN(3, 4));
    run_described(g, &all, NULL, 1);
    EXPECT_RESULTS(TWIN(11, 0), TWIN(11, 0));
}

/* ---- What a slot holds ---- */

#define CONTENTS DESCRIPTOR_BUFFERS, .options = "--enable descriptor-contents"

/* shader slots.comp
layout(set = 1, binding = 0) uniform utexture2D textures[];
void main()
{
    results[0] = texelFetch(textures[inputs[0]], ivec2(0), 0).x; // FAULT element=1
}
*/
/* Element 0 holds a texture. The faulty twin reads element 1, which holds `other` if there is one. */
static void fetch_from_slot(struct gpu *g, const struct image *other)
{
    struct described all = describe(g, BINDINGS({0, SAMPLED_IMAGE, 2}));
    const struct image *images[] = {IMAGE(.value = 11), other};
    for (uint32_t i = 0; i < 2 && images[i]; i++) {
        VkDescriptorImageInfo image = {VK_NULL_HANDLE, images[i]->view, VK_IMAGE_LAYOUT_GENERAL};
        put(g, &all, 1, 0, i, all.sizes.sampledImageDescriptorSize, (VkDescriptorDataEXT){.pSampledImage = &image});
    }
    SET_INPUTS(TWIN(0, 1));
    run_described(g, &all, "slots.comp", 1);
    EXPECT_RESULTS(TWIN(11, 0));
}

CASE(empty_slot, CONTENTS, ALL_BUILDS)
{
    faults_are("descriptor-unwritten");
    fetch_from_slot(g, NULL);
}

CASE(slot_of_another_shape, CONTENTS)
{
    faults_are("descriptor-mismatch");
    fetch_from_slot(g, IMAGE(.shape = SHAPE_3D));
}

/* shader uniform_range.comp
layout(set = 1, binding = 0) uniform Block { uvec4 rows[4]; };
void main()
{
    results[0] = rows[inputs[0]].w; // FAULT buffer-bounds limit=32
}
*/
CASE(uniform_range, CONTENTS, ALL_BUILDS)
{
    struct described all = describe(g, BINDINGS({0, UNIFORM_BUFFER}));
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 20), 32);
    SET_INPUTS(TWIN(1, 2));
    run_described(g, &all, NULL, 1);
    EXPECT_RESULTS(TWIN(27, 0));
}

/* Programs keep descriptors in their own memory, and copy them into place. */
TRAP(copied_bytes_are_recognized, CONTENTS)
{
    struct described all = describe(g, BINDINGS({0, STORAGE_BUFFER, 2}));
    size_t size = all.sizes.storageBufferDescriptorSize;
    char *set = (char *)all.memory->words + SET_SPACING;
    put_range(g, &all, 1, 0, 0, make_counting_buffer(g, 64, 10), 16);
    memcpy(set + size, set, size);
    memset(set, 0xFF, size);
    SET_INPUTS(1, 1);
    run_described(g, &all, "buffers.comp", 1);
    EXPECT(g->results->words[0] + g->results->words[1] == 10 + 110);
}
