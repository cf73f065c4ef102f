"""The layer is loaded into other people's processes, so it must bring no libraries and no names with it."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

LAYER = Path(os.environ["TEST_BUILD"], "lib/libVkLayer_spvsan.so")
LOADER_ENTRY_POINTS = {"vkNegotiateLoaderLayerInterfaceVersion", "vkGetInstanceProcAddr", "vkGetDeviceProcAddr"}


def output_of(*command):
    return subprocess.run([*command, LAYER], check=True, capture_output=True, text=True).stdout


def symbols(which):
    return {line.split()[-1].partition("@")[0] for line in output_of("nm", "--dynamic", which).splitlines()}


@unittest.skipIf(os.environ["TEST_SANITIZER"], "not applicable: a sanitizer brings its own library")
@unittest.skipUnless(shutil.which("readelf") and shutil.which("nm"), "needs binutils")
class LayerBinary(unittest.TestCase):
    def test_needs_only_libc(self):
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic")))
        self.assertEqual({name for name in needed if not name.startswith("ld-linux")}, {"libc.so.6"})

    def test_exports_only_the_loaders_entry_points(self):
        exported = symbols("--defined-only")
        self.assertIn("vkNegotiateLoaderLayerInterfaceVersion", exported)
        self.assertLessEqual(exported, LOADER_ENTRY_POINTS)

    def test_calls_nothing_that_prints_on_standard_output(self):
        self.assertFalse(symbols("--undefined-only") & {"printf", "__printf_chk", "puts", "putchar"})
