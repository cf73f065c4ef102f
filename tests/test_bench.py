"""The benchmark runs, refuses times that it cannot trust, and draws its chart. No test here depends on a time."""

import json
import os
import unittest
from pathlib import Path
from xml.etree import ElementTree

from commands import ROOT, SPVSAN, CommandTest

BUILT = Path(os.environ["TEST_BUILD"], "bench")


@unittest.skipIf(os.environ.get("TEST_SANITIZER"), "not applicable: the workloads free nothing")
class BenchTest(CommandTest):
    def bench(self, *names, spvsan=SPVSAN, status=0):
        options = ["--built", BUILT, "--spvsan", spvsan, "--rounds", "1", "--json", "out.json", "--tools", "spvsan"]
        self.call(ROOT / "bench/run.py", *names, *options, status=status)
        return json.loads(self.read("out.json"))

    def test_results_become_a_chart(self):
        results = self.bench("pointers", "faults")
        self.assertGreater(results["workloads"]["pointers"]["ratios"]["spvsan"], 0)
        self.assertGreater(results["budgets"]["faults"]["ratio"], 0)

        self.write("out.json", json.dumps(results | {"device": "A <b> & c"}))
        self.call(ROOT / "bench/chart.py", "out.json", "chart.svg")
        labels = [element.text for element in ElementTree.fromstring(self.read("chart.svg"))]
        self.assertIn("pointers", labels)
        self.assertIn("A <b> & c", labels)

    def test_an_unchecked_run_has_no_time(self):
        script = self.folder / self.write("tool", '#!/bin/sh\necho \'{"kind": "unchecked"}\' > "$3"\nshift 4\n"$@"\n')
        script.chmod(0o755)
        row = self.bench("pointers", spvsan=script, status=1)["workloads"]["pointers"]
        self.assertEqual((row["ratios"], row["failures"]), ({}, {"spvsan": "reported unchecked"}))
