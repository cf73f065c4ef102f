/* Guards around values that are hard to zero, and arrays that are not made of plain numbers. */
#include "harness.h"

/* Binding 0 holds 64 bytes, and inputs[0] is `faulty_index` or 1. */
static struct buffer *run_on_buffer(struct gpu *g, uint32_t faulty_index, struct pipeline_params params)
{
    struct buffer *buffer = make_counting_buffer(g, 64, 100);
    params.sets[0] = SET({0, STORAGE_BUFFER});
    write_buffer(g, params.sets[0], 0, 0, buffer);
    SET_INPUTS(TWIN(1, faulty_index));
    run(g, make_pipeline(g, params), 1);
    return buffer;
}
#define RUN_ON_BUFFER(faulty_index, ...) run_on_buffer(g, faulty_index, (struct pipeline_params){__VA_ARGS__})

/* shader narrow_structs.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Block { float16_t scale; uint8_t bytes[6]; f16mat2 matrix; };
layout(set = 1, binding = 0) buffer Blocks { Block blocks[]; };
void main()
{
    Block block = blocks[inputs[0]]; // FAULT buffer-bounds index=64
    results[0] = block.bytes[2];
}
*/
CASE(narrow_structs, .needs = "shaderInt8 shaderFloat16 storageBuffer8BitAccess storageBuffer16BitAccess")
{
    RUN_ON_BUFFER(4, 0);
    EXPECT_RESULTS(TWIN(105, 0));
}

/* shader storage_only_uniforms.comp
#extension GL_EXT_shader_16bit_storage : require
layout(push_constant) uniform Push { uint16_t shorts[2]; };
layout(set = 1, binding = 0) buffer Halves { f16vec4 vectors[]; };
void main()
{
    results[0] = uint(shorts[inputs[0]]); // FAULT array-bounds limit=2
    vectors[0] = vectors[inputs[0]]; // FAULT buffer-bounds index=64
}
*/
CASE(storage_only_uniforms, .needs = "storageBuffer16BitAccess storagePushConstant16")
{
    struct buffer *buffer = make_counting_buffer(g, 64, 0x3C003C00);
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, buffer);
    struct pipeline *pipeline = PIPELINE(.sets = {set}, .push_size = 4);
    PUSH(pipeline, 7 << 16 | 6);
    SET_INPUTS(TWIN(1, 8));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(7, 0));
    EXPECT_WORDS(buffer->words, TWIN(0x3C003C02, 0));
}

/* A copy moves bits, so a signalling NaN and a denormal must come through a guard as they are. */
/* shader copied_halves.comp
#extension GL_EXT_shader_16bit_storage : require
layout(set = 0, binding = 0) buffer Target { f16vec2 target[]; };
layout(set = 0, binding = 1) readonly buffer Source { f16vec2 source[]; };
void main() { target[ID] = source[ID]; }
*/
TRAP(copied_halves, .needs = "storageBuffer16BitAccess")
{
    SET_INPUTS(0x7C010001, 0xFD558001);
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(0x7C010001, 0xFD558001);
}

/* shader specialized_array_copy.comp
%length = OpSpecConstant %uint 1
OpDecorate %length SpecId 0
%Array = OpTypeArray %uint %length
OpDecorate %Array ArrayStride 4
%Block = OpTypeStruct %Array
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
%Block_pointer = OpTypePointer StorageBuffer %Block
%block = OpVariable %Block_pointer StorageBuffer
OpDecorate %block DescriptorSet 1
OpDecorate %block Binding 0
; main
%whole = OpLoad %Block %block ; FAULT buffer-bounds "68 bytes"
%value = OpCompositeExtract %uint %whole 0 0
OpStore %result_pointer %value
*/
CASE(specialized_array_copy)
{
    RUN_ON_BUFFER(0, .constants = WORDS(TWIN(16, 17)));
    EXPECT_RESULTS(TWIN(100, 0));
}

/* shader booleans.comp
struct Flags { bool set; bvec2 pair; };
shared Flags flags[2];
void main()
{
    flags[0] = flags[1] = Flags(true, bvec2(true));
    Flags copy = flags[inputs[0]]; // FAULT array-bounds index=2
    results[0] = uint(copy.set) + uint(flags[inputs[0]].pair.y); // FAULT array-bounds
}
*/
CASE(booleans)
{
    RUN_ON_BUFFER(2, 0);
    EXPECT_RESULTS(TWIN(2, 0));
}

/* shader array_of_addresses.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
void main()
{
    Word pointers[2] = Word[](Word(uvec2(1, 2)), Word(uvec2(3, 4)));
    results[0] = uvec2(pointers[inputs[0]]).y; // FAULT array-bounds index=2
}
*/
/* NVIDIA's driver 580 gets the clean twin wrong even without spvsan. */
CASE(array_of_addresses, .needs = "bufferDeviceAddress", .lavapipe_only = true)
{
    RUN_ON_BUFFER(2, 0);
    EXPECT_RESULTS(TWIN(4, 0));
}

/* shader array_of_queries.comp
#extension GL_EXT_ray_query : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
void main()
{
    rayQueryEXT queries[2];
    uint i = inputs[0];
    rayQueryInitializeEXT(queries[i], scene, gl_RayFlagsOpaqueEXT, 0xFF, vec3(0), 0, vec3(0, 0, 1), 9); // FAULT
    while (rayQueryProceedEXT(queries[i])) {} // FAULT
    results[0] = rayQueryGetIntersectionTypeEXT(queries[i], true); // FAULT
}
*/
CASE(array_of_queries, .needs = RAY_QUERIES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR));
    SET_INPUTS(TWIN(1, 50000000));
    faults_are("array-bounds limit=2");
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0));
}

/* shader cooperative_elements.comp target=vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#define Matrix coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
layout(local_size_x = 8) in;
void main()
{
    Matrix matrices[2] = {Matrix(5), Matrix(6)};
    Matrix matrix = matrices[inputs[0]]; // FAULT array-bounds index=2 limit=2
    results[0] = matrix[0];
    results[1] = matrices[0][matrix.length() + inputs[0] - 2]; // FAULT array-bounds
}
*/
CASE(cooperative_elements, .needs = "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel",
     .lavapipe_only = true)
{
    RUN_ON_BUFFER(2, 0);
    EXPECT_RESULTS(TWIN(6, 0), TWIN(5, 0));
}

/* shader wide_texels.comp
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_image_int64 : require
layout(set = 1, binding = 0, r64ui) uniform u64image2D image;
void main()
{
    results[0] = uint(imageAtomicAdd(image, ivec2(inputs[0]), 1ul)); // FAULT texel-bounds index=4
    results[1] = uint(imageLoad(image, ivec2(inputs[0])).x); // FAULT texel-bounds
}
*/
CASE(wide_texels, .needs = "shaderInt64 VK_EXT_shader_image_atomic_int64 shaderImageInt64Atomics")
{
    struct set *set = SET({0, STORAGE_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.format = VK_FORMAT_R64_UINT, .value = 10));
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(11, 0));
}

/* shader built_in_arrays.vert
out float gl_ClipDistance[2];
void main()
{
    gl_ClipDistance[0] = gl_ClipDistance[1] = 1;
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
    gl_ClipDistance[inputs[0]] = 2; // FAULT array-bounds index=2 limit=2
}
*/
/* shader built_in_arrays.frag
layout(location = 0) out uint colors[1];
void main() { colors[0] = 1; colors[inputs[0] - 1] = 2; } // FAULT array-bounds index=1 limit=1
*/
CASE(built_in_arrays, .needs = STAGE_STORES "shaderClipDistance")
{
    struct pipeline *pipeline = PIPELINE(0);
    SET_INPUTS(TWIN(1, 2));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(2, 1));
}

/* Comparing and subtracting pointers touches no memory. */
/* shader compared_pointers.comp target=vulkan1.2
OpCapability Shader
OpCapability VariablePointers
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %results
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0
%end = OpConstant %uint 1024
%words = OpTypeRuntimeArray %uint
OpDecorate %words ArrayStride 4
%Results = OpTypeStruct %words
OpDecorate %Results Block
OpMemberDecorate %Results 0 Offset 0
%Results_pointer = OpTypePointer StorageBuffer %Results
%word_pointer = OpTypePointer StorageBuffer %uint
OpDecorate %word_pointer ArrayStride 4
%results = OpVariable %Results_pointer StorageBuffer
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
%main_type = OpTypeFunction %void
%main = OpFunction %void None %main_type
%entry = OpLabel
%first = OpAccessChain %word_pointer %results %u0 %u0
%past = OpAccessChain %word_pointer %results %u0 %end
%differ = OpPtrNotEqual %bool %first %past
%distance = OpPtrDiff %uint %past %first
%value = OpSelect %uint %differ %distance %u0
OpStore %first %value
OpReturn
OpFunctionEnd
*/
TRAP(compared_pointers, .needs = "variablePointers variablePointersStorageBuffer")
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1024);
}

/* shader interlocked.frag
#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered) in;
void main()
{
    beginInvocationInterlockARB();
    atomicAdd(results[inputs[0]], 1); // FAULT buffer-bounds count=16
    endInvocationInterlockARB();
}
*/
CASE(interlocked, .needs = STAGE_STORES "VK_EXT_fragment_shader_interlock fragmentShaderPixelInterlock")
{
    SET_INPUTS(TWIN(0, STANDARD_WORDS));
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(UNTOUCHED + TWIN(16, 0));
}

/* shader compute_derivatives.comp
#extension GL_KHR_compute_shader_derivatives : require
layout(local_size_x = 4, derivative_group_linearKHR) in;
layout(set = 1, binding = 0) uniform usampler2D images[1];
void main()
{
    vec2 uv = vec2(ID % 2, ID / 2) / 4;
    results[ID] = texture(images[nonuniformEXT(inputs[ID])], uv).x; // FAULT descriptor-index count=1
}
*/
CASE(compute_derivatives, .needs = BINDLESS "VK_KHR_compute_shader_derivatives computeDerivativeGroupLinear")
{
    struct set *set = SET({0, COMBINED_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.size = 16, .levels = 5, .value = 10));
    SET_INPUTS(0, TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(12, TWIN(12, 0), 12, 12);
}
