"""Accesses that lavapipe cannot run: tensors, cooperative vectors, and data in a descriptor heap."""

import json
import re

from commands import CommandTest

TENSORS = """#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Floats { float floats[]; };
coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
"""

CARRIED = """
tensorLayoutNV<2> make() { return setTensorLayoutDimensionNV(createTensorLayoutNV(2), 100, 50); }
void move_down(inout tensorLayoutNV<2> tensor) { tensor = sliceTensorLayoutNV(tensor, 16, 16, 0, 16); }
void load(const in tensorLayoutNV<2> tensor) { coopMatLoadTensorNV(tile, floats, 8, tensor); }
void main()
{
    tensorLayoutNV<2> tensor = make();
    [[unroll]] for (int i = 0; i < 3; i++)
        move_down(tensor);
    load(tensor);
}
"""

DECODED = """
layout(buffer_reference, buffer_reference_align = 4) buffer Block { float scale; };
layout(buffer_reference, buffer_reference_align = 4) buffer Bits { uint bits; };
layout(push_constant) uniform Push { Block other; };
float decode(const in Block block, const in uint blocks[2], const in uint within[2])
{
    Bits cast_block = Bits(block);
    float own = block.scale * cast_block.bits;
    return own + other.scale;
}
void main()
{
    coopMatLoadTensorNV(tile, floats, 0, setTensorLayoutDimensionNV(createTensorLayoutNV(2), 16, 16), decode);
}
"""

PHI = """
OpCapability Shader
OpCapability VulkanMemoryModel
OpCapability CooperativeMatrixKHR
OpCapability TensorAddressingNV
OpCapability CooperativeMatrixTensorAddressingNV
OpExtension "SPV_KHR_cooperative_matrix"
OpExtension "SPV_NV_cooperative_matrix2"
OpExtension "SPV_NV_tensor_addressing"
OpMemoryModel Logical Vulkan
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 32 1 1
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %words ArrayStride 4
%void = OpTypeVoid
%type = OpTypeFunction %void
%bool = OpTypeBool
%true = OpConstantTrue %bool
%uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u16 = OpConstant %uint 16
%u1000 = OpConstant %uint 1000
%u2000 = OpConstant %uint 2000
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%block_pointer = OpTypePointer StorageBuffer %block
%word_pointer = OpTypePointer StorageBuffer %uint
%buffer = OpVariable %block_pointer StorageBuffer
%matrix = OpTypeCooperativeMatrixKHR %uint %u3 %u16 %u16 %u2
%zeros = OpConstantNull %matrix
%layout = OpTypeTensorLayoutNV %u1 %u0
%main = OpFunction %void None %type
%entry = OpLabel
%new = OpCreateTensorLayoutNV %layout
%whole = OpTensorLayoutSetDimensionNV %layout %new %u2000
OpSelectionMerge %merge None
OpBranchConditional %true %then %merge
%then = OpLabel
%half = OpTensorLayoutSliceNV %layout %whole %u1000 %u1000
OpBranch %merge
%merge = OpLabel
%chosen = OpPhi %layout %whole %entry %half %then
%start = OpAccessChain %word_pointer %buffer %u0 %u0
OpCooperativeMatrixStoreTensorNV %start %zeros %chosen None None
OpReturn
OpFunctionEnd
"""

IN_ARRAY = """
void main()
{
    tensorLayoutNV<2> tensors[2];
    tensors[gl_WorkGroupID.y] = createTensorLayoutNV(2);
    coopMatStoreTensorNV(tile, floats, 0, tensors[gl_WorkGroupID.x]);
}
"""

VECTORS = """#version 460
#extension GL_NV_cooperative_vector : require
layout(binding = 0) buffer Floats { float floats[]; };
void main()
{
    coopvecNV<float, 10> vector;
    coopVecLoadNV(vector, floats, 1600);
    coopVecStoreNV(vector, floats, 3200);
}
"""

HEAP_DATA = """
OpCapability Shader
OpCapability UntypedPointersKHR
OpCapability DescriptorHeapEXT
OpExtension "SPV_EXT_descriptor_heap"
OpExtension "SPV_KHR_untyped_pointers"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %heap BuiltIn SamplerHeapEXT
OpDecorate %words ArrayStride 4
%void = OpTypeVoid
%type = OpTypeFunction %void
%uint = OpTypeInt 32 0
%index = OpConstant %uint 500
%words = OpTypeRuntimeArray %uint
%pointer = OpTypeUntypedPointerKHR UniformConstant
%heap = OpUntypedVariableKHR %pointer UniformConstant
%main = OpFunction %void None %type
%entry = OpLabel
%word = OpUntypedAccessChainKHR %pointer %words %heap %index
%value = OpLoad %uint %word
OpReturn
OpFunctionEnd
"""


class ExtensionTest(CommandTest):
    def check(self, module, target="vulkan1.3", kind="buffer-bounds"):
        """The opcodes that are held to a range, and the reasons for any gaps."""
        self.spvsan("instrument", module, "-o", "out.spv")
        self.validate("out.spv", target)
        found = json.loads(self.spvsan("inspect", "--json", module).text)
        sites = [site["opcode"] for site in found["sites"] if kind in site["kinds"]]
        return sites, [gap["reason"] for gap in found["gaps"]]

    def check_source(self, source):
        return self.check(self.compile("in.comp", source, target="vulkan1.3"))

    def assert_compares(self, offset):
        """Once its constants are folded, the checked module compares a range with this offset."""
        # The optimizer leaves a module alone that names an extension which it does not know.
        self.assemble(re.sub("OpExtension .*", "", self.disassemble("out.spv")), "vulkan1.3", "bare.spv")
        self.call("spirv-opt", "--skip-validation", "-O", "-O", "-O", "bare.spv", "-o", "folded.spv")
        self.assertRegex(self.disassemble("folded.spv"), rf"OpU(Less|Greater)Than(Equal)? .*%uint_{offset}\b")

    def test_layout_is_followed_through_variables_and_calls(self):
        self.assertEqual(self.check_source(TENSORS + CARRIED), (["OpCooperativeMatrixLoadTensorNV"], []))
        self.assert_compares(4 * (8 + 63 * 50 + 15))

    def test_layout_is_followed_through_phis(self):
        self.assertEqual(self.check(self.assemble(PHI, "vulkan1.3")), (["OpCooperativeMatrixStoreTensorNV"], []))
        self.assert_compares(4 * (1000 + 255))

    def test_blocks_of_a_decode_function_are_checked_at_the_load(self):
        sites, gaps = self.check_source(TENSORS + DECODED)
        self.assertEqual(sites, ["OpCooperativeMatrixLoadTensorNV"])
        self.assertRegex(" ".join(gaps), "^[^.]*only its own block's is checked$")

    def test_layout_in_an_array_is_a_blind_spot(self):
        sites, gaps = self.check_source(TENSORS + IN_ARRAY)
        self.assertEqual((sites, gaps), ([], ["tensor layouts that are kept in arrays or structs are not followed"]))

    def test_cooperative_vectors(self):
        self.assertEqual(self.check_source(VECTORS), (["OpCooperativeVectorLoadNV", "OpCooperativeVectorStoreNV"], []))
        self.assert_compares(1640)
        self.assert_compares(3240)

    def test_data_in_a_heap(self):
        self.assertEqual(self.check(self.assemble(HEAP_DATA), "vulkan1.1"), (["OpLoad"], []))
        self.assert_compares(2004)

    def test_tensor_of_arm(self):
        source = """#version 460
#extension GL_ARM_tensors : require
layout(binding = 0) uniform tensorARM<float, 1> weights[2];
layout(binding = 1) buffer Result { uint slot; float value; };
void main() { float read; tensorReadARM(weights[slot], uint[](0), read); value = read; }
"""
        sites, gaps = self.check(self.compile("in.comp", source, target="vulkan1.3"), kind="descriptor-index")
        self.assertIn("OpTensorReadARM", sites)
        self.assertEqual(gaps, [])
