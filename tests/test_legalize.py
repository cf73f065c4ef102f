"""spvsan legalize. Every input that it changes must be refused by spirv-val, and every output accepted."""

import re

from commands import CommandTest, swap_bytes

MODES = {
    "Fragment": ["OriginUpperLeft"],
    "GLCompute": ["LocalSize 2 2 1"],
    "TaskEXT": ["LocalSize 2 2 1"],
    "MeshEXT": ["LocalSize 2 2 1", "OutputPoints", "OutputVertices 1", "OutputPrimitivesEXT 1"],
    "TessellationControl": ["OutputVertices 3"],
    "TessellationEvaluation": ["Triangles"],
    "Geometry": ["InputPoints", "OutputPoints", "OutputVertices 1"],
}
CAPABILITIES = "Shader Tessellation Geometry DerivativeControl ImageQuery SparseResidency Float16 Int16 Int8 Float64"
DECLARATIONS = """
%void = OpTypeVoid
%bool = OpTypeBool
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
%v2float = OpTypeVector %float 2
%v4float = OpTypeVector %float 4
%sparse = OpTypeStruct %int %v4float
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampled = OpTypeSampledImage %image
%texture_pointer = OpTypePointer UniformConstant %sampled
%texture = OpVariable %texture_pointer UniformConstant
%one = OpConstant %float 1
%uv = OpConstantComposite %v2float %one %one
%true = OpConstantTrue %bool
%none = OpConstant %uint 0
%workgroup = OpConstant %uint 2
%subgroup = OpConstant %uint 3
%acquire_release = OpConstant %uint 72
%procedure = OpTypeFunction %void
%getter = OpTypeFunction %float
"""
PATTERN = "-6.2598534e+18"  # 0xDEADBEEF as a float.


def function(name, body, end="OpReturn", signature="%void None %procedure"):
    return f"%{name} = OpFunction {signature}\n%{name}_entry = OpLabel\n{body}\n{end}\nOpFunctionEnd\n"


def module(entries, code, head="", modes="", notes="", interface=""):
    """`entries` are (execution model, function) pairs."""
    lines = [f"OpCapability {name}" for name in CAPABILITIES.split()] + [head, "OpMemoryModel Logical GLSL450"]
    lines += [f'OpEntryPoint {model} %{name} "{name}" {interface}' for model, name in entries]
    lines += [f"OpExecutionMode %{name} {mode}" for model, name in entries for mode in MODES.get(model, [])]
    lines += [modes, notes, "OpDecorate %texture DescriptorSet 0", "OpDecorate %texture Binding 0", DECLARATIONS, code]
    return "\n".join(lines)


def shader(model, body, end="OpReturn", **parts):
    return module([(model, "main")], function("main", body, end), **parts)


class LegalizeTest(CommandTest):
    def legalize(self, assembly, *options, target="vulkan1.1"):
        """Returns the output's assembly and the warnings."""
        self.validate(self.assemble(assembly, target), target, status=1)
        warnings = self.spvsan("legalize", *options, "in.spv", "-o", "out.spv").errors.splitlines()
        self.validate("out.spv", target)
        self.assertEqual(self.spvsan("legalize", "out.spv", "-o", "-").stdout, self.read("out.spv"))
        return self.disassemble("out.spv"), warnings

    def assert_kept(self, assembly, target="vulkan1.1"):
        self.validate(self.assemble(assembly, target), target)
        self.assertEqual(self.spvsan("legalize", "in.spv", "-o", "out.spv").errors, "")
        self.assertEqual(self.read("out.spv"), self.read("in.spv"))

    def reached_from(self, output, entry):
        """The text of all functions that an entry point runs."""
        bodies = dict(re.findall(r"^(%\w+) = OpFunction (.*?)^OpFunctionEnd", output, re.M | re.S))
        reached = re.findall(rf'OpEntryPoint {entry} (%\w+) "', output)
        for name in reached:
            reached += re.findall(r"OpFunctionCall %\w+ (%\w+)", bodies[name])
        return "".join(bodies[name] for name in reached)


class Results(LegalizeTest):
    def test_each_derivative_and_implicit_sample(self):
        operations = [f"Op{a}{b} %float %one" for a in ("DPdx", "DPdy", "Fwidth") for b in ("", "Fine", "Coarse")] + [
            "OpImageSampleImplicitLod %v4float %t %uv",
            "OpImageSampleDrefImplicitLod %float %t %uv %one",
            "OpImageSampleProjImplicitLod %v4float %t %uvw",
            "OpImageSampleProjDrefImplicitLod %float %t %uvw %one",
            "OpImageSparseSampleImplicitLod %sparse %t %uv",
            "OpImageQueryLod %v2float %t %uv",
        ]
        body = "%t = OpLoad %sampled %texture\n%uvw = OpCompositeConstruct %v4float %uv %uv\n"
        body += "".join(
            f"%r{i} = {text}\n%use{i} = OpCopyObject {text.split()[1]} %r{i}\n" for i, text in enumerate(operations)
        )
        self.assert_kept(shader("Fragment", body))
        for model in ("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry", "GLCompute"):
            with self.subTest(model):
                output, warnings = self.legalize(shader(model, body))
                opcodes = [re.search(r"Op\w+", line)[0] for line in warnings]
                self.assertEqual(opcodes, [text.split()[0] for text in operations])
                for used in re.findall(r"OpCopyObject %\w+ (%\w+)", output):
                    self.assertIn(f"{used} = OpConstant", output)

    def test_pattern_in_every_type(self):
        types = {
            "OpTypeFloat 16": "-0x1.bbcp+0",
            "OpTypeFloat 64": "-1.1885959257070704e+148",
            "OpTypeInt 8 1": "-17",
            "OpTypeInt 16 0": "48879",
            "OpTypeInt 16 1": "-16657",
        }
        for declaration, value in types.items():
            with self.subTest(declaration):
                code = f"%number = {declaration}\n%vector = OpTypeVector %number 3\n%get = OpTypeFunction %vector\n"
                code += function("main", "%v = OpFunctionCall %vector %f")
                code += function("f", "", "OpKill", "%vector None %get")
                output, _ = self.legalize(module([("Vertex", "main")], code))
                name = re.search(rf"(%\w+) = OpConstant %\w+ {re.escape(value)}$", output, re.M)[1]
                vector = re.search(rf"(%\w+) = OpConstantComposite %\w+ {name} {name} {name}$", output, re.M)[1]
                self.assertIn(f"OpReturnValue {vector}\n", output)

    def test_sparse_result(self):
        body = "%t = OpLoad %sampled %texture\n%r = OpImageSparseSampleImplicitLod %sparse %t %uv"
        output, _ = self.legalize(shader("Vertex", body))
        self.assertIn(f"OpConstant %float {PATTERN}", output)
        self.assertRegex(output, r"OpConstantComposite %_struct_\d+ %int_n559038737 %\w+\n")

    def test_names_and_decorations_go(self):
        notes = """OpName %slope "slope"
            OpDecorate %slope RelaxedPrecision
            OpDecorate %group NoContraction
            %group = OpDecorationGroup
            OpGroupDecorate %group %slope %sum"""
        body = "%slope = OpDPdx %float %one\n%sum = OpFAdd %float %slope %slope"
        output, _ = self.legalize(shader("Vertex", body, notes=notes))
        self.assertNotRegex(output, "slope|RelaxedPrecision")
        self.assertRegex(output, r"OpGroupDecorate %\w+ %\w+\n")

    def test_warning_has_the_position(self):
        body = "OpLine %file 12 7\n%a = OpDPdx %float %one\nOpNoLine\n%b = OpDPdy %float %one"
        _, warnings = self.legalize(shader("Vertex", body, notes='%file = OpString "a\x1b[2J.hlsl"'))
        self.assertRegex(warnings[0], r"^a\\.*\[2J\.hlsl:12:7: warning: OpDPdx .* vertex stage$")
        self.assertRegex(warnings[1], r"^in\.spv: warning: word \d+: OpDPdy ")

    def test_other_byte_order(self):
        self.legalize(shader("Vertex", "%a = OpDPdx %float %one"))
        swapped = self.spvsan("legalize", "-", "-o", "-", stdin=swap_bytes(self.read("in.spv")))
        self.assertEqual(swapped.stdout, self.read("out.spv"))


class Stages(LegalizeTest):
    def test_terminators_become_returns(self):
        for opcode in ("OpKill", "OpTerminateInvocation"):
            with self.subTest(opcode):
                body = (
                    f"OpSelectionMerge %merge None\nOpBranchConditional %true %then %merge\n%then = OpLabel\n{opcode}"
                )
                body += "\n%merge = OpLabel"
                self.assert_kept(shader("Fragment", body), "vulkan1.3")
                output, warnings = self.legalize(shader("Vertex", body), target="vulkan1.3")
                self.assertEqual(output.count("OpReturn\n"), 2)
                self.assertIn(opcode, "".join(warnings))

    def test_demotion(self):
        body = "OpDemoteToHelperInvocation\n%helper = OpIsHelperInvocationEXT %bool\n%n = OpLogicalNot %bool %helper"
        head = 'OpCapability DemoteToHelperInvocation\nOpExtension "SPV_EXT_demote_to_helper_invocation"'
        self.assert_kept(shader("Fragment", body, head=head))
        output, warnings = self.legalize(shader("GLCompute", body, head=head))
        self.assertIn("OpLogicalNot %bool %false", output)
        self.assertEqual(len(warnings), 2)

    def test_instruction_of_another_stage(self):
        self.assert_kept(shader("Geometry", "OpEmitVertex\nOpEndPrimitive"))
        self.assertEqual(len(self.legalize(shader("Fragment", "OpEmitVertex\nOpEndPrimitive"))[1]), 2)

    def test_derivative_groups(self):
        head = "OpCapability ComputeDerivativeGroup{}KHR\nOpCapability MeshShadingEXT\n"
        head += 'OpExtension "SPV_KHR_compute_shader_derivatives"\nOpExtension "SPV_EXT_mesh_shader"'
        for model in ("GLCompute", "TaskEXT", "MeshEXT"):
            for group in ("Quads", "Linear"):
                with self.subTest(model=model, group=group):
                    parts = {"body": "%a = OpDPdx %float %one", "head": head.format(group)}
                    modes = f"OpExecutionMode %main DerivativeGroup{group}KHR"
                    self.assert_kept(shader(model, modes=modes, **parts), "vulkan1.3")
                    self.assertEqual(len(self.legalize(shader(model, **parts), target="vulkan1.3")[1]), 1)

    def test_barriers(self):
        workgroup = "OpControlBarrier %workgroup %workgroup %none"
        subgroup = "OpControlBarrier %subgroup %subgroup %none"
        for target in ("vulkan1.0", "vulkan1.1"):
            self.assert_kept(shader("GLCompute", workgroup), target)
            self.assert_kept(shader("TessellationControl", "OpControlBarrier %workgroup %subgroup %none"), "vulkan1.1")
            for model in ("Vertex", "Fragment"):
                self.assertNotIn("Barrier", self.legalize(shader(model, workgroup), target=target)[0])
        self.assert_kept(shader("Vertex", subgroup))
        self.assertNotIn("Barrier", self.legalize(shader("Vertex", subgroup), target="vulkan1.0")[0])
        self.assertNotIn("Barrier", self.legalize(shader("Vertex", "OpMemoryBarrier %workgroup %acquire_release"))[0])

    def test_kernel_and_linkage_are_left_alone(self):
        for capability in ("Kernel", "Linkage"):
            self.assemble(shader("Vertex", "%a = OpDPdx %float %one", head=f"OpCapability {capability}"))
            self.assertRegex(self.spvsan("legalize", "in.spv", "-o", "out.spv").errors, f"note: .*{capability}")
            self.assertEqual(self.read("out.spv"), self.read("in.spv"))


class MixedStages(LegalizeTest):
    ENTRIES = [("Vertex", "vs"), ("Fragment", "ps"), ("GLCompute", "cs")]
    CODE = (
        "".join(function(name, f"%{name}_value = OpFunctionCall %float %middle") for _, name in ENTRIES)
        + function(
            "middle",
            "%m = OpFunctionCall %float %slope\n%p = OpFunctionCall %void %plain\n%w = OpFunctionCall %void %wait",
            "OpReturnValue %m",
            "%float None %getter",
        )
        + function(
            "slope",
            "%d = OpDPdx %float %one\nOpBranch %next\n%next = OpLabel\n%phi = OpPhi %float %d %slope_entry",
            "OpReturnValue %phi",
            "%float None %getter",
        )
        + function("wait", "OpControlBarrier %workgroup %workgroup %none")
        + function("plain", "%x = OpFNegate %float %one")
    )

    def test_each_stage_keeps_what_it_may_have(self):
        output, warnings = self.legalize(module(self.ENTRIES, self.CODE, notes="OpDecorate %phi RelaxedPrecision"))
        kept = {
            model: set(re.findall("OpDPdx|OpControlBarrier", self.reached_from(output, model)))
            for model, _ in self.ENTRIES
        }
        self.assertEqual(kept, {"Vertex": set(), "Fragment": {"OpDPdx"}, "GLCompute": {"OpControlBarrier"}})
        self.assertEqual(len(warnings), 2)
        self.assertEqual(output.count("OpFNegate"), 1)
        self.assertEqual(output.count("RelaxedPrecision"), 2)

    def test_one_entry_point(self):
        self.assemble(module(self.ENTRIES, self.CODE))
        self.spvsan("legalize", "--entry-point", "vs", "in.spv", "-o", "out.spv")
        output = self.disassemble("out.spv")
        self.assertNotIn("OpDPdx", self.reached_from(output, "Vertex"))
        self.assertIn("OpDPdx", self.reached_from(output, "GLCompute"))
        self.assertIn("entry point", self.spvsan("legalize", "--stage", "mesh", "in.spv", "-o", "-", status=1).errors)

    def test_entry_points_that_share_their_function(self):
        code = function("main", "OpControlBarrier %workgroup %subgroup %none")
        assembly = module([("TessellationControl", "main"), ("TessellationEvaluation", "main")], code)
        output, _ = self.legalize(assembly)
        self.assertIn("Barrier", self.reached_from(output, "TessellationControl"))
        self.assertNotIn("Barrier", self.reached_from(output, "TessellationEvaluation"))
        self.assertEqual(output.count("Triangles"), 2)

    def test_compiled_function_with_debug_information(self):
        source = """#version 450
            layout(location = 0) out vec4 color;
            float slope(float x) { for (int i = 0; i < 3; i++) x += dFdx(x); return x; }
            void main() { color = vec4(slope(2.0)); }"""
        assembly = self.disassemble(self.compile("a.frag", source, "-gVS", target="vulkan1.1"))
        assembly = assembly.replace("OpExecutionMode", 'OpEntryPoint Vertex %vs "vs"\nOpExecutionMode', 1)
        procedure = re.search(r"%main = OpFunction (.*)", assembly)[1]
        body = "%arg = OpVariable %_ptr_Function_float Function\n%y = OpFunctionCall %float %slope_f1_ %arg"
        output, warnings = self.legalize(assembly + function("vs", body, signature=procedure))
        self.assertRegex("".join(warnings), r"^a\.frag:3:\d+: warning: OpDPdx")
        self.assertIn("OpDPdx", self.reached_from(output, "Fragment"))
        self.assertNotIn("OpDPdx", self.reached_from(output, "Vertex"))
