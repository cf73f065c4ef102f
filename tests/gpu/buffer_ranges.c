/* Exactly the bytes that an access touches count, under every layout. The clean twin binds just enough, and the faulty
 * one a byte less. */
#include "harness.h"

/* Word N of the buffer holds 100 + N. */
static struct buffer *run_in_range(struct gpu *g, VkDescriptorType type, VkDeviceSize needed)
{
    struct buffer *buffer = make_counting_buffer(g, 1024, 100);
    struct set *set = SET({0, type});
    write_range(g, set, 0, 0, buffer, 0, TWIN(needed, needed - 1));
    faults_are("buffer-bounds set=1 binding=0 limit=%u", (unsigned)needed - 1);
    run(g, PIPELINE(.sets = {set}), 1);
    return buffer;
}

/* shader range_shorter_than_block.comp
layout(set = 1, binding = 0) uniform Block { uint first, second; uvec4 unused[20]; };
void main()
{
    results[0] = first;
    results[1] = second; // FAULT index=4 vuid~06935
}
*/
CASE(range_shorter_than_block, ALL_BUILDS)
{
    run_in_range(g, UNIFORM_BUFFER, 8);
    EXPECT_RESULTS(100, TWIN(101, 0));
}

/* shader padding_after_last_element.comp
layout(set = 1, binding = 0, std140) buffer Block { uint words[4]; };
void main() { results[0] = words[inputs[0]]; } // FAULT index=48 vuid~06936
*/
CASE(padding_after_last_element)
{
    SET_INPUTS(3);
    run_in_range(g, STORAGE_BUFFER, 52);
    EXPECT_RESULTS(TWIN(112, 0));
}

/* shader one_component.comp
layout(set = 1, binding = 0) buffer Block { uvec4 vectors[]; };
void main() { vectors[inputs[0]].y = 7; } // FAULT index=20
*/
CASE(one_component, ALL_BUILDS)
{
    SET_INPUTS(1);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 24)->words + 4, 104, TWIN(7, 105), 106);
}

/* shader dynamic_component.comp
layout(set = 1, binding = 0) buffer Block { uvec4 vector; };
void main() { vector[inputs[0]] = 7; } // FAULT index=8
*/
CASE(dynamic_component)
{
    SET_INPUTS(2);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 12)->words, 100, 101, TWIN(7, 102), 103);
}

/* shader whole_array.comp
layout(set = 1, binding = 0, std140) uniform Block { uint words[4]; };
void main()
{
    uint copy[4] = words; // FAULT index=0
    results[0] = copy[inputs[0]];
}
*/
CASE(whole_array, .builds = "plain debug")
{
    SET_INPUTS(3);
    run_in_range(g, UNIFORM_BUFFER, 52);
    EXPECT_RESULTS(TWIN(112, 0));
}

/* shader whole_struct.comp
struct Inner { uvec3 vector; };
struct Item { uint word; Inner inner; };
layout(set = 1, binding = 0) buffer Block { Item items[]; };
void main() { items[inputs[0]] = Item(1, Inner(uvec3(2, 3, 4))); } // FAULT index=32
*/
CASE(whole_struct, ALL_BUILDS)
{
    SET_INPUTS(1);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 60)->words + 12, TWIN(2, 112), TWIN(3, 113), TWIN(4, 114), 115);
}

/* shader scalar_layout.comp
struct Item { uvec3 vector; uvec2 pair; };
layout(set = 1, binding = 0, scalar) buffer Block { uint header; Item items[]; };
void main()
{
    Item item = items[inputs[0]]; // FAULT index=44
    results[0] = item.pair.y;
}
*/
CASE(scalar_layout, .needs = "scalarBlockLayout")
{
    SET_INPUTS(2);
    run_in_range(g, STORAGE_BUFFER, 64);
    EXPECT_RESULTS(TWIN(115, 0));
}

/* Two columns of three rows: the rows are 16 bytes apart, and the last one ends at byte 40. */
/* shader row_major_matrix.comp
layout(set = 1, binding = 0, std140, row_major) uniform Block { mat2x3 matrix; };
void main()
{
    results[0] = floatBitsToUint(matrix[inputs[0]][1]);
    results[1] = floatBitsToUint(matrix[inputs[0]][2]); // FAULT
    vec3 first = matrix[inputs[0] - 1];
    results[2] = floatBitsToUint(first.z);
    vec3 second = matrix[inputs[0]]; // FAULT
    results[3] = floatBitsToUint(second.x);
    mat2x3 whole = matrix; // FAULT
    results[4] = floatBitsToUint(whole[0][0]);
}
*/
CASE(row_major_matrix)
{
    SET_INPUTS(1);
    run_in_range(g, UNIFORM_BUFFER, 40);
    EXPECT_RESULTS(105, TWIN(109, 0), 108, TWIN(101, 0), TWIN(100, 0));
}

/* One matrix type, laid out in two ways by the members that have it. */
/* shader matrix_arrays.comp
layout(set = 1, binding = 0) buffer Block {
    layout(row_major) mat2x3 by_rows[2];
    layout(column_major) mat2x3 by_columns[2];
};
void main()
{
    mat2x3 matrix = by_rows[inputs[0]];
    results[0] = floatBitsToUint(matrix[1][2]);
    matrix = by_columns[inputs[0]]; // FAULT index=80
    results[1] = floatBitsToUint(matrix[1][2]);
}
*/
CASE(matrix_arrays)
{
    SET_INPUTS(1);
    run_in_range(g, STORAGE_BUFFER, 108);
    EXPECT_RESULTS(111, TWIN(126, 0));
}

/* shader members_out_of_order.comp
%Block = OpTypeStruct %uint %uint
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 32
OpMemberDecorate %Block 1 Offset 4
%Block_pointer = OpTypePointer StorageBuffer %Block
%block = OpVariable %Block_pointer StorageBuffer
OpDecorate %block DescriptorSet 1
OpDecorate %block Binding 0
; main
%whole = OpLoad %Block %block ; FAULT
%value = OpCompositeExtract %uint %whole 0
OpStore %result_pointer %value
*/
CASE(members_out_of_order)
{
    run_in_range(g, STORAGE_BUFFER, 36);
    EXPECT_RESULTS(TWIN(108, 0));
}

/* Types that may only be loaded and stored have no constants, not even a zero. */
/* shader storage_only_types.comp
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(set = 1, binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(set = 1, binding = 0) buffer Shorts { u16vec2 pairs[]; };
layout(set = 1, binding = 0) buffer Halves { float16_t halves[]; };
void main()
{
    uint i = inputs[0];
    uvec2 pair = uvec2(pairs[i]); // FAULT
    results[0] = pair.x;
    results[1] = 1 + uint(float(halves[i + 2])); // FAULT
    results[2] = uint(bytes[i + 3]);
    results[3] = 1 + uint(bytes[i + 6]); // FAULT
    bytes[i + 6] = bytes[0]; // FAULT
}
*/
CASE(storage_only_types, .needs = "storageBuffer8BitAccess storageBuffer16BitAccess", ALL_BUILDS)
{
    SET_INPUTS(1);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 8)->words, 100, TWIN(100u << 24 | 101, 101));
    EXPECT_RESULTS(TWIN(101, 0), 1, 101, 1);
}

/* shader wide_types.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(set = 1, binding = 0) buffer Longs { uint64_t longs[]; };
layout(set = 1, binding = 0) buffer Doubles { dvec3 triple; };
void main()
{
    dvec3 loaded = triple; // FAULT index=0
    results[0] = unpackDouble2x32(loaded.z).y;
    results[1] = uint(atomicAdd(longs[inputs[0]], 1ul << 32)); // FAULT index=16
}
*/
CASE(wide_types, .needs = "shaderInt64 shaderFloat64 shaderBufferInt64Atomics")
{
    SET_INPUTS(2);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 24)->words + 4, 104, TWIN(106, 105));
    EXPECT_RESULTS(TWIN(105, 0), TWIN(104, 0));
}

/* shader atomics.comp
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
layout(set = 1, binding = 0) buffer Words { uint words[]; };
layout(set = 1, binding = 0) buffer Floats { float floats[]; };
#define RELAXED gl_ScopeDevice, 0, 0
void main()
{
    uint i = inputs[0];
    results[0] = atomicAdd(words[i], 1); // FAULT
    results[1] = atomicCompSwap(words[i], 102, 5); // FAULT
    results[2] = atomicLoad(words[i], RELAXED); // FAULT
    atomicStore(words[i], floatBitsToUint(2), RELAXED); // FAULT
    results[3] = uint(atomicAdd(floats[i], 1)); // FAULT
}
*/
CASE(atomics, .needs = "VK_EXT_shader_atomic_float shaderBufferFloat32AtomicAdd vulkanMemoryModel "
                       "vulkanMemoryModelDeviceScope")
{
    SET_INPUTS(1);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 8)->words, 100, TWIN(0x40400000, 101));
    EXPECT_RESULTS(TWIN(101, 0), TWIN(102, 0), TWIN(5, 0), TWIN(2, 0));
}

/* shader uniform_class_storage.comp target=vulkan1.0
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main() { words[inputs[0]] = 7; } // FAULT index=8 vuid~06936
*/
CASE(uniform_class_storage, .api_version = VK_API_VERSION_1_0, ALL_BUILDS)
{
    SET_INPUTS(2);
    EXPECT_WORDS(run_in_range(g, STORAGE_BUFFER, 12)->words, 100, 101, TWIN(7, 102));
}

/* shader folded_offset.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 0) const uint base = 1000;
layout(constant_id = 1) const bool far = true;
layout(constant_id = 2) const uint64_t wide = 0x300000000ul;
const uvec2 pair = uvec2(base, 1) * uvec2(2, 3);
const uint index = (far ? 1000 : pair.x + pair.y) + uint(wide >> 32);
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main() { results[0] = words[index]; }
*/
CASE(folded_offset, .needs = "shaderInt64", ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 36, 100));
    if (g->faulty) /* glslang gives this access the line of a constant that it uses. */
        expect_report("buffer-bounds index=36 limit=36");
    const uint32_t values[] = {2, false, 77, TWIN(1, 2)};
    const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 8}};
    run(g, PIPELINE(.sets = {set}, .specialization = &(VkSpecializationInfo){3, entries, sizeof(values), values}), 1);
    EXPECT_RESULTS(TWIN(108, 0));
}

/* shader length_of_empty_array.comp
layout(set = 1, binding = 0) buffer Block { uint header; uvec4 items[]; };
void main() { results[0] = items.length(); }
*/
TRAP(length_of_empty_array)
{
    run_in_range(g, STORAGE_BUFFER, 16);
    EXPECT_RESULTS(0);
}

/* shader unused_pointer.comp
%wild = OpAccessChain %word_pointer %inputs %u0 %input
%copy = OpCopyObject %word_pointer %wild
OpStore %result_pointer %u1
*/
TRAP(unused_pointer)
{
    SET_INPUTS(1u << 20);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}
