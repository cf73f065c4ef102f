"""Checks that each folder of src includes only those before it, and that no modules include each other in a cycle.

A module is a header together with the source file of the same name.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

# The subfolders of each folder, in order. A folder's own files come after them all.
ORDER = {
    ".": [
        "base",
        "spirv",
        "analysis",
        "sites",
        "legalize",
        "instrument",
        "inspect",
        "tables",
        "report",
        "layer",
        "cli",
    ],
    "instrument": ["core", "quirks", "emit", "log", "resolve", "shadow", "checks", "optimize"],
    "layer": ["core", "output", "state", "checks", "drain", "hooks"],
    "layer/state": ["memory", "resources", "pipelines", "commands"],
}
SYSTEMS = ("linux", "windows")  # Each implements headers of the folder above it.
INCLUDE = re.compile(r'^#include "(.*)"', re.M)


def rank(path: PurePosixPath) -> list[int]:
    """The place of a file's folder at each level. Raises ValueError for a folder that ORDER lacks."""
    parts = tuple(part for part in path.parent.parts if part not in SYSTEMS)
    places = [ORDER.get("/".join(parts[:depth]) or ".", []).index(part) for depth, part in enumerate(parts)]
    return [*places, sys.maxsize]


def find_problems(root: Path) -> list[str]:
    problems = []
    uses: dict[str, set[str]] = {}
    for file in sorted(root.rglob("*.[ch]")):
        path = PurePosixPath(file.relative_to(root).as_posix())
        module = str(path.with_suffix(""))
        for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
            if not (root / name).exists():  # It is generated.
                continue
            try:
                if rank(PurePosixPath(name)) > rank(path):
                    problems.append(f"{path} includes {name}, from a later folder")
            except ValueError:
                problems.append(f"the folder of {path} or of {name} has no place in the order")
            uses.setdefault(module, set()).update({name.removesuffix(".h")} - {module})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        problems.append(f"these modules include each other: {', '.join(error.args[1])}")
    return problems


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(Path(sys.argv[1]))) or None)
