#!/usr/bin/env python3
"""Times the workloads natively, under spvsan and under Khronos GPU-AV, taking turns in one run."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Results = dict[str, float]

COMPARED = ["stream", "matmul", "bindless", "pointers", "lights", "uber", "skinning", "culling", "sort", "paths"]
COMPARED += ["deferred", "meshlets", "overdraw", "passes", "draws", "compile", "small", "cached"]
CPU_CHECKS = ["validate_core", "check_shaders", "object_lifetime", "stateless_param", "thread_safety"]
SET_SIZES = [1_000, 1_000_000]
FRAMES = 10_000
MIB = 1 << 20


class RunError(Exception):
    """A workload gave no result that can be trusted."""


@dataclass
class Bench:
    built: Path
    spvsan: str
    environment: dict[str, str]
    rounds: int
    timeout: float
    device: str = ""

    def run(self, tool: str, workload: str, argument: int = 0, cache: str | None = None, fault: str = "") -> Results:
        """One process. The driver has no shader cache unless `cache` names a folder; `fault` is the kind to expect."""
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as report:
            wrapper = [self.spvsan, "run", "--report", report.name, "--"] if tool == "spvsan" else []
            command = [*wrapper, str(self.built / "workloads"), str(self.built), workload, str(argument)]
            done = finish(command, self.environment | tool_settings(tool) | cache_settings(cache), self.timeout)
            kinds = {json.loads(line)["kind"] for line in Path(report.name).read_text(encoding="utf-8").splitlines()}
        # An `unchecked` report counts too: the time would not be that of a checked run.
        if kinds != ({fault} if fault else set()):
            raise RunError(f"reported {', '.join(sorted(kinds)) or 'nothing'}")
        if done.returncode != bool(fault):
            sys.stderr.write(done.stderr)
            raise RunError(f"exit status {done.returncode}")

        results = {}
        for line in done.stdout.splitlines():
            label, _, rest = line.partition(" ")
            if label == "device":
                self.device = rest
            elif label == "result":
                name, value = rest.split()
                results[name] = float(value)
        return results

    def run_compared(self, tool: str, workload: str) -> Results:
        if workload != "cached":
            return self.run(tool, workload)
        with tempfile.TemporaryDirectory() as cache:
            self.run(tool, "compile", 0, cache)
            return self.run(tool, "compile", 3, cache)  # In the opposite order.

    def least(self, tool: str, workload: str, argument: int, fault: str = "") -> Results:
        runs = [self.run(tool, workload, argument, fault=fault) for _ in range(self.rounds)]
        return {name: min(run[name] for run in runs) for name in runs[0]}


def finish(command: list[str], environment: dict[str, str], timeout: float) -> subprocess.CompletedProcess[str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True, errors="replace") as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # Unlike a kill, `spvsan run` passes this on.
            raise RunError(f"over {timeout:g} s") from None
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def tool_settings(tool: str) -> dict[str, str]:
    if not tool.startswith("gpu-av"):
        return {}
    settings = dict.fromkeys(CPU_CHECKS, False) | {"gpuav_enable": True, "gpuav_safe_mode": tool == "gpu-av-safe"}
    variables = {f"VK_LAYER_{name.upper()}": str(int(value)) for name, value in settings.items()}
    # Unlike VK_LOADER_LAYERS_ENABLE, this one fails when the layer is missing.
    return variables | {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}


def cache_settings(folder: str | None) -> dict[str, str]:
    settings = {"MESA_SHADER_CACHE_DISABLE": str(not folder).lower(), "__GL_SHADER_DISK_CACHE": str(int(bool(folder)))}
    return settings | (
        dict.fromkeys(["MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH"], folder) if folder else {}
    )


def compare(bench: Bench, workload: str, tools: list[str]) -> dict[str, Any]:
    """The native time, and for each tool its time over that, or why there is none."""
    runs: dict[str, list[Results]] = {tool: [] for tool in ["native", *tools]}
    failures: dict[str, str] = {}
    for _ in range(bench.rounds):
        for tool in [tool for tool in runs if tool not in failures]:
            try:
                runs[tool].append(bench.run_compared(tool, workload))
                if runs[tool][-1]["checksum"] != runs["native"][0]["checksum"]:
                    raise RunError("other output")
            except RunError as error:
                if tool == "native":
                    raise
                failures[tool] = str(error)
    best = {tool: min(run["milliseconds"] for run in runs[tool]) for tool in runs if tool not in failures}
    ratios = {tool: best[tool] / best["native"] for tool in tools if tool in best}
    return {"native_ms": best["native"], "ratios": ratios, "failures": failures}


def measure_faults(bench: Bench) -> Results:
    clean = bench.least("spvsan", "faults", 0)["milliseconds"]
    faulty = bench.least("spvsan", "faults", 1, fault="descriptor-index")["milliseconds"]
    return {"clean frame, ms": clean, "every fragment faults, ms": faulty, "ratio": faulty / clean}


def measure_writes(bench: Bench) -> Results:
    runs = {(tool, size): bench.least(tool, "writes", size) for size in SET_SIZES for tool in ("native", "spvsan")}
    labels = {"write_ns": "write, ns", "cold_write_ns": "write anywhere, ns", "submit_us": "submit, us"}
    figures = {
        f"{label}: {tool}, {size:,} descriptors": run[name]
        for name, label in labels.items()
        for (tool, size), run in runs.items()
    }
    added = [runs["spvsan", size]["bytes"] - runs["native", size]["bytes"] for size in SET_SIZES]
    return figures | {"bytes added for a descriptor": (added[1] - added[0]) / (SET_SIZES[1] - SET_SIZES[0])}


def measure_frames(bench: Bench) -> Results:
    runs = {tool: bench.run(tool, "frames", FRAMES) for tool in ("native", "spvsan")}
    figures = {f"growth over {FRAMES:,} frames, MiB: {tool}": run["growth"] / MIB for tool, run in runs.items()}
    return figures | {"memory added, MiB": (runs["spvsan"]["bytes"] - runs["native"]["bytes"]) / MIB}


BUDGETS: dict[str, Callable[[Bench], Results]] = {
    "faults": measure_faults,
    "writes": measure_writes,
    "frames": measure_frames,
}


def parse_arguments() -> argparse.Namespace:
    build = Path(__file__).resolve().parent.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join([*COMPARED, *BUDGETS])}")
    parser.add_argument("--built", type=Path, default=build / "bench", help="the folder with `workloads` and shaders")
    parser.add_argument("--spvsan", default=str(build / "bin/spvsan"), help="the command to measure")
    parser.add_argument("--toolchain", type=Path, help="a prefix with lavapipe and the validation layer")
    parser.add_argument("--system-driver", action="store_true", help="use the machine's GPU, not that lavapipe")
    parser.add_argument("--tools", nargs="+", choices=["spvsan", "gpu-av", "gpu-av-safe"], default=["spvsan", "gpu-av"])
    parser.add_argument("--rounds", type=int, default=3, help="runs of each, of which the best counts")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one run")
    parser.add_argument("--json", type=Path, help="also write the results here, for chart.py")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*COMPARED, *BUDGETS}:
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    arguments.names = arguments.names or [*COMPARED, *BUDGETS]
    return arguments


def environment_for(toolchain: Path | None, system_driver: bool) -> dict[str, str]:
    environment = dict(os.environ)
    if toolchain:
        toolchain = toolchain.resolve()
        environment["VK_ADD_LAYER_PATH"] = str(toolchain / "share/vulkan/explicit_layer.d")
        libraries = [str(toolchain / "lib"), environment.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
        drivers = sorted(toolchain.glob("share/vulkan/icd.d/lvp_icd*.json"))
        if drivers and not system_driver:
            environment["VK_DRIVER_FILES"] = str(drivers[0])
    return environment


def run_all(bench: Bench, names: list[str], tools: list[str]) -> dict[str, Any]:
    compared, budgets = {}, {}
    if set(names) & set(COMPARED):
        print(f"{'time over native':16}{'native ms':>11}" + "".join(f"{tool:>22}" for tool in tools))
    for name in [name for name in names if name in COMPARED]:
        row = compared[name] = compare(bench, name, tools)
        cells = [row["failures"].get(tool) or f"{row['ratios'][tool]:.2f}x" for tool in tools]
        print(f"{name:16}{row['native_ms']:11.2f}" + "".join(f" {cell:>21}" for cell in cells), flush=True)
    for name in [name for name in names if name in BUDGETS]:
        budgets[name] = BUDGETS[name](bench)
        print(f"\n{name}", *(f"  {label:52}{value:10.2f}" for label, value in budgets[name].items()), sep="\n")
    print(f"\non {bench.device}")
    return {"version": 1, "device": bench.device, "tools": tools, "workloads": compared, "budgets": budgets}


def main() -> int:
    arguments = parse_arguments()
    environment = environment_for(arguments.toolchain, arguments.system_driver)
    bench = Bench(arguments.built.resolve(), arguments.spvsan, environment, arguments.rounds, arguments.timeout)
    try:
        results = run_all(bench, arguments.names, arguments.tools)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    except (RunError, OSError) as error:
        sys.exit(f"run.py: {error}")
    return int(any("spvsan" in row["failures"] for row in results["workloads"].values()))


if __name__ == "__main__":
    sys.exit(main())
