"""The linter of the source tree's layout."""

import sys
from pathlib import Path

from commands import CommandTest

LINTER = Path(__file__).parent.parent / "tools/check_layout.py"


class Layout(CommandTest):
    def lint(self, includes, status):
        for path, names in includes.items():
            (self.folder / "src" / path).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"src/{path}", "".join(f'#include "{name}"\n' for name in names))
        return self.call(sys.executable, LINTER, "src", status=status).errors

    def test_earlier_folders_may_be_used(self):
        self.lint({"base/a.h": [], "layer/core/b.h": ["base/a.h"], "layer/hooks/c.c": ["layer/core/b.h"]}, 0)

    def test_later_folders_are_refused_at_each_level(self):
        includes = {
            "base/a.c": ["cli/b.h"],
            "cli/b.h": [],
            "layer/state/commands/c.h": [],
            "layer/state/resources/d.c": ["layer/state/commands/c.h"],
            "layer/core/e.c": ["layer/state/commands/c.h"],
        }
        self.assertEqual(self.lint(includes, 1).count("from a later folder"), 3)

    def test_cycle_through_source_files(self):
        includes = {"base/a.h": [], "base/b.h": [], "base/a.c": ["base/a.h", "base/b.h"], "base/b.c": ["base/a.h"]}
        self.assertIn("include each other", self.lint(includes, 1))
