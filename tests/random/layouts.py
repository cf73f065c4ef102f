"""Random types for buffers, with their offsets under std140, std430 and the scalar layout."""

from dataclasses import dataclass, field


def round_up(value, unit):
    return -(-value // unit) * unit


@dataclass
class Type:
    name: str
    size: int
    alignment: int
    suffix: str = ""  # Array lengths, which follow a declaration's name.
    length: int = 0  # For what can be indexed.
    stride: int = 0
    element: "Type" = None
    members: list = field(default_factory=list)  # Name, offset and type.


class Layout:
    def __init__(self, dice, rules, prefix):
        self.dice, self.rules, self.prefix = dice, rules, prefix
        self.row_major = dice.random() < 0.5
        self.declarations = []

    def qualifiers(self):
        return f"{self.rules}, {'row' if self.row_major else 'column'}_major"

    def vector(self, count, scalar="uint", stride=4):
        alignment = 4 if self.rules == "scalar" else 4 * (count + count % 2)
        return Type(f"uvec{count}", 4 * count, alignment, "", count, stride, Type(scalar, 4, 4))

    def aggregate_alignment(self, alignment):
        return max(alignment, 16) if self.rules == "std140" else alignment

    def array(self, element, length):
        alignment = self.aggregate_alignment(element.alignment)
        stride = round_up(element.size, alignment)
        return Type(element.name, stride * length, alignment, f"[{length}]{element.suffix}", length, stride, element)

    def matrix(self, columns, rows):
        stored = self.array(self.vector(columns), rows) if self.row_major else self.array(self.vector(rows), columns)
        between_columns, between_rows = (4, stored.stride) if self.row_major else (stored.stride, 4)
        column = self.vector(rows, "float", between_rows)
        return Type(f"mat{columns}x{rows}", stored.size, stored.alignment, "", columns, between_columns, column)

    def struct(self, depth):
        members, end = [], 0
        for number in range(self.dice.randint(1, 3)):
            member = self.any(depth)
            members.append((f"m{number}", round_up(end, member.alignment), member))
            end = members[-1][1] + member.size
        name = f"{self.prefix}{len(self.declarations)}"
        fields = " ".join(f"{member.name} {label}{member.suffix};" for label, _, member in members)
        self.declarations.append(f"struct {name} {{ {fields} }};")
        alignment = self.aggregate_alignment(max(member.alignment for _, _, member in members))
        return Type(name, round_up(end, alignment), alignment, members=members)

    def any(self, depth):
        dice = self.dice
        forms = [
            lambda: Type("uint", 4, 4),
            lambda: self.vector(dice.randint(2, 4)),
            lambda: self.matrix(dice.randint(2, 4), dice.randint(2, 4)),
            lambda: self.array(self.any(depth - 1), dice.randint(1, 3)),
            lambda: self.struct(depth - 1),
            lambda: self.struct(depth - 1),
        ]
        return dice.choice(forms if depth else forms[:3])()
