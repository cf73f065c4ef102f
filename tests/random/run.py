#!/usr/bin/env python3
"""Runs random programs natively, under spvsan, and under spvsan with its optimisations off. The output and the
reports of each run must be those that the programs' model predicts."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from model import MASK
from program import Program

TESTS = Path(__file__).resolve().parent.parent
BATCH = 20
TARGETS = ["vulkan1.1", "vulkan1.2", "vulkan1.3"]


class Batch:
    """Programs that share their processes, and so their compiler's target and spvsan's options."""

    def __init__(self, options, seeds, folder):
        self.build, self.folder = options.build.resolve(), folder
        number = seeds[0] // BATCH
        self.target = TARGETS[number % len(TARGETS)]
        self.options = ["--enable=all"] if number % 4 == 1 else []
        # The optimiser may give an undefined value any value, and so remove it.
        self.programs = [Program(seed, bool(self.options) and seed % 2 == 0) for seed in seeds]
        self.compares = number % options.compare_every == 0
        self.problems = []
        self.counts = Counter()

    @staticmethod
    def is_optimized(program):
        return program.seed % 2 == 1

    def call(self, *command, text=None):
        environment = {"GALLIVM_PERF": "nopt", **os.environ}  # lavapipe then compiles faster.
        # A crash must end in its signal, which is how the driver's own are told from other failures.
        environment["ASAN_OPTIONS"] = environment.get("ASAN_OPTIONS", "") + ":handle_segv=0"
        return subprocess.run(command, cwd=self.folder, input=text, env=environment, capture_output=True, text=True)

    def complain(self, name, problem):
        self.problems.append(f"{name}: {problem}")

    def compile(self):
        shutil.copy(TESTS / "gpu/shaders/fullscreen.vert", self.folder)
        names = {False: ["fullscreen.vert"], True: []}
        for program in self.programs:
            (self.folder / program.name).write_text(program.text)
            names[self.is_optimized(program)].append(program.name)
        for optimized, flags in [(False, "-O0"), (True, "-O")]:
            if names[optimized]:
                process = self.call("glslc", "-c", "-g", flags, f"--target-env={self.target}", *names[optimized])
                if process.returncode:
                    self.complain("glslc", process.stderr)

    def run_host(self, way, wrapper, programs, wanted):
        """Returns the program at which the host crashed, if any."""
        script, expected = [], {}
        for program in programs:
            trials = list(filter(wanted, program.trials))
            script.append([program.name, *program.constants, len(trials)])
            for trial in trials:
                script += [[trial.name], trial.push, *trial.inputs]
                expected[program.name, trial.name] = program, trial.output()
        text = "\n".join(" ".join(map(str, line)) for line in script)
        process = self.call(*wrapper, self.build / "tests/random/host", "batch", "clean", ".", text=text)
        for name, trial, *words in (
            line.split()[1:] for line in process.stdout.splitlines() if line.startswith("result ")
        ):
            _, output = expected.pop((name, trial))
            if any(want not in (None, int(got)) for want, got in zip(output, words)):
                self.complain(name, f"{way}, {trial} trial: the output is {words}, not {output}")
        crashed = next((program for program, _ in expected.values()), None)
        if (crashed or process.returncode not in (0, 1)) and (wrapper or process.returncode >= 0):
            self.complain(crashed and crashed.name, f"{way}: status {process.returncode}\n{process.stderr[-1000:]}")
        return crashed

    def run_natively(self):
        """lavapipe may run a load that no invocation reaches, so even clean inputs can crash it."""
        rest = self.programs[:]
        while rest and (crashed := self.run_host("native", [], rest, lambda trial: trial.name == "clean")):
            self.counts["crashed the driver without spvsan"] += 1
            rest = rest[rest.index(crashed) + 1 :]

    def run_checked(self, way, *options):
        report = self.folder / f"{way}.jsonl"
        spvsan = [self.build / "bin/spvsan", "run", "--report", report, *self.options, *options, "--"]
        if self.run_host(way, spvsan, self.programs, lambda _: True):
            return {}
        by_file = defaultdict(list)
        for each in map(json.loads, report.read_text().splitlines()):
            by_file[each.get("file")].append(each)
        summaries = {program.name: self.judge(way, program, by_file.pop(program.name, [])) for program in self.programs}
        for reports in by_file.values():
            self.complain(way, f"a report from no program: {reports[0]}")
        return summaries

    def judge(self, way, program, reports):
        """A report has the label of a trial that had its fault, and the count of all."""
        faults = {trial.name: trial.faults() for trial in program.trials}
        expected, indices, counts = sum(faults.values(), Counter()), program.indices(), defaultdict(list)
        for report in reports:
            fault, trial = (report.get("line"), report["kind"]), report.get("labels", ["clean"])[0]
            counts[fault].append(report["count"])
            if fault not in faults.get(trial, []):
                self.complain(program.name, f"{way}, {trial} trial: false report at {fault}: {report['message']}")
            elif "index" in report and not indices[fault] & {None, report["index"] & MASK}:
                self.complain(program.name, f"{way}: {fault} has index {report['index']}, not one of {indices[fault]}")
        for fault, count in expected.items():
            # The optimiser may make several instructions of one.
            if not counts[fault] or not max(counts[fault]) <= count <= sum(counts[fault]):
                self.complain(program.name, f"{way}: {fault} is counted {counts[fault]} times, not {count}")
        return sorted((each["kind"], each.get("instruction"), each["count"]) for each in reports)

    def validate(self):
        """The optimiser may make a module invalid, by folding a faulty index to a negative constant."""
        command = ["spirv-val", "--target-env", self.target, "--scalar-block-layout"]
        for module in sorted((self.folder / "dump").glob("*.after.spv")):
            process = self.call(*command, module)
            original = module.with_name(f"{module.name.partition('.')[0]}.before.spv")
            self.counts["modules validated"] += not process.returncode
            if process.returncode and (not original.exists() or not self.call(*command, original).returncode):
                self.complain(module.name, process.stderr.strip())

    def run(self):
        self.compile()
        if self.problems:
            return
        self.run_natively()
        reports = self.run_checked("checked", "--dump-shaders", "dump")
        self.validate()
        for program in self.programs if reports else []:
            self.counts.update(["programs", program.stage, *(f"{trial.name} trials" for trial in program.trials)])
            self.counts.update(kind for kind, _, _ in reports[program.name])
        if reports and self.compares:
            for name, unoptimized in self.run_checked("unoptimized", "--unoptimized").items():
                self.counts["compared with --unoptimized"] += 1
                if unoptimized != reports[name]:
                    self.complain(name, "the reports differ with --unoptimized")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build", metavar="DIR", help="the build folder")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=BATCH, metavar="N")
    parser.add_argument("--compare-every", type=int, default=1, metavar="N", help="run only one batch in N unoptimized")
    options = parser.parse_args()
    counts, failed, end = Counter(), 0, options.first + options.count
    for first in range(options.first, end, BATCH):
        folder = Path(tempfile.mkdtemp(prefix="spvsan-random-"))
        batch = Batch(options, range(first, min(first + BATCH, end)), folder)
        batch.run()
        counts += batch.counts
        failed += len(batch.problems)
        if batch.problems:
            print(f"In {folder}:", *batch.problems, sep="\n  ", flush=True)
        else:
            shutil.rmtree(folder)
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print(f"{failed} problems")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
