"""That checks are in fact shared. tests/gpu/shared_checks.c and the random programs show that it changes no report."""

from commands import CommandTest

HEAD = """#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
struct Pair { uint first, second; };
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { uint value; Node next; };
layout(push_constant) uniform Push { Node head; uint count; };
layout(binding = 0) buffer Results { uint result; };
layout(binding = 1) readonly buffer Pairs { Pair pairs[]; };
layout(binding = 2, r32ui) readonly uniform uimage2D images[];
"""


class OptimizationTest(CommandTest):
    def checked_main(self, body, *options, head=HEAD):
        module = self.compile("in.comp", f"{head}void main() {{ uint sum = 0; {body} result = sum; }}")
        self.spvsan("instrument", *options, module, "-o", "out.spv")
        self.validate("out.spv", "vulkan1.2")
        text = self.disassemble("out.spv")
        return text[text.index("%main = OpFunction") :].partition("OpFunctionEnd")[0]

    def has_fast_path(self, body, *options, **head):
        """Only there do two phis follow each other."""
        opcodes = [line.split()[2:3] for line in self.checked_main(body, *options, **head).splitlines()]
        return any(pair == (["OpPhi"], ["OpPhi"]) for pair in zip(opcodes, opcodes[1:]))

    def loop_hints(self, body, *options):
        lines = self.checked_main(body, *options).splitlines()
        return [line.split()[3] for line in lines if "OpLoopMerge" in line]

    def test_members_of_a_struct_get_a_fast_path(self):
        in_buffer = "for (uint i = 0; i < count; i++) sum += pairs[i].first * pairs[i].second;"
        behind_pointer = "Node node = head; sum = node.value; node = node.next;"
        for body in [in_buffer, behind_pointer]:
            self.assertTrue(self.has_fast_path(body))
            self.assertFalse(self.has_fast_path(body, "--unoptimized"))
        self.assertFalse(self.has_fast_path(in_buffer, head=HEAD.replace("readonly buffer", "volatile buffer")))
        self.assertTrue(self.has_fast_path(in_buffer.replace("* pairs[i]", "* pairs[i + 1]")))

    def test_a_read_and_a_write_share_one_search(self):
        self.assertEqual(self.checked_main("head.value += 1;").count("OpFunctionCall"), 1)
        self.assertEqual(self.checked_main("head.value += 1;", "--unoptimized").count("OpFunctionCall"), 2)

    def test_an_image_is_measured_once_and_above_its_loop(self):
        load = "imageLoad(images[element], ivec2(i, {})).x"
        loop = f"for (int i = 0; i < 9; i++) sum += {load.format(0)} + {load.format(1)};"
        for start in ["", "sum = imageSize(images[element]).x;"]:
            above, _, inside = self.checked_main(f"uint element = count; {start} {loop}").partition("OpLoopMerge")
            self.assertEqual((above.count("OpImageQuerySize"), inside.count("OpImageQuerySize")), (1, 0))

    def test_an_unmarked_index_that_may_differ_is_used_only_where_the_shader_uses_it(self):
        body = """uint element = gl_LocalInvocationIndex;
                  for (int i = 0; i < 9; i++) if (element == i) sum += imageLoad(images[element], ivec2(0)).x;"""
        above, _, inside = self.checked_main(body).partition("OpLoopMerge")
        self.assertEqual((above.count("OpImageQuerySize"), inside.count("OpImageQuerySize")), (0, 1))

    def test_much_bookkeeping_goes_into_a_branch_for_a_cpu_driver(self):
        def branches(loads, *options, start=""):
            body = "".join(f"sum += pairs[count + {i}].first;" for i in range(loads))
            return self.checked_main(f"{start} {{ {body} }}", *options).count("DontFlatten")

        loop = "for (uint i = 0; i < 9; i++)"
        self.assertEqual([branches(loads) for loads in (4, 14, 30)], [0, 0, 0])
        self.assertEqual([branches(loads, "--cpu-driver") for loads in (4, 14)], [0, 1])
        self.assertEqual([branches(4, start=loop), branches(4, "--cpu-driver", start=loop)], [0, 1])
        self.assertEqual([branches(14, "--unoptimized"), branches(14, "--cpu-driver", "--unoptimized")], [0, 0])

    def test_a_cpu_driver_gets_loops_between_guards_of_chosen_descriptors(self):
        def loads(index):
            return "".join(f"sum += imageLoad(images[{index}], ivec2({x})).x;" for x in range(8))

        self.assertEqual(len(self.loop_hints(loads("count"), "--cpu-driver")), 2)
        self.assertEqual(self.loop_hints(loads("count")), [])
        self.assertEqual(self.loop_hints(loads("3"), "--cpu-driver"), [])

    def test_a_cpu_driver_is_not_told_to_unroll_checks(self):
        body = """[[unroll]] for (uint i = 0; i < 4; i++) {
                      [[unroll]] for (uint j = 0; j < 4; j++) sum += pairs[i + j].first;
                      [[unroll]] for (uint j = 0; j < 4; j++) sum *= i + j;
                      [[dont_unroll]] for (uint j = 0; j < 4; j++) sum += pairs[j].second;
                  }
                  for (uint i = 0; i < 4; i++) for (uint j = 0; j < 4; j++) sum += pairs[i * j].first;"""
        rest = ["Unroll", "DontUnroll", "None", "None"]
        self.assertEqual(self.loop_hints(body, "--cpu-driver"), ["DontUnroll", "None", *rest])
        self.assertEqual(self.loop_hints(body), ["Unroll", "Unroll", *rest])
        self.assertEqual(self.loop_hints(body, "--cpu-driver", "--unoptimized"), ["Unroll", "Unroll", *rest])

    def test_a_peeled_loop_keeps_its_count(self):
        body = """[[unroll, peel_count(2)]] for (uint i = 0; i < 4; i++)
                      for (uint j = 0; j < 4; j++) sum += pairs[i + j].first;"""
        self.assertEqual(self.loop_hints(body, "--cpu-driver"), ["PeelCount", "None"])
