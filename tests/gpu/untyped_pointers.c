/* SPV_KHR_untyped_pointers, with descriptor sets. */
#include "harness.h"

#define UNTYPED .heaps_driver = true, .needs = "VK_KHR_shader_untyped_pointers shaderUntypedPointers "

static void run_on_range(struct gpu *g, VkDeviceSize range)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_range(g, set, 0, 0, make_counting_buffer(g, 1024, 20), 0, range);
    run(g, PIPELINE(.sets = {set}), 1);
}

/* shader wider_than_its_element.comp
OpCapability UntypedPointersKHR
OpExtension "SPV_KHR_untyped_pointers"
%pointer = OpTypeUntypedPointerKHR StorageBuffer
%buffer = OpUntypedVariableKHR %pointer StorageBuffer %Words
OpDecorate %buffer DescriptorSet 1
OpDecorate %buffer Binding 0
; main
%word = OpUntypedAccessChainKHR %pointer %Words %buffer %u0 %input
%pair = OpLoad %uvec2 %word ; FAULT buffer-bounds index=8 limit=12
%second = OpCompositeExtract %uint %pair 1
OpStore %result_pointer %second
*/
CASE(wider_than_its_element, UNTYPED)
{
    SET_INPUTS(TWIN(0, 2));
    run_on_range(g, 12);
    EXPECT_RESULTS(TWIN(21, 0));
}

/* shader matrix_stride_in_bytes.comp target=vulkan1.3
OpCapability Shader
OpCapability VulkanMemoryModel
OpCapability CooperativeMatrixKHR
OpCapability UntypedPointersKHR
OpExtension "SPV_KHR_cooperative_matrix"
OpExtension "SPV_KHR_untyped_pointers"
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %results %buffer
OpExecutionMode %main LocalSize 8 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u8 = OpConstant %uint 8
%u32 = OpConstant %uint 32
%words = OpTypeRuntimeArray %uint
OpDecorate %words ArrayStride 4
%Words = OpTypeStruct %words
OpDecorate %Words Block
OpMemberDecorate %Words 0 Offset 0
%pointer = OpTypeUntypedPointerKHR StorageBuffer
%results = OpUntypedVariableKHR %pointer StorageBuffer %Words
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
%buffer = OpUntypedVariableKHR %pointer StorageBuffer %Words
OpDecorate %buffer DescriptorSet 1
OpDecorate %buffer Binding 0
%matrix = OpTypeCooperativeMatrixKHR %uint %u3 %u8 %u8 %u2
%main = OpFunction %void None %type
%entry = OpLabel
%source = OpUntypedAccessChainKHR %pointer %Words %buffer %u0 %u0
%target = OpUntypedAccessChainKHR %pointer %Words %results %u0 %u0
%value = OpCooperativeMatrixLoadKHR %matrix %source %u0 %u32 ; FAULT buffer-bounds limit=252
OpCooperativeMatrixStoreKHR %target %value %u0 %u32
OpReturn
OpFunctionEnd
*/
CASE(matrix_stride_in_bytes, UNTYPED "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel",
     .lavapipe_only = true)
{
    run_on_range(g, TWIN(256, 252));
    EXPECT_RESULTS(TWIN(20, 0), TWIN(21, 0));
}

/* shader push_constants.comp
OpCapability UntypedPointersKHR
OpExtension "SPV_KHR_untyped_pointers"
%count = OpSpecConstant %uint 1
OpDecorate %count SpecId 0
%pushed = OpTypeArray %uint %count
OpDecorate %pushed ArrayStride 4
%Push = OpTypeStruct %pushed
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
%pointer = OpTypeUntypedPointerKHR PushConstant
%push = OpUntypedVariableKHR %pointer PushConstant %Push
; main
%word = OpUntypedAccessChainKHR %pointer %Push %push %u0 %input
%value = OpLoad %uint %word ; @read
OpStore %result_pointer %value
*/
static void read_last_push_constant(struct gpu *g, uint32_t size)
{
    uint32_t count = size / sizeof(uint32_t);
    struct pipeline *pipeline = PIPELINE("push_constants.comp", .push_size = size, .constants = WORDS(count));
    push_words(g, pipeline, make_counting_buffer(g, size, 20)->words, count);
    SET_INPUTS(TWIN(count - 1, count));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(20 + count - 1, 0));
    if (g->faulty)
        expect_report("array-bounds @read limit=%u", count);
}

CASE(some_push_constants, UNTYPED)
{
    read_last_push_constant(g, 16);
}

CASE(all_push_constants, UNTYPED)
{
    read_last_push_constant(g, g->properties.limits.maxPushConstantsSize);
}
