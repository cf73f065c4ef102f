"""Jobs, their results, and the environment that every test runs in."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

TESTS = Path(__file__).resolve().parent.parent
PASSED, FAILED, SKIPPED = "ok", "FAIL", "skip"


@dataclass
class Result:
    name: str
    outcome: str
    detail: str = ""
    expected: bool = False  # For a skip: this test does not apply to this build or driver.


@dataclass
class Job:
    name: str
    run: Callable[[], list[Result]]


class Failure(Exception):
    pass


class Skip(Exception):
    pass


def not_built(name):
    return Job(
        name, lambda: [Result(name, SKIPPED, "not built: build the target test-programs, which needs its tools")]
    )


def execute(command, env, seconds, cwd=None):
    """Like subprocess.run, but a timeout ends the whole process group and is noted in the output."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, start_new_session=True
    ) as process:
        try:
            output = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate()
            output = stdout, stderr + f"\nkilled after {seconds} seconds".encode()
    return subprocess.CompletedProcess(
        command, process.returncode, *(part.decode(errors="replace").replace("\r\n", "\n") for part in output)
    )


def lavapipe_in(prefix):
    return next(Path(prefix).glob("share/vulkan/icd.d/lvp_icd*.json"), None)


class Setup:
    """The build under test, the toolchain and the command line."""

    def __init__(self, options):
        self.options = options
        self.build = options.build.resolve()
        try:
            config = json.loads((self.build / "tests/config.json").read_text())
        except FileNotFoundError:
            sys.exit(f"{self.build} is not a build folder: run `make test`, or name one with --build")
        self.prefix = Path(os.environ.get("VK_PREFIX") or config["prefix"])
        self.cross = config["cross"]
        self.cross_prefix = Path(config["cross_prefix"])
        self.suffix = ".exe" if self.cross == "windows" else ""
        self.emulator = {"": [], "windows": ["wine"], "arm64": ["qemu-aarch64", "-L", self.cross_prefix]}[self.cross]
        self.spvsan = self.build / f"bin/spvsan{self.suffix}"
        self.heaps_driver = lavapipe_in(os.environ.get("HEAPS_PREFIX") or TESTS.parent / ".toolchain-heaps")
        known = {"lavapipe": lavapipe_in(self.prefix), "heaps": self.heaps_driver, "system": None}
        if self.cross == "arm64":
            known["lavapipe"] = lavapipe_in(self.cross_prefix / "usr")
        self.driver = known.get(options.driver, options.driver)
        self.on_lavapipe = options.driver in ("lavapipe", "heaps")
        self.shaders = (options.shaders or self.build / "tests/shaders").resolve()
        self.sanitizer = config["sanitizer"]
        self.env = self.make_environment(config)

    def make_environment(self, config):
        ours = ("SPVSAN", "VK_SPVSAN", "VK_LAYER_", "VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        env.update(
            PATH=f"{os.environ['PATH']}{os.pathsep}{self.prefix / 'bin'}",
            PYTHONPATH=str(TESTS),
            SPVSAN=str(self.spvsan),
            TEST_BUILD=str(self.build),
            TEST_CROSS=self.cross,
            TEST_MODULES=str(self.shaders / "unit"),
            TEST_SANITIZER=config["sanitizer"],
            TEST_SANITIZER_RUNTIME=config["sanitizer_runtime"],
            VK_PREFIX=str(self.prefix),
            MESA_SHADER_CACHE_DISABLE="true",
        )
        if (self.prefix / "conda-meta").exists():
            env["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        if self.driver:
            env["VK_DRIVER_FILES"] = str(self.driver)
        if config["sanitizer"]:
            # Naming the frames of the driver's suppressed leaks takes a third of a run, so only chosen tests do it.
            symbolize = int(bool(self.options.names))
            # A status of their own keeps the sanitizers' findings apart from spvsan's status 1.
            env.update(
                ASAN_OPTIONS=f"exitcode=99:allocator_may_return_null=1:symbolize={symbolize}",
                UBSAN_OPTIONS="exitcode=99:print_stacktrace=1",
                TSAN_OPTIONS="exitcode=99:ignore_noninstrumented_modules=1",
                LSAN_OPTIONS=f"suppressions={TESTS / 'leaks.supp'}:print_suppressions=0",
                VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING="1",
            )
        return env

    def selects(self, name):
        return not self.options.names or any(part in name for part in self.options.names)

    def tool(self, name):
        path = shutil.which(name, path=self.env["PATH"])
        if not path:
            raise Skip(f"{name} is not installed")
        return path
