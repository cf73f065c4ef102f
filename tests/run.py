#!/usr/bin/env python3
"""Runs the unit tests, the Python tests and the GPU cases. The last line counts those that passed and failed."""

import argparse
import contextlib
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runner import gpu_cases, python_tests, unit_tests
from runner.common import FAILED, PASSED, SKIPPED, TESTS, Result, Setup
from runner.shaders import BUILDS
from runner.wine import wine_running


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="run the tests whose names contain one of these")
    add("--build", type=Path, default=TESTS.parent / "build", metavar="DIR", help="the build folder")
    add("-j", "--jobs", type=int, default=2, metavar="N")
    add("-v", "--verbose", action="store_true", help="show every test, and the commands and output of GPU cases")
    add("--list", action="store_true", help="print the names and run nothing")
    add = parser.add_argument_group("GPU cases").add_argument
    add("--native", action="store_true", help="run only the clean twins, without spvsan")
    add("--clean", action="store_true", help="run only the clean twins")
    add("--every", type=int, default=1, metavar="N", help="run only every Nth case of each file")
    add("--builds", nargs="+", choices=BUILDS, help="compile every case's shaders in these ways")
    add("--driver", default="lavapipe", help="'lavapipe', 'heaps' (the newer lavapipe), 'system' or a manifest file")
    add("--shaders", type=Path, metavar="DIR", help="where compiled shaders are kept")
    add("--prepare", action="store_true", help="only compile the shaders, for a machine that has no compiler")
    return parser.parse_args()


def run_job(job):
    start = time.monotonic()
    results = job.run()
    return results, time.monotonic() - start


def judge_skip(result):
    """In CI every tool is installed, so a skip would hide a test that has stopped running."""
    if result.outcome == SKIPPED and os.environ.get("CI") and not result.expected:
        return Result(result.name, FAILED, f"skipped in CI: {result.detail}")
    return result


def show(result, seconds):
    print(f"{result.outcome:4} {result.name} ({seconds:.1f} s)")
    for line in result.detail.splitlines():
        print(f"     {line}")
    sys.stdout.flush()


def main():
    setup = Setup(parse_arguments())
    with wine_running(setup) if setup.cross == "windows" else contextlib.nullcontext():
        return run_tests(setup, setup.options)


def run_tests(setup, options):
    jobs = [job for suite in (python_tests, unit_tests, gpu_cases) for job in suite.find_jobs(setup)]
    if not jobs:
        sys.exit(f"no test matches {options.names}: --list shows their names")
    if options.list:
        print("\n".join(job.name for job in jobs))
        return 0

    counts = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for results, seconds in pool.map(run_job, jobs):
            for result in map(judge_skip, results):
                counts[result.outcome] += 1
                if options.verbose or result.outcome != PASSED:
                    show(result, seconds)
    if counts[SKIPPED]:
        print(f"{counts[SKIPPED]} skipped")
    print(f"{counts[PASSED]} passed, {counts[FAILED]} failed")
    return 1 if counts[FAILED] else 0


if __name__ == "__main__":
    sys.exit(main())
