"""Finds the shaders of a file of GPU cases, and compiles them. tests/gpu/README.md describes how they are written."""

import hashlib
import re
import threading
from dataclasses import dataclass

from .common import TESTS, Failure, execute

SHARED = TESTS / "gpu/shaders"
BLOCK = re.compile(r"^/\* shader (\S+)([^\n]*?)(?: \*/$|\n(.*?)^ ?\*/$)", re.M | re.S)
MARK = re.compile(r"(?://|;) (FAULT\b|@)(.*)")

INCLUDE = TESTS.parent / "include"

# glslang's flags for each build.
BUILDS = {"plain": ["-g"], "debug": ["-gVS"], "optimized": ["-g"], "stripped": []}

# The sections that open a module, in the order that SPIR-V requires.
SECTIONS = [
    re.compile(rf"\bOp({opcodes})\b")
    for opcodes in (
        "Capability",
        "Extension",
        "ExtInstImport",
        "MemoryModel",
        "EntryPoint",
        "ExecutionMode|ExecutionModeId",
        "String|Source",
        "Name|MemberName",
        r"\w*Decorat\w*",
    )
]


@dataclass
class Shader:
    name: str
    options: dict
    text: str
    is_assembly: bool

    def parts(self):
        return self.options["link"].split(",") if "link" in self.options else []

    def marks(self):
        """Yields (line, "FAULT" or "@", the rest). One line may have several."""
        for number, line in enumerate(self.text.splitlines(), 1):
            for piece in re.split(r"(?=(?://|;) (?:FAULT\b|@))", line):
                if match := MARK.match(piece):
                    yield number, match[1], match[2].strip()


def make_shader(name, header, body):
    options = dict(option.split("=", 1) for option in header.split())
    is_assembly = bool(re.search(r"^ *%\w+ = Op", body, re.M))
    if is_assembly and "OpEntryPoint" not in body:
        before, after = (SHARED / "prelude.spvasm").read_text().split("; BODY\n")
        declarations, _, code = body.rpartition("; main\n")
        opening, start, main = before.partition("%main = OpFunction")
        if "OpMemoryModel" in body:
            opening = re.sub(r"OpMemoryModel.*", "", opening)
        body = opening + declarations + start + main + code + after
        options.setdefault("target", "vulkan1.1")
    elif body and not is_assembly and "#version" not in body and options.get("language") != "hlsl":
        before, after = (SHARED / "prelude.glsl").read_text().split("// EXTENSIONS\n")
        extensions = "".join(re.findall(r"^#extension.*\n", body, re.M))
        body = before + extensions + after + re.sub(r"^#extension.*\n", "", body, flags=re.M)
    options.setdefault("target", "vulkan1.2")
    return Shader(name, options, body, is_assembly)


def find_shaders(source):
    """The shaders inside a C file, and those of tests/gpu/shaders that it or the harness names."""
    text = source.read_text()
    shaders = {name: make_shader(name, header, body) for name, header, body in BLOCK.findall(text)}
    for path in SHARED.iterdir():
        if path.name not in shaders and (path.name in text or path.name == "fullscreen.vert"):
            shaders[path.name] = make_shader(path.name, "target=vulkan1.0", path.read_text())
    return shaders


def prepare_assembly(shader, with_lines):
    """Sorts declarations into their sections, and gives each marked instruction its own line as a source position."""
    lines = shader.text.splitlines()
    if with_lines:
        for number in {number for number, _, _ in shader.marks()}:
            lines[number - 1] = f"OpLine %this_file {number} 0\n{lines[number - 1]}\nOpNoLine"
        lines.append(f'%this_file = OpString "{shader.name}"')

    def section(line):
        code = line.partition(";")[0]
        return next((index for index, pattern in enumerate(SECTIONS) if pattern.search(code)), len(SECTIONS))

    return "\n".join(sorted(lines, key=section)) + "\n"


class Compiler:
    """Compiles the shaders of one file into a folder for each build, where they stay until their text changes."""

    def __init__(self, setup, source):
        self.setup = setup
        self.shaders = find_shaders(source)
        self.root = setup.shaders / source.stem
        self.locks = {name: threading.Lock() for name in self.shaders}

    def compile(self, name, build):
        shader, folder = self.shaders[name], self.root / build
        inputs = [shader, *(self.shaders[part] for part in shader.parts())]
        key = hashlib.sha256(repr(inputs).encode()).hexdigest()
        stamp = folder / f"{name}.key"
        for part in shader.parts():
            self.compile(part, build)
        with self.locks[name]:
            if stamp.exists() and stamp.read_text() == key:
                return
            folder.mkdir(parents=True, exist_ok=True)
            text = prepare_assembly(shader, build != "stripped") if shader.is_assembly else shader.text
            (folder / name).write_text(text)
            for tool, *arguments in self.commands(shader, build):
                process = execute([self.setup.tool(tool), *arguments, "-o", f"{name}.spv"], self.setup.env, 120, folder)
                if process.returncode:
                    raise Failure(f"{tool} failed on {folder / name}:\n{process.stdout}{process.stderr}")
            stamp.write_text(key)

    @staticmethod
    def commands(shader, build):
        target = shader.options["target"]
        if shader.parts():
            yield ["spirv-link", "--target-env", target, *(f"{part}.spv" for part in shader.parts())]
        elif shader.is_assembly:
            yield ["spirv-as", "--target-env", target, shader.name]
        else:
            entry = ["-e", shader.options["entry"], "--source-entrypoint", "main"] if "entry" in shader.options else []
            language = ["-D", "-e", "main"] if shader.options.get("language") == "hlsl" else []
            yield ["glslang", f"-I{INCLUDE}", "--target-env", target, *BUILDS[build], *entry, *language, shader.name]
            if build == "optimized":
                yield ["spirv-opt", f"--target-env={target}", "--scalar-block-layout", "-O", f"{shader.name}.spv"]
