"""A short seeded run of each fuzz target, under tests/fuzz/driver.c."""

import os
import shutil
import subprocess
from pathlib import Path

from commands import SPVSAN, CommandTest
from fuzz.seeds import TARGETS, make_seeds

PROGRAMS = Path(os.environ["TEST_BUILD"]) / "tests/fuzz"
INPUTS_FOR_EACH = 1000


class FuzzTest(CommandTest):
    def test_mutated_inputs_are_answered(self):
        if not (PROGRAMS / "passes").exists():
            self.skipTest("not built: build the target test-programs")
        make_seeds(self.folder, SPVSAN, every=8)
        latest = self.folder / "latest"
        for target, seeds in TARGETS.items():
            files = sorted((self.folder / seeds).iterdir())
            command = [PROGRAMS / target, "1", str(INPUTS_FOR_EACH // len(files) + 1), latest, *files]
            process = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if process.returncode:
                kept = shutil.copy(latest, PROGRAMS / f"{target}.failed")
                self.fail(f"{target} ended with status {process.returncode} on {kept}\n{process.stderr}")
