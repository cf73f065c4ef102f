/* Variables with a set and binding that are mapped to heaps, to push data and to addresses. */
#include "heaps.h"

enum {
    PUSH_DATA_SIZE = 256, /* The least that a device has. */
    WILD = 50000000,
};

/* Images 1 to 3 hold 11 to 13. */
static struct heaps *make_textures(struct gpu *g)
{
    struct heaps *heaps = make_heaps(g, 4, 2);
    for (uint32_t i = 1; i < 4; i++)
        put_image(g, heaps, i, SAMPLED_IMAGE, IMAGE(.value = 10 + i));
    return heaps;
}

static void run_mapped(struct gpu *g, const struct heaps *heaps, const char *shader, const void *mappings)
{
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, shader, mappings), 1);
}

static struct buffer *make_words(struct gpu *g, const uint32_t *words, size_t count)
{
    struct buffer *buffer = make_buffer(g, count * sizeof(*words));
    set_words(buffer, words, count);
    return buffer;
}

/* shader fetch.comp
layout(set = 1, binding = 1) uniform utexture2D textures[];
uint fetch(utexture2D image)
{
    return texelFetch(image, ivec2(0), 0).x; // @passed
}
void main()
{
    results[0] = texelFetch(textures[inputs[0]], ivec2(0), 0).x; // @fetch
    results[1] = fetch(textures[inputs[0]]);
}
*/
static void expect_fetched(struct gpu *g, uint32_t value, const char *report)
{
    EXPECT_RESULTS(TWIN(value, 0), TWIN(value, 0));
    if (g->faulty) {
        expect_report("%s @fetch set=1 binding=1", report);
        expect_report("%s @passed set=1 binding=1", report);
    }
}

static const void *at_constant_offset(struct gpu *g, const struct heaps *heaps)
{
    VkDescriptorSetAndBindingMappingEXT mapping =
        MAP(0, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {heaps->image_size, heaps->image_size});
    mapping.bindingCount = 2;
    return MAPPINGS(mapping);
}

CASE(constant_offset, HEAPS, ALL_BUILDS)
{
    struct heaps *heaps = make_textures(g);
    SET_INPUTS(TWIN(1, 2));
    run_mapped(g, heaps, "fetch.comp", at_constant_offset(g, heaps));
    EXPECT_RESULTS(TWIN(13, 0), TWIN(13, 0));
    if (g->faulty)
        expect_report("descriptor-index binding=1 vuid~11309 reports=2");
}

CASE(wild_index, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    SET_INPUTS(TWIN(1, WILD));
    run_mapped(g, heaps, "fetch.comp", at_constant_offset(g, heaps));
    expect_fetched(g, 13, "descriptor-index index=50000000");
}

static void fetch_by_push_index(struct gpu *g, uint32_t push_offset, uint32_t bad_index)
{
    struct heaps *heaps = make_textures(g);
    SET_INPUTS(1);
    PUSH_DATA(push_offset, TWIN(2, bad_index));
    run_mapped(
        g, heaps, "fetch.comp",
        MAPPINGS(MAP(1, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, push_offset, heaps->image_size, heaps->image_size})));
    expect_fetched(g, 13, "descriptor-index");
}

CASE(push_index, HEAPS)
{
    fetch_by_push_index(g, 4, WILD);
}

CASE(push_index_in_the_last_bytes, HEAPS)
{
    fetch_by_push_index(g, PUSH_DATA_SIZE - 4, 3);
}

CASE(misaligned_descriptor, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    PUSH_DATA(0, heaps->image_size + TWIN(0, 2));
    run_mapped(g, heaps, "fetch.comp", MAPPINGS(MAP(1, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, 0, 1})));
    expect_fetched(g, 11, "descriptor-index \"not aligned\"");
}

static void fetch_by_indirect_index(struct gpu *g, VkDeviceAddress address)
{
    struct heaps *heaps = make_textures(g);
    PUSH_DATA(8, ADDRESS(address));
    run_mapped(g, heaps, "fetch.comp",
               MAPPINGS(MAP(1, HEAP_WITH_INDIRECT_INDEX,
                            .indirectIndex = {heaps->image_size, 8, 4, heaps->image_size, heaps->image_size})));
}

CASE(indirect_index, HEAPS)
{
    fetch_by_indirect_index(g, make_words(g, WORDS(WILD, TWIN(2, 3)))->address);
    expect_fetched(g, 13, "descriptor-index");
}

CASE(indirect_index_outside_its_buffer, HEAPS, .lavapipe_only = true)
{
    fetch_by_indirect_index(g, make_words(g, WORDS(WILD, 2))->address + TWIN(0, 4));
    expect_fetched(g, 13, "address-bounds vuid~11301");
}

CASE(indirect_index_at_null, HEAPS, .lavapipe_only = true)
{
    fetch_by_indirect_index(g, TWIN(make_words(g, WORDS(WILD, 2))->address, 0));
    expect_fetched(g, 13, "address-bounds");
}

CASE(indirect_index_at_a_misaligned_address, HEAPS, .lavapipe_only = true)
{
    fetch_by_indirect_index(g, make_words(g, WORDS(WILD, 2, WILD))->address + TWIN(0, 2));
    EXPECT_RESULTS(TWIN(13, 0), TWIN(13, 0));
    if (g->faulty) {
        expect_report("address-alignment @fetch vuid~11300");
        expect_report("address-bounds @passed \"misaligned, or outside\"");
    }
}

CASE(indirect_index_array, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    SET_INPUTS(TWIN(1, 2));
    struct buffer *indices = make_words(g, WORDS(WILD, WILD, 3, 4));
    PUSH_DATA(0, ADDRESS(indices->address));
    run_mapped(g, heaps, "fetch.comp",
               MAPPINGS(MAP(1, HEAP_WITH_INDIRECT_INDEX_ARRAY, .indirectIndexArray = {0, 0, 4, heaps->image_size})));
    expect_fetched(g, 13, "descriptor-index index=2");
}

/* shader unused_mapping_with_no_address.comp
layout(set = 1, binding = 0) uniform utexture2D image;
void main()
{
    results[0] = inputs[0] == 0 ? 1 : texelFetch(image, ivec2(0), 0).x;
}
*/
TRAP(unused_mapping_with_no_address, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    PUSH_DATA(0, 0, 0);
    run_in_heaps(g, heaps, MAPPINGS(MAP(0, HEAP_WITH_INDIRECT_INDEX, .indirectIndex = {0, 0, 0, heaps->image_size})),
                 1);
    EXPECT_RESULTS(1);
}

/* shader past_declared_length.comp
layout(set = 1, binding = 1) uniform utexture2D textures[2];
void main()
{
    results[0] = texelFetch(textures[inputs[0]], ivec2(0), 0).x; // FAULT descriptor-index index=2 limit=2
}
*/
CASE(past_declared_length, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    SET_INPUTS(TWIN(1, 2));
    run_in_heaps(g, heaps,
                 MAPPINGS(MAP(1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {heaps->image_size, heaps->image_size})),
                 1);
    EXPECT_RESULTS(TWIN(12, 0));
}

/* shader combined.comp
layout(set = 1, binding = 0) uniform usampler2D image;
void main()
{
    results[0] = textureLod(image, vec2(0), 0).x; // @sample
}
*/
static void sample_combined(struct gpu *g, VkDescriptorMappingSourcePushIndexEXT source)
{
    struct heaps *heaps = make_textures(g);
    source.heapIndexStride = heaps->image_size;
    source.samplerHeapIndexStride = heaps->sampler_size;
    run_mapped(g, heaps, "combined.comp", MAPPINGS(MAP(0, HEAP_WITH_PUSH_INDEX, .pushIndex = source)));
    EXPECT_RESULTS(TWIN(13, 0));
    if (g->faulty)
        expect_report("descriptor-index @sample \"sampler heap\"");
}

CASE(sampler_of_combined_image, HEAPS)
{
    PUSH_DATA(0, 3, TWIN(1, 2));
    sample_combined(g, (VkDescriptorMappingSourcePushIndexEXT){.samplerPushOffset = 4});
}

CASE(combined_index, HEAPS)
{
    PUSH_DATA(0, 3 | TWIN(1, 2) << 20, WILD);
    sample_combined(g, (VkDescriptorMappingSourcePushIndexEXT){.useCombinedImageSamplerIndex = VK_TRUE});
}

TRAP(embedded_sampler, HEAPS)
{
    VkSamplerCreateInfo sampler = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    PUSH_DATA(0, 3, WILD);
    sample_combined(g, (VkDescriptorMappingSourcePushIndexEXT){.pEmbeddedSampler = &sampler, .samplerPushOffset = 4});
}

/* shader mapping_by_resource_type.comp
layout(set = 1, binding = 0) readonly buffer Source { uint words[]; } source;
layout(set = 1, binding = 0) buffer Target { uint words[]; } target;
void main()
{
    results[0] = source.words[inputs[0]]; // FAULT buffer-bounds index=16 limit=16
    target.words[inputs[1]] = 9; // FAULT buffer-bounds index=8 limit=8
}
*/
CASE(mapping_by_resource_type, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    struct buffer *target = make_buffer(g, 64);
    put_buffer(g, heaps, 2, STORAGE_BUFFER, make_counting_buffer(g, 64, 20), 16);
    put_buffer(g, heaps, 3, STORAGE_BUFFER, target, 8);
    VkDescriptorSetAndBindingMappingEXT read_only = MAP(0, HEAP_WITH_CONSTANT_OFFSET,
                                                        .constantOffset = {2 * heaps->buffer_size}),
                                        writable = MAP(0, HEAP_WITH_CONSTANT_OFFSET,
                                                       .constantOffset = {3 * heaps->buffer_size});
    read_only.resourceMask = VK_SPIRV_RESOURCE_TYPE_READ_ONLY_STORAGE_BUFFER_BIT_EXT;
    writable.resourceMask = VK_SPIRV_RESOURCE_TYPE_READ_WRITE_STORAGE_BUFFER_BIT_EXT;
    SET_INPUTS(TWIN(3, 4), TWIN(1, 2));
    run_in_heaps(g, heaps, MAPPINGS(read_only, writable), 1);
    EXPECT_RESULTS(TWIN(23, 0));
    EXPECT_WORDS(target->words, 0, TWIN(9, 0), 0);
}

/* shader block.comp
layout(set = 1, binding = 0) uniform Block { uvec4 rows[4]; };
void main()
{
    results[0] = rows[inputs[0]].w; // @read
}
*/
static void expect_read(struct gpu *g, uint32_t value, const char *report)
{
    EXPECT_RESULTS(TWIN(value, 0));
    if (g->faulty)
        expect_report("%s @read", report);
}

CASE(heap_data, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 4, 1);
    uint32_t end = 4 * heaps->image_size;
    heaps->resources->words[end / 4 - 1] = 40;
    SET_INPUTS(TWIN(1, 2));
    PUSH_DATA(4, end - 48);
    run_mapped(g, heaps, "block.comp", MAPPINGS(MAP(0, RESOURCE_HEAP_DATA, .heapData = {16, 4})));
    expect_read(g, 40, "buffer-bounds vuid~11398");
}

static void read_push_data(struct gpu *g, uint32_t offset)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    push_data(g, 0, make_counting_buffer(g, PUSH_DATA_SIZE, 0)->words, PUSH_DATA_SIZE / 4);
    SET_INPUTS(TWIN(3, 4));
    run_mapped(g, heaps, "block.comp", MAPPINGS(MAP(0, PUSH_DATA, .pushDataOffset = offset)));
    expect_read(g, offset / 4 + 15, "buffer-bounds index=76 limit=64");
}

CASE(block_in_push_data, HEAPS)
{
    read_push_data(g, 16);
}

CASE(block_at_the_end_of_push_data, HEAPS)
{
    read_push_data(g, PUSH_DATA_SIZE - 64);
}

CASE(push_address, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct buffer *block = make_counting_buffer(g, 32, 20);
    SET_INPUTS(TWIN(1, 2));
    PUSH_DATA(PUSH_DATA_SIZE - 8, ADDRESS(block->address));
    run_mapped(g, heaps, "block.comp", MAPPINGS(MAP(0, PUSH_ADDRESS, .pushAddressOffset = PUSH_DATA_SIZE - 8)));
    expect_read(g, 27, "address-bounds");
}

/* shader first_word.comp
layout(set = 1, binding = 0) uniform Block { uint first; };
void main()
{
    results[0] = first; // @read
}
*/
CASE(null_push_address, HEAPS, .lavapipe_only = true)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct buffer *block = make_counting_buffer(g, 16, 20);
    PUSH_DATA(0, ADDRESS(TWIN(block->address, 0)));
    run_mapped(g, heaps, "first_word.comp", MAPPINGS(MAP(0, PUSH_ADDRESS, .pushAddressOffset = 0)));
    expect_read(g, 20, "address-bounds \"null pointer\"");
}

CASE(misaligned_push_address, HEAPS, .lavapipe_only = true, .breaks = "11441")
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    PUSH_DATA(0, ADDRESS(make_counting_buffer(g, 32, 20)->address + TWIN(0, 4)));
    run_mapped(g, heaps, "first_word.comp", MAPPINGS(MAP(0, PUSH_ADDRESS, .pushAddressOffset = 0)));
    expect_read(g, 20, "address-alignment vuid~11441");
}

/* Push data points to a place that holds the block's address. The faulty twin masks both, and adds to the first. */
static void read_indirectly(struct gpu *g, uint64_t pushed_mask, uint64_t pushed_error, uint64_t held_mask,
                            const char *report)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    uint64_t held = make_counting_buffer(g, 16, 20)->address & TWIN(~0ULL, held_mask);
    uint64_t pushed = make_words(g, WORDS(ADDRESS(held), 0, 0))->address;
    PUSH_DATA(0, ADDRESS(TWIN(pushed, (pushed & pushed_mask) + pushed_error)));
    run_mapped(g, heaps, "first_word.comp", MAPPINGS(MAP(0, INDIRECT_ADDRESS, .indirectAddress = {0, 0})));
    expect_read(g, 20, report);
}

CASE(null_address_of_an_address, HEAPS, .lavapipe_only = true, .breaks = "11305")
{
    read_indirectly(g, 0, 0, ~0ULL, "address-bounds vuid~11305");
}

CASE(misaligned_address_of_an_address, HEAPS, .lavapipe_only = true, .breaks = "11304")
{
    read_indirectly(g, ~0ULL, 4, ~0ULL, "address-alignment vuid~11304");
}

CASE(null_indirect_address, HEAPS, .lavapipe_only = true)
{
    read_indirectly(g, ~0ULL, 0, 0, "address-bounds \"null pointer\"");
}

CASE(wild_heap_data, HEAPS, .lavapipe_only = true)
{
    struct heaps *heaps = make_heaps(g, 4, 1);
    heaps->resources->words[32] = 40;
    PUSH_DATA(0, TWIN(128, 1U << 30));
    run_mapped(g, heaps, "first_word.comp", MAPPINGS(MAP(0, RESOURCE_HEAP_DATA, .heapData = {0, 0})));
    expect_read(g, 40, "buffer-bounds");
}

CASE(wild_push_index_of_a_buffer, HEAPS, .lavapipe_only = true)
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    put_buffer(g, heaps, 2, UNIFORM_BUFFER, make_counting_buffer(g, 16, 20), 16);
    PUSH_DATA(0, TWIN(2, WILD));
    run_mapped(g, heaps, "first_word.comp",
               MAPPINGS(MAP(0, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, 0, heaps->buffer_size})));
    expect_read(g, 20, "descriptor-index");
}

CASE(indirect_address, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct buffer *block = make_counting_buffer(g, 32, 20);
    struct buffer *table = make_words(g, WORDS(0, 0, ADDRESS(block->address)));
    if (g->faulty)
        destroy_buffer(g, block);
    SET_INPUTS(1);
    PUSH_DATA(0, ADDRESS(table->address));
    run_mapped(g, heaps, "block.comp", MAPPINGS(MAP(0, INDIRECT_ADDRESS, .indirectAddress = {0, 8})));
    expect_read(g, 27, "address-freed");
}

/* shader all_push_data.comp
layout(push_constant) uniform Push { uint words[64]; };
void main()
{
    results[words[62]] = words[63] + words[0]; // FAULT buffer-bounds
}
*/
CASE(all_push_data, HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    struct pipeline *pipeline = heap_pipeline(g, heaps, NULL, NULL);
    push_data(g, 0, make_counting_buffer(g, PUSH_DATA_SIZE, 100)->words, PUSH_DATA_SIZE / 4);
    bind_heaps(g, heaps);
    bind_pipeline(g, pipeline);
    PUSH_DATA(PUSH_DATA_SIZE - 8, 0);
    launch(g, pipeline, 1);
    PUSH_DATA(PUSH_DATA_SIZE - 8, TWIN(1, STANDARD_WORDS), 1);
    run(g, pipeline, 1);
    EXPECT_RESULTS(263, TWIN(101, UNTOUCHED));
}

/* The first pipeline has the root in the bytes that the second one's mapping reads. */
TRAP(push_data_survives_another_pipeline, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    struct pipeline *first = heap_pipeline(g, heaps, "fetch.comp", at_constant_offset(g, heaps));
    PUSH_DATA(PUSH_DATA_SIZE - 4, 3);
    bind_heaps(g, heaps);
    bind_pipeline(g, first);
    launch(g, first, 1);
    run_mapped(g, heaps, "fetch.comp",
               MAPPINGS(MAP(1, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, PUSH_DATA_SIZE - 4, heaps->image_size})));
    EXPECT_RESULTS(13, 13);
}

TRAP(mappings_that_read_all_push_data, HEAPS)
{
    struct heaps *heaps = make_textures(g);
    uint32_t count = heaps->limits.maxPushDataSize / 8;
    VkDescriptorSetAndBindingMappingEXT *mappings = allocate(g, count * sizeof(*mappings));
    for (uint32_t i = 0; i < count; i++)
        mappings[i] = MAP(i, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, 8 * (count - 1 - i), heaps->image_size});
    PUSH_DATA(8 * (count - 2), 2);
    run_mapped(g, heaps, "fetch.comp", make_mappings(g, heaps, mappings, count));
    EXPECT_RESULTS(12, 12);
    expect_report("unchecked \"push data\"");
}

static VkShaderEXT make_shader_object(struct gpu *g, VkShaderCodeTypeEXT type, size_t size, const void *code,
                                      const void *mappings)
{
    VkShaderCreateInfoEXT info = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  mappings,
                                  VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT,
                                  VK_SHADER_STAGE_COMPUTE_BIT,
                                  .codeType = type,
                                  size,
                                  code,
                                  "main"};
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader));
    OWN(vkDestroyShaderEXT, shader);
    return shader;
}

static void run_shader_object(struct gpu *g, bool from_binary)
{
    struct heaps *heaps = make_textures(g);
    VkSamplerReductionModeCreateInfo reduction = {VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO};
    VkSamplerCreateInfo sampler = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, &reduction};
    VkShaderModuleCreateInfo code = load_shader(g, "combined.comp");
    VkShaderEXT shader =
        make_shader_object(g, VK_SHADER_CODE_TYPE_SPIRV_EXT, code.codeSize, code.pCode,
                           MAPPINGS(MAP(0, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, 4, heaps->image_size, 0, &sampler})));
    if (from_binary) {
        size_t size;
        CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &size, NULL));
        char *binary = allocate(g, size + 16);
        binary += -(uintptr_t)binary % 16;
        CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &size, binary));
        DESTROY(shader);
        shader = make_shader_object(g, VK_SHADER_CODE_TYPE_BINARY_EXT, size, binary, NULL);
    }
    bind_heaps(g, heaps);
    PUSH_DATA(4, TWIN(3, 4));
    CALL(vkCmdBindShadersEXT, commands(g), 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &shader);
    vkCmdDispatch(commands(g), 1, 1, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(13, 0));
    if (g->faulty)
        expect_report("descriptor-index @sample");
}

CASE(shader_object, HEAPS "VK_EXT_shader_object shaderObject")
{
    run_shader_object(g, false);
}

CASE(shader_object_from_binary, HEAPS "VK_EXT_shader_object shaderObject")
{
    run_shader_object(g, true);
}

/* shader shader_record.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform utexture2D image;
layout(set = 1, binding = 1) uniform Pointed { uvec4 pointed[2]; };
layout(set = 1, binding = 2) uniform Inline { uvec4 inlined[1]; };
void main()
{
    results[0] = texelFetch(image, ivec2(0), 0).x; // FAULT descriptor-index binding=0
    results[1] = pointed[inputs[0]].x; // FAULT address-bounds
    results[2] = inlined[inputs[0]].x; // FAULT buffer-bounds index=16 limit=16
}
*/
CASE(shader_record, HEAPS RAY_PIPELINES, .lavapipe_only = true)
{
    const size_t handle_size = 32, record_size = 64;
    struct heaps *heaps = make_textures(g);
    struct pipeline *pipeline =
        heap_pipeline(g, heaps, NULL,
                      MAPPINGS(MAP(0, HEAP_WITH_SHADER_RECORD_INDEX, .shaderRecordIndex = {0, 4, heaps->image_size}),
                               MAP(1, SHADER_RECORD_ADDRESS, .shaderRecordAddressOffset = 8),
                               MAP(2, SHADER_RECORD_DATA, .shaderRecordDataOffset = 16)));
    struct buffer *pointed = make_counting_buffer(g, 16, 20), *table = make_buffer(g, 2 * record_size);
    CHECK(CALL(vkGetRayTracingShaderGroupHandlesKHR, g->device, pipeline->handle, 0, 1, handle_size, table->words));
    const uint32_t record[] = {0, TWIN(3, 4), ADDRESS(pointed->address), 30};
    memcpy((char *)table->words + handle_size, record, sizeof record);

    SET_INPUTS(TWIN(0, 1));
    bind_heaps(g, heaps);
    bind_pipeline(g, pipeline);
    VkStridedDeviceAddressRegionKHR generation = {table->address, record_size, record_size}, none = {0};
    CALL(vkCmdTraceRaysKHR, commands(g), &generation, &none, &none, &none, 1, 1, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(13, 0), TWIN(20, 0), TWIN(30, 0));
}

/* ---- What a slot holds ---- */

#define CONTENTS HEAPS, .options = "--enable descriptor-contents", .lavapipe_only = true

/* The faulty twin fetches from image 4, which is written as `type`, if at all. */
static void fetch_from_slot(struct gpu *g, VkDescriptorType type, const char *report)
{
    struct heaps *heaps = make_heaps(g, 5, 1);
    put_image(g, heaps, 3, SAMPLED_IMAGE, IMAGE(.value = 13));
    if (type == STORAGE_BUFFER)
        put_buffer(g, heaps, 4 * heaps->image_size / heaps->buffer_size, type, g->inputs, 16);
    else if (type == STORAGE_IMAGE)
        put_image(g, heaps, 4, type, IMAGE(.value = 14));
    SET_INPUTS(TWIN(1, 2));
    run_mapped(g, heaps, "fetch.comp", at_constant_offset(g, heaps));
    expect_fetched(g, 13, report);
}

CASE(empty_slot, CONTENTS)
{
    fetch_from_slot(g, VK_DESCRIPTOR_TYPE_MAX_ENUM, "descriptor-unwritten");
}

CASE(buffer_in_the_slot_of_an_image, CONTENTS)
{
    fetch_from_slot(g, STORAGE_BUFFER, "descriptor-unwritten");
}

CASE(storage_image_in_the_slot_of_a_texture, CONTENTS)
{
    fetch_from_slot(g, STORAGE_IMAGE, "descriptor-mismatch");
}

CASE(uniform_range_in_a_heap, CONTENTS)
{
    struct heaps *heaps = make_heaps(g, 2, 1);
    put_buffer(g, heaps, 2, UNIFORM_BUFFER, make_counting_buffer(g, 64, 20), 32);
    SET_INPUTS(TWIN(1, 2));
    run_mapped(g, heaps, "block.comp",
               MAPPINGS(MAP(0, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {2 * heaps->buffer_size})));
    expect_read(g, 27, "buffer-bounds limit=32");
}
