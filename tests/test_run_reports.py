"""What `spvsan run` says of a program that faults: reports, the summary, and the files for CI."""

import json
import os
import pty
import re
import subprocess
import unittest

from commands import SPVSAN
from running import BUILD, FAULT_LINE, HEADLINE, LOOKUP, MESSAGE, GpuRunTest, shell, subject

REPORT = ["--report", "report.jsonl"]


class Text(GpuRunTest):
    def test_whole_report_and_summary(self):
        process = self.check(subject())
        errors = re.sub(r"\b[0-9a-f]{16}\b", "HASH", re.sub(r"global id \([23],", "global id (N,", process.errors))
        self.assertEqual(
            re.sub(r"process .*", "process P", re.sub(r"\d+ sites", "N sites", errors)),
            HEADLINE + "     9 |     return table.numbers[i];\n"
            "       |            ^~~~~\n"
            "  called by   main() at lookup.comp:14: "
            "results[gl_GlobalInvocationID.x] = look_up(inputs[gl_GlobalInvocationID.x]);\n"
            "  in          look_up(), compute shader HASH\n"
            "  count       2 invocations, such as global id (N, 0, 0)\n"
            "  command     vkCmdDispatch #2 of 'frame' in subject, under 'Lighting' > 'Probes'\n"
            "  when        frame 0, submit 0 of process P\n"
            "  pipeline    'lookup pipeline'\n"
            "  resource    'number table'\n"
            "  rule        VUID-vkCmdDispatch-storageBuffers-06936\n"
            "\n"
            "spvsan: 1 error\n"
            "  buffer-bounds: 1\n"
            "    lookup.comp:9: 2 invocations\n"
            "  checked     1 shader, N sites, 2 commands\n"
            "  checks off  shared-race, shared-uninitialized, undefined-value, non-finite, local-uninitialized, "
            "subgroup-lane, derivative-divergence, memory-race, memory-uninitialized, image-layout, "
            "address-neighbor, memory-poisoned, descriptor-contents\n",
        )
        self.assertNotIn("buffer-bounds", process.text)

    def test_clean_run(self):
        self.assertRegex(self.check(subject(twin="clean"), status=0).errors, r"^spvsan: no errors\n  checked +1 shader")

    def test_layer_loads_where_all_others_are_disabled(self):
        self.assertIn(HEADLINE, self.check(subject(), VK_LOADER_LAYERS_DISABLE="~all~").errors)

    def test_no_shader_ran(self):
        errors = self.check(subject("no_shader"), status=0).errors
        self.assertIn("nothing was checked: the layer was loaded, but no shader ran", errors)

    def test_source_comes_from_the_module_before_the_disk(self):
        self.write("lookup.comp", LOOKUP.replace("table.numbers", "edited"))
        self.assertIn("return table.numbers[i];", self.check(subject()).errors)

    def test_source_on_disk_as_people_save_it(self):
        assembly = re.sub(r'(OpSource GLSL 460 %\w+) ".*?\n"', r"\1", self.disassemble("lookup.comp.spv"), flags=re.S)
        self.assemble(assembly, "vulkan1.2", "lookup.comp.spv")
        self.write("lookup.comp", "\ufeff" + LOOKUP.replace("    return", "\treturn").replace("\n", "\r\n"))
        self.assertIn(
            "     9 |     return table.numbers[i];\n       |            ^~~~~\n", self.check(subject()).errors
        )
        (self.folder / "lookup.comp").unlink()
        self.assertRegex(self.check(subject()).errors, r"lookup.comp:9: error: (.*\n)+ +> %\w+ = OpLoad")

    def test_members_are_named_as_in_the_source(self):
        anonymous = LOOKUP.replace("} table;", "};").replace("table.", "")
        inner = LOOKUP.replace("numbers[];", "numbers[3], last;")
        for source, name in (anonymous, "numbers"), (inner, "table.numbers"):
            for flag in "-g", "-gVS":
                self.compile("lookup.comp", source, flag)
                errors = self.check(subject(twin="faulty" if source is anonymous else "clean")).errors
                self.assertIn(f" '{name}' ", errors)
                self.assertIn(f"|{'':12}^{'~' * (len(name) - 1)}\n", errors)

    def test_column(self):
        assembly = re.sub(rf"(OpLine %\w+ {FAULT_LINE}) 0", r"\1 18", self.disassemble("lookup.comp.spv"))
        self.assemble(assembly, "vulkan1.2", "lookup.comp.spv")
        errors = self.check(subject()).errors
        self.assertIn("lookup.comp:9:18: error", errors)
        self.assertIn("return table.numbers[i];\n       |                  ^~~~~~~\n", errors)

    def test_without_debug_information(self):
        self.compile("lookup.comp", LOOKUP, "-g0")
        first, second = (self.check(subject(), *options).errors for options in ([], ["--strict"]))
        self.assertRegex(first, r"^shader [0-9a-f]{16}, word \d+: error: .* for set 1, binding 0, whose")
        self.assertRegex(first, r"> %\w+ = OpLoad(.|\n)*-g \(glslang.*-Zi \(DXC\).*-g2 \(Slang\)")
        self.assertEqual(first.partition(":")[0], second.partition(":")[0])

    def on_terminal(self, *options, **variables):
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        env = self.environment(**{"TERM": "xterm", "NO_COLOR": "", **variables})
        command = [SPVSAN, "run", *options, *subject()]
        subprocess.run(command, cwd=self.folder, env=env, stdout=subprocess.DEVNULL, stderr=terminal, timeout=120)
        os.close(terminal)
        return os.read(controller, 4096).decode()

    def test_colour(self):
        self.assertIn("\033[1;31merror", self.on_terminal())
        self.assertIn("\033[1;31merror", self.check(subject(), "--color=always").errors)
        for plain in self.on_terminal(NO_COLOR="1"), self.on_terminal("--color", "never"):
            self.assertIn(MESSAGE, plain)
            self.assertNotIn("\033", plain)

    def test_names_stay_text(self):
        label = os.fsdecode(b'"\\\n\x1b[2J\xff\xc3\xa9')
        errors = self.check(subject(), *REPORT, "--sarif", "out.sarif", LABEL=label).stderr.decode()
        self.assertIn("'\"\\\\n\\x1b[2J\\xffé'\n", errors)
        self.assertEqual(self.reports()[0]["labels"][1], '"\\\n\x1b[2J\ufffdé')
        self.assertEqual(json.loads(self.read("out.sarif"))["runs"][0]["results"][0]["properties"], self.reports()[0])


class Endings(GpuRunTest):
    def test_report_and_summary_survive(self):
        for case, status in [("no_cleanup", 1), ("sudden_exit", 1), ("killed", 137)]:
            errors = self.check(
                subject(case), *REPORT, status=status, SUBMITS="3", ASAN_OPTIONS="detect_leaks=0"
            ).errors
            self.assertEqual(errors.count(HEADLINE), 1)
            self.assertRegex(errors, r"spvsan: 1 error\n.*\n.*: 6 invocations\n.* 6 commands")
            self.assertEqual([report["count"] for report in self.reports()], [6])

    def test_log_is_read_after_the_process_is_gone(self):
        repeated = 0
        for ending, status in [("_exit", 1), ("exec", 1), ("abort", 134), ("terminate", 143)]:
            errors = self.check(subject("polls_memory"), *REPORT, status=status, ENDING=ending).errors
            self.assertIn(HEADLINE, errors)
            self.assertIn("spvsan: 1 error", errors)
            self.assertEqual([report["pipeline"] for report in self.reports()], ["lookup pipeline"])
            repeated += errors.count(HEADLINE) > 1
        # The process may happen to end just as the layer's thread has printed the report, and not yet said so.
        self.assertLessEqual(repeated, 1)

    def test_unfinished_work_is_named_and_counts_as_unchecked(self):
        spin = "results[gl_GlobalInvocationID.x] = 0;\n    while (atomicAdd(results[9], 0) != 0) {}\n}"
        self.compile("spin.comp", LOOKUP[: LOOKUP.rindex("results[")] + spin, "-g")
        program = subject("polls_memory", "clean")
        errors = self.check(program, status=0, SHADER="spin.comp").errors
        self.assertIn("spvsan: incomplete", errors)
        self.assertNotIn("no errors", errors)
        self.assertIn("subject ended with 2 commands in flight", errors)
        self.assertRegex(errors, r"vkCmdDispatch #2 of 'frame'.* with pipeline 'lookup pipeline', shader \w+ \(spin")
        self.assertRegex(errors, r"the loop at spin.comp:15 had run \d+ iterations")
        self.check(program, "--fail-on-unchecked", SHADER="spin.comp")

    def test_report_is_out_when_the_program_sees_the_work_finish(self):
        process = self.start(subject("then_wait"), *REPORT)
        while process.stdout.readline() not in ("finished\n", ""):
            pass
        process.kill()
        self.assertIn(HEADLINE, process.communicate()[1])
        self.assertEqual([report["line"] for report in self.reports()], [FAULT_LINE])

    def test_stop_on_error(self):
        self.compile_other()
        process = self.check(subject("two_shaders"), *REPORT, "--stop-on-error")
        self.assertIn("stopping at the first error", process.errors)
        self.assertNotIn("between the shaders", process.text)
        self.assertEqual([report["file"] for report in self.reports()], ["lookup.comp"])
        self.check(shell("{fault}; exec sleep 1000", fault=subject()), "--stop-on-error")

    def test_lost_device(self):
        variables = {
            "VK_ADD_LAYER_PATH": str(BUILD / "tests/reports"),
            "VK_INSTANCE_LAYERS": "VK_LAYER_SPVSAN_test_loss",
        }
        errors = self.check(subject("lost_device"), **variables).errors
        self.assertIn(HEADLINE, errors)
        self.assertEqual(errors.count("spvsan: the device was lost with 2 commands in flight"), 1, errors)
        self.assertIn(
            "vkCmdDispatch #2 of 'frame', under 'Lighting' > 'Probes', with pipeline 'lookup pipeline'", errors
        )


class Processes(GpuRunTest):
    def test_children_share_one_report(self):
        self.compile_other()
        script = "for i in 1 2 3; do {fault} & SHADER=other.comp {fault} & done; wait"
        errors = self.check(shell(script, fault=subject()), *REPORT, SUBMITS="2").errors
        counts = sorted((report["file"], report["count"]) for report in self.reports())
        self.assertEqual(counts, [("lookup.comp", 12), ("other.comp", 12)])
        self.assertEqual(errors.count(": error: "), 2)

    def test_child_whose_output_goes_elsewhere(self):
        fault = [*subject()[:-1], str(self.folder)]
        process = self.check(shell("cd /; {fault} 2>&1", fault=fault), *REPORT, "--dump-shaders", "dump")
        self.assertIn(HEADLINE, process.errors)
        self.assertNotIn("error", process.text)
        self.assertEqual(len(self.reports()), 1)
        self.assertEqual(len(os.listdir(self.folder / "dump")), 2)

    def test_child_that_sets_the_loaders_variables(self):
        for setting in "VK_INSTANCE_LAYERS=", "VK_LAYER_PATH=/absent", "VK_ADD_LAYER_PATH=/absent":
            self.assertEqual(self.check(["env", setting, *subject()]).errors.count(HEADLINE), 1, setting)

    def test_child_that_outlives_its_launcher(self):
        self.assertIn("spvsan: 1 error", self.check(shell("{fault} &", fault=subject())).errors)

    def test_runs_that_share_a_file_keep_each_others_lines(self):
        self.compile_other()
        first = self.start(subject("then_wait"), *REPORT)
        while first.stdout.readline() not in ("finished\n", ""):
            pass
        self.check(subject(), *REPORT, SHADER="other.comp")
        first.communicate("\n")
        self.assertEqual(sorted(report["file"] for report in self.reports()), ["lookup.comp", "other.comp"])


class Files(GpuRunTest):
    def test_every_field(self):
        self.check(subject(), *REPORT, SUBMITS="5")
        [report] = self.reports()
        self.assertIn(report.pop("invocation"), ([2, 0, 0], [3, 0, 0]))
        self.assertRegex(report.pop("instruction"), r"^%\w+ = OpLoad %uint %\w+$")
        self.assertRegex(report.pop("shader"), r"^[0-9a-f]{16}$")
        self.assertEqual([call["function"] for call in report.pop("stack")], ["look_up", "main"])
        self.assertEqual([report.pop(key) for key in ("arguments", "frame", "submit")], [subject(), 0, 0])
        self.assertGreater(report.pop("pid"), 1)
        opcode_load, offset = 61, report.pop("word") * 4
        self.assertEqual(self.read("lookup.comp.spv")[offset], opcode_load)
        self.assertEqual(
            report,
            {
                **{"kind": "buffer-bounds", "severity": "error", "message": MESSAGE, "stage": "compute"},
                **{"file": "lookup.comp", "line": FAULT_LINE, "source": "    return table.numbers[i];"},
                **{"function": "look_up", "variable": "table", "set": 1, "binding": 0, "element": 0},
                **{"index": 16, "limit": 16, "size": 4, "count": 10, "program": "subject"},
                **{"command": "vkCmdDispatch", "command_number": 2, "command_buffer": "frame"},
                **{"labels": ["Lighting", "Probes"], "pipeline": "lookup pipeline", "resource": "number table"},
                **{"vuid": "VUID-vkCmdDispatch-storageBuffers-06936", "version": 1},
            },
        )

    def test_sarif(self):
        (self.folder / "my shaders").mkdir()
        source = self.folder.resolve() / "my shaders/é.comp"
        os.rename(self.compile(str(source), LOOKUP, "-g"), self.folder / "lookup.comp.spv")
        self.check(subject(), "--sarif", "out.sarif")
        log = json.loads(self.read("out.sarif"))
        [run] = log["runs"]
        [result] = run["results"]
        self.assertEqual((log["version"], result["level"], result["message"]), ("2.1.0", "error", {"text": MESSAGE}))
        self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"], {"uri": "my%20shaders/%C3%A9.comp"})
        self.assertEqual(place["region"], {"startLine": FAULT_LINE})
        self.assertTrue(run["invocations"][0]["executionSuccessful"])

    def test_sarif_result_without_a_line_has_a_place(self):
        self.compile("lookup.comp", LOOKUP)
        self.check(subject(), "--sarif", "out.sarif")
        [result] = json.loads(self.read("out.sarif"))["runs"][0]["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertRegex(place["artifactLocation"]["uri"], r"^[0-9a-f]{16}\.before\.spv$")
        self.assertEqual(place["region"], {"startLine": 1})

    def test_report_on_standard_output_follows_the_programs(self):
        self.call(*shell("{run} >out", run=[SPVSAN, "run", "--report", "-", *subject()]), status=1)
        *own, last = self.read("out").decode().splitlines()
        self.assertIn("case: verified output", own)
        self.assertEqual(json.loads(last)["count"], 2)

    def test_full_disk(self):
        self.write("known", "buffer-bounds")
        self.check(subject(), "--report", "/dev/full", "--suppressions", "known", status=0)
        self.assertIn("cannot write /dev/full: No space left", self.check(subject(), "--report", "/dev/full").errors)

    def test_outputs_that_vanish_during_the_run(self):
        (self.folder / "out").mkdir()
        options = ["--report", "out/report.jsonl", "--dump-shaders", "out/dump"]
        errors = self.check(shell("rm -r out; touch out; {clean}", clean=subject(twin="clean")), *options).errors
        self.assertIn("cannot write out/report.jsonl: Not a directory", errors)
        self.assertRegex(errors, r"cannot write shaders to .*out/dump: Not a directory")


class Choices(GpuRunTest):
    def files_reported(self, *options, status=1):
        self.errors = self.check(subject("two_shaders"), *REPORT, *options, status=status).errors
        return [report.get("file") for report in self.reports()]

    def setUp(self):
        super().setUp()
        self.compile_other()

    def test_suppressions(self):
        self.write("known", "\ufeff# ours\r\nBuffer-Bounds file=other.* line=10\r\n\r\narithmetic file=gone.comp")
        self.assertEqual(self.files_reported("--suppressions", "known"), ["lookup.comp"])
        self.assertNotIn("other.comp", self.errors)
        self.assertIn(
            "suppressed  1 report\n  unused      suppression at known:4: arithmetic file=gone.comp", self.errors
        )

    def test_suppressions_from_a_pipe(self):
        errors = self.check(subject(), "--suppressions", "/dev/stdin", stdin=b"all", status=0).errors
        self.assertNotIn(HEADLINE, errors)

    def test_written_suppressions_silence_the_next_run(self):
        self.compile("other.comp", LOOKUP, "-g0")
        self.write("known", "# kept")
        for _ in range(2):
            self.files_reported("--write-suppressions", "known")
        self.assertRegex(
            self.read("known").decode(),
            r"^# kept\nbuffer-bounds file=lookup.comp function=look_up caller=main source=.return table.*\n"
            r"buffer-bounds shader=[0-9a-f]{16} word=\d+\n$",
        )
        self.assertEqual(self.files_reported("--suppressions", "known", status=0), [])
        self.assertNotIn("unused", self.errors)

    def test_choosing_shaders(self):
        self.assertEqual(self.files_reported("--only-shaders", "oth*.comp"), ["other.comp"])
        self.assertIn("skipped     1 shader", self.errors)
        other = self.reports()[0]["shader"]
        self.assertEqual(self.files_reported("--skip-shaders", f"absent,{other[:8]}"), ["lookup.comp"])
        self.assertEqual(len(self.files_reported("--only-shaders", other, "--only-shaders", "lookup.comp")), 2)

    def test_kinds_apply_in_order(self):
        self.assertEqual(self.files_reported("--enable", "all", "--disable", "buffer-bounds", status=0), [])
        self.assertIn("checks off  buffer-bounds\n", self.errors)
        self.assertEqual(len(self.files_reported("--disable", "all", "--enable", "buffer-bounds")), 2)
        self.assertEqual(self.files_reported("--disable", "all", status=0), [])


class Findings(GpuRunTest):
    def findings(self, *steps):
        return [str(BUILD / "tests/reports/findings"), "lookup.comp.spv", *steps]

    def test_unchecked_fails_the_run_only_when_asked(self):
        program = self.findings("refuse", "refuse", "blind")
        errors = self.check(program, *REPORT, status=0).errors
        self.assertRegex(errors, r"spvsan: no errors, 1 warning\n  unchecked: 1\n.*: it is too odd\n")
        self.assertRegex(errors, r"not checked 1 shader\n(.*\n)*  blind spot  one thing is not seen\n")
        self.assertEqual(
            [(report["kind"], report["severity"]) for report in self.reports()], [("unchecked", "warning")]
        )
        self.check(program, "--fail-on-unchecked", "--write-suppressions", "known")
        self.check(program, "--fail-on-unchecked", "--suppressions", "known", status=0)
        self.check(self.findings("blind"), "--fail-on-unchecked", status=0)

    def test_each_printed_line_is_a_report_in_order(self):
        lines = ["one", "one", "two\nlines\n", ""]
        program = self.findings(*lines, "drop")
        for command in program, shell("{printer} 2>/dev/null", printer=program):
            process = self.check(command, *REPORT, status=0)
            self.assertEqual(re.findall(r"printf: (.*)", process.errors), ["one", "one", "two", ""])
            self.assertRegex(process.errors, r"printed     4 lines\n  dropped     3 printf lines")
            self.assertEqual(
                [(report["message"], report["severity"]) for report in self.reports()],
                [(line, "info") for line in lines],
            )
        piped = self.check(program, "--report", "-", status=0).text
        self.assertEqual([json.loads(line)["message"] for line in piped.splitlines()], lines)

    @unittest.skipIf(os.environ["TEST_SANITIZER"] == "coverage", "not applicable: the counts are files too")
    def test_a_file_that_fills_up_keeps_only_whole_lines(self):
        program = shell("ulimit -f 1; {printer}", printer=self.findings(*["x" * 100] * 9))
        errors = self.call(*program, env=self.environment(VK_SANITIZER_REPORT="report.jsonl")).errors
        self.assertRegex(errors, "cannot write .*report.jsonl: File too large")
        self.assertIn(len(self.reports()), range(1, 9))
        self.assertTrue(self.read("report.jsonl").endswith(b"}\n"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["lookup.comp", "lookup.comp.spv", "report.jsonl"])
        self.assertRegex(self.check(program, *REPORT).errors, r"lost +\d+ reports")

    def test_printed_lines_can_be_suppressed(self):
        self.write("known", "printf message=noise*")
        errors = self.check(self.findings("noise 1", "kept"), *REPORT, "--suppressions", "known", status=0).errors
        self.assertEqual([report["message"] for report in self.reports()], ["kept"])
        self.assertNotIn("noise", errors)


if __name__ == "__main__":
    unittest.main()
