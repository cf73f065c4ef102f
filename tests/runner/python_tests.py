"""The unittest files, tests/test_*.py, or windows_test_*.py for that build.

Each class runs in a process of its own, which is this module.
"""

import json
import os
import sys
import tempfile
import unittest
from collections import defaultdict
from dataclasses import asdict
from functools import partial
from pathlib import Path

from .common import FAILED, PASSED, SKIPPED, TESTS, Job, Result, execute

EXPECTED_SKIP = "not applicable"


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def run_in_child(setup, name, test_ids):
    with tempfile.NamedTemporaryFile("r") as output:
        process = execute([sys.executable, "-m", __name__, output.name, *test_ids], setup.env, 600)
        if process.returncode:
            return [Result(name, FAILED, process.stdout + process.stderr)]
        return [Result(**fields) for fields in json.load(output)]


def find_jobs(setup):
    os.environ.update(setup.env)  # Test modules read it as they are imported.
    classes = defaultdict(list)
    for path in sorted(TESTS.glob(f"{setup.cross}_test_*.py".lstrip("_"))):
        for test in flatten(unittest.TestLoader().loadTestsFromName(path.stem)):
            # A module that cannot be imported yields a stand-in; the child then meets the same error and reports it.
            test_id = test.id() if test.id().startswith(path.stem) else path.stem
            if setup.selects(f"python/{test_id}"):
                classes[f"python/{test_id.rsplit('.', 1)[0]}"].append(test_id)
    return [Job(name, partial(run_in_child, setup, name, test_ids)) for name, test_ids in classes.items()]


class Recorder(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.passed = []

    def addSuccess(self, test):
        self.passed.append(test)

    def results(self):
        for test in self.passed:
            yield Result(f"python/{test.id()}", PASSED)
        for test, trace in self.errors + self.failures + self.expectedFailures:
            yield Result(f"python/{test.id()}", FAILED, trace)
        for test, reason in self.skipped:
            yield Result(f"python/{test.id()}", SKIPPED, reason, expected=reason.startswith(EXPECTED_SKIP))


if __name__ == "__main__":
    recorder = Recorder()
    unittest.TestLoader().loadTestsFromNames(sys.argv[2:]).run(recorder)
    Path(sys.argv[1]).write_text(json.dumps([asdict(result) for result in recorder.results()]))
