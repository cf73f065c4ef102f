"""What the checks on values leave out, and the instructions that lavapipe cannot run."""

import re

from commands import CommandTest

RAYS = """#version 460
#extension GL_EXT_ray_tracing : require
#extension {extension} : require
#extension GL_NV_ray_tracing_motion_blur : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT vec4 payload;
layout(push_constant) uniform Push {{ vec3 origin; float time; }};
void main() {{ {body} }}
"""
RAY = "scene, 0, 0xFF, 0, 0, 0, origin, 0.0, vec3(1), 9.0"


class ValueChecksTest(CommandTest):
    def instrument(self, name, source, kinds, *flags):
        """Returns the original and the checked module as text."""
        module = self.compile(name, source, *flags)
        others = "descriptor-index,descriptor-unwritten,descriptor-destroyed,descriptor-mismatch,endless-loop"
        self.spvsan("instrument", "--disable", others, "--enable", kinds, module, "-o", "out.spv")
        self.validate("out.spv", "vulkan1.2")
        return self.disassemble(module), self.disassemble("out.spv")

    def compute(self, body, kinds="arithmetic"):
        source = f"""#version 460
            layout(local_size_x = 8) in;
            layout(push_constant) uniform Push {{ uint u; int i; }};
            shared uint a, b, c;
            uint first() {{ while (true) {{ if (u > 0) return 1; else return 2; }} }}
            void main() {{ uint id = gl_LocalInvocationID.x, n = u; {body} }}"""
        return self.instrument("a.comp", source, kinds)

    def test_what_is_proven_safe_leaves_the_module_alone(self):
        bodies = [
            "a = u / 3; b = i % 7; c = (uvec2(u) / uvec2(2, 5)).y;",
            "a = u / (id + 1); b = u % max(u, 1); c = (uvec2(u) / (id + 1)).x;",
            "a = int(id) / -1;",
            "if (n > 0) a = 8 / n;",
            "a = first();",
            "a = u << 31; b = u >> (u & 31); c = (uvec2(u) << uvec2(1, 2)).x;",
        ]
        for body in bodies:
            with self.subTest(body):
                self.assertEqual(*self.compute(body, "arithmetic,undefined-value"))

    def test_one_divisor_is_tested_once_in_a_block(self):
        def comparisons(body):
            checked = self.compute(body)[1]
            return checked[: checked.index("OpFunctionEnd")].count("OpIEqual")

        self.assertEqual(comparisons("a = id / n; b = id % n; c = 7 / n;"), 1)
        self.assertEqual(comparisons("a = id / n; b = id % uint(i);"), 2)

    def test_a_faulty_trace_into_a_hit_object_leaves_it_empty(self):
        for suffix in ("EXT", "NV"):
            for call in (
                f"hitObjectTraceRay{suffix}(h, {RAY}, 0)",
                f"hitObjectTraceRayMotion{suffix}(h, {RAY}, time, 0)",
            ):
                with self.subTest(call):
                    body = f"hitObject{suffix} h; {call}; hitObjectExecuteShader{suffix}(h, 0);"
                    source = RAYS.format(extension=f"GL_{suffix}_shader_invocation_reorder", body=body)
                    checked = self.instrument("a.rgen", source, "ray-parameter")[1]
                    guarded = re.findall(
                        r"OpBranchConditional.*\n.*OpLabel\n(OpHitObject(?:RecordEmpty|Trace))", checked
                    )
                    self.assertEqual(guarded, ["OpHitObjectRecordEmpty", "OpHitObjectTrace"])

    def test_only_a_time_outside_the_frame_skips_a_constant_ray(self):
        def checked(time):
            body = f"traceRayMotionNV({RAY.replace('origin', 'vec3(0)')}, {time}, 0);"
            return self.instrument("a.rgen", RAYS.format(extension="GL_EXT_ray_query", body=body), "ray-parameter")[1]

        def operations(time):
            return re.findall(r"Op(?!Constant)\w+", checked(time))

        for time, is_guarded in (("1.0", False), ("1.001", True), ("-0.5", True), ("time", True)):
            with self.subTest(time):
                self.assertEqual(operations(time) != operations("0.0"), is_guarded)

    def test_a_half_float_color_is_tested(self):
        source = """#version 460
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(location = 0) in vec4 given;
            layout(location = 0) out f16vec4 color;
            void main() { color = f16vec4(given); }"""
        checked = self.instrument("a.frag", source, "non-finite")[1]
        self.assertEqual(len(re.findall(f"OpUGreaterThanEqual .* %uint_{0x7F800000}\n", checked)), 4)

    def test_a_loop_in_the_first_block_is_refused_before_its_variables_are_followed(self):
        module = self.assemble("""
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %false = OpConstantFalse %bool
            %pointer = OpTypePointer Function %uint
            %main_type = OpTypeFunction %void
            %main = OpFunction %void None %main_type
            %header = OpLabel
            %count = OpVariable %pointer Function
            OpLoopMerge %after %header None
            OpBranchConditional %false %header %after
            %after = OpLabel
            %value = OpLoad %uint %count
            OpReturn
            OpFunctionEnd""")
        self.assertIn("first block heads a loop", self.spvsan("instrument", module, "-o", "out.spv", status=1).errors)
