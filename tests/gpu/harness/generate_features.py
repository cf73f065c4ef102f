"""Writes the table that lets a case name any device feature.

usage: generate_features.py VK_XML OUTPUT
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

registry = ElementTree.parse(sys.argv[1]).getroot()
aliases = {node.get("name"): node.get("alias") for node in registry.findall("types/type[@alias]")}

versions, extensions = {}, defaultdict(set)
for core in registry.findall("feature"):
    if "vulkan" in core.get("api").split(","):
        for node in core.findall("require/type"):
            versions.setdefault(node.get("name"), "VK_API_VERSION_" + core.get("number").replace(".", "_"))
for extension in registry.findall("extensions/extension"):
    if "vulkan" in extension.get("supported").split(",") and not extension.get("platform"):
        for node in extension.findall("require/type"):
            extensions[aliases.get(node.get("name"), node.get("name"))].add(extension.get("name"))


def flags(structure):
    return [member.findtext("name") for member in structure.findall("member") if member.findtext("type") == "VkBool32"]


def row(feature, stype, structure, member, version, providers=()):
    layout = f"sizeof({structure}), offsetof({structure}, {member})"
    return f'    {{"{feature}", {stype}, {layout}, {version}, "{" ".join(sorted(providers))}"}},\n'


rows = [
    row(name, "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2", "VkPhysicalDeviceFeatures2", f"features.{name}", 1)
    for name in flags(registry.find("types/type[@name='VkPhysicalDeviceFeatures']"))
]
# A VulkanNNFeatures structure may not be chained beside those that it sums up, so it has to win over them.
structures = [node for node in registry.iter("type") if "VkPhysicalDeviceFeatures2" in node.get("structextends", "")]
for structure in sorted(structures, key=lambda node: not re.search(r"Vulkan1\d", node.get("name"))):
    name, stype = structure.get("name"), structure.find("member").get("values")
    if name in versions or extensions[name]:
        rows += [row(flag, stype, name, flag, versions.get(name, 0), extensions[name]) for flag in flags(structure)]

Path(sys.argv[2]).write_text(
    f'#include "internal.h"\n\nconst struct feature features[] = {{\n{"".join(rows)}}};\n'
    "const size_t feature_count = COUNT_OF(features);\n"
)
