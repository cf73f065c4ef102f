"""Writes the layer's manifest, which tells the Vulkan loader where the layer is, and vkconfig what its settings are.

usage: generate_manifest.py VULKAN_CORE_H VERSION SYSTEM explicit|implicit LIBRARY_PATH OUT.json
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
STRING = r'"((?:[^"\\]|\\.)*)"'
KIND = re.compile(rf"X\(SPVSAN_KIND_\w+, {STRING}, \d, [^,]+,[\s\\]*{STRING}\)")
SETTING = re.compile(rf"X\(\w+, {STRING}, (\w+), [^ ]+,[\s\\]*{STRING}\)")
WHEN = [
    ("auto", "On a terminal, unless NO_COLOR is set"),
    ("always", "Also in files and pipes"),
    ("never", "Plain text"),
]
TEXT_TYPES = {"INPUT": "LOAD_FILE", "OUTPUT": "SAVE_FILE", "FOLDER": "SAVE_FOLDER"}


def choices(rows: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"key": key, "label": key, "description": description} for key, description in rows]


def setting(name: str, kind: str, description: str) -> dict[str, Any]:
    kinds = KIND.findall((ROOT / "include/spvsan/kinds.h").read_text(encoding="utf-8"))
    types: dict[str, dict[str, Any]] = {
        "SWITCH": {"type": "BOOL", "default": False},
        "NUMBER": {"type": "INT", "default": 0, "range": {"min": 0, "max": 2**31 - 1}},
        "WHEN": {"type": "ENUM", "flags": choices(WHEN), "default": "auto"},
        "KINDS": {"type": "FLAGS", "flags": choices(kinds), "default": []},
    }
    key = name.replace("-", "_")
    common = {"key": key, "env": f"VK_SPVSAN_SANITIZER_{key.upper()}", "label": name, "description": description}
    return common | types.get(kind, {"type": TEXT_TYPES.get(kind, "STRING"), "default": ""})


def main() -> None:
    header, version, system, kind, library, output = sys.argv[1:]
    defines = dict(re.findall(r"^#define (\w+) +(.*)", Path(header).read_text(encoding="utf-8"), re.M))
    _, major, minor = re.findall(r"\d+", defines["VK_HEADER_VERSION_COMPLETE"])
    settings = SETTING.findall((ROOT / "src/report/settings.h").read_text(encoding="utf-8"))
    layer: dict[str, Any] = {
        "name": "VK_LAYER_SPVSAN_sanitizer",
        "type": "GLOBAL",
        "library_path": library.replace("/", "\\") if system == "Windows" else library,
        "api_version": f"{major}.{minor}.{defines['VK_HEADER_VERSION']}",
        "implementation_version": "1",
        "description": f"spvsan {version}, a sanitizer for shaders",
        "platforms": [system.upper()],
        "instance_extensions": [
            {"name": name, "spec_version": defines[f"{name.upper()}_SPEC_VERSION"]}
            for name in ("VK_EXT_debug_utils", "VK_EXT_layer_settings")
        ],
        "features": {"settings": [setting(*row) for row in settings]},
    }
    if kind == "implicit":
        layer["enable_environment"] = {"SPVSAN_ENABLE_IMPLICIT_LAYER": "1"}
        layer["disable_environment"] = {"SPVSAN_DISABLE_IMPLICIT_LAYER": "1"}
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_text(json.dumps({"file_format_version": "1.2.0", "layer": layer}, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
