"""What the tests of `spvsan run` and of the layer's settings share. tests/reports/subject.c is the program."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from commands import SPVSAN, CommandTest

BUILD = Path(os.environ["TEST_BUILD"])
SUBJECT = BUILD / "tests/reports/subject"
LAYER = "VK_LAYER_SPVSAN_sanitizer"
MANIFESTS = BUILD / "share/vulkan/explicit_layer.d"

LOOKUP = """#version 460
layout(local_size_x = 4) in;
layout(set = 0, binding = 0) buffer Results { uint results[]; };
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
layout(set = 1, binding = 0) readonly buffer Table { uint numbers[]; } table;

uint look_up(uint i)
{
    return table.numbers[i];
}

void main()
{
    results[gl_GlobalInvocationID.x] = look_up(inputs[gl_GlobalInvocationID.x]);
}
"""
FAULT_LINE = 9
MESSAGE = "read of 4 bytes at offset 16 (index 4, stride 4) is out of bounds for 'table' (set 1, binding 0), "
MESSAGE += "whose bound range is 16 bytes"
HEADLINE = f"lookup.comp:{FAULT_LINE}: error: {MESSAGE} [buffer-bounds]\n"


def subject(case="lookup", twin="faulty"):
    return [str(SUBJECT), case, twin, "."]


def shell(script, **commands):
    """A shell command in which each {name} stands for the command of that name."""
    return ["sh", "-c", script.format(**{name: shlex.join(words) for name, words in commands.items()})]


class RunTest(CommandTest):
    def environment(self, **variables):
        return {**os.environ, "XDG_DATA_HOME": str(self.folder / "data"), **variables}

    def check(self, program, *options, status=1, stdin=b"", **variables):
        return self.spvsan(
            "run", *options, "--", *program, status=status, stdin=stdin, env=self.environment(**variables)
        )

    def start(self, program, *options):
        pipe = subprocess.PIPE
        command = [SPVSAN, "run", *options, "--", *program]
        process = subprocess.Popen(
            command, cwd=self.folder, env=self.environment(), stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def reports(self, name="report.jsonl"):
        return [json.loads(line) for line in self.read(name).decode().split("\n")[:-1]]


class GpuRunTest(RunTest):
    def setUp(self):
        super().setUp()
        if not SUBJECT.exists():
            self.skipTest("not built: build the target test-programs")
        self.compile("lookup.comp", LOOKUP, "-g")

    def compile_other(self):
        self.compile("other.comp", LOOKUP.replace("\n\n", "\n\n\n", 1), "-g")
