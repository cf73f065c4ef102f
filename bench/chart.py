#!/usr/bin/env python3
"""Draws the results of run.py as an SVG bar chart with a logarithmic axis."""

import argparse
import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

TOOLS = {
    "spvsan": ("spvsan", "#1f6fd0"),
    "gpu-av": ("GPU-AV", "#e08a1e"),
    "gpu-av-safe": ("GPU-AV, safe mode", "#8a5a14"),
}
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 760, 96, 70, 76, 34
BAR, GAP = 14, 12
BASE = 0.5  # Bars start below 1, so that one at native speed still shows.


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, color: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{color}"/>'


def ratio_label(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}×"


def draw(results: dict[str, Any]) -> str:
    tools, rows = results["tools"], results["workloads"]
    highest = max([10, *(ratio for row in rows.values() for ratio in row["ratios"].values())])
    row_height = len(tools) * BAR + GAP
    height = TOP + len(rows) * row_height + BOTTOM

    def x_of(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * math.log(max(ratio, BASE) / BASE) / math.log(highest / BASE)

    parts = [
        rectangle(0, 0, WIDTH, height, "#fff"),
        text(16, 24, "Time over native (shorter is better)", 'font-size="15" font-weight="bold"'),
        text(16, 42, results["device"], 'fill="#666"'),
    ]
    for number, tool in enumerate(tools):
        x = LEFT + 100.0 * number
        parts += [rectangle(x, 54, 10, 10, TOOLS[tool][1]), text(x + 15, 63, TOOLS[tool][0])]
    for power in range(int(math.log10(highest)) + 1):
        x = x_of(10**power)
        parts.append(rectangle(x, TOP - 4, 1, height - TOP - BOTTOM + 4, "#ddd" if power else "#888"))
        parts.append(text(x, height - BOTTOM + 16, f"{10**power:,}×" if power else "native", 'text-anchor="middle"'))
    for number, (name, row) in enumerate(rows.items()):
        top = TOP + number * row_height
        parts.append(text(LEFT - 10, top + len(tools) * BAR / 2 + 3, name, 'text-anchor="end"'))
        for place, tool in enumerate(tools):
            y, ratio = top + place * BAR, row["ratios"].get(tool, BASE)
            parts.append(rectangle(LEFT, y, x_of(ratio) - LEFT, BAR - 2, TOOLS[tool][1]))
            parts.append(text(x_of(ratio) + 5, y + BAR - 4, row["failures"].get(tool) or ratio_label(ratio)))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        'font-family="sans-serif" font-size="12" fill="#222">'
    )
    return "\n".join([opening, *parts, "</svg>"]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from run.py --json")
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    try:
        chart = draw(json.loads(arguments.results.read_text(encoding="utf-8-sig")))
        arguments.chart.write_text(chart, encoding="utf-8")
    except OSError as error:
        sys.exit(f"chart.py: {error}")
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"chart.py: {arguments.results} is not a result of run.py: {error!r}")


if __name__ == "__main__":
    main()
