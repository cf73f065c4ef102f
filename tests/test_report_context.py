"""What leads from a report to its cause: stacks, the moment, the host's side, the debugger, and the page."""

import json
import re
import shutil
import signal
import unittest
from html.parser import HTMLParser

from running import HEADLINE, LOOKUP, GpuRunTest, shell, subject

REPORT = ["--report", "report.jsonl"]
CALLERS = (
    LOOKUP[: LOOKUP.index("void main")]
    + """uint albedo(uint i) { return look_up(i); }
uint normal(uint i) { return look_up(i + 100); }
uint safe(uint i) { return look_up(i % 4); }
void main()
{
    uint i = inputs[gl_GlobalInvocationID.x];
    results[8] = safe(i);
    results[gl_GlobalInvocationID.x] = albedo(i);
    results[10] = normal(i);
}
"""
)


class Stacks(GpuRunTest):
    def stacks(self, *options):
        self.check(subject(), *REPORT, *options)
        return sorted([(call["function"], call["line"]) for call in each["stack"]] for each in self.reports())

    def test_each_call_path_is_a_report(self):
        expected = [[("look_up", 9), ("albedo", 12), ("main", 19)], [("look_up", 9), ("normal", 13), ("main", 20)]]
        for flag in "-g", "-gVS":
            self.compile("lookup.comp", CALLERS, flag)
            self.assertEqual(self.stacks(), expected)
            self.assertEqual(self.stacks("--gpu-form"), expected)
        self.call("spirv-opt", "--inline-entry-points-exhaustive", "lookup.comp.spv", "-o", "lookup.comp.spv")
        self.assertEqual(self.stacks(), expected)

    def test_very_many_paths_keep_their_innermost_calls(self):
        levels = "".join(f"uint f{n + 1}(uint i) {{ return i > 99 ? f{n}(0) : f{n}(i); }}\n" for n in range(9))
        start = LOOKUP[: LOOKUP.index("void main")] + "uint f0(uint i) { return look_up(i); }\n"
        self.compile("lookup.comp", start + levels + "void main() { results[9] = f9(inputs[3]); }", "-g")
        self.spvsan("instrument", "lookup.comp.spv", "-o", "checked.spv")
        self.call("spirv-val", "checked.spv")
        self.assertLess(len(self.read("checked.spv")), 8 * len(self.read("lookup.comp.spv")))

    def test_a_suppression_can_name_a_caller(self):
        self.compile("lookup.comp", CALLERS, "-g")
        self.write("known.supp", "buffer-bounds caller=alb*\n")
        self.assertEqual([stack[1][0] for stack in self.stacks("--suppressions", "known.supp")], ["normal"])

    def test_baseline_and_fingerprint_survive_an_edit_elsewhere(self):
        def result():
            return json.loads(self.read("out.sarif"))["runs"][0]["results"][0]

        self.check(subject(), "--write-suppressions", "base.supp", "--sarif", "out.sarif")
        before = result()
        self.assertEqual(len(before["stacks"][0]["frames"]), 2)
        self.compile("lookup.comp", LOOKUP.replace("uint look_up", "// New.\nuint look_up"), "-g")
        self.check(subject(), "--suppressions", "base.supp", status=0)
        self.check(subject(), "--sarif", "out.sarif")
        self.assertEqual(*(each["partialFingerprints"]["sourceStackKind/v1"] for each in (before, result())))


class Wording(GpuRunTest):
    def errors_of(self, statement, *flags):
        source = LOOKUP.replace("return table.numbers[i];", statement + "\n    return i < 4 ? table.numbers[i] : 0;")
        self.compile("lookup.comp", source, *flags or ["-g"])
        return self.check(subject(), *REPORT).errors

    def test_negative_index(self):
        self.assertIn("offset -4 (index -1, stride 4)", self.errors_of("results[9] = table.numbers[i * 0 - 1];"))

    def test_constant_array_has_its_name(self):
        statement = "const uint primes[] = {2, 3};\n        results[9] = primes[i];"
        self.assertIn("into 'primes'", self.errors_of(statement))

    def test_array_is_named_after_neither_a_copy_nor_its_element_type(self):
        helper = (
            "struct Light { uint power; };\nuint power_of(Light lights[2], uint i)\n{\n    return lights[i].power;\n}\n"
        )
        call = "Light all[] = {{1}, {2}};\n    results[9] = power_of(all, i);\n    return i < 4 ? table.numbers[i] : 0;"
        source = LOOKUP.replace("uint look_up", helper + "uint look_up").replace("return table.numbers[i];", call)
        name = self.compile("lookup.comp", source, "-g")
        self.assertIn("into 'lights'", self.check(subject()).errors)
        self.assemble(re.sub(r'OpName \S+ "param"', "", self.disassemble(name)), "vulkan1.2", name)
        self.assertIn("into 'lights'", self.check(subject()).errors)

    def test_reports_that_share_a_line_or_a_resource_are_grouped(self):
        errors = self.errors_of(
            "results[9] = table.numbers[i] + table.numbers[i + 1];\nresults[8] = table.numbers[i + 2];"
        )
        self.assertEqual((len(self.reports()), errors.count(": error: "), errors.count("  command ")), (3, 2, 1))

    def test_hint_is_given_once(self):
        errors = self.errors_of("results[9] = table.numbers[i] + table.numbers[i + 1];", "-g0")
        self.assertEqual((errors.count(": error: "), errors.count("For source lines")), (2, 1))

    def test_other_indices_are_noted(self):
        for index, varies in ("i + 4", True), ("i * 0 + 4", False):
            self.errors_of(f"results[9] = table.numbers[{index}];")
            self.assertEqual(self.reports()[0].get("varies", False), varies)


class Host(GpuRunTest):
    def test_process_and_moment(self):
        self.check(shell("echo $$ > pid; exec {fault}", fault=subject()), *REPORT)
        report = self.reports()[0]
        self.assertEqual(report["pid"], int(self.read("pid")))
        self.assertEqual((report["arguments"], report["frame"], report["submit"]), (subject(), 0, 0))

    def test_the_faulting_process_fails(self):
        for twin, status in ("faulty", 1), ("clean", 0):
            process = self.check(
                shell("{fault}; echo status $?", fault=subject(twin=twin)), "--fail-process", status=status
            )
            self.assertIn(f"status {status}", process.text)

    def test_warnings_can_fail_the_run(self):
        self.check(subject(twin="clean"), "--subgroup-size", "3", status=0)
        self.check(subject(twin="clean"), "--subgroup-size", "3", "--fail-on-warning")

    def test_backtrace(self):
        self.check(subject(), *REPORT, "--backtrace")
        self.assertTrue(any(re.match(r"main \(subject\+0x", call) for call in self.reports()[0]["host_stack"]))

    def test_breakpoints(self):
        trapped = 128 + signal.SIGTRAP
        self.assertIn(HEADLINE, self.check(subject(), "--break", status=trapped).errors)
        self.check(subject(twin="clean"), "--break", "--break-at", "1:2", status=0)
        self.assertNotIn(HEADLINE, self.check(subject(), "--break-at", "0:2", status=trapped).errors)
        self.assertIn("such as 0:3", self.check(subject(), "--break-at", "2", status=2).errors)

    def test_page(self):
        self.compile("lookup.comp", LOOKUP.replace("numbers[i];", "numbers[i]; // </pre><script>a()</script>"), "-g")
        self.check(subject(), "--html", "page.html", LABEL="<img src=x>")
        tags, text, parser = [], [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
        parser.handle_data = text.append
        parser.feed(self.read("page.html").decode())
        self.assertFalse({"script", "img"} & {tag for tag, _ in tags})
        for part in "1 error", "<img src=x>", "<script>a()", "uint look_up(uint i)", "called by":
            self.assertIn(part, "".join(text))
        self.assertEqual(dict(tags)["path"]["d"], "M0 0h1v1h-1z" * 2)

    @unittest.skipUnless(shutil.which("chromium"), "needs chromium")
    def test_page_in_a_browser(self):
        markup = "</pre><script>document.body.remove()</script>"
        self.compile("lookup.comp", LOOKUP.replace("numbers[i];", f"numbers[i]; // {markup}"), "-g")
        self.check(subject(), "--html", "page.html")
        options = [
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            f"--user-data-dir={self.folder}/profile",
        ]
        page = self.call("chromium", *options, "--dump-dom", (self.folder / "page.html").as_uri()).text
        for part in "&lt;script&gt;document.body.remove()", "<svg", "called by":
            self.assertIn(part, page)
