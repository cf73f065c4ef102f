"""The cmocka programs, tests/unit/*_test.c."""

import re
from functools import partial

from .common import FAILED, PASSED, SKIPPED, TESTS, Job, Result, execute, not_built

OUTCOMES = {"OK": PASSED, "FAILED": FAILED, "SKIPPED": SKIPPED}
TEST = re.compile(r"^\[ RUN +\] (\S+)\n(.*?)^\[ +(OK|FAILED|SKIPPED) +\] \1$", re.M | re.S)


def run_program(setup, name, program):
    process = execute(["sh", "-c", 'exec "$@" 2>&1', "sh", *setup.emulator, program], setup.env, 300)
    results = [
        Result(f"{name}.{test}", OUTCOMES[outcome], output) for test, output, outcome in TEST.findall(process.stdout)
    ]
    if not results or (process.returncode and all(result.outcome != FAILED for result in results)):
        output = TEST.sub("", process.stdout).strip()
        results.append(Result(name, FAILED, f"exit status {process.returncode}\n{output}{process.stderr}"))
    return results


def find_jobs(setup):
    for source in sorted(TESTS.glob("unit/*_test.c")):
        name, program = f"unit/{source.stem}", setup.build / f"tests/unit/{source.stem}{setup.suffix}"
        if setup.selects(name):
            yield Job(name, partial(run_program, setup, name, program)) if program.exists() else not_built(name)
