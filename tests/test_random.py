"""A slice of the random programs in tests/random."""

import os
import sys
from pathlib import Path

from commands import ROOT, CommandTest

BUILD = Path(os.environ["TEST_BUILD"])


class RandomTest(CommandTest):
    def test_programs_behave_as_their_model_predicts(self):
        if not (BUILD / "tests/random/host").exists():
            self.skipTest("not built: build the target test-programs")
        summary = self.call(sys.executable, ROOT / "tests/random/run.py", "--build", BUILD, "--count", "40").text
        for part in ["40 programs", "clean trials", "planted trials", "array-bounds", "modules validated"]:
            self.assertIn(part, summary)
