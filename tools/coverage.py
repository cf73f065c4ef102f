"""Prints the line coverage of src/, by folder, from a build made with --coverage after its tests have run.

usage: coverage.py BUILD_FOLDER [FOLDER_OR_FILE...]

For the files below the further arguments, it also lists the lines that never ran.
"""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Lines = dict[int, bool]  # Whether each line with code has run.


def read_lines(build: Path) -> dict[Path, Lines]:
    files: dict[Path, Lines] = defaultdict(dict)
    notes = sorted(build.rglob("*.gcno"))
    if not notes:
        sys.exit(f"{build} was not built with --coverage")
    output = subprocess.run(["gcov", "--json-format", "--stdout", *notes], capture_output=True, check=True).stdout
    for unit in map(json.loads, output.splitlines()):
        for file in unit["files"]:
            path = Path(unit["current_working_directory"], file["file"]).resolve()
            if path.is_relative_to(ROOT / "src"):
                lines = files[path.relative_to(ROOT)]
                for line in file["lines"]:
                    lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0
    return files


def missed_ranges(lines: Lines) -> str:
    runs = [list(run) for ran, run in groupby(sorted(lines), lines.__getitem__) if not ran]
    return " ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folders: dict[str, list[bool]] = defaultdict(list)
    for path, lines in sorted(read_lines(Path(sys.argv[1])).items()):
        folders[f"src/{path.parts[1]}"] += lines.values()
        if any(map(path.is_relative_to, sys.argv[2:])) and not all(lines.values()):
            print(f"{path}: {missed_ranges(lines)}")
    folders["all"] = [ran for each in folders.values() for ran in each]
    for name, each in folders.items():
        print(f"{name:16}{sum(each):6} of{len(each):6} lines{sum(each) / len(each):8.1%}")


if __name__ == "__main__":
    main()
