"""The GPU cases, tests/gpu/*.c: runs each twin under spvsan, above the validation layer, and judges what came out."""

import json
import re
import shlex
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from . import expectations
from .common import FAILED, PASSED, SKIPPED, TESTS, Failure, Job, Result, Skip, execute, not_built
from .shaders import Compiler

UNSUPPORTED = 77
DIRECTIVE = re.compile(r"^case: (\w+) (.*)\n", re.M)
VALIDATION_MESSAGE = re.compile(r"^(?=Validation \w+: )", re.M)
VALID_MODULES = set()  # Twins mostly share theirs.

# The rules that the validation layer sees a faulty twin break. Anything else that it says is about spvsan's own work.
RULES_OF_KIND = {
    "descriptor-unwritten": ["-08114"],
    "descriptor-destroyed": ["-08114"],
    "descriptor-mismatch": ["-07752", "-07753", "-08725", "-08726", "-06479", "-02691", "-07888", "-0860", "-0861"],
}


class Twin:
    """One run of a case."""

    def __init__(self, setup, program, compiler, case, build, faulty, form):
        self.setup, self.program, self.compiler = setup, program, compiler
        self.case, self.build, self.faulty, self.form = case, build, faulty, form
        self.native = setup.options.native
        self.log = ""

    def variables(self):
        setup = self.setup
        variables = dict(pair.split("=", 1) for pair in shlex.split(self.case["environment"]))
        if self.case["heaps_driver"] and setup.on_lavapipe:
            if not setup.heaps_driver:
                raise Skip("needs the newer lavapipe: set HEAPS_PREFIX")
            variables["VK_DRIVER_FILES"] = str(setup.heaps_driver)
        elif setup.driver:
            variables["VK_DRIVER_FILES"] = str(setup.driver)
        elif setup.on_lavapipe:
            raise Skip(f"{setup.prefix} has no lavapipe: choose a driver with --driver")

        layers = setup.prefix / "share/vulkan/explicit_layer.d"
        if (
            (layers / "VkLayer_khronos_validation.json").exists()
            and not self.case["no_validation"]
            and setup.cross != "arm64"
        ):
            ours = "" if self.native else "VK_LAYER_SPVSAN_sanitizer:"
            if setup.sanitizer:  # Its dlopen ignores the loader's own search path.
                variables["LD_LIBRARY_PATH"] = str(setup.prefix / "lib")
            else:
                variables.setdefault("VK_INSTANCE_LAYERS", f"{ours}VK_LAYER_KHRONOS_validation")
            variables.update(VK_ADD_LAYER_PATH=str(layers), VK_LAYER_CHECK_SHADERS_CACHING="0")
        return variables

    def run(self, folder):
        command = [
            self.program,
            self.case["name"],
            "faulty" if self.faulty else "clean",
            self.compiler.root / self.build,
        ]
        if self.setup.cross != "windows" or self.native:  # qemu does not pass itself on to a child.
            command = [*self.setup.emulator, *command]
        if not self.native:
            outputs = ["--report", "reports.jsonl", "--dump-shaders", "dump", *self.form]
            command = [self.setup.spvsan, "run", *outputs, *shlex.split(self.case["options"]), "--", *command]
            command = [*self.setup.emulator, *command]
        variables = self.variables()
        # Twins share their shaders, and compiling those is most of what a case costs the driver.
        cache = {"MESA_SHADER_CACHE_DISABLE": "false", "MESA_SHADER_CACHE_DIR": str(self.setup.shaders / "driver")}
        seconds = 3600 if "TEST_THOROUGH" in self.setup.env else 120
        process = execute(command, {**self.setup.env, **cache, **variables}, seconds, folder)
        shown = shlex.join([*(f"{name}={value}" for name, value in variables.items()), *map(str, command)])
        self.log = f"$ {shown}\n{DIRECTIVE.sub('', process.stdout)}{process.stderr}"
        if process.returncode == UNSUPPORTED:
            raise Skip(process.stderr.strip().partition("\n")[0])
        problems = list(self.judge(process, folder))
        if problems:
            raise Failure("\n".join(problems))

    def judge(self, process, folder):
        stated = defaultdict(list)
        for directive, text in DIRECTIVE.findall(process.stdout):
            stated[directive].append(text)
        loaded = {part for name in stated["shader"] for part in self.compiler.shaders[name].parts() or [name]}
        shaders = map(self.compiler.shaders.get, loaded)
        expected = expectations.collect(shaders, stated["report"], self.faulty, " ".join(stated["faults"]))
        reports = []
        if not self.native:
            path = folder / "reports.jsonl"
            reports = [json.loads(line) for line in path.read_text().split("\n") if line] if path.exists() else []
            yield from expectations.compare(expected, reports, self.build != "stripped")
            yield from (f"standard error lacks: {text}" for text in stated["stderr"] if text not in process.stderr)
            yield from self.judge_modules(folder / "dump")

        status = int(any(report["severity"] == "error" for report in reports))
        status = int(stated["status"][-1]) if stated["status"] and not self.native else status
        if process.returncode != status:
            yield f"the exit status is {process.returncode}, not {status}"
        elif not stated["verified"]:
            yield "the case verified no output"
        elif self.faulty and not expected and not stated["stderr"]:
            yield "the faulty twin expects no report"
        yield from self.judge_output(DIRECTIVE.sub("", process.stdout), expected)

    def judge_output(self, output, expected):
        allowed = self.case["breaks"].split() + [rule for each in expected for rule in RULES_OF_KIND.get(each.kind, [])]
        for message in filter(str.strip, VALIDATION_MESSAGE.split(output)):
            heading = message.partition("\n")[0]
            if not any(rule in heading for rule in allowed):
                yield f"on standard output: {heading}"

    def judge_modules(self, dump):
        if self.case["invalid_spirv"] or self.setup.sanitizer:
            return
        for module in sorted(dump.glob("*.after.spv")):
            if module.read_bytes() in VALID_MODULES:
                continue
            flags = ["--target-env", "vulkan1.4", "--scalar-block-layout", "--workgroup-scalar-block-layout"]
            try:
                process = execute([self.setup.tool("spirv-val"), *flags, module], self.setup.env, 120)
            except Skip:
                if self.setup.on_lavapipe:
                    raise
                return
            if process.returncode:
                yield f"spirv-val rejects {module.name}: {process.stderr.strip()}"
            else:
                VALID_MODULES.add(module.read_bytes())


def run_case(setup, name, program, compiler, case, shaders):
    if case["lavapipe_only"] and not setup.on_lavapipe:
        return [Result(name, SKIPPED, "runs only on lavapipe", expected=True)]
    if case["real_gpu_only"] and setup.on_lavapipe and not setup.options.prepare:
        return [Result(name, SKIPPED, "runs only on a real GPU", expected=True)]
    if case["heaps_driver"] and setup.cross:
        return [Result(name, SKIPPED, "needs the newer lavapipe", expected=True)]
    logs, twin = [], None
    try:
        builds = setup.options.builds or case["builds"].split() or ["plain"]
        runs = [(build, []) for build in builds]
        if setup.on_lavapipe and not setup.options.native and not setup.sanitizer and not setup.cross:
            runs.append((builds[0], ["--gpu-form"]))
        for build, form in runs:
            twin = None
            for shader in shaders:
                compiler.compile(shader, build)
            if setup.options.prepare:
                continue
            for faulty in [False] if case["trap"] or setup.options.native or setup.options.clean else [False, True]:
                twin = Twin(setup, program, compiler, case, build, faulty, form)
                with tempfile.TemporaryDirectory(prefix="spvsan-case-") as folder:
                    twin.run(Path(folder))
                logs.append(twin.log)
    except Skip as reason:
        return [Result(name, SKIPPED, str(reason), expected=bool(setup.cross) or not setup.on_lavapipe)]
    except (Failure, OSError, json.JSONDecodeError) as failure:
        which = f"{'faulty' if twin.faulty else 'clean'} twin, {twin.build} build:\n" if twin else ""
        return [Result(name, FAILED, f"{which}{failure}\n{twin.log if twin else ''}")]
    return [Result(name, PASSED, "".join(logs) if setup.options.names else "")]


def find_jobs(setup):
    for source in sorted(TESTS.glob("gpu/*.c")):
        prefix, program = f"gpu/{source.stem}", setup.build / f"tests/gpu/{source.stem}{setup.suffix}"
        if not program.exists():
            yield from [not_built(prefix)] if setup.selects(f"{prefix}.") and not setup.cross else []
            continue
        listing = execute([*setup.emulator, program, "--list"], setup.env, 60)
        if listing.returncode:
            raise SystemExit(f"{program} --list failed:\n{listing.stderr}")
        cases = [json.loads(line) for line in listing.stdout.splitlines()]
        compiler = Compiler(setup, source)
        for case in cases[:: setup.options.every]:
            name = f"{prefix}.{case['name']}"
            others = {other["name"] for other in cases} - {case["name"]}
            shaders = [shader for shader in compiler.shaders if shader.partition(".")[0] not in others]
            if setup.selects(name):
                yield Job(name, partial(run_case, setup, name, program, compiler, case, shaders))
