"""The layer without the command: enabled by the loader's variables, and set up as other Vulkan layers are."""

import json
import os
import unittest
from pathlib import Path

from running import HEADLINE, LAYER, MANIFESTS, GpuRunTest, shell, subject

VALIDATION = "VK_LAYER_KHRONOS_validation"
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


class LayerAlone(GpuRunTest):
    def alone(self, program, **variables):
        paths = f"{MANIFESTS}:{Path(os.environ['VK_PREFIX']) / 'share/vulkan/explicit_layer.d'}"
        variables = {"VK_ADD_LAYER_PATH": paths, "VK_INSTANCE_LAYERS": LAYER, **variables}
        return self.call(*program, env=self.environment(**variables))

    def test_reports_and_one_summary(self):
        for case in "lookup", "no_cleanup", "forks":
            errors = self.alone(subject(case), **NO_LEAK_CHECK).errors
            self.assertEqual((errors.count(HEADLINE), errors.count("spvsan: 1 error\n")), (1, 1), errors)
        self.assertIn("no shader ran", self.alone(subject("no_shader")).errors)

    def test_enabled_by_the_loaders_filter(self):
        self.assertIn(HEADLINE, self.alone(subject(), VK_INSTANCE_LAYERS="", VK_LOADER_LAYERS_ENABLE="*SPVSAN*").errors)

    def test_enabled_by_the_files_of_vkconfig(self):
        layer = {"name": LAYER, "path": str(MANIFESTS / "VkLayer_spvsan.json"), "control": "on"}
        for folder in "loader_settings.d", "settings.d":
            (self.folder / "data/vulkan" / folder).mkdir(parents=True)
        settings = {"file_format_version": "1.0.0", "settings": {"layers": [layer]}}
        self.write("data/vulkan/loader_settings.d/vk_loader_settings.json", json.dumps(settings))
        self.write(
            "data/vulkan/settings.d/vk_layer_settings.txt",
            "spvsan_sanitizer.report = report.jsonl\nspvsan_sanitizer.sarif = \nspvsan_sanitizer.strict = false\n",
        )
        self.call(*subject(), env=self.environment(HOME=str(self.folder)))
        self.assertEqual(len(self.reports()), 1)

    def test_processes_add_to_one_file_with_final_counts(self):
        script = shell("for i in 1 2 3 4; do {fault} & done; wait", fault=subject())
        self.alone(script, VK_SPVSAN_SANITIZER_REPORT="report.jsonl", VK_SANITIZER_SARIF="out.sarif", SUBMITS="3")
        self.assertEqual([report["count"] for report in self.reports()], [6] * 4)
        self.assertEqual(len(json.loads(self.read("out.sarif"))["runs"][0]["results"]), 1)

    def test_instances_share_the_sarif_file_and_a_stream_gets_each_line_once(self):
        self.compile_other()
        process = self.alone(
            subject("two_instances"), VK_SANITIZER_SARIF="out.sarif", VK_SANITIZER_REPORT="/dev/stderr"
        )
        self.assertEqual(len(json.loads(self.read("out.sarif"))["runs"][0]["results"]), 2)
        self.assertEqual(process.errors.count('{"kind"'), 2)

    def test_says_when_it_has_outlived_the_command(self):
        journal = self.check(["printenv", "SPVSAN_JOURNAL"], status=0).text.strip()
        errors = self.alone(subject(), SPVSAN_JOURNAL=journal).errors
        self.assertIn("subject cannot reach the 'spvsan run' that started it", errors)
        self.assertIn(HEADLINE, errors)

    def test_environment_over_file_over_program(self):
        def written():
            return {path.name for path in self.folder.glob("*.jsonl") if self.reports(path) and not path.unlink()}

        errors = self.alone(subject("own_settings")).errors
        self.assertIn("checks off  shared-uninitialized, undefined-value, local-", errors)
        self.assertEqual(written(), {"from-program.jsonl"})

        self.write(
            "vk_layer_settings.txt", "\ufeffspvsan_sanitizer.report=from-file.jsonl # ours\r\nother.report=x\r\n"
        )
        self.alone(subject("own_settings"))
        self.assertEqual(written(), {"from-file.jsonl"})

        self.write("chosen.txt", "spvsan_sanitizer.report = from-chosen.jsonl")
        self.alone(subject("own_settings"), VK_LAYER_SETTINGS_PATH="chosen.txt")
        self.assertEqual(written(), {"from-chosen.jsonl"})

        (self.folder / "data/vulkan/settings.d").mkdir(parents=True)
        self.write("data/vulkan/settings.d/vk_layer_settings.txt", "spvsan_sanitizer.report = from-vkconfig.jsonl")
        self.alone(subject("own_settings"), VK_LAYER_SETTINGS_PATH="chosen.txt")
        self.assertEqual(written(), {"from-vkconfig.jsonl"})

        self.alone(subject("own_settings"), VK_SPVSAN_SANITIZER_REPORT="from-environment.jsonl")
        self.assertEqual(written(), {"from-environment.jsonl"})

    def test_bad_settings_are_named_and_the_program_runs(self):
        variables = {"ENABLE": "shared-rase", "REPORT": "absent/report", "SUPPRESSIONS": "absent"}
        errors = self.alone(
            subject(), **{f"VK_SPVSAN_SANITIZER_{key}": value for key, value in variables.items()}
        ).errors
        for part in "did you mean 'shared-race'", "absent/report: No such file", "cannot read absent", HEADLINE:
            self.assertIn(part, errors)

    def test_messengers(self):
        self.compile_other()
        output = self.alone(subject("messengers")).text
        before, after = output.split("between the shaders")
        self.assertIn(f"errors: VUID-vkCmdDispatch-storageBuffers-06936: Probes: {HEADLINE}", before)
        for object_type, name in (6, "frame"), (19, "lookup pipeline"), (9, "number table"):
            self.assertIn(f"object of type {object_type}: {name}\n", before)
        self.assertNotIn("warnings:", output)
        self.assertNotIn("errors:", after)

    def test_beside_validation_in_either_order(self):
        # A sanitizer's dlopen ignores the search path that is built into the loader.
        libraries = {"LD_LIBRARY_PATH": f"{os.environ['VK_PREFIX']}/lib"}
        for layers in f"{LAYER}:{VALIDATION}", f"{VALIDATION}:{LAYER}":
            process = self.alone(subject(), VK_INSTANCE_LAYERS=layers, VK_LOADER_DEBUG="layer", **libraries)
            stack = process.errors.partition("vkCreateDevice layer callstack")[2]
            self.assertEqual(sorted(layers.split(":"), key=stack.index), layers.split(":"))
            self.assertIn(HEADLINE, process.errors)
            self.assertNotIn("Validation", process.text)


if __name__ == "__main__":
    unittest.main()
