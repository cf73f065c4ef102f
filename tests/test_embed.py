"""The library in a program with no layer, and decoding what that program saved."""

import json
import os
import struct
import unittest
from pathlib import Path

from commands import ROOT, CommandTest

EMBED = Path(os.environ["TEST_BUILD"], "examples/embed/embed")
FAULT = {"kind": "buffer-bounds", "file": "squares.comp", "line": 7, "index": 40, "limit": 40, "count": 1}


def essentials(lines):
    return [{key: report.get(key) for key in FAULT} for report in map(json.loads, lines.splitlines())]


@unittest.skipUnless(EMBED.exists(), "the example is not built")
class Embed(CommandTest):
    def test_an_overrun_is_stopped_and_reported(self):
        layers = Path(os.environ["VK_PREFIX"], "share/vulkan/explicit_layer.d")
        env = {**os.environ, "VK_ADD_LAYER_PATH": str(layers), "VK_LOADER_LAYERS_ENABLE": "*validation"}
        for root in ("push", "uniform"):
            clean = self.call(EMBED, root, "10", env=env)
            faulty = self.call(EMBED, root, "12", env=env, status=1)
            for process in (clean, faulty):  # The validation layer would write here too.
                self.assertEqual(process.text, "last square: 81; the word after the buffer: 0\n")
            self.assertNotIn("buffer-bounds", clean.errors)
            for text in ("squares.comp:7", "buffer-bounds", "squares[i] = i * i;"):
                self.assertIn(text, faulty.errors)

    def test_what_it_saves_can_be_decoded(self):
        self.call(EMBED, "push", "11", "a.log", "a.map", status=1)
        self.assertEqual(essentials(self.spvsan("decode", "--json", "a.log", "a.map").text), [FAULT])
        self.assertIn("squares[i] = i * i;", self.spvsan("decode", "-", "a.map", stdin=self.read("a.log")).text)
        self.call(EMBED, "push", "10", "clean.log", "a.map")
        self.assertEqual(self.spvsan("decode", "clean.log", "a.map").text, "")

    def test_the_command_writes_the_same_map(self):
        self.call(EMBED, "push", "10", "a.log", "a.map")
        module = self.compile("squares.comp", (ROOT / "examples/embed/squares.comp").read_text(), "-g")
        self.spvsan("instrument", "--shader-id", "1", "--binding", "0:0", "--map", "b.map", module, "-o", "out.spv")
        self.assertEqual(self.read("b.map"), self.read("a.map"))


class Decode(CommandTest):
    """With files that version 1 of the format wrote, from `embed push 11`. They must never be made again."""

    LOG, MAP = ROOT / "tests/data/squares-v1.log", ROOT / "tests/data/squares-v1.map"

    def test_version_1(self):
        self.assertEqual(essentials(self.spvsan("decode", "--json", self.LOG, self.MAP).text), [FAULT])

    def test_bad_maps(self):
        saved = self.MAP.read_bytes()
        cases = {
            "not a site map": self.LOG.read_bytes(),
            "checksum": saved[:-20],
            "version 99": saved[:8] + struct.pack("<I", 99) + saved[12:],
        }
        for cause, content in cases.items():
            errors = self.spvsan("decode", self.LOG, self.write("bad.map", content), status=1).errors
            self.assertRegex(errors, rf"\Aspvsan: bad\.map: .*{cause}.*\n\Z")

    def test_bad_logs(self):
        saved = self.LOG.read_bytes()
        seal = saved.rstrip(b"\0")
        cases = {"not a whole fault log": saved[:-64], "damaged": seal + b"\1" * (len(saved) - len(seal))}
        for cause, content in cases.items():
            self.assertIn(cause, self.spvsan("decode", self.write("bad.log", content), self.MAP, status=1).errors)

    def test_maps_of_other_shaders(self):
        module = self.compile("a.comp", "#version 450\nvoid main() {}")
        for number in ("1", "2"):
            self.spvsan("instrument", "--shader-id", number, "--map", f"{number}.map", module, "-o", "out.spv")
        self.assertIn("shader 0x00000001", self.spvsan("decode", self.LOG, "2.map", status=1).errors)
        self.assertIn("another shader", self.spvsan("decode", self.LOG, self.MAP, "1.map", status=1).errors)
        self.assertEqual(essentials(self.spvsan("decode", "--json", self.LOG, "2.map", self.MAP).text), [FAULT])
