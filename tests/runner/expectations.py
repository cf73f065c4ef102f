"""Compares the reports of a run with those that its case expects. tests/gpu/README.md gives the notation."""

import json
import operator
import re
import shlex

from .common import Failure

CONDITION = re.compile(r"([a-z0-9_.]+)(=|~|>=|<=)(.*)", re.S)
COMPARISONS = {
    "=": lambda value, wanted: as_text(value) == wanted,
    "~": lambda value, wanted: wanted in as_text(value),
    ">=": lambda value, wanted: value is not None and operator.ge(value, int(wanted)),
    "<=": lambda value, wanted: value is not None and operator.le(value, int(wanted)),
}


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def field(report, path):
    for name in path.split("."):
        report = {str(place): item for place, item in enumerate(report)} if isinstance(report, list) else report
        report = report.get(name) if isinstance(report, dict) else None
    return report


class Expectation:
    def __init__(self, text, place=None, labels=None):
        self.kind, *words = shlex.split(text)
        self.text, self.place = text, place
        self.least = self.most = 1
        self.conditions = []
        for word in words:
            if word.startswith("@"):
                if word[1:] not in labels:
                    raise Failure(f"no shader of this run has the label {word}")
                self.place = labels[word[1:]]
            elif word.startswith("reports="):
                least, _, most = word.partition("=")[2].partition("..")
                self.least, self.most = int(least), int(most or least)
            else:
                match = CONDITION.fullmatch(word)
                self.conditions.append(match.groups() if match else ("message", "~", word))

    def __str__(self):
        return self.text + (" at {}:{}".format(*self.place) if self.place else "")

    def matches(self, report, has_lines):
        place = (report.get("file", "").rpartition("/")[2], report.get("line"))
        if report["kind"] != self.kind or (self.place and has_lines and place != self.place):
            return False
        return all(COMPARISONS[sign](field(report, name), wanted) for name, sign, wanted in self.conditions)


def collect(shaders, stated, faulty, opening=""):
    """The expectations that a case stated in C and, in a faulty run, those marked in the shaders that it loaded."""
    expectations, labels = [], {}
    for shader in shaders:
        for line, mark, text in shader.marks():
            if mark == "@":
                labels[text] = (shader.name, line)
            elif faulty:
                expectations.append(Expectation(f"{opening} {text}".strip(), (shader.name, line)))
    return expectations + [Expectation(text, labels=labels) for text in stated]


def pair_up(slots, reports, has_lines):
    """Gives each slot a report of its own where that is possible, earlier slots first. Returns {report: slot}."""
    owners = {}

    def seat(slot, tried):
        for index, report in enumerate(reports):
            if index not in tried and slots[slot].matches(report, has_lines):
                tried.add(index)
                if index not in owners or seat(owners[index], tried):
                    owners[index] = slot
                    return True
        return False

    for slot in range(len(slots)):
        seat(slot, set())
    return owners


def compare(expectations, reports, has_lines):
    """Returns a line for each difference."""
    required = [each for each in expectations for _ in range(each.least)]
    optional = [each for each in expectations for _ in range(each.most - each.least)]
    owners = pair_up(required + optional, reports, has_lines)
    missing = [f"missing: {each}" for slot, each in enumerate(required) if slot not in owners.values()]
    return missing + [f"unexpected: {as_text(report)}" for index, report in enumerate(reports) if index not in owners]
