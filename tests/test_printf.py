"""The order of printf lines, and what happens when there are more than the ring holds."""

import json
import os
import re
from pathlib import Path

from commands import ROOT, CommandTest
from runner.shaders import find_shaders

PROGRAM = Path(os.environ["TEST_BUILD"], "tests/gpu/printf")
RING_LINES = 8192


class RingTest(CommandTest):
    def print_two_frames(self, lines):
        """Returns the numbers that were printed, and how many lines the summary says were dropped."""
        self.compile("numbered.comp", find_shaders(ROOT / "tests/gpu/printf.c")["numbered.comp"].text)
        environment = {**os.environ, "LINES_IN_A_FRAME": str(lines)}
        process = self.spvsan("run", "--report", "lines", "--", PROGRAM, "numbered", "clean", ".", env=environment)
        dropped = re.search(r"dropped +([\d,]+) printf line", process.errors)
        reports = map(json.loads, self.read("lines").splitlines())
        numbers = [int(report["message"]) for report in reports if report["severity"] == "info"]
        return numbers, int(dropped[1].replace(",", "")) if dropped else 0

    def test_frames_that_each_fit_lose_nothing(self):
        lines = RING_LINES * 5 // 8
        self.assertEqual(self.print_two_frames(lines), (list(range(2 * lines)), 0))

    def test_every_line_of_a_flood_is_printed_in_order_or_counted(self):
        numbers, dropped = self.print_two_frames(60000)
        self.assertGreater(dropped, 0)
        self.assertEqual(len(numbers) + dropped, 120000)
        self.assertEqual(numbers, sorted(set(numbers)))
        self.assertIn(60000, numbers)
