/* Offsets that are computed: wrapping, negative, in loops, stacked, dynamic and copied. */
#include "harness.h"

/* Binding 0 holds `size` bytes from the start of a larger buffer, whose word N is 100 + N. */
static struct set *make_window(struct gpu *g, VkDeviceSize size, struct buffer **buffer)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *whole = make_counting_buffer(g, 1024, 100);
    write_range(g, set, 0, 0, whole, 0, size);
    if (buffer)
        *buffer = whole;
    return set;
}

/* Each faulty offset is small again modulo 2^32. */
/* shader wrapping.comp
struct Item { uint words[3]; };
layout(set = 1, binding = 0) buffer Words { uint header; uint words[]; };
layout(set = 1, binding = 0) buffer Items { Item items[]; };
layout(set = 1, binding = 0) buffer Grid { uint grid[][4]; };
void main()
{
    uint i = inputs[ID];
    switch (ID) {
    case 0: words[i] = 1; break; // FAULT index=4294967300
    case 1: words[int(i)] = 2; break; // FAULT
    case 2: words[i] = 3; break; // FAULT
    case 3: items[i].words[1] = 4; break; // FAULT
    case 4: grid[i][inputs[5]] = 5; break; // FAULT
    }
}
*/
CASE(wrapping, ALL_BUILDS)
{
    struct buffer *buffer;
    struct set *set = make_window(g, 64, &buffer);
    SET_INPUTS(TWIN(0, 1u << 30), TWIN(1, -1), TWIN(2, 0x3FFFFFFF), TWIN(1, 0x15555556), TWIN(1, 0x0FFFFFFF),
               TWIN(1, 5));
    faults_are("buffer-bounds limit=64");
    run(g, PIPELINE(.sets = {set}), 5);
    EXPECT_WORDS(buffer->words, 100, TWIN(1, 101), TWIN(2, 102), TWIN(3, 103), TWIN(4, 104), TWIN(5, 105), 106);
}

/* shader negative.comp
void main() { results[0] = inputs[int(inputs[0])]; } // FAULT buffer-bounds index=-8 limit=4096
*/
CASE(negative)
{
    SET_INPUTS(TWIN(1, -2), 5);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(5, 0));
}

/* shader index_widths.comp
OpCapability Int16
OpCapability Int64
%short = OpTypeInt 16 1
%ulong = OpTypeInt 64 0
; main
%narrow = OpSConvert %short %input
%p0 = OpAccessChain %word_pointer %inputs %u0 %narrow
%v0 = OpLoad %uint %p0 ; FAULT buffer-bounds
OpStore %result_pointer %v0
%high = OpISub %uint %input %u2
%halves = OpCompositeConstruct %uvec2 %u1 %high
%wide = OpBitcast %ulong %halves
%p1 = OpAccessChain %word_pointer %results %u0 %wide
OpStore %p1 %u4 ; FAULT buffer-bounds
*/
CASE(index_widths, .needs = "shaderInt16 shaderInt64")
{
    SET_INPUTS(TWIN(2, 0xFFFF), 0, 5);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(5, 0), TWIN(4, UNTOUCHED));
}

/* shader loop_that_leaves_early.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    uint sum = 0;
    for (uint i = 0; i < 8; i++) {
        if (i == inputs[0])
            break;
        sum += words[i]; // FAULT buffer-bounds index=16 limit=16
    }
    results[0] = sum;
}
*/
CASE(loop_that_leaves_early, ALL_BUILDS)
{
    SET_INPUTS(TWIN(4, 5));
    run(g, PIPELINE(.sets = {make_window(g, 16, NULL)}), 1);
    EXPECT_RESULTS(406);
}

/* shader loop_that_never_runs.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    uint sum = 1, far = inputs[1];
    for (uint i = 0; i < inputs[0]; i++)
        sum += words[far]; // FAULT buffer-bounds index=400
    results[0] = sum;
}
*/
CASE(loop_that_never_runs, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 3), 100);
    run(g, PIPELINE(.sets = {make_window(g, 16, NULL)}), 1);
    EXPECT_RESULTS(1);
}

/* shader load_that_bounds_a_loop.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    uint rounds = 0, i = inputs[0];
    while (rounds < words[i]) // FAULT buffer-bounds index=16
        rounds++;
    results[0] = rounds;
    do
        rounds++;
    while (rounds < words[i] + 5); // FAULT buffer-bounds index=16
    results[1] = rounds;
}
*/
CASE(load_that_bounds_a_loop, ALL_BUILDS)
{
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {make_window(g, 16, NULL)}), 1);
    EXPECT_RESULTS(TWIN(103, 0), TWIN(108, 5));
}

/* Merged checks must still tell which of the neighbours went too far, and let the others run. */
/* shader neighbouring_accesses.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    uint i = inputs[0];
    results[0] = words[i];
    results[1] = words[i + 2]; // FAULT buffer-bounds
    results[2] = words[i + 1];
    words[i + 1] = 7;
    words[i + 2] = 8; // FAULT buffer-bounds
    results[3] = words[i + 2]; // FAULT buffer-bounds
}
*/
CASE(neighbouring_accesses, .builds = "plain debug")
{
    struct buffer *buffer;
    struct set *set = make_window(g, TWIN(20, 16), &buffer);
    SET_INPUTS(2);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(102, TWIN(104, 0), 103, TWIN(8, 0));
    EXPECT_WORDS(buffer->words + 3, 7, TWIN(8, 104));
}

/* That words[i + 1] is inside proves nothing about words[i]. */
/* shader neighbour_that_wraps.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    uint i = inputs[0];
    results[0] = words[i + 1];
    results[1] = words[i]; // FAULT buffer-bounds
}
*/
CASE(neighbour_that_wraps, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, -1));
    run(g, PIPELINE(.sets = {make_window(g, 16, NULL)}), 1);
    EXPECT_RESULTS(TWIN(101, 100), TWIN(100, 0));
}

/* shader guarded_by_length.comp
layout(set = 1, binding = 0) buffer Block { uint words[]; };
void main()
{
    int i = int(inputs[ID]);
    if (ID == 0 && i <= words.length())
        results[0] = words[i]; // FAULT buffer-bounds index=16
    if (ID == 1 && i < words.length())
        results[1] = words[i]; // FAULT buffer-bounds
}
*/
CASE(guarded_by_length, ALL_BUILDS)
{
    SET_INPUTS(TWIN(3, 4), TWIN(3, -1));
    run(g, PIPELINE(.sets = {make_window(g, 16, NULL)}), 2);
    EXPECT_RESULTS(TWIN(103, 0), TWIN(103, 0));
}

/* shader each_element_has_its_size.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) buffer Block { uint words[]; } blocks[];
void main()
{
    results[ID] = blocks[nonuniformEXT(ID % 2)].words[inputs[ID]]; // FAULT buffer-bounds index=16 limit=16 count=1
}
*/
CASE(each_element_has_its_size, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER, 2});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 64, 100));
    write_buffer(g, set, 0, 1, make_counting_buffer(g, 16, 200));
    SET_INPUTS(15, 3, 4, TWIN(0, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(115, 203, 104, TWIN(200, 0));
}

/* shader stacked_chains.comp
%list = OpTypeArray %Words %u2
%list_pointer = OpTypePointer StorageBuffer %list
%words_pointer = OpTypePointer StorageBuffer %words
%buffers = OpVariable %list_pointer StorageBuffer
OpDecorate %buffers DescriptorSet 1
OpDecorate %buffers Binding 0
; main
%block = OpInBoundsAccessChain %Words_pointer %buffers %u1
%member = OpAccessChain %words_pointer %block %u0
%copied = OpCopyObject %words_pointer %member
%element = OpInBoundsAccessChain %word_pointer %copied %input
%value = OpLoad %uint %element ; FAULT buffer-bounds index=16 limit=16
OpStore %result_pointer %value
*/
CASE(stacked_chains)
{
    struct set *set = SET({0, STORAGE_BUFFER, 2});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 64, 100));
    write_buffer(g, set, 0, 1, make_counting_buffer(g, 16, 200));
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(203, 0));
}

/* A bad source gives the target zero, as a load would. A bad target is left alone. */
/* shader memory_copies.comp
%local_pointer = OpTypePointer Function %uint
%copy_type = OpTypeFunction %uint %uint
%through_local = OpFunction %uint None %copy_type
%index = OpFunctionParameter %uint
%start = OpLabel
%local = OpVariable %local_pointer Function %u4
%from = OpAccessChain %word_pointer %inputs %u0 %index
OpCopyMemory %local %from ; FAULT buffer-bounds binding=1 count=2
%copied = OpLoad %uint %local
OpReturnValue %copied
OpFunctionEnd
; main
%source = OpAccessChain %word_pointer %inputs %u0 %input
OpCopyMemory %result_pointer %source ; FAULT buffer-bounds binding=1 instruction~OpCopyMemory
%next = OpIAdd %uint %input %id
%target = OpAccessChain %word_pointer %results %u0 %next
OpCopyMemory %target %input_pointer ; FAULT buffer-bounds binding=0
%value = OpFunctionCall %uint %through_local %input
%later = OpIAdd %uint %id %u4
%last = OpAccessChain %word_pointer %results %u0 %later
OpStore %last %value
*/
CASE(memory_copies)
{
    SET_INPUTS(TWIN(2, 2000), TWIN(2, 2000), 5);
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(TWIN(5, 0), TWIN(5, 0), TWIN(2, UNTOUCHED), TWIN(2, UNTOUCHED), TWIN(5, 0), TWIN(5, 0));
}

/* shader dynamic_offset.comp
layout(set = 1, binding = 0) buffer Window { uint window[]; };
layout(set = 1, binding = 1) uniform Rest { uvec4 rest[64]; };
void main()
{
    window[inputs[0]] = 7; // FAULT buffer-bounds index=32 limit=32
    results[0] = rest[inputs[1]].x; // FAULT buffer-bounds index=256 limit=256
}
*/
CASE(dynamic_offset)
{
    struct buffer *buffer = make_counting_buffer(g, 1024, 100);
    struct set *set =
        SET({0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}, {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC});
    write_range(g, set, 0, 0, buffer, 256, 32);
    write_range(g, set, 1, 0, buffer, 768, VK_WHOLE_SIZE);
    struct pipeline *pipeline = PIPELINE(.sets = {set});
    pipeline->sets[1] = NULL;
    bind_pipeline(g, pipeline);
    vkCmdBindDescriptorSets(commands(g), pipeline->bind_point, pipeline->layout, 1, 1, &set->handle, 2,
                            (uint32_t[]){256, 0});
    SET_INPUTS(TWIN(7, 8), TWIN(15, 16));
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_WORDS(buffer->words + 135, TWIN(7, 235), 236);
    EXPECT_RESULTS(TWIN(352, 0));
}

/* shader stages_of_one_module.vertex.vert
layout(set = 1, binding = 0) readonly buffer Long { uint words[]; };
void main()
{
    results[0] = words[inputs[0]];
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader stages_of_one_module.fragment.frag
layout(set = 1, binding = 1) readonly buffer Short { uint words[]; };
layout(location = 0) out uint color;
void main() { color = results[1] = words[inputs[0]]; }
*/
/* shader stages_of_one_module.both.vert link=stages_of_one_module.vertex.vert,stages_of_one_module.fragment.frag */
CASE(stages_of_one_module, .needs = STAGE_STORES, .builds = "plain optimized")
{
    struct set *set = SET({0, STORAGE_BUFFER, .stages = VK_SHADER_STAGE_VERTEX_BIT},
                          {1, STORAGE_BUFFER, .stages = VK_SHADER_STAGE_FRAGMENT_BIT});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 64, 100));
    write_buffer(g, set, 1, 0, make_counting_buffer(g, 16, 200));
    VkPipelineShaderStageCreateInfo stages[2] = {make_stage(g, ".both.vert")};
    if (g->faulty) /* spirv-link gives both stages the first one's file name. */
        expect_report("buffer-bounds stage=fragment binding=1 limit=16");
    stages[1] = stages[0];
    stages[1].stage = VK_SHADER_STAGE_FRAGMENT_BIT;
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.stages = stages, .stage_count = 2, .sets = {set}), 3);
    EXPECT_RESULTS(TWIN(103, 104), TWIN(203, 0));
}

/* Two 8 x 8 matrices of 2-byte elements. With a stride of 16, each ends 7 * 32 + 16 bytes after its start. */
/* shader matrices.comp target=vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) buffer Source { uint source[]; };
layout(set = 1, binding = 1) buffer Target { float16_t target[]; };
void main()
{
    coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix;
    coopMatLoad(matrix, source, 4, inputs[0], gl_CooperativeMatrixLayoutRowMajor); // FAULT buffer-bounds binding=0
    coopMatStore(matrix, target, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(matrix, target, 64, inputs[1], gl_CooperativeMatrixLayoutColumnMajor); // FAULT buffer-bounds binding=1
}
*/
#define MATRICES "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel shaderFloat16 storageBuffer16BitAccess "

static void copy_matrices(struct gpu *g)
{
    struct set *set = SET({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER});
    struct buffer *target = make_counting_buffer(g, 1024, 500);
    write_range(g, set, 0, 0, make_counting_buffer(g, 1024, 100), 0, 16 + 240 - TWIN(0, 4));
    write_range(g, set, 1, 0, target, 0, 128 + 240 - TWIN(0, 4));
    SET_INPUTS(8, 16);
    run(g, PIPELINE("matrices.comp", .sets = {set}), 1);
    EXPECT_WORDS(target->words + 3, TWIN(107, 0), TWIN(112, 0));
    EXPECT_WORDS(target->words + 32, TWIN(112 << 16 | 104, 532));
}

/* Only lavapipe has matrices of this size, and subgroups of 8. */
CASE(cooperative_matrices, .needs = MATRICES, .lavapipe_only = true, ALL_BUILDS)
{
    copy_matrices(g);
}

/* shader matrix_alignment.comp
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) buffer Halves { float16_t halves[]; };
void main()
{
    coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> ones = coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1);
    coopMatStore(ones, halves, inputs[0], 8, gl_CooperativeMatrixLayoutRowMajor);   // FAULT address-alignment vuid~08986 "at byte 8 "
    coopMatStore(ones, halves, 128, inputs[1], gl_CooperativeMatrixLayoutRowMajor); // FAULT address-alignment "stride of 20 bytes"
}
*/
CASE(matrix_alignment, .needs = MATRICES, .lavapipe_only = true)
{
    const uint32_t ones = 0x3C003C00;
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *target = make_buffer(g, 1024);
    write_buffer(g, set, 0, 0, target);
    SET_INPUTS(TWIN(8, 4), TWIN(16, 10));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_WORDS(target->words + 4, TWIN(ones, 0));
    EXPECT_WORDS(target->words + 64, TWIN(ones, 0));
}

/* Only the first loop's indices are proven aligned. The second halves its counter, until that is not. */
/* shader shared_matrix_alignment.comp
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
shared float16_t tile[256];
void main()
{
    coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> ones = coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1);
    for (uint at = 0; at < inputs[0]; at += 16)
        coopMatStore(ones, tile, inputs[1] * 64 + at / 2, 8, gl_CooperativeMatrixLayoutRowMajor);
    for (uint at = 32; at >= inputs[2]; at /= 2)
        coopMatStore(ones, tile, at, 8, gl_CooperativeMatrixLayoutRowMajor); // FAULT address-alignment "at byte 8 "
    barrier();
    results[0] = uint(tile[8] + tile[128]);
}
*/
CASE(shared_matrix_alignment, .needs = MATRICES, .lavapipe_only = true, ALL_BUILDS)
{
    SET_INPUTS(32, 2, TWIN(8, 4));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(2);
}

CASE(cooperative_matrices_have_their_own_robustness, .needs = MATRICES "robustBufferAccess", .lavapipe_only = true)
{
    copy_matrices(g);
}
