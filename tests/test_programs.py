"""Whole programs under `spvsan run`: the demo and vkcube."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SPVSAN = os.environ["SPVSAN"]
BINDLESS = Path(os.environ["TEST_BUILD"], "examples/bindless/bindless")
EXAMPLE = Path(__file__).parent.parent / "examples/bindless"


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_checked(self, *program, wrapper=(), **variables):
        report = self.folder / "reports.jsonl"
        command = [*wrapper, SPVSAN, "run", "--report", report, "--", *program]
        process = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True, timeout=120)
        return process, [json.loads(line) for line in report.read_text().splitlines()]


@unittest.skipUnless(BINDLESS.exists(), "the example is not built")
class Demo(ProgramTest):
    def pixels(self, name):
        data = (self.folder / name).read_bytes().partition(b"\n")[2]
        return {(at // 3 % 256, at // 3 // 256): data[at : at + 3] for at in range(0, len(data), 3)}

    def test_the_fixed_level_is_unchanged_and_draws_no_report(self):
        subprocess.run([BINDLESS, "--fixed", self.folder / "native.ppm"], check=True, capture_output=True)
        process, reports = self.run_checked(BINDLESS, "--fixed", self.folder / "checked.ppm")
        self.assertEqual((process.returncode, reports), (0, []), process.stderr)
        self.assertTrue(self.pixels("native.ppm") == self.pixels("checked.ppm"))

    def test_the_bad_material_is_reported_and_only_its_tile_is_black(self):
        process, reports = self.run_checked(BINDLESS, self.folder / "faulty.ppm")
        self.assertEqual(process.returncode, 1, process.stderr)
        self.assertEqual(process.stdout, "Drew 16 tiles with 4 materials.\n")

        source = (EXAMPLE / "floor.frag").read_text().splitlines()
        line = next(number for number, text in enumerate(source, 1) if "texture(" in text)
        wanted = {"kind": "descriptor-index", "stage": "fragment", "line": line, "index": 4, "limit": 4}
        wanted.update(set=0, binding=1, command="vkCmdDraw", labels=["main pass", "floor"])
        self.assertEqual([{name: report.get(name) for name in wanted} for report in reports], [wanted])
        for text in (f"examples/bindless/floor.frag:{line}", source[line - 1].strip(), "floor tiles"):
            self.assertIn(text, process.stderr)

        black = {place for place, color in self.pixels("faulty.ppm").items() if color == bytes(3)}
        self.assertTrue(black == {(x, y) for x in range(64, 128) for y in range(128, 192)})


@unittest.skipUnless(shutil.which("vkcube") and shutil.which("xvfb-run"), "needs vkcube and xvfb-run")
class Cube(ProgramTest):
    def test_runs_checked_with_no_report(self):
        program = ["vkcube", "--wsi", "xcb", "--c", "5"]
        if os.environ["TEST_SANITIZER"]:  # vkcube is not built with the sanitizer, and has leaks of its own.
            program = [
                "env",
                f"LD_PRELOAD={os.environ['TEST_SANITIZER_RUNTIME']}",
                "ASAN_OPTIONS=detect_leaks=0",
                *program,
            ]
        process, reports = self.run_checked(*program, wrapper=["xvfb-run", "--auto-servernum"])
        self.assertEqual((process.returncode, reports), (0, []), process.stdout + process.stderr)
        checked = re.search(r"(\d+) shaders?\b", process.stdout + process.stderr)
        self.assertEqual(checked and checked[1], "2", process.stdout + process.stderr)
