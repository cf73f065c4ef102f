"""spvsan inspect."""

import json
import struct

from commands import CommandTest, swap_bytes

COMPUTE = """#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_ray_query : require
layout(local_size_x_id = 7, local_size_y = 4) in;
layout(constant_id = 3) const int TAPS = 3;
layout(constant_id = 1) const float GAIN = 0.1;
layout(constant_id = 2) const bool FLIP = true;
layout(constant_id = 4) const int64_t BIG = -5000000000l;
layout(constant_id = 5) const float16_t HALF = 1.5hf;
layout(set = 1, binding = 0) uniform sampler2DMSArray layers[TAPS * 2];
layout(set = 0, binding = 0) buffer Results { vec4 results[]; };
layout(set = 0, binding = 1) uniform Camera { mat4 view; } camera;
layout(set = 0, binding = 2) uniform textureCube skies[];
layout(set = 0, binding = 3) uniform sampler linear;
layout(set = 0, binding = 4, r32f) uniform image3D volume;
layout(set = 0, binding = 5) uniform textureBuffer table;
layout(set = 0, binding = 6, r32f) uniform imageBuffer scratch;
layout(set = 0, binding = 7) uniform accelerationStructureEXT scene;
layout(push_constant) uniform Push { layout(offset = 16) uint slot; mat3 turn; } push;
void main()
{
    vec4 sky = textureLod(samplerCube(skies[push.slot], linear), vec3(GAIN, FLIP, HALF), float(BIG));
    results[gl_GlobalInvocationID.x] = sky;
}
"""

ATOMICS = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_image_int64 : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_NV_shader_atomic_fp16_vector : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Far { int64_t n; };
layout(binding = 0) buffer B { uint small; int64_t big; double wide; float16_t narrow; f16vec2 pair; Far far; };
layout(binding = 1, r64ui) uniform u64image2D ids;
layout(binding = 2, r32f) uniform image2D heat;
shared uint64_t total;
shared float level;
void main()
{
%s
}
"""


def pick(items, *keys):
    return [tuple(item.get(key) for key in keys) for item in items]


class Inspect(CommandTest):
    def inspect(self, *arguments):
        return json.loads(self.spvsan("inspect", "--json", *arguments).text)

    def test_descriptors(self):
        found = self.inspect(self.compile("a.comp", COMPUTE))["descriptors"]
        self.assertEqual(
            pick(found, "set", "binding", "name", "type", "count", "dimension", "stages"),
            [
                (0, 0, "Results", "storage-buffer", 1, None, ["compute"]),
                (0, 1, "camera", "uniform-buffer", 1, None, []),
                (0, 2, "skies", "sampled-image", None, "Cube", ["compute"]),
                (0, 3, "linear", "sampler", 1, None, ["compute"]),
                (0, 4, "volume", "storage-image", 1, "3D", []),
                (0, 5, "table", "uniform-texel-buffer", 1, "Buffer", []),
                (0, 6, "scratch", "storage-texel-buffer", 1, "Buffer", []),
                (0, 7, "scene", "acceleration-structure", 1, None, []),
                (1, 0, "layers", "combined-image-sampler", 6, "2D", []),
            ],
        )
        shapes = pick([found[2], found[4], found[8]], "array", "runtime_array", "arrayed", "multisampled")
        self.assertEqual(shapes, [(True, True, False, False), (False,) * 4, (True, False, True, True)])

    def test_old_storage_buffers_and_input_attachments(self):
        source = """#version 450
            layout(binding = 0) buffer B { vec4 v; };
            layout(binding = 1, input_attachment_index = 0) uniform subpassInput depth;
            void main() { v = subpassLoad(depth); }"""
        found = self.inspect(self.compile("a.frag", source, target="vulkan1.0"))
        self.assertEqual(pick(found["descriptors"], "type"), [("storage-buffer",), ("input-attachment",)])
        self.assertEqual(found["entry_points"], [{"name": "main", "stage": "fragment"}])
        self.assertEqual(found["spirv_version"], "1.0")

    def test_constants_and_the_sizes_that_follow_them(self):
        for target in ("vulkan1.2", "vulkan1.3"):  # With the WorkgroupSize built-in, and with LocalSizeId.
            module = self.compile("a.comp", COMPUTE, target=target)
            found = self.inspect(module)
            self.assertEqual(found["entry_points"][0]["workgroup_size"], [1, 4, 1])
            self.assertEqual(
                pick(found["specialization_constants"], "id", "name", "type", "bits", "value")[:5],
                [
                    (1, "GAIN", "float", 32, 0.1),
                    (2, "FLIP", "bool", 32, True),
                    (3, "TAPS", "int", 32, 3),
                    (4, "BIG", "int", 64, -5000000000),
                    (5, "HALF", "float", 16, 1.5),
                ],
            )
            given = ("7=32", "3=5", "2=false", "4=-2", "1=0x7f800000")
            found = self.inspect(module, *(f"--constant={text}" for text in given))
            self.assertEqual(found["entry_points"][0]["workgroup_size"], [32, 4, 1])
            self.assertEqual(found["descriptors"][-1]["count"], 10)
            values = [constant["value"] for constant in found["specialization_constants"]]
            self.assertEqual(values[:4], ["0x1p+128", False, 5, -2])

    def test_push_constants(self):
        [block] = self.inspect(self.compile("a.comp", COMPUTE))["push_constants"]
        ranges = pick([block, *block["members"]], "name", "offset", "size")
        self.assertEqual(ranges, [("push", 16, 60), ("slot", 16, 4), ("turn", 32, 44)])

    def test_built_ins_on_variables_and_members(self):
        source = """#version 450
            layout(vertices = 1) out;
            void main() { gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position; }"""
        found = pick(self.inspect(self.compile("a.tesc", source))["built_ins"], "built_in", "storage_class", "member")
        for wanted in (("InvocationId", "Input", None), ("Position", "Input", 0), ("PointSize", "Output", 1)):
            self.assertIn(wanted, found)

    def test_atomics_and_their_features(self):
        cases = {
            "atomicAdd(small, 1)": ("StorageBuffer", "uint", 32, None),
            "atomicMax(big, 1l)": ("StorageBuffer", "int", 64, "shaderBufferInt64Atomics"),
            "atomicAdd(far.n, 1l)": ("PhysicalStorageBuffer", "int", 64, "shaderBufferInt64Atomics"),
            "atomicStore(total, 1ul, gl_ScopeWorkgroup, 0, 0)": ("Workgroup", "uint", 64, "shaderSharedInt64Atomics"),
            "imageAtomicOr(ids, ivec2(0), 1ul)": ("Image", "uint", 64, "shaderImageInt64Atomics"),
            "imageAtomicExchange(heat, ivec2(0), 1.0)": ("Image", "float", 32, "shaderImageFloat32Atomics"),
            "atomicAdd(level, 1.0)": ("Workgroup", "float", 32, "shaderSharedFloat32AtomicAdd"),
            "atomicMin(wide, 1.0lf)": ("StorageBuffer", "float", 64, "shaderBufferFloat64AtomicMinMax"),
            "atomicAdd(narrow, 1.0hf)": ("StorageBuffer", "float", 16, "shaderBufferFloat16AtomicAdd"),
            "atomicAdd(pair, f16vec2(1))": ("StorageBuffer", "float", 16, "shaderFloat16VectorAtomics"),
        }
        found = self.inspect(self.compile("a.comp", ATOMICS % "".join(f"{call};\n" for call in cases), "-g"))["atomics"]
        self.assertEqual(pick(found, "storage_class", "type", "bits", "feature"), list(cases.values()))
        self.assertEqual([atomic["line"] for atomic in found], list(range(18, 28)))

    def test_sites(self):
        module = self.compile("a.comp", COMPUTE, "-gVS")
        sites = {site["opcode"]: site for site in self.inspect(module)["sites"]}
        sample, store = sites["OpImageSampleExplicitLod"], sites["OpStore"]
        self.assertEqual(pick([sample, store], "file", "line", "function"), [("a.comp", n, "main") for n in (23, 24)])
        self.assertIn("descriptor-index", sample["kinds"])
        self.assertIn("buffer-bounds", store["kinds"])
        self.assertEqual(store["variable"], "Results")
        self.assertRegex(store["instruction"], r"^OpStore %\d+ %\d+$")
        self.assertEqual(self.inspect("--disable", "all", module)["sites"], [])
        chosen = self.inspect("--disable", "all", "--enable", "descriptor-unwritten", module)["sites"]
        self.assertEqual({tuple(site["kinds"]) for site in chosen}, {("descriptor-unwritten",)})

    def test_tables(self):
        module = self.compile("a.comp", COMPUTE, "-g")
        text = self.spvsan("inspect", module).text
        for row in (
            r"main +compute +1 x 4 x 1",
            r"1 +0 +layers +combined-image-sampler +6 +2D arrayed multisampled +unused",
            r"0 +2 +skies +sampled-image +runtime +Cube +compute",
            r"turn +32 +44",
            r"GlobalInvocationId +Input +gl_GlobalInvocationID",
            r"1 +GAIN +float +32 +0\.1",
            r"a\.comp:24 +Results +descriptor-\*,buffer-bounds +OpStore .*",
        ):
            self.assertRegex(text, rf"\n +{row}\n")
        self.assertEqual(self.spvsan("inspect", "-", stdin=swap_bytes(self.read(module))).text, text)

    def test_a_module_that_cannot_be_checked_still_shows_its_interface(self):
        module = self.read(self.compile("a.comp", COMPUTE))
        unknown_instruction = struct.pack("<I", 1 << 16 | 0xFFF0)
        found = self.inspect(self.write("newer.spv", module + unknown_instruction))
        self.assertEqual((len(found["descriptors"]), found["sites"]), (9, []))
        self.assertIn("opcode 65520", found["unchecked"])

    def test_gaps(self):
        source = """#version 450
            layout(binding = 0) buffer B { uint data[]; };
            void main() { data[0] = 1; }"""
        module = self.compile("a.comp", source, "-g")
        errors = self.spvsan("instrument", "--binding", "0:1", module, "-o", "out.spv").errors
        self.assertRegex(errors, r"\Aa\.comp:3:0: warning: unchecked OpStore: .*\n\Z")

    def test_names_stay_text(self):
        name = 'b"\x1b[2J\n'
        module = self.read(self.compile("a.comp", COMPUTE)).replace(b"camera\0", name.encode())
        self.assertEqual(self.inspect(self.write("named.spv", module))["descriptors"][1]["name"], name)
        self.assertNotIn("\x1b", self.spvsan("inspect", "named.spv").text)
