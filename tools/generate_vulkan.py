"""Writes the layer's dispatch tables, hook list, structure sizes and format table from the Vulkan registry.

usage: generate_vulkan.py VK_XML OUTPUT_FOLDER LAYER_SOURCE...

A source hooks vkFoo, and its aliases, with a function that begins `HOOK(Foo)`, or with a macro `ANY_HOOK(Foo, ...)`.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

HOOK = re.compile(r"^(?:\w+_)?HOOK\((\w+)[,)]", re.M)
LEVELS = {
    "VkInstance": "instance",
    "VkPhysicalDevice": "instance",
    "VkDevice": "device",
    "VkQueue": "device",
    "VkCommandBuffer": "device",
}
NUMERIC_TYPES = {"SINT": "FORMAT_SIGNED", "UINT": "FORMAT_UNSIGNED"}
# All that vulkan_win32.h needs of windows.h, so that the layer is the same code on every system.
WINDOWS_TYPES = """
typedef void *HANDLE, *HINSTANCE, *HMONITOR, *HWND;
typedef struct SECURITY_ATTRIBUTES SECURITY_ATTRIBUTES;
typedef const uint16_t *LPCWSTR;
typedef uint32_t DWORD;
#include <vulkan/vulkan_win32.h>

"""
BANNER = "/* Generated from the Vulkan registry by generate_vulkan.py. */\n"


@dataclass
class Command:
    name: str  # Without "vk".
    level: str
    element: Element
    aliases: list[str] = field(default_factory=list)

    def spellings(self) -> list[str]:
        """Aliases come first: unlike a core name, a driver offers one only where it may be called."""
        return [*sorted(self.aliases, key=lambda alias: not alias.endswith("KHR")), "vk" + self.name]


def for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def portable_names(registry: Element) -> set[str]:
    """The commands and types that need no header of a window system, and those of Windows."""
    features = [feature for feature in registry.findall("feature") if for_vulkan(feature)]
    features += [
        extension
        for extension in registry.findall("extensions/extension")
        if for_vulkan(extension, "supported") and extension.get("platform") in (None, "provisional", "win32")
    ]
    return {
        item.get("name", "")
        for feature in features
        for require in feature.findall("require")
        if for_vulkan(require)
        for item in require
    }


def sole_extensions(registry: Element) -> dict[str, str]:
    """For each command that just one extension or version provides, its name as a C string."""
    providers: dict[str, set[str]] = {}
    for provider in registry.findall("feature") + registry.findall("extensions/extension"):
        name = re.sub(r"^VK_(BASE|COMPUTE|GRAPHICS)_VERSION", "VK_VERSION", provider.attrib["name"])
        for command in provider.findall("require/command"):
            providers.setdefault(command.attrib["name"], set()).add(name)
    return {name: f'"{min(by)}"' for name, by in providers.items() if len(by) == 1}


def read_commands(registry: Element, portable: set[str]) -> list[Command]:
    commands: dict[str, Command] = {}
    for element in registry.findall("commands/command"):
        name = element.findtext("proto/name", "")
        if name in portable and for_vulkan(element):
            commands[name] = Command(name[2:], LEVELS.get(element.findtext("param/type", ""), "global"), element)
    for element in registry.findall("commands/command[@alias]"):
        if element.attrib["name"] in portable and element.attrib["alias"] in commands:
            commands[element.attrib["alias"]].aliases.append(element.attrib["name"])
    return list(commands.values())


def hook_macros(command: Command) -> str:
    """The hook's signature and its list of arguments. A dispatchable first parameter is called `handle`."""
    parameters = [each for each in command.element.findall("param") if for_vulkan(each)]
    declarations = ["".join(each.itertext()) for each in parameters]
    names = [each.findtext("name", "") for each in parameters]
    if command.level != "global":
        declarations[0], names[0] = f"{parameters[0].findtext('type')} handle", "handle"
    function = f"VKAPI_ATTR {command.element.findtext('proto/type')} VKAPI_CALL layer_{command.name}"
    return (
        f"#define SIGNATURE_{command.name} {function}({', '.join(declarations)})\n"
        f"#define ARGUMENTS_{command.name} {', '.join(names)}\n"
    )


def header(commands: list[Command], hooks: list[Command]) -> str:
    text = BANNER + "#pragma once\n\n#include <vulkan/vulkan.h>\n" + WINDOWS_TYPES
    for level in ("instance", "device"):
        members = "".join(f"    PFN_vk{each.name} {each.name};\n" for each in commands if each.level == level)
        text += f"struct {level}_dispatch {{\n{members}}};\n\n"
    return text + "".join(f"{hook_macros(hook)}SIGNATURE_{hook.name};\n" for hook in hooks)


def table(kind: str, name: str, rows: list[str]) -> str:
    body = "".join(f"    {row},\n" for row in rows)
    return f"\nconst struct {kind} {name}s[] = {{\n{body}}};\nconst size_t {name}_count = {len(rows)};\n"


def switch(signature: str, subject: str, cases: dict[str, str], default: str) -> str:
    body = "".join(f"    case {label}: return {value};\n" for label, value in cases.items())
    return f"\n{signature}\n{{\n    switch ({subject}) {{\n{body}    default: return {default};\n    }}\n}}\n"


def structure_sizes(registry: Element, portable: set[str]) -> dict[str, str]:
    sizes = {
        "VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO": "sizeof(VkLayerInstanceCreateInfo)",
        "VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO": "sizeof(VkLayerDeviceCreateInfo)",
    }
    for structure in registry.findall("types/type[@category='struct']"):
        tag = structure.find("member[@values]")
        if tag is not None and structure.attrib["name"] in portable:
            sizes[tag.attrib["values"]] = f"sizeof({structure.attrib['name']})"
    return sizes


def format_info(element: Element) -> str:
    components = {each.attrib["name"]: each.attrib["numericFormat"] for each in element.findall("component")}
    numeric = NUMERIC_TYPES.get(next(iter(components.values()), ""), "FORMAT_FLOAT")
    depth, stencil = (str(name in components).lower() for name in "DS")
    colors = sum(1 << place for place, name in enumerate("RGBA") if name in components)
    planes = int(element.find("plane") is not None)
    floating = int(next(iter(components.values()), "") == "SFLOAT")
    spirv = element.find("spirvimageformat")
    shader = "0" if spirv is None else f"SpvImageFormat{spirv.attrib['name']}"
    members = [element.attrib["blockSize"], numeric, depth, stencil, colors, planes, floating, shader]
    return f"(struct format_info){{{', '.join(map(str, members))}}}"


def source(registry: Element, portable: set[str], commands: list[Command], hooks: list[Command]) -> str:
    text = (
        BANNER + '#include "layer/core/registry.h"\n\n#include <spirv/unified1/spirv.h>\n#include <vulkan/vk_layer.h>\n'
    )
    extensions = sole_extensions(registry)
    for level in ("instance", "device"):
        rows = [
            f'{{"{spelling}", offsetof(struct {level}_dispatch, {command.name}), {extensions.get(spelling, "NULL")}}}'
            for command in commands
            if command.level == level
            for spelling in command.spellings()
        ]
        text += table("dispatch_slot", f"{level}_slot", rows)
    rows = [
        f'{{"{spelling}", (PFN_vkVoidFunction)layer_{hook.name}, HOOK_{hook.level.upper()}}}'
        for hook in hooks
        for spelling in hook.spellings()
    ]
    text += table("hook", "hook", sorted(rows))
    text += switch("size_t structure_size(VkStructureType type)", "type", structure_sizes(registry, portable), "0")
    formats = {
        each.attrib["name"]: format_info(each)
        for each in registry.findall("formats/format")
        if each.attrib["name"] in portable or registry.find(f"enums/enum[@name='{each.attrib['name']}']") is not None
    }
    return text + switch(
        "struct format_info format_info(VkFormat format)", "format", formats, "(struct format_info){0}"
    )


def main() -> None:
    registry = ElementTree.parse(sys.argv[1]).getroot()
    portable = portable_names(registry)
    commands = read_commands(registry, portable)
    hooked = {name for path in sys.argv[3:] for name in HOOK.findall(Path(path).read_text(encoding="utf-8"))}
    hooks = [command for command in commands if command.name in hooked]
    if unknown := hooked - {hook.name for hook in hooks}:
        sys.exit(f"not the main name of a Vulkan command: {', '.join(sorted(unknown))}")

    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    outputs = {"dispatch.h": header(commands, hooks), "registry_tables.c": source(registry, portable, commands, hooks)}
    for name, text in outputs.items():
        # Any edit to the layer runs this script, and must not rebuild every file that includes its output.
        if not (folder / name).exists() or (folder / name).read_text(encoding="utf-8") != text:
            (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
