/* Accesses through device addresses: their sizes, their alignments and the ways that a shader comes by one. */
#include "harness.h"

#define POINTERS "bufferDeviceAddress "
#define POINTER_BUILDS .builds = "plain optimized" /* For the debug build, see debug_information. */

/* A buffer whose word N is 100 + N. Its memory goes on for a page on both sides, so that it has no neighbour. */
static struct buffer *make_target(struct gpu *g, VkDeviceSize size)
{
    const VkDeviceSize page = 4096;
    struct buffer *target = allocate(g, sizeof(*target));
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = buffer_usage(g)};
    CHECK(vkCreateBuffer(g->device, &info, NULL, &target->handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(g->device, target->handle, &needs);
    needs.size += 2 * page;
    target->memory = make_memory(g, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    OWN(vkDestroyBuffer, target->handle);
    CHECK(vkBindBufferMemory(g->device, target->handle, target->memory, page));
    CHECK(vkMapMemory(g->device, target->memory, page, VK_WHOLE_SIZE, 0, (void **)&target->words));
    for (size_t i = 0; i < (size + page) / sizeof(uint32_t); i++)
        target->words[i] = 100 + i;
    target->address = vkGetBufferDeviceAddress(
        g->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, target->handle});
    return target;
}

/* The clean twin's buffer ends exactly where the access does, and the faulty twin's a byte earlier. */
static struct buffer *run_on_exact_fit(struct gpu *g, VkDeviceSize needed, uint32_t argument)
{
    struct buffer *target = make_target(g, TWIN(needed, needed - 1));
    SET_INPUTS(ADDRESS(target->address), argument);
    faults_are("address-bounds");
    run(g, PIPELINE(0), 1);
    return target;
}

/* A driver may compute a chain's offset in 32 bits, and then a negative or huge index leads somewhere else. */
#define WIDE_OFFSETS .lavapipe_only = true

/* shader last_word.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
void main()
{
    Words pointer = Words(uvec2(inputs[0], inputs[1]));
    uint i = inputs[2];
    results[0] = pointer.words[i - 1];
    results[1] = pointer.words[i]; // FAULT vuid~11819
    results[2] = atomicAdd(pointer.words[i], 1); // FAULT
    pointer.words[i] = results[1] + 7; // FAULT
}
*/
CASE(last_word, .needs = POINTERS, POINTER_BUILDS)
{
    EXPECT_WORDS(run_on_exact_fit(g, 16, 3)->words + 3, TWIN(110, 103));
    EXPECT_RESULTS(102, TWIN(103, 0), TWIN(103, 0));
}

/* shader vector_of_three.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, std430) buffer Vectors { uvec3 vectors[]; };
void main()
{
    uvec3 vector = Vectors(uvec2(inputs[0], inputs[1])).vectors[inputs[2]]; // FAULT
    results[0] = vector.z;
}
*/
CASE(vector_of_three, .needs = POINTERS)
{
    run_on_exact_fit(g, 28, 1);
    EXPECT_RESULTS(TWIN(106, 0));
}

/* shader layouts.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, std140, buffer_reference_align = 4) buffer Padded { uint words[4]; };
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Packed { uint header; uvec3 vectors[]; };
layout(buffer_reference, std430, row_major, buffer_reference_align = 4) buffer Rows { uint header[5]; mat2 matrix; };
void main()
{
    uvec2 address = uvec2(inputs[0], inputs[1]);
    results[0] = Padded(address).words[inputs[2]]; // FAULT
    uvec3 vector = Packed(address).vectors[inputs[2]]; // FAULT
    results[1] = vector.x;
    vec2 column = Rows(address).matrix[inputs[2] - 2];
    results[2] = floatBitsToUint(column.y);
}
*/
CASE(layouts, .needs = POINTERS "scalarBlockLayout")
{
    run_on_exact_fit(g, 52, 3);
    EXPECT_RESULTS(TWIN(112, 0), TWIN(110, 0), 109);
}

/* The source uses only the first member, so the report has to explain itself. */
/* shader whole_struct.comp
#extension GL_EXT_buffer_reference_uvec2 : require
struct Item { uint first; uvec3 vector; };
layout(buffer_reference, std430) buffer Items { Item item; };
void main()
{
    Item item = Items(uvec2(inputs[0], inputs[1])).item; // FAULT "28 bytes"
    results[0] = item.first;
}
*/
CASE(whole_struct, .needs = POINTERS)
{
    if (g->faulty)
        expect_stderr("whole");
    run_on_exact_fit(g, 28, 0);
    EXPECT_RESULTS(TWIN(100, 0));
}

/* shader narrow_types.comp
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t bytes[]; };
layout(buffer_reference, buffer_reference_align = 2) buffer Shorts { uint16_t shorts[]; };
void main()
{
    uvec2 address = uvec2(inputs[0], inputs[1]);
    results[0] = uint(Bytes(address).bytes[4]);
    results[1] = 1 + uint(Bytes(address).bytes[5]); // FAULT
    results[2] = uint(Shorts(address).shorts[2]); // FAULT
}
*/
CASE(narrow_types, .needs = POINTERS "storageBuffer8BitAccess storageBuffer16BitAccess")
{
    run_on_exact_fit(g, 6, 0);
    EXPECT_RESULTS(101, 1, TWIN(101, 0));
}

/* A pointer that could not be read is null, and following it is a fault of its own. */
/* shader linked_list.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { uint value; Node next; };
void main()
{
    uint sum = 0;
    Node node = Node(uvec2(inputs[0], inputs[1]));
    for (uint i = 0; i < inputs[2]; i++) {
        sum += node.value; // FAULT address-bounds
        node = node.next; // FAULT address-bounds
    }
    results[0] = sum;
}
*/
CASE(linked_list, .needs = POINTERS, POINTER_BUILDS)
{
    struct buffer *first = make_target(g, 16), *second = make_target(g, TWIN(16, 15)), *third = make_target(g, 16);
    memcpy(first->words, (uint64_t[]){1, second->address}, 16);
    memcpy(second->words, (uint64_t[]){2, third->address}, 16);
    memcpy(third->words, (uint64_t[]){4, first->address}, 16);
    SET_INPUTS(ADDRESS(first->address), 3);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(7, 3));
    if (g->faulty)
        expect_stderr("at address 0x0 goes through a null pointer");
}

/* shader pointers_in_structs.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
struct Mesh { Words words; uint count; };
layout(buffer_reference, buffer_reference_align = 8) buffer Meshes { Mesh meshes[]; };
uint last_of(Mesh mesh) { return mesh.count == 0 ? 1 : mesh.words.words[mesh.count - 1]; } // FAULT address-bounds
void main()
{
    Mesh mesh = Meshes(uvec2(inputs[0], inputs[1])).meshes[inputs[2 + ID]]; // FAULT address-bounds
    results[ID] = last_of(mesh);
}
*/
CASE(pointers_in_structs, .needs = POINTERS)
{
    struct buffer *meshes = make_target(g, 28), *words = make_target(g, 16);
    memcpy(meshes->words, (uint64_t[]){words->address, 2, words->address, TWIN(4, 5)}, 32);
    SET_INPUTS(ADDRESS(meshes->address), TWIN(0, 20), 1);
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(TWIN(101, 1), TWIN(103, 0));
}

/* shader two_pointers_of_one_type.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
void main()
{
    Words first = Words(uvec2(inputs[0], inputs[1])), second = Words(uvec2(inputs[2], inputs[3]));
    results[0] = first.words[7];
    results[1] = second.words[7]; // FAULT address-bounds
    results[2] = second.words[6];
    for (int i = 0; i < 2; i++) {
        results[3 + i] = first.words[7]; // FAULT address-bounds
        first = second;
    }
}
*/
CASE(two_pointers_of_one_type, .needs = POINTERS)
{
    struct buffer *first = make_target(g, 64), *second = make_target(g, TWIN(32, 28));
    SET_INPUTS(ADDRESS(first->address), ADDRESS(second->address));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(107, TWIN(107, 0), 106, 107, TWIN(107, 0));
}

/* Only the bytes that are touched need a buffer: the base may lie before it, or in another one. */
/* shader base_outside_the_buffer.comp
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
void main()
{
    uint64_t address = packUint2x32(uvec2(inputs[0], inputs[1]));
    results[0] = Words(address - 4000).words[inputs[2] + 1000]; // FAULT address-bounds
    results[1] = (Word(address + 16) + int(inputs[2] - 4)).word; // FAULT address-bounds
    results[2] = Words(address + 8).words[int(inputs[2] - 2)]; // FAULT address-bounds
}
*/
CASE(base_outside_the_buffer, WIDE_OFFSETS, .needs = POINTERS "shaderInt64", POINTER_BUILDS)
{
    struct buffer *target = make_target(g, 16);
    SET_INPUTS(ADDRESS(target->address), TWIN(0, -1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(100, 0), TWIN(100, 0), TWIN(100, 0));
}

/* shader wild_addresses.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uvec2 pair; uint words[]; };
void main()
{
    Words pointer = Words(uvec2(inputs[4 * ID], inputs[4 * ID + 1]));
    results[ID] = pointer.words[inputs[4 * ID + 2]]; // FAULT address-bounds count=7
}
*/
CASE(wild_addresses, WIDE_OFFSETS, .needs = POINTERS)
{
    const uint64_t good = make_target(g, 16)->address;
    const uint64_t wild[][2] = {
        {0, 0},           {-12ull, 0},    {good ^ 1ull << 63, 0}, {good ^ 1ull << 41, 0}, {good + (1ull << 32), 0},
        {good, 1u << 30}, {good - 12, 0},
    };
    for (size_t i = 0; i < COUNT_OF(wild); i++)
        memcpy(g->inputs->words + 4 * i, TWIN(((const uint64_t[]){good, 0}), wild[i]), sizeof(wild[i]));
    run(g, PIPELINE(0), COUNT_OF(wild));
    for (size_t i = 0; i < COUNT_OF(wild); i++)
        EXPECT_WORDS(g->results->words + i, TWIN(102, 0));
}

/* shader across_pages.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 64) in;
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Vectors { uvec3 vectors[]; };
void main()
{
    uvec3 vector = Vectors(uvec2(inputs[0], inputs[1])).vectors[ID]; // FAULT address-bounds count=1
    results[ID] = vector.z;
}
*/
CASE(across_pages, .needs = POINTERS "scalarBlockLayout")
{
    struct buffer *target = make_target(g, STANDARD_WORDS * 12 - TWIN(0, 4));
    SET_INPUTS(ADDRESS(target->address));
    run(g, PIPELINE(0), STANDARD_WORDS / 64);
    for (uint32_t i = 0; i < STANDARD_WORDS; i++)
        EXPECT_WORDS(g->results->words + i, g->faulty && i == STANDARD_WORDS - 1 ? 0 : 102 + 3 * i);
}

/* shader alignment.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 16) buffer Wide { uvec4 vector; };
layout(buffer_reference, buffer_reference_align = 4) buffer Narrow { uint word; };
void main()
{
    uvec2 address = uvec2(inputs[0], inputs[1]);
    results[0] = Narrow(address).word;
    uvec4 vector = Wide(address).vector; // FAULT address-alignment vuid~06315
    results[1] = vector.w;
    Wide(address).vector = uvec4(7); // FAULT address-alignment
}
*/
CASE(alignment, .needs = POINTERS)
{
    struct buffer *target = make_target(g, 64);
    SET_INPUTS(ADDRESS(target->address + TWIN(16, 20)));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(104, 105), TWIN(107, 0));
    EXPECT_WORDS(target->words + 5, TWIN(7, 105));
}

/* One access gives one report, even if it is both misaligned and outside. */
/* shader misaligned_and_outside.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 16) buffer Wide { uint word; };
void main() { results[0] = Wide(uvec2(inputs[0], inputs[1])).word; } // @read
*/
CASE(misaligned_and_outside, .needs = POINTERS)
{
    struct buffer *target = make_target(g, 16);
    SET_INPUTS(ADDRESS(target->address + TWIN(0, 20)));
    if (g->faulty)
        expect_report("address-bounds @read");
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(100, 0));
}

/* The alignment is not the last operand, and the scope that follows it is an id. */
/* shader memory_operands.comp
OpCapability PhysicalStorageBufferAddresses
OpCapability VulkanMemoryModel
OpExtension "SPV_KHR_physical_storage_buffer"
OpExtension "SPV_KHR_vulkan_memory_model"
OpMemoryModel PhysicalStorageBuffer64 Vulkan
%device_word = OpTypePointer PhysicalStorageBuffer %uint
%queue_family = OpConstant %uint 5
; main
%high_pointer = OpAccessChain %word_pointer %inputs %u0 %u1
%high = OpLoad %uint %high_pointer
%halves = OpCompositeConstruct %uvec2 %input %high
%pointer = OpBitcast %device_word %halves
%plain = OpLoad %uint %pointer Volatile|Aligned|MakePointerVisible|NonPrivatePointer 4 %queue_family
%more = OpIAdd %uint %plain %u1
OpStore %pointer %more Volatile|Aligned|MakePointerAvailable|NonPrivatePointer 8 %queue_family ; FAULT address-alignment
%atomic = OpAtomicLoad %uint %pointer %queue_family %u0
OpStore %result_pointer %atomic
*/
CASE(memory_operands, .needs = POINTERS "vulkanMemoryModel")
{
    struct buffer *target = make_target(g, 16);
    SET_INPUTS(ADDRESS(target->address + TWIN(8, 4)));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(103, 101));
}

/* shader alignment_of_zero.comp
OpCapability PhysicalStorageBufferAddresses
OpExtension "SPV_KHR_physical_storage_buffer"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
%device_word = OpTypePointer PhysicalStorageBuffer %uint
; main
%high_pointer = OpAccessChain %word_pointer %inputs %u0 %u1
%high = OpLoad %uint %high_pointer
%halves = OpCompositeConstruct %uvec2 %input %high
%pointer = OpBitcast %device_word %halves
%value = OpLoad %uint %pointer Aligned 0 ; FAULT
OpStore %result_pointer %value
*/
CASE(alignment_of_zero, .needs = POINTERS, .invalid_spirv = true, .breaks = "-08737", .lavapipe_only = true)
{
    run_on_exact_fit(g, 4, 0);
    EXPECT_RESULTS(TWIN(100, 0));
}

/* As Slang writes it: a pointer straight at a scalar, stepped and stepped again, then copied from. */
/* shader pointers_at_scalars.comp
OpCapability PhysicalStorageBufferAddresses
OpCapability Int64
OpExtension "SPV_KHR_physical_storage_buffer"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
%ulong = OpTypeInt 64 0
%device_word = OpTypePointer PhysicalStorageBuffer %uint
OpDecorate %device_word ArrayStride 4
%back = OpConstant %int -1
; main
%high_pointer = OpAccessChain %word_pointer %inputs %u0 %u1
%high = OpLoad %uint %high_pointer
%halves = OpCompositeConstruct %uvec2 %input %high
%address = OpBitcast %ulong %halves
%base = OpConvertUToPtr %device_word %address
%past = OpPtrAccessChain %device_word %base %u4
%last = OpPtrAccessChain %device_word %past %back
%value = OpLoad %uint %last Aligned 4 ; FAULT
OpStore %result_pointer %value
%second = OpAccessChain %word_pointer %results %u0 %u1
OpCopyMemory %second %last Aligned 4 ; FAULT
OpCopyMemory %last %base Aligned 4 ; FAULT
*/
CASE(pointers_at_scalars, WIDE_OFFSETS, .needs = POINTERS "shaderInt64")
{
    EXPECT_WORDS(run_on_exact_fit(g, 16, 0)->words + 3, TWIN(100, 103));
    EXPECT_RESULTS(TWIN(103, 0), TWIN(103, 0));
}

/* shader shared_atomics_are_no_addresses.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
shared uint counter;
void main()
{
    counter = 0;
    atomicAdd(counter, 2);
    results[0] = counter + Word(uvec2(inputs[0], inputs[1])).word; // FAULT
}
*/
CASE(shared_atomics_are_no_addresses, .needs = POINTERS)
{
    run_on_exact_fit(g, 4, 0);
    EXPECT_RESULTS(TWIN(102, 2));
}

/* shader index_past_member.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Pair { uint first[2]; uint after; };
void main()
{
    Pair pair = Pair(uvec2(inputs[0], inputs[1]));
    results[0] = pair.first[inputs[2]]; // FAULT array-bounds index=2 limit=2
    results[1] = pair.first[inputs[3]]; // FAULT address-bounds
}
*/
CASE(index_past_member, .needs = POINTERS)
{
    struct buffer *target = make_target(g, 12);
    SET_INPUTS(ADDRESS(target->address), TWIN(1, 2), TWIN(1, 3));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(101, 102), TWIN(101, 0));
}

/* shader cooperative_matrix.comp target=vulkan1.3
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Words { uint words[]; };
void main()
{
    coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix;
    Words source = Words(uvec2(inputs[0], inputs[1]));
    coopMatLoad(matrix, source.words, 0, inputs[2], gl_CooperativeMatrixLayoutRowMajor); // FAULT
    coopMatStore(matrix, results, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
*/
CASE(cooperative_matrix, .needs = POINTERS "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel",
     .lavapipe_only = true)
{
    run_on_exact_fit(g, (7 * 12 + 8) * 4, 12);
    EXPECT_WORDS(g->results->words + 7, TWIN(107, 0), TWIN(112, 0));
}

/* With -gVS, glslang 16.6 describes a pointer type with a reference to an id that it never defines. */
/* shader debug_information.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
void main()
{
    Words pointer = Words(uvec2(inputs[0], inputs[1]));
    results[0] = pointer.words[inputs[2]]; // FAULT
}
*/
CASE(debug_information, .builds = "debug", .invalid_spirv = true, .breaks = "-08737",
     .needs = POINTERS "VK_KHR_shader_relaxed_extended_instruction shaderRelaxedExtendedInstruction")
{
    run_on_exact_fit(g, 16, 3);
    EXPECT_RESULTS(TWIN(103, 0));
}

/* Robustness covers descriptors only. */
/* shader not_covered_by_robustness.comp
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
void main() { results[0] = Word(uvec2(inputs[0], inputs[1])).word; } // FAULT severity=error
*/
CASE(not_covered_by_robustness, .needs = POINTERS "robustBufferAccess")
{
    run_on_exact_fit(g, 4, 0);
    EXPECT_RESULTS(TWIN(100, 0));
}
