"""The judge of the GPU cases: if it accepted anything, every case would pass."""

import unittest

from runner.expectations import Expectation, collect, compare
from runner.shaders import make_shader

REPORT = {"kind": "buffer-bounds", "message": "read past the end", "file": "a/b.comp", "line": 7, "index": 16}


def differences(texts, reports, place=("b.comp", 7), has_lines=True):
    return [line.partition(":")[0] for line in compare([Expectation(t, place) for t in texts], reports, has_lines)]


class Expectations(unittest.TestCase):
    def test_a_report_must_meet_every_condition(self):
        self.assertEqual(differences(['buffer-bounds index=16 index>=16 index<=16 "past the" file~b.'], [REPORT]), [])
        for text in ("index=17", "index>=17", "index<=15", "limit=0", "limit>=0", "before", "file~c."):
            self.assertEqual(differences([f"buffer-bounds {text}"], [REPORT]), ["missing", "unexpected"], text)
        self.assertEqual(differences(["array-bounds"], [REPORT]), ["missing", "unexpected"])

    def test_the_place_counts_unless_the_build_has_no_lines(self):
        for place in (("b.comp", 8), ("c.comp", 7)):
            self.assertEqual(differences(["buffer-bounds"], [REPORT], place), ["missing", "unexpected"])
            self.assertEqual(differences(["buffer-bounds"], [REPORT], place, has_lines=False), [])

    def test_reports_are_counted(self):
        self.assertEqual(differences([], [REPORT]), ["unexpected"])
        self.assertEqual(differences(["buffer-bounds"], [REPORT] * 2), ["unexpected"])
        self.assertEqual(differences(["buffer-bounds reports=2"], [REPORT]), ["missing"])
        self.assertEqual(differences(["buffer-bounds reports=0..2"], [REPORT] * 3), ["unexpected"])

    def test_a_loose_expectation_leaves_the_exact_one_its_report(self):
        reports = [REPORT, {**REPORT, "index": 20}]
        self.assertEqual(differences(["buffer-bounds", "buffer-bounds index=16"], reports), [])

    def test_marks_hold_only_in_the_faulty_twin(self):
        shader = make_shader("b.comp", "", "#version 460\nx; // FAULT arithmetic // FAULT array-bounds\ny; // @here\n")
        self.assertEqual([each.place for each in collect([shader], [], faulty=True)], [("b.comp", 2)] * 2)
        self.assertEqual([each.place for each in collect([shader], ["printf @here"], faulty=False)], [("b.comp", 3)])
