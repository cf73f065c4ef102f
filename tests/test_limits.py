"""The limits that docs/architecture.md states, and the cost of modules whose shape invites quadratic work."""

import os
import resource
import struct

from commands import CommandTest

SECONDS = 10 if os.environ["TEST_SANITIZER"] else 1
MEMORY_KIB = 1 << 20
MANY = 20000

HEAD = """OpCapability Shader
OpCapability VariablePointers
OpMemoryModel Logical GLSL450
{entries}
OpDecorate %words ArrayStride 4
OpDecorate %pointer ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
{notes}
%void = OpTypeVoid
%procedure = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%four = OpConstant %uint 4
%maybe = OpUndef %bool
%index = OpUndef %uint
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%block_pointer = OpTypePointer StorageBuffer %block
%pointer = OpTypePointer StorageBuffer %uint
%buffer = OpVariable %block_pointer StorageBuffer
{declarations}
"""
ACCESS = "%at{0} = OpAccessChain %pointer %buffer %zero %index\nOpStore %at{0} %one\n"


def repeat(template, count=MANY):
    """{0} counts from 0, and {1} is one more."""
    return "".join(template.format(i, i + 1) + "\n" for i in range(count))


def function(name, body):
    return f"%{name} = OpFunction %void None %procedure\n%{name}_start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n"


def entry(name):
    return f'OpEntryPoint GLCompute %{name} "{name}"\n'


def mode(name):
    return f"OpExecutionMode %{name} LocalSize 1 1 1\n"


def module(body="", functions="", entries="", notes="", declarations=""):
    head = HEAD.format(entries=entry("main") + entries + mode("main"), notes=notes, declarations=declarations)
    return head + function("main", ACCESS.format("") + body) + functions


def many_entries(count, body=""):
    entries = repeat(entry("e{0}"), count - 1) + repeat(mode("e{0}"), count - 1)
    return {"entries": entries, "functions": repeat(function("e{0}", body), count - 1)}


def call_chain(count, last=""):
    call = "%call{0} = OpFunctionCall %void %f{1}"
    return repeat(function("f{0}", ACCESS + call), count) + function(f"f{count}", last)


def nested_types(depth):
    return module(declarations="%t0 = OpTypeStruct %uint\n" + repeat("%t{1} = OpTypeStruct %t{0}", depth - 1))


def switch_to(label, count):
    return f"OpSwitch %index %{label}0 " + repeat(f"{{0}} %{label}{{0}}", count).replace("\n", " ") + "\n"


class LimitTest(CommandTest):
    def answer(self, name, command, status=0):
        """Returns what the command says, and holds it to its memory and to its own time, which is steadier than the
        system's."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        process = self.spvsan(*command.split(), name, status=status)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.assertLess(after.ru_utime - before.ru_utime, SECONDS, command)
        self.assertLess(after.ru_maxrss, MEMORY_KIB, command)
        return process.errors

    def accept(self, assembly):
        name = self.assemble(assembly)
        for command in ["instrument --enable=all -o out.spv", "legalize -o out.spv", "inspect"]:
            self.answer(name, command)

    def refuse(self, name, words):
        message = self.answer(name, "instrument -o out.spv", status=1)
        self.assertIn(name, message)
        self.assertIn(words, message)


class StatedLimitTest(LimitTest):
    def check(self, make, limit, words):
        self.accept(make(limit))
        self.refuse(self.assemble(make(limit + 1)), words)

    def test_size(self):
        small = self.read(self.assemble(module()))
        longest = struct.pack("<I", 0xFFFF << 16 | 2) + b"a" * (4 * 0xFFFE - 1) + b"\0"  # OpSourceContinued
        whole, rest = divmod((1 << 26) - len(small), len(longest))
        largest = small + longest * whole + struct.pack("<I", 1 << 16) * (rest // 4)  # OpNop
        self.answer(self.write("largest.spv", largest), "legalize -o out.spv")
        self.refuse(self.write("larger.spv", largest + struct.pack("<I", 1 << 16)), "limit")

    def test_id_bound(self):
        small = self.read(self.assemble(module()))
        for bound, words in [(4190000, None), (4194303, "more than 4194303 ids"), (4194304, "1 to 4194303")]:
            name = self.write("bound.spv", small[:12] + struct.pack("<I", bound) + small[16:])
            self.refuse(name, words) if words else self.answer(name, "instrument -o out.spv")

    def test_working_memory(self):
        small = self.read(self.assemble(module()))
        self.refuse(self.write("nops.spv", small + struct.pack("<I", 1 << 16) * 16000000), "more than 512 MiB")

    def test_nesting(self):
        self.check(nested_types, 255, "nested more than 255 deep")

    def test_decorations(self):
        self.check(lambda count: module(notes='OpName %one "a"\n' * count), 1024, "more than 1024 decorations")

    def test_entry_points(self):
        self.check(lambda count: module(**many_entries(count)), 1024, "the limit is 1024")

    def test_execution_modes(self):
        self.check(lambda count: module(entries=mode("main") * (count - 1)), 255, "more than 255 execution modes")

    def test_vector_components(self):
        def make(count):
            declarations = f"%vector = OpTypeVector %uint {count}\n%value = OpUndef %vector"
            return module("%part = OpVectorExtractDynamic %uint %value %index", declarations=declarations)

        self.check(make, 16, "2 to 16")

    def test_import_name(self):
        def make(length):
            return f'%set = OpExtInstImport "{"NonSemantic.".ljust(length, "a")}"\n{module()}'

        self.check(make, 255, "longer than 255 bytes")


class DamageTest(LimitTest):
    def test_operands_of_the_wrong_type(self):
        self.refuse(self.assemble(module("%less = OpULessThan %bool %index %at")), "not integers of one shape")
        cycle = "%bad = OpTypePointer Workgroup %self\n%self = OpConstantComposite %block %self"
        self.refuse(self.assemble(module(declarations=cycle)), "is used as a type")
        self.refuse(self.assemble(module("%copy = OpCopyObject %one %index")), "is used as a type")

    def test_spare_operand_of_a_type_is_not_followed(self):
        """The raw word is OpTypeSampler with one operand too many, which names the type itself."""
        declarations = (
            "%pair = OpTypeVector %uint 2\n!0x0003001A %odd %odd\n%odds = OpTypeArray %odd %four\n"
            "%odds_pointer = OpTypePointer Workgroup %odds\n%shared = OpVariable %odds_pointer Workgroup\n"
            "%slot_pointer = OpTypePointer Workgroup %uint\n%slot = OpVariable %slot_pointer Workgroup"
        )
        body = "%all = OpLoad %odds %shared\nOpStore %slot %one"
        source = module(body, declarations=declarations).replace("LocalSize 1 1 1", "LocalSize 4 1 1")
        self.accept(source)

    def test_memory_model_out_of_place(self):
        model = "OpMemoryModel Logical GLSL450\n"
        self.answer(self.assemble(module(notes=model).replace(model, "", 1)), "instrument -o out.spv")
        self.assertIn("OpMemoryModel PhysicalStorageBuffer64", self.disassemble("out.spv"))

    def test_operand_missing_after_an_unknown_enumerant(self):
        whole = self.read(self.assemble(module()))
        cut = whole.replace(
            struct.pack("<3I", 3 << 16 | 14, 0, 1), struct.pack("<2I", 2 << 16 | 14, 77)
        )  # OpMemoryModel
        self.refuse(self.write("cut.spv", cut), "an operand is missing")

    def test_pointers_of_two_storage_classes_meet(self):
        declare = "%{0}_pointer = OpTypePointer {0} %uint\n%{0} = OpVariable %{0}_pointer {0}\n"
        body = "%either = OpSelect %Workgroup_pointer %maybe %Workgroup %Private\nOpStore %either %one"
        assembly = module(body, declarations=declare.format("Workgroup") + declare.format("Private"))
        name = self.assemble(assembly.replace("LocalSize 1 1 1", "LocalSize 8 1 1"))
        self.assertIn("is used as workgroup memory", self.answer(name, "instrument --enable=all -o out.spv", status=1))

    def test_code_outside_functions(self):
        chain = "%global = OpAccessChain %pointer %buffer %zero %index"
        self.refuse(self.assemble(module("OpStore %global %one", declarations=chain)), "outside any block")


class ShapeTest(LimitTest):
    def test_long_block(self):
        self.accept(module(repeat(ACCESS)))

    def test_call_chain(self):
        self.accept(module("%call = OpFunctionCall %void %f0", call_chain(MANY // 2)))

    def test_recursion(self):
        self.accept(module("%call = OpFunctionCall %void %f0", call_chain(1000, "%again = OpFunctionCall %void %f0")))

    def test_calls_that_double(self):
        twice = repeat(function("f{0}", "%a{0} = OpFunctionCall %void %f{1}\n%b{0} = OpFunctionCall %void %f{1}"), 200)
        self.accept(module("%call = OpFunctionCall %void %f0", twice + function("f200", ACCESS.format(0))))

    def test_entry_points_that_share_a_call_chain(self):
        parts = many_entries(1024, "%enter{0} = OpFunctionCall %void %f0")
        self.accept(module(functions=parts["functions"] + call_chain(2000), entries=parts["entries"]))

    def test_one_of_many_entry_points(self):
        name = self.assemble(module(**many_entries(MANY)))
        self.answer(name, "instrument --entry-point main -o out.spv")
        self.answer(name, "legalize -o out.spv")

    def test_many_branches(self):
        branch = "OpSelectionMerge %m{0} None\nOpBranchConditional %maybe %t{0} %m{0}\n%t{0} = OpLabel\n"
        self.accept(module(repeat(branch + ACCESS + "OpBranch %m{0}\n%m{0} = OpLabel", MANY // 2)))

    def loop_parts(self):
        start = "OpBranch %h{0}\n%h{0} = OpLabel\nOpLoopMerge %m{0} %c{0} None\n"
        start += "OpBranchConditional %maybe %b{0} %m{0}\n%b{0} = OpLabel\n"
        return start, "OpBranch %c{0}\n%c{0} = OpLabel\nOpBranch %h{0}\n%m{0} = OpLabel\n"

    def test_many_loops(self):
        self.accept(module(repeat(ACCESS.join(self.loop_parts()), MANY // 5)))

    def test_nested_loops(self):
        start, end = self.loop_parts()
        count = MANY // 5
        self.accept(module(repeat(start + ACCESS, count) + "".join(map(end.format, reversed(range(count))))))

    def test_wide_switch(self):
        cases = repeat("%case{0} = OpLabel\n" + ACCESS + "OpBranch %end", MANY // 2)
        self.accept(module(f"OpSelectionMerge %end None\n{switch_to('case', MANY // 2)}{cases}%end = OpLabel"))

    def test_blocks_far_from_their_dominator(self):
        count = 30000
        chain = repeat("%link{0} = OpLabel\nOpBranch %link{1}", count) + f"%link{count} = OpLabel\n"
        ends = repeat("%end{0} = OpLabel\nOpReturn", count)
        start = f"OpBranchConditional %maybe %link0 %near\n%near = OpLabel\n{switch_to('end', count)}"
        self.accept(module(f"{start}{chain}{switch_to('end', count)}{ends}%last = OpLabel"))

    def test_pointer_chain(self):
        links = repeat("%p{1} = OpPtrAccessChain %pointer %p{0} %index")
        self.accept(module(f"%p0 = OpCopyObject %pointer %at\n{links}OpStore %p{MANY} %one"))

    def test_chain_of_pointer_selects(self):
        links = repeat("%p{1} = OpSelect %pointer %maybe %p{0} %at", MANY // 2)
        self.accept(module(f"%p0 = OpCopyObject %pointer %at\n{links}OpStore %p{MANY // 2} %one"))

    def test_many_pointer_phis(self):
        phis = repeat("%p{0} = OpPhi %pointer %at %main_start") + repeat("OpStore %p{0} %one")
        self.accept(module(f"OpBranch %next\n%next = OpLabel\n{phis}"))

    def test_long_expression(self):
        sums = repeat("%s{1} = OpIAdd %uint %s{0} %s{0}\n%d{0} = OpUDiv %uint %one %s{1}")
        self.accept(module(f"%s0 = OpBitwiseAnd %uint %index %one\n{sums}"))
