"""What the offline commands have in common, and the options of `instrument`."""

import re

from commands import ROOT, SPVSAN, CommandTest, swap_bytes

SHADER = """#version 450
layout(constant_id = 0) const int SLOT = 1;
layout(binding = 2) buffer B { uint data[]; } buffers[2];
void main() { buffers[SLOT].data[gl_GlobalInvocationID.x] = 1; }
"""
COMMANDS = ("run", "instrument", "decode", "legalize", "inspect")
READERS = (("instrument", "-o", "out.spv"), ("legalize", "-o", "out.spv"), ("inspect",))


class Usage(CommandTest):
    def test_version(self):
        version = re.search(r"project\(spvsan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
        self.assertEqual(self.spvsan("--version").text, f"spvsan {version}\n")

    def test_every_command_has_examples_and_every_option_is_in_the_man_page(self):
        manual = (ROOT / "docs/spvsan.1.in").read_text().replace("\\-", "-")
        overview = self.spvsan("--help").text
        for command in COMMANDS:
            text = self.spvsan(command, "--help").text
            self.assertIn(f"\n  {command} ", overview)
            self.assertIn(f"Examples:\n  spvsan {command} ", text)
            self.assertEqual(self.spvsan("help", command).text, text)
            for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M):
                self.assertIn(f"{option}\\fR", manual)

    def test_wrong_command_lines(self):
        cases = {
            "": "usage: spvsan",
            "inspcet a.spv": "did you mean 'inspect'",
            "./game": "spvsan run -- PROGRAM",
            "inspect": "no input file",
            "inspect a.spv b.spv": "second input",
            "inspect --jsno a.spv": "did you mean '--json'",
            "inspect --js a.spv": "did you mean '--json'",
            "inspect -json a.spv": "did you mean '--json'",
            "inspect --json=1 a.spv": "takes no value",
            "legalize a.spv": "-o",
            "legalize a.spv -o": "needs a value",
            "legalize --stage pixel a.spv -o b.spv": "unknown stage 'pixel'",
            "decode a.log": "site map",
            "instrument --enable buffer-bound": "did you mean 'buffer-bounds'",
            "instrument --disable arithmetic,race": "did you mean 'shared-race'",
            "instrument --enable ,": "at least one kind",
            "instrument --robust image": "did you mean 'images'",
            "instrument --shader-id 0": "cannot be 0",
            "instrument --shader-id 4294967296": "needs a number",
            "instrument --root-offset 12": "multiple of 8",
            "instrument --root-offset 8 --root-binding 0:1": "not both",
            "instrument --root-binding 3": "SET:BINDING",
            "instrument --constant 1=0.5": "float's bits",
            "instrument --binding 64:0": "0 to 63",
            "instrument --binding 0:1 --binding 0:1=4": "twice",
            "instrument --untracked-set 0": "--binding",
            "instrument a.spv -o b.spv --map a.spv": "file of its own",
        }
        for line, message in cases.items():
            with self.subTest(line):
                process = self.spvsan(*line.split(), status=2)
                self.assertIn(message, process.errors)
                self.assertEqual(process.text, "")


class Files(CommandTest):
    def test_bad_input_gets_one_line_and_keeps_the_output(self):
        name = self.compile("a.comp", SHADER)
        module = self.read(name)
        cases = {
            "GLSL": SHADER,
            "GLSL source": "\ufeff// Blur\r\n" + SHADER,
            "HLSL": "float4 main() : SV_Target { return 0; }".encode("utf-16"),
            "assembly": self.disassemble(name),
            "C numbers": "const uint32_t code[] = {\n\t0x07230203,0x00010000};",
            "Direct3D": b"DXBC" + bytes(28),
            "empty": b"",
            "magic number": b"\x7fELF" + bytes(28),
            "cut short": module[:-1],
            "at word": module[:-4],
        }
        self.write("out.spv", "older")
        for cause, content in cases.items():
            for command in READERS:
                with self.subTest(cause=cause, command=command[0]):
                    errors = self.spvsan(*command, self.write("bad.spv", content), status=1).errors
                    self.assertRegex(errors, rf"\Aspvsan: bad\.spv: .*{cause}.*\n\Z")
                    self.assertEqual(self.read("out.spv"), b"older")

    def test_files_that_cannot_be_used(self):
        module = self.compile("a.comp", SHADER)
        self.assertIn("missing.spv: cannot read", self.spvsan("inspect", "missing.spv", status=1).errors)
        self.assertIn(".: cannot read", self.spvsan("inspect", ".", status=1).errors)
        self.assertIn("no/out: cannot write", self.spvsan("legalize", module, "-o", "no/out", status=1).errors)
        self.assertIn("No space", self.call("sh", "-c", '"$0" inspect $1 >/dev/full', SPVSAN, module, status=1).errors)

    def test_a_map_is_written_only_with_its_module(self):
        module = self.compile("a.comp", SHADER)
        self.write("old.map", "older")
        for name in ("old.map", "new.map"):
            self.spvsan("instrument", module, "--map", name, "-o", "no/out.spv", status=1)
        self.spvsan("instrument", module, "--map", "no/a.map", "-o", "out.spv", status=1)
        self.assertEqual(self.read("old.map"), b"older")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"a.comp", module, "old.map"})


class Instrument(CommandTest):
    def setUp(self):
        super().setUp()
        self.module = self.compile("a.comp", SHADER, "-g")

    def instrument(self, *options):
        self.assertEqual(self.spvsan("instrument", self.module, "-o", "out.spv", *options).errors, "")
        self.validate("out.spv", "vulkan1.2")
        return self.disassemble("out.spv")

    def test_streams_byte_orders_and_in_place_give_the_same_bytes(self):
        self.instrument()
        for module in (self.read(self.module), swap_bytes(self.read(self.module))):
            self.assertEqual(self.spvsan("instrument", "-", "-o", "-", stdin=module).stdout, self.read("out.spv"))
        self.spvsan("instrument", self.module, "-o", self.module)
        self.assertEqual(self.read(self.module), self.read("out.spv"))

    def test_choice_of_checks(self):
        self.assertIn("PhysicalStorageBuffer", self.instrument())
        self.assertNotIn("PhysicalStorageBuffer", self.instrument("--disable", "all"))
        only_bounds = ("--disable", "all", "--enable", "Buffer-Bounds")
        self.assertIn("PhysicalStorageBuffer", self.instrument(*only_bounds))
        self.assertNotIn("PhysicalStorageBuffer", self.instrument(*only_bounds, "--robust", "images,storage-buffers"))
        self.assertIn("PhysicalStorageBuffer", self.instrument(*only_bounds, "--robust", "all", "--strict"))

    def test_place_of_the_root(self):
        self.assertIn("Offset 120", self.instrument())
        self.assertIn("Offset 248", self.instrument("--root-offset", "248"))
        output = self.instrument("--root-binding", "5:9")
        self.assertRegex(output, r"(?s)DescriptorSet 5.*Binding 9|Binding 9.*DescriptorSet 5")
        self.assertNotIn("PushConstant", output)

    def test_shader_id(self):
        self.assertIn("OpConstant %uint 74565\n", self.instrument("--shader-id", "0x12345"))
        errors = self.spvsan("instrument", "-v", "--shader-id", "7", self.module, "-o", "out.spv").errors
        self.assertIn("shader id 0x00000007; checked instructions: 1; gaps: 0", errors)

    def test_layout_and_constants_reach_the_library(self):
        layout = ("--binding", "0:2=2", "--binding", "0:0")
        choices = [(), layout, (*layout, "--untracked-set", "0"), ("--constant", "0=0")]
        outputs = {self.instrument("--shader-id", "1", *options) for options in choices}
        self.assertEqual(len(outputs), len(choices))

    def test_unknown_entry_point(self):
        errors = self.spvsan("instrument", "--entry-point", "mian", self.module, "-o", "out.spv", status=1).errors
        self.assertIn("entry point", errors)
