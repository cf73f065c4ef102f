"""Writes the tables of spirv/grammar.h from the Khronos SPIR-V grammar.

usage: generate_grammar.py GRAMMAR_FOLDER OUTPUT_FOLDER
"""

import json
import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# The name in OpExtInstImport, and the file that describes the set.
EXTENDED_SETS = {
    "GLSL.std.450": "extinst.glsl.std.450.grammar.json",
    "NonSemantic.Shader.DebugInfo.100": "extinst.nonsemantic.shader.debuginfo.100.grammar.json",
    "NonSemantic.DebugPrintf": "extinst.nonsemantic.debugprintf.grammar.json",
}
QUANTIFIERS = {"": "GRAMMAR_ONE", "?": "GRAMMAR_OPTIONAL", "*": "GRAMMAR_REPEATED"}
RESULT_KINDS = ("IdResultType", "IdResult")


def constant(prefix: str, name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return prefix + re.sub(r"\W+", "_", words).strip("_").upper()


def enumerant_value(enumerant: Json) -> int:
    return int(str(enumerant["value"]), 0)


def without_results(operands: list[Json]) -> list[Json]:
    return [operand for operand in operands if operand["kind"] not in RESULT_KINDS]


def operand_list(operands: list[Json]) -> str:
    """Their count, and then their array."""
    rows = [
        f"{{{constant('KIND_', operand['kind'])}, {QUANTIFIERS[operand.get('quantifier', '')]}}}"
        for operand in without_results(operands)
    ]
    return f"{len(rows)}, {{{', '.join(rows) or '{0}'}}}"


def table(declaration: str, rows: list[str]) -> str:
    return f"{declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def enumeration(name: str, members: list[str]) -> str:
    return f"enum {name} {{\n" + "".join(f"    {member},\n" for member in members) + "};\n"


def array_sizes(grammar: Json) -> list[str]:
    instructions = grammar["instructions"]
    enumerants = [member for kind in grammar["operand_kinds"] for member in kind.get("enumerants", [])]
    names = [*(each["opname"] for each in instructions), *(each["enumerant"] for each in enumerants)]
    return [
        f"GRAMMAR_NAME_SIZE = {max(map(len, names)) + 1}",
        f"GRAMMAR_MAX_OPERANDS = {max(len(without_results(each.get('operands', []))) for each in instructions)}",
        f"GRAMMAR_MAX_PARAMETERS = {max(len(each.get('parameters', [])) for each in enumerants)}",
    ]


def header(grammar: Json) -> str:
    kinds = [constant("KIND_", kind["kind"]) for kind in grammar["operand_kinds"]]
    classes = [constant("CLASS_", group["tag"]) for group in grammar["instruction_printing_class"]]
    sizes = enumeration("grammar_size", array_sizes(grammar))
    return "#pragma once\n" + enumeration("grammar_kind", kinds) + enumeration("grammar_class", classes) + sizes


def operand_counts(operands: list[Json]) -> str:
    """The members required_count and leading_ids."""
    operands = without_results(operands)
    ids = list(takewhile(lambda operand: operand["kind"].startswith("Id"), operands))
    repeats = any(operand.get("quantifier") == "*" for operand in ids)
    return f"{sum('quantifier' not in operand for operand in operands)}, {'UINT16_MAX' if repeats else len(ids)}"


def opcode_tables(grammar: Json) -> str:
    rows, positions = [], []
    for instruction in grammar["instructions"]:
        operands = instruction.get("operands", [])
        flags = ", ".join(str(int(any(operand["kind"] == kind for operand in operands))) for kind in RESULT_KINDS)
        group = constant("CLASS_", instruction["class"])
        counts = operand_counts(operands)
        rows.append(f'{{{flags}, {group}, {counts}, {operand_list(operands)}, "{instruction["opname"]}"}}')
        positions.append(f"[{instruction['opcode']}] = {len(rows)}")
    return (
        table("const struct grammar_opcode grammar_opcodes", rows)
        + table("const uint16_t grammar_opcode_positions", positions)
        + "const uint32_t grammar_opcode_limit = COUNT_OF(grammar_opcode_positions);\n"
    )


def kind_tables(grammar: Json) -> str:
    enumerants: list[str] = []
    kinds = []
    for kind in grammar["operand_kinds"]:
        members = sorted(kind.get("enumerants", []), key=enumerant_value)
        category = constant("CATEGORY_", kind["category"])
        kinds.append(f'{{"{kind["kind"]}", {category}, enumerants + {len(enumerants)}, {len(members)}}}')
        enumerants += [
            f'{{{enumerant_value(member)}u, {operand_list(member.get("parameters", []))}, "{member["enumerant"]}"}}'
            for member in members
        ]
    return table("static const struct grammar_enumerant enumerants", enumerants) + table(
        "const struct grammar_kind_info grammar_kinds", kinds
    )


def extended_table(folder: Path) -> str:
    rows = [
        f'{{"{name}", "{instruction["opname"]}", {instruction["opcode"]}}}'
        for name, file in EXTENDED_SETS.items()
        for instruction in json.loads((folder / file).read_text())["instructions"]
    ]
    return table("const struct grammar_extended grammar_extended_instructions", [*rows, "{0}"])


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    grammar = json.loads((folder / "spirv.core.grammar.json").read_text())
    tables = opcode_tables(grammar) + kind_tables(grammar) + extended_table(folder)
    output.mkdir(parents=True, exist_ok=True)
    (output / "grammar_enums.h").write_text(header(grammar))
    (output / "grammar_tables.c").write_text('#include "spirv/grammar.h"\n' + tables)


if __name__ == "__main__":
    main()
