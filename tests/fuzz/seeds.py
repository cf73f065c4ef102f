"""Makes the fuzz targets' first inputs, from the shaders of the GPU cases: python3 -m fuzz.seeds FOLDER SPVSAN"""

import struct
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from runner.common import TESTS
from runner.shaders import find_shaders, prepare_assembly

# The folder of seeds for each target.
TARGETS = {
    **dict.fromkeys(["reader", "passes", "legalize", "inspect"], "modules"),
    **{name: name for name in ["site_map", "log", "printf", "suppressions", "settings"]},
}

SUPPRESSIONS = """version 1
# A comment
buffer-bounds,texel-bounds file=*/blur.comp line=41 function=ma*n  # Another
all shader=3f9c01d2 word=120 command=vkCmd* message="read of * \\"bytes\\""
"""
SETTINGS = """khronos_validation.other = true
spvsan_sanitizer.enable = shared-race, non-finite # A comment
spvsan_sanitizer.disable = all
spvsan_sanitizer.strict = on
spvsan_sanitizer.loop_limit = 250
spvsan_sanitizer.color = never
spvsan_sanitizer.report = a#b.jsonl
"""


def call(folder, *command, text=None):
    subprocess.run(command, cwd=folder, input=text, text=True, stdout=subprocess.DEVNULL, check=True)


def make_modules(folder, every):
    """Of the shaders in GLSL, one in `every` is taken."""
    by_target = defaultdict(list)
    shaders = [
        (f"{source.stem}.{name}", shader)
        for source in sorted(TESTS.glob("gpu/*.c"))
        for name, shader in sorted(find_shaders(source).items())
        if shader.text and "entry" not in shader.options
    ]
    for number, (name, shader) in enumerate(shaders):
        target = shader.options["target"]
        if shader.is_assembly:
            text = prepare_assembly(shader, with_lines=True)
            call(folder, "spirv-as", "--target-env", target, "-o", f"{name}.spv", "-", text=text)
        elif number % every == 0:
            (folder / name).write_text(shader.text)
            by_target[target, number // every % 2].append(name)
    for (target, optimized), names in by_target.items():
        call(
            folder,
            "glslc",
            f"-I{Path(__file__).resolve().parents[2]}/include",
            "-c",
            "-g",
            f"--target-env={target}",
            "-O" if optimized else "-O0",
            *names,
        )
        call(folder, "glslang", "--quiet", "-gVS", "--target-env", target, names[0], "-o", f"{names[0]}.debug.spv")
        for name in names:
            (folder / name).unlink()


def make_log():
    """Four records, as targets/log.c lays them out."""
    buckets = [word for site in range(4) for word in (1, site + 1, 1, 0)]
    records = [word for site in range(4) for word in (site, site + 1 | 1 << 31, 0, 0, 1, 2, 3, 6, *range(8))]
    return struct.pack("<84I", 4, 0, 0, 0, *buckets, *records)


def make_printf_ring():
    """One line, as targets/printf.c lays it out: its format, an integer, a vector, a double and a string."""
    arguments = [0x201, 0, 1, 7, 2, 0x3F800000, 0x7FC00000, 0x101, 0, 0x7FE00000, 0x201, 0]
    line = [0, 9 + len(arguments), *range(7), *arguments]
    return struct.pack(f"<2I{len(line)}I", 64, 0, *line).ljust(1032, b"\0") + b"%-+8.3d %v2e %#020.9lf %s %%\0\0\0\0\0"


def make_seeds(root, spvsan, every=1):
    for name in set(TARGETS.values()):
        (root / name).mkdir(parents=True, exist_ok=True)
    make_modules(root / "modules", every)
    for module in sorted((root / "modules").glob("*.spv"))[::2]:
        (root / "log" / module.stem).write_bytes(make_log() + module.read_bytes())
        command = [spvsan, "instrument", "--enable=all", "--map", root / "site_map" / module.stem, module, "-o", "-"]
        subprocess.run(command, capture_output=True)
    (root / "printf/seed").write_bytes(make_printf_ring())
    (root / "suppressions/seed").write_text(SUPPRESSIONS)
    (root / "settings/seed").write_text(SETTINGS)


if __name__ == "__main__":
    make_seeds(Path(sys.argv[1]), sys.argv[2])
