"""What is particular to Windows, under Wine, where every process is an administrator's."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
import time
import zipfile

from commands import SPVSAN
from running import BUILD, HEADLINE, LOOKUP, RunTest


def windows(path):
    return "Z:" + str(path).replace("/", "\\")


HELPER = windows(BUILD / "tests/windows/helper.exe")


def subject(case="lookup", twin="faulty"):
    return [windows(BUILD / "tests/reports/subject.exe"), case, twin, "."]


class WindowsTest(RunTest):
    """One class, since the tests of the registry need it to themselves."""

    def setUp(self):
        super().setUp()
        self.compile("lookup.comp", LOOKUP, "-g")

    def spvsan(self, *arguments, **options):
        return self.call("wine", SPVSAN, *arguments, **options)

    def start_waiting(self, *front, command=SPVSAN):
        """Returns once the subject has faulted. It ends at a line on its standard input."""
        command = ["wine", *front, windows(command), "run", "--", *subject("then_wait")]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        while process.stdout.readline() not in ("finished\n", ""):
            continue
        return process

    def registry(self):
        return self.call("wine", "reg", "query", r"HKLM\Software\Khronos", "/s").text

    def wait_for_no_entry(self):
        """GPU cases that run beside this test have entries too, for the same manifest, so this uses a copy."""
        for _ in range(100):
            if self.folder.name not in self.registry():
                return
            time.sleep(0.1)
        self.fail(self.registry())

    def unpack(self, name):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        archive = next(self.folder.glob("spvsan-*-windows-*.zip"))
        with zipfile.ZipFile(archive) as contents:
            contents.extractall(self.folder)
        return (self.folder / archive.stem).rename(self.folder / name)

    def test_the_archive_runs_from_any_folder_and_needs_only_system_dlls(self):
        root = self.unpack("Übung 日本")
        for binary in [*root.rglob("*.exe"), *root.rglob("*.dll")]:
            needed = re.findall(r"DLL Name: (\S+)", self.call("x86_64-w64-mingw32-objdump", "-p", binary).text)
            self.assertLessEqual({name.lower() for name in needed}, {"kernel32.dll", "advapi32.dll", "msvcrt.dll"})
        errors = self.call("wine", root / "bin/spvsan.exe", "run", "--", *subject(), status=1).errors
        self.assertIn(HEADLINE, errors.replace("\r", ""))
        self.assertNotIn(self.folder.name, self.registry())

    def test_the_registry_is_cleaned_after_two_runs_at_once_and_after_a_kill(self):
        command = self.unpack("copy") / "bin/spvsan.exe"
        first = self.start_waiting(command=command)
        self.assertIn(self.folder.name, self.registry())
        second = self.start_waiting(HELPER, "kill", command=command)
        first.communicate("\n", timeout=30)
        self.assertEqual(first.returncode, 1)
        self.assertIn(self.folder.name, self.registry())
        self.write("go", "")
        second.wait(30)
        self.assertIn("exit code 0x9", second.stdout.read())  # The subject holds this pipe until it is killed too.
        self.wait_for_no_entry()

    def test_arguments_arrive_as_they_were_given(self):
        words = ["a b", "", 'say "x"', "end\\", "sp ace\\", '\\"', "日本 😀", "%PATH%", "--report"]
        text = self.check([HELPER, "echo", *words], "--only-shaders", 'x "y\\', status=0).text
        self.assertEqual(text.splitlines(), [f"[{word}]" for word in words])

    def test_unicode_and_long_paths(self):
        folder = "\\".join(["日本 é" * 10] * 6)
        self.check(
            subject(), "--dump-shaders", folder, "--report", f"{folder}\\r.jsonl", "--sarif", f"{folder}/s.sarif"
        )
        real = folder.replace("\\", "/")
        (report,) = self.reports(f"{real}/r.jsonl")
        self.assertEqual((report["line"], report["arguments"][1:]), (9, subject()[1:]))
        before = windows(next((self.folder / real).glob("*.before.spv")))
        self.spvsan("instrument", before, "-o", f"{folder}\\out.spv")
        self.validate(f"{real}/out.spv", "vulkan1.2")

    def test_modules_pass_through_pipes_unchanged(self):
        self.spvsan("instrument", "lookup.comp.spv", "-o", "out.spv")
        piped = self.spvsan("instrument", "-", "-o", "-", stdin=self.read("lookup.comp.spv")).stdout
        self.assertEqual(piped, self.read("out.spv"))
        self.assertEqual(json.loads(self.check(subject(), "--report", "-").text.splitlines()[-1])["line"], 9)

    def test_suppressions_ignore_case_and_take_either_slash(self):
        (self.folder / "Shaders").mkdir()
        shutil.move(self.folder / self.compile("Shaders/Écran.comp", LOOKUP, "-g"), self.folder / "lookup.comp.spv")
        self.write("s.txt", "\ufeff# ours\r\nbuffer-bounds file=SHADERS\\écran.COMP\r\n")
        self.check(subject(), "--suppressions", "s.txt", status=0)
        self.write("s.txt", "buffer-bounds function=LOOK_UP\r\n")
        self.check(subject(), "--suppressions", "s.txt", status=1)

    def test_a_crash_keeps_its_code_and_its_reports(self):
        command = ["wine", HELPER, "wait", windows(SPVSAN), "run", "--", *subject("polls_memory")]
        process = self.call(*command, env=self.environment(ENDING="crash", WINEDLLOVERRIDES=self.no_debugger()))
        self.assertIn("exit code 0xC0000005", process.text)
        self.assertIn("ended with code 0xC0000005 (access violation)", process.errors)
        self.assertIn(HEADLINE, process.errors)

    def no_debugger(self):
        return os.environ["WINEDLLOVERRIDES"] + ";winedbg.exe="

    def test_a_program_that_exits_without_cleaning_up(self):
        self.assertIn(HEADLINE, self.check(subject("polls_memory"), ENDING="exit").errors)
        text = self.check([HELPER, "wait", *subject("no_cleanup")], "--fail-process").text
        self.assertIn("exit code 0x1", text)

    def test_children_are_checked(self):
        self.assertIn(HEADLINE, self.check([HELPER, "launch", *subject()]).errors)
        self.write("play.bat", f"@set VK_INSTANCE_LAYERS=\r\n@{' '.join(subject())}\r\n")
        self.assertIn(HEADLINE, self.check(["./play.bat"]).errors)

    def test_ctrl_c_ends_the_program_and_leaves_a_summary(self):
        process = self.start_waiting(HELPER, "interrupt")
        self.write("go", "")
        process.wait(30)
        text, errors = process.communicate(timeout=30)
        self.assertIn("exit code 0x", text)
        self.assertIn("spvsan: 1 error", errors)

    def test_a_missing_program(self):
        self.assertIn("cannot run nö.exe: No such file", self.check(["nö.exe"], status=127).errors)

    def test_a_debugger_gets_the_text_and_the_trap(self):
        text = self.check([HELPER, "debug", *subject()], "--break").text
        self.assertEqual(text.count("breakpoint"), 1)
        alone = ["cmd", "/c", "set", "SPVSAN_JOURNAL=&&", HELPER, "debug", *subject()]
        self.assertIn(f"debug string: {HEADLINE[:40]}", self.check(alone, status=0).text)

    def test_a_backtrace_names_the_caller(self):
        self.assertRegex(self.check(subject(), "--backtrace").errors, r"look_up \(subject\.exe\+0x")

    def test_a_console_shows_unicode(self):
        ours, theirs = pty.openpty()
        command = ["wine", SPVSAN, "run", "--", "nö.exe"]
        subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60, start_new_session=True)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while "nö.exe".encode() not in shown:
                shown += terminal.read(4096)
        self.assertIn("nö.exe".encode(), shown)

    def test_the_dll(self):
        env = self.environment(WINEPATH=windows(BUILD / "bin"))
        process = self.call("wine", BUILD / "tests/windows/host.exe", stdin=self.read("lookup.comp.spv"), env=env)
        self.assertRegex(process.text, r"^[1-9]\d* sites")
