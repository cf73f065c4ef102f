"""`spvsan run` as a wrapper: its command line, exit status, streams, signals and files. No Vulkan is involved."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import unittest

from commands import ROOT, SPVSAN
from running import LAYER, MANIFESTS, RunTest, shell

PRINT_ENVIRONMENT = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
STARTS = ["touch", "started"]


class Wrapper(RunTest):
    def test_status_is_the_programs_own(self):
        self.check(["true"], status=0)
        self.assertIn("exited with status 7", self.check(shell("exit 7"), status=7).errors)
        self.assertIn("ended by signal 9", self.check(shell("kill -KILL $$"), status=137).errors)

    def test_program_that_cannot_run(self):
        self.assertIn("cannot run ./absent: No such file", self.check(["./absent"], status=127).errors)
        self.assertIn("Permission denied", self.check([f"./{self.write('text', '')}"], status=126).errors)

    def test_streams_and_arguments_are_left_alone(self):
        program = ["sh", "-c", 'cat; printf "%s|" "$@"', "sh", "--report", "two words", ""]
        self.assertEqual(self.check(program, status=0, stdin=b"\0in\n").stdout, b"\0in\n--report|two words||")
        self.assertEqual(self.spvsan("run", "echo", "--strict").text, "--strict\n")

    def test_program_inherits_no_file_and_no_signal_mask(self):
        program = shell("ls /proc/self/fd; exec grep -E 'SigBlk|SigIgn' /proc/self/status")
        options = ["--report", "report.jsonl", "--suppressions", self.write("known", "printf")]
        self.assertEqual(self.check(program, *options, status=0).text, self.call(*program).text)

    def test_says_when_the_layer_was_never_loaded(self):
        errors = self.check(["true"], status=0).errors
        self.assertIn("nothing was checked: the layer was never loaded", errors)
        self.check(["true"], "--fail-on-unchecked", status=1)

    def test_users_layer_variables_survive(self):
        variables = {"VK_INSTANCE_LAYERS": "theirs", "VK_LAYER_PATH": "/a", "VK_ADD_LAYER_PATH": "/b"}
        seen = json.loads(self.check(PRINT_ENVIRONMENT, status=0, **variables).text)
        self.assertEqual(seen["VK_INSTANCE_LAYERS"], f"{LAYER}:theirs")
        self.assertRegex(seen["VK_LAYER_PATH"], r"VkLayer_spvsan\.json:/a$")
        self.assertRegex(seen["VK_ADD_LAYER_PATH"], r"VkLayer_spvsan\.json:/b$")

        seen = json.loads(self.check(PRINT_ENVIRONMENT, status=0, VK_INSTANCE_LAYERS=f"theirs:{LAYER}").text)
        self.assertEqual(seen["VK_INSTANCE_LAYERS"], f"theirs:{LAYER}")
        self.assertNotIn("VK_LAYER_PATH", seen)

    def test_finds_its_layer_through_a_link_but_not_alone(self):
        (self.folder / "link").symlink_to(SPVSAN)
        self.call("./link", "run", "true")
        shutil.copy(SPVSAN, self.folder / "copy")
        self.assertIn("cannot find the layer's manifest", self.call("./copy", "run", "true", status=1).errors)

    def test_does_not_wait_long_for_a_daemon(self):
        process = self.check(shell("sleep 200 >/dev/null 2>&1 & echo $!"), status=0)
        os.kill(int(process.text), signal.SIGKILL)
        self.assertIn("left processes running", process.errors)


class CommandLine(RunTest):
    def refused(self, *options, **variables):
        errors = self.check(STARTS, *options, status=2, **variables).errors
        self.assertFalse((self.folder / "started").exists())
        return errors

    def test_misspelt_names_get_the_nearest(self):
        self.assertIn("did you mean '--report'", self.refused("--reprot", "x"))
        self.assertIn("did you mean 'shared-race'", self.refused("--enable", "arithmetic,shared-rase"))
        self.assertIn("did you mean 'buffer-bounds'", self.refused(VK_SPVSAN_SANITIZER_DISABLE="buffer-bound"))
        self.write("vk_layer_settings.txt", "\nspvsan_sanitizer.stict = true\n")
        self.assertIn("vk_layer_settings.txt:2: unknown setting 'stict'; did you mean 'strict'", self.refused())

    def test_bad_values(self):
        for option in ["--loop-limit=-1", "--loop-limit=1s", "--loop-limit=99999999999", "--color=blue", "--report="]:
            self.assertIn(option.partition("=")[0], self.refused(option))
        self.assertIn("name the program", self.spvsan("run", "--strict", status=2).errors)

    def test_help_manifest_and_manual_list_the_same_settings(self):
        help_text = self.spvsan("run", "--help").text
        options = set(re.findall(r"^ +--([a-z-]+)", help_text, re.M))
        settings = json.loads((MANIFESTS / "VkLayer_spvsan.json").read_text())["layer"]["features"]["settings"]
        self.assertEqual({setting["key"].replace("_", "-") for setting in settings}, options)
        manual = (ROOT / "docs/options.md").read_text()
        self.assertEqual(set(re.findall(r"^\| `--([a-z-]+)", manual, re.M)), options)
        for kind in next(setting for setting in settings if setting["key"] == "enable")["flags"]:
            self.assertIn(kind["key"], help_text)


class Signals(RunTest):
    def test_signals_reach_the_program(self):
        for name in ["TERM", "INT", "HUP", "QUIT", "USR1"]:
            waits = (
                f"import signal as s, sys; s.pthread_sigmask(s.SIG_BLOCK, [s.SIG{name}]); print(flush=True);"
                f"s.sigwait([s.SIG{name}]); sys.exit(42)"
            )
            process = self.start([sys.executable, "-c", waits])
            process.stdout.readline()
            process.send_signal(signal.Signals[f"SIG{name}"])
            self.assertEqual(process.wait(60), 42, name)
            self.assertIn("spvsan: ", process.stderr.read())

    def test_an_interrupt_from_the_terminal_arrives_once(self):
        counts = (
            "import signal as s, sys; s.pthread_sigmask(s.SIG_BLOCK, [2]); print('ready', flush=True);"
            "s.sigwait([2]); sys.exit(43 if s.sigtimedwait([2], 0.3) else 42)"
        )
        command, terminal = pty.fork()
        if command == 0:
            os.execv(SPVSAN, [SPVSAN, "run", sys.executable, "-c", counts])
        self.addCleanup(os.close, terminal)
        os.read(terminal, 100)
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]), 42)

    def test_killing_the_command_ends_the_program(self):
        process = self.start(shell("echo ready; exec sleep 200"))
        process.stdout.readline()
        process.kill()
        self.assertEqual(process.communicate(timeout=60)[0], "")

    def test_waiting_for_a_pipes_reader_can_be_given_up(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start(["echo"], "--report", "pipe")
        process.stdout.readline()
        for _ in range(300):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        self.assertEqual(process.returncode, -signal.SIGTERM)

    def test_closed_standard_error(self):
        self.call(*shell("{run} 2>&-", run=[SPVSAN, "run", "--report", "report.jsonl", "true"]))
        self.assertEqual(self.read("report.jsonl"), b"")


class Files(RunTest):
    def test_outputs_exist_even_when_empty(self):
        self.write("report.jsonl", "old\n")
        self.check(["true"], "--report", "report.jsonl", "--sarif", "out.sarif", "--dump-shaders", "a/b", status=0)
        self.assertEqual(self.read("report.jsonl"), b"")
        self.assertEqual(json.loads(self.read("out.sarif"))["runs"][0]["results"], [])
        self.assertTrue((self.folder / "a/b").is_dir())

    def test_unwritable_output_stops_the_run_and_costs_nothing(self):
        self.write("report.jsonl", "old\n")
        for option, path in [
            ("--report", "absent/report"),
            ("--report", "."),
            ("--sarif", "report.jsonl/x"),
            ("--sarif", "./report.jsonl"),
            ("--write-suppressions", "absent/known"),
            ("--dump-shaders", "report.jsonl"),
            ("--suppressions", "absent"),
            ("--suppressions", "report.jsonl"),
        ]:
            errors = self.check(STARTS, "--report", "report.jsonl", option, path).errors
            self.assertEqual(errors.count("\n"), 1, errors)
            self.assertIn(path.removeprefix("./"), errors)
        self.assertEqual(os.listdir(self.folder), ["report.jsonl"])
        self.assertEqual(self.read("report.jsonl"), b"old\n")

    def test_full_disk(self):
        errors = self.check(["true"], "--sarif", "/dev/full").errors
        self.assertIn("cannot write /dev/full: No space left on device", errors)

    def test_report_through_a_link_keeps_the_link_and_the_mode(self):
        self.write("target", "old")
        (self.folder / "target").chmod(0o600)
        (self.folder / "link").symlink_to("target")
        self.check(["true"], "--report", "link", status=0)
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(((self.folder / "target").stat().st_mode & 0o777, self.read("target")), (0o600, b""))

    def test_no_temporary_file_and_nothing_open_to_others(self):
        program = shell('ls -A; stat -L -c %a "/${{SPVSAN_JOURNAL#*/}}"')
        self.assertEqual(self.check(program, status=0, TMPDIR=str(self.folder)).text, "600\n")
        self.assertEqual(os.listdir(self.folder), [])

    def test_bad_suppressions_name_the_line(self):
        self.write("known", "# fine\nbuffer-bounds fiel=a.comp\n")
        errors = self.check(STARTS, "--suppressions", "known").errors
        self.assertEqual(errors, "spvsan: known:2: unknown condition 'fiel'; did you mean 'file'?\n")


if __name__ == "__main__":
    unittest.main()
