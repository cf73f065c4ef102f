"""A fault log so small that faults meet in its buckets, or find none."""

import json
import os
import unittest
from pathlib import Path

from commands import CommandTest

PROGRAM = Path(os.environ["TEST_BUILD"], "tests/library/small_log")
GROUPS, GROUP_SIZE = 3, 16
HEAD = f"""#version 450
layout(local_size_x = {GROUP_SIZE}) in;
layout(binding = 0) buffer Words {{ uint zero, total, rest[]; }};
void main() {{ uint sum = 0;
"""


@unittest.skipUnless(PROGRAM.exists(), "the program is not built")
class SmallLog(CommandTest):
    def run_lines(self, capacity, faults):
        """Each line overruns the buffer if its entry is true. Returns the count by entry, and whether any was lost."""
        body = "".join(f"sum += {'rest[zero]' if fault else 'zero'};\n" for fault in faults)
        module = self.compile("a.comp", f"{HEAD}{body}total = sum; }}", "-g")
        process = self.call(PROGRAM, str(capacity), str(GROUPS), stdin=self.read(module))
        reports = [json.loads(line) for line in process.text.splitlines()]
        counts = {report["line"] - HEAD.count("\n") - 1: report["count"] for report in reports}
        self.assertEqual(len(counts), len(reports))
        return counts, "overflowed" in process.errors

    def test_faults_fill_every_bucket(self):
        for capacity in (8, 64):  # The sites of the first have one word of bits.
            expected = dict.fromkeys(range(capacity), GROUPS * GROUP_SIZE)
            self.assertEqual(self.run_lines(capacity, [True] * capacity), (expected, False))

    def test_words_without_a_fault_are_passed_over(self):
        faults = [line in (70, 71, 199) for line in range(200)]
        self.assertEqual(self.run_lines(4, faults), (dict.fromkeys([70, 71, 199], GROUPS * GROUP_SIZE), False))

    def test_a_full_log_says_so(self):
        counts, overflowed = self.run_lines(8, [True] * 12)
        self.assertEqual((list(counts.values()), overflowed), ([GROUPS * GROUP_SIZE] * 8, True))

    def test_no_fault_leaves_it_empty(self):
        self.assertEqual(self.run_lines(8, [False] * 40), ({}, False))
