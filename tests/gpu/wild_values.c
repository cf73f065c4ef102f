/* Indices and addresses that are far from anything, and the same in every invocation. A driver may run such an access
 * once for all, even where no invocation takes the branch around it, and then a mistake is a crash. */
#include "harness.h"

enum {
    WILD = 0x0BADF00D
};

/* shader addresses.comp
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Data { uvec4 vector; uint word; uint counter; };
layout(push_constant) uniform Push { Data data; uint rounds; };
void main()
{
    uvec4 vector = data.vector; // FAULT
    uint sum = vector.w;
    for (uint i = 0; i < rounds; i++)
        sum += data.word; // FAULT
    atomicAdd(data.counter, 1); // FAULT
    data.word = 104; // FAULT
    results[ID] = sum;
}
*/
static void follow_address(struct gpu *g, uint64_t wild)
{
    struct buffer *buffer = make_counting_buffer(g, 32, 100);
    struct pipeline *pipeline = PIPELINE("addresses.comp", .push_size = 12);
    PUSH(pipeline, ADDRESS(TWIN(buffer->address, wild)), 2);
    faults_are("address-bounds count=8");
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(311, 0));
    EXPECT_WORDS(buffer->words + 5, TWIN(113, 105));
}

CASE(null_address, .needs = "bufferDeviceAddress", .builds = "plain optimized")
{
    follow_address(g, 0);
}

CASE(garbage_address, .needs = "bufferDeviceAddress")
{
    follow_address(g, 0xDEADBEEFDEADBEE0);
}

/* shader address_in_graphics.vert
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Data { uint word; };
layout(push_constant) uniform Push { Data data; };
layout(location = 0) flat out uint value;
void main()
{
    value = data.word; // FAULT address-bounds stage=vertex
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader address_in_graphics.frag
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Data { uint word; };
layout(push_constant) uniform Push { Data data; };
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main() { color = 1 + value + data.word; } // FAULT address-bounds stage=fragment count=16
*/
CASE(address_in_graphics, .needs = STAGE_STORES "bufferDeviceAddress")
{
    struct pipeline *pipeline = PIPELINE(.push_size = 8);
    PUSH(pipeline, ADDRESS(TWIN(make_counting_buffer(g, 4, 100)->address, 16)));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(201, 1));
}

/* shader descriptors.comp
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) uniform Uniforms { uint value; } uniforms[];
layout(set = 1, binding = 1) buffer Storage { uint words[]; } storage[];
layout(set = 1, binding = 2) uniform usampler2D images[];
layout(set = 1, binding = 3, r32ui) uniform uimage2D targets[];
layout(push_constant) uniform Push { uint i, rounds; };
void main()
{
    uint sum = uniforms[i].value; // FAULT
    sum += storage[i].words.length(); // FAULT
    sum += textureSize(images[i], 0).x; // FAULT
    for (uint round = 0; round < rounds; round++) {
        sum += storage[i].words[round]; // FAULT
        sum += textureLod(images[i], vec2(0), 0).x; // FAULT
        sum += imageLoad(targets[i], ivec2(0)).x; // FAULT
    }
    storage[i].words[2] = 1; // FAULT
    imageStore(targets[i], ivec2(1), uvec4(1)); // FAULT
    results[ID] = sum;
}
*/
static void use_descriptors(struct gpu *g, uint32_t index, const char *kind)
{
    struct set *set = SET({0, UNIFORM_BUFFER, 2, PARTIALLY_BOUND}, {1, STORAGE_BUFFER, 2, PARTIALLY_BOUND},
                          {2, COMBINED_IMAGE, 2, PARTIALLY_BOUND}, {3, STORAGE_IMAGE, 2, PARTIALLY_BOUND});
    write_buffer(g, set, 0, 1, make_counting_buffer(g, 16, 1000));
    write_buffer(g, set, 1, 1, make_counting_buffer(g, 16, 100));
    write_image(g, set, 2, 1, IMAGE(.value = 10));
    write_image(g, set, 3, 1, IMAGE(.value = 20));
    struct pipeline *pipeline = PIPELINE("descriptors.comp", .sets = {set}, .push_size = 8);
    PUSH(pipeline, TWIN(1, index), 2);
    faults_are("%s count=8", kind);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(1269, 0));
}

CASE(far_descriptors, .needs = BINDLESS, .builds = "plain optimized")
{
    use_descriptors(g, WILD, "descriptor-index");
}

CASE(unwritten_descriptors, .needs = BINDLESS)
{
    use_descriptors(g, 0, "descriptor-unwritten");
}

/* Buffers this large go back to the operating system when they are freed, so a stray read of one crashes. */
/* shader unmapped_buffers.comp
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) uniform Uniforms { uvec4 vectors[4]; } uniforms[2];
layout(set = 1, binding = 1) readonly buffer Storage { uint words[]; } storage[2];
layout(push_constant) uniform Push { uint i; };
void main()
{
    uint sum = uniforms[1].vectors[0].x; // FAULT binding=0
    sum += uniforms[i].vectors[i].x; // FAULT binding=0
    sum += storage[1].words[1]; // FAULT binding=1
    sum += storage[i].words[i * 1000000]; // FAULT binding=1
    results[ID] = sum;
}
*/
CASE(unmapped_buffers, .needs = BINDLESS, .builds = "plain optimized")
{
    struct buffer *buffer = make_counting_buffer(g, 16 << 20, 100);
    struct set *set = SET({0, UNIFORM_BUFFER, 2, PARTIALLY_BOUND}, {1, STORAGE_BUFFER, 2, PARTIALLY_BOUND});
    write_range(g, set, 0, 1, buffer, 0, 64);
    write_buffer(g, set, 1, 1, buffer);
    if (g->faulty)
        destroy_buffer(g, buffer);
    struct pipeline *pipeline = PIPELINE(.sets = {set}, .push_size = 4);
    PUSH(pipeline, 1);
    faults_are("descriptor-destroyed count=8");
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(1000405, 0));
}

/* shader far_sample.frag
layout(set = 1, binding = 0) uniform utexture2D images[];
layout(set = 1, binding = 1) uniform sampler samplers[];
layout(location = 0) out uint color;
void main()
{
    color = 1 + texture(usampler2D(images[inputs[0]], samplers[0]), vec2(0)).x; // FAULT descriptor-index binding=0
    color += texture(usampler2D(images[0], samplers[inputs[0]]), vec2(0)).x; // FAULT descriptor-index binding=1
}
*/
CASE(far_sample, .needs = BINDLESS STAGE_STORES)
{
    struct set *set = SET({0, SAMPLED_IMAGE}, {1, SAMPLER});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_view(g, set, 1, 0, VK_NULL_HANDLE, make_sampler(g, NULL));
    struct pipeline *pipeline = PIPELINE(.sets = {set});
    SET_INPUTS(TWIN(0, WILD));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(21, 1));
}

/* shader far_elements.comp
layout(local_size_x = 8) in;
layout(push_constant) uniform Push { uint i; uint pushed[4]; };
shared uint words[4];
uint globals[400];
void main()
{
    words[i] = 5; // FAULT
    globals[i] = 6; // FAULT
    barrier();
    uint sum = pushed[i]; // FAULT
    sum += words[i]; // FAULT
    sum += globals[i]; // FAULT
    barrier();
    atomicAdd(words[i], 1); // FAULT
    results[ID] = sum;
}
*/
CASE(far_elements, .builds = "plain optimized")
{
    struct pipeline *pipeline = PIPELINE(.push_size = 20);
    PUSH(pipeline, TWIN(1, WILD), 0, 100, 0, 0);
    faults_are("array-bounds count=8");
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(111, 0));
}

/* The block takes the bytes where spvsan would keep its own address, so its constants are moved into memory. */
/* shader far_moved_constant.comp
layout(push_constant) uniform Push { uvec4 vectors[16]; };
void main() { results[0] = vectors[inputs[0]].w; } // FAULT array-bounds limit=16
*/
CASE(far_moved_constant, ALL_BUILDS)
{
    if (g->properties.limits.maxPushConstantsSize < 256)
        unsupported("the device has too few push constants");
    struct pipeline *pipeline = PIPELINE(.push_size = 256);
    PUSH(pipeline, [3] = 1, [63] = 7);
    SET_INPUTS(TWIN(15, WILD));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(7, 0));
}

/* shader far_scene.comp
#extension GL_EXT_ray_query : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scenes[2];
void main()
{
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scenes[inputs[0]], gl_RayFlagsOpaqueEXT, 0xFF, vec3(0), 0, vec3(0, 0, 1), 9); // FAULT
    while (rayQueryProceedEXT(query)) {}
    results[0] = rayQueryGetIntersectionTypeEXT(query, true);
}
*/
/* shader far_scene.traced.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scenes[2];
layout(location = 0) rayPayloadEXT uint payload;
void main()
{
    payload = 1;
    traceRayEXT(scenes[inputs[0]], 0, 0xFF, 0, 0, 0, vec3(0), 0, vec3(0, 0, -1), 9, 0); // FAULT
    results[1] = payload;
}
*/
/* shader far_scene.traced.rmiss
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint payload;
void main() { payload = 2; }
*/
CASE(far_scene, .needs = BINDLESS RAY_QUERIES RAY_PIPELINES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 2, PARTIALLY_BOUND});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR));
    SET_INPUTS(TWIN(0, WILD));
    faults_are("descriptor-index limit=2");
    run(g, PIPELINE(.sets = {set}), 1);
    run(g, PIPELINE(".traced.rgen .traced.rmiss", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0), TWIN(2, 1));
}
