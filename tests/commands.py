"""What the tests of the offline commands share."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SPVSAN = os.environ["SPVSAN"]


def swap_bytes(module):
    count = len(module) // 4
    return struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))


class CommandTest(unittest.TestCase):
    """Each test runs its commands in a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command, status=0, stdin=b"", env=None):
        process = subprocess.run(command, cwd=self.folder, input=stdin, env=env, capture_output=True, timeout=300)
        process.text, process.errors = (part.decode(errors="replace") for part in (process.stdout, process.stderr))
        self.assertEqual(process.returncode, status, f"{command}\n{process.text[-2000:]}{process.errors}")
        return process

    def spvsan(self, *arguments, **options):
        return self.call(SPVSAN, *arguments, **options)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def assemble(self, assembly, target="vulkan1.1", name="in.spv"):
        self.call("spirv-as", "--target-env", target, "-o", name, "-", stdin=assembly.encode())
        return name

    def compile(self, name, source, *flags, target="vulkan1.2"):
        self.call("glslang", "--target-env", target, *flags, self.write(name, source), "-o", f"{name}.spv")
        return f"{name}.spv"

    def validate(self, name, target="vulkan1.1", status=0):
        self.call("spirv-val", "--target-env", target, name, status=status)

    def disassemble(self, name):
        return self.call("spirv-dis", "--no-header", "--no-indent", name).text
