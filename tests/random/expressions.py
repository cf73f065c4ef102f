"""Integer expressions and conditions, with no undefined behaviour and no memory access."""

import operator
from dataclasses import dataclass
from typing import Callable

from model import MASK, signed

EDGES = [0, 1, 2, 3, 4, 5, 7, 8, 31, 32, 0xFFFF, 0x7FFFFFFE, 0x7FFFFFFF, 0x80000000, 0x80000001, MASK - 1, MASK]


@dataclass
class Expression:
    text: str
    run: Callable  # Gives the bits, or a bool.
    is_signed: bool = False

    @property
    def type(self):
        return "int" if self.is_signed else "uint"

    def cast(self, is_signed):
        if is_signed == self.is_signed:
            return self
        return Expression(f"{'int' if is_signed else 'uint'}({self.text})", self.run, is_signed)


def variable(name, is_signed=False):
    return Expression(name, operator.itemgetter(name), is_signed)


def literal(value, is_signed=False):
    bits = value & MASK
    text = f"{bits}u" if not is_signed else f"{bits}" if bits < 1 << 31 else f"int({bits}u)"
    return Expression(text, lambda _: bits, is_signed)


def divide(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


OPERATIONS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "%": operator.mod},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
    **{"min": min, "max": max},
}


def apply(name, left, right):
    """A number on the right takes the type of the left."""
    right = literal(right, left.is_signed) if isinstance(right, int) else right.cast(left.is_signed)
    text = f"{name}({left.text}, {right.text})" if name.isalpha() else f"({left.text} {name} {right.text})"
    function, x, y = OPERATIONS[name], left.run, right.run
    if left.is_signed:
        return Expression(text, lambda state: function(signed(x(state)), signed(y(state))) & MASK, True)
    return Expression(text, lambda state: function(x(state), y(state)) & MASK)


def clamp(value, low, high):
    low, high = literal(low, value.is_signed), high.cast(value.is_signed)
    model = apply("min", apply("max", value, low), high)
    return Expression(f"clamp({value.text}, {low.text}, {high.text})", model.run, value.is_signed)


def select(condition, if_true, if_false):
    if_false = if_false.cast(if_true.is_signed)
    text = f"({condition.text} ? {if_true.text} : {if_false.text})"
    return Expression(text, lambda state: (if_true if condition.run(state) else if_false).run(state), if_true.is_signed)


def negate(condition):
    return Expression(f"!{condition.text}", lambda state: not condition.run(state))


def both(left, right):
    return Expression(f"({left.text} && {right.text})", lambda state: left.run(state) and right.run(state))


def either(left, right):
    return Expression(f"({left.text} || {right.text})", lambda state: left.run(state) or right.run(state))


class Expressions:
    """Makes them from the variables in `scope`."""

    def __init__(self, dice, constant):
        self.dice = dice
        self.constant = constant  # The value that the pipeline gives SPECIAL.
        self.scope = []

    def chance(self, probability):
        return self.dice.random() < probability

    def number(self, value, is_signed=False):
        """Sometimes by way of the specialization constant."""
        if self.chance(0.8):
            return literal(value, is_signed)
        special = Expression("SPECIAL", lambda _: self.constant)
        if value >= self.constant:
            return apply("+", special, value - self.constant).cast(is_signed)
        return apply("-", special, self.constant - value).cast(is_signed)

    def any(self, depth=2):
        dice = self.dice
        if depth == 0 or self.chance(0.35):
            return dice.choice(self.scope[-3:] if self.chance(0.4) else self.scope)
        left = self.any(depth - 1).cast(self.chance(0.4))
        name = dice.choice(["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "min", "max", "?"])
        if name == "?":
            return select(self.condition(0), left, self.any(depth - 1))
        if name in "/%":
            return apply(name, left.cast(left.is_signed and name == "/"), dice.randint(1, 9))
        if name in ("<<", ">>"):
            return apply(name, left, dice.choice([1, 2, 28, 29, 30, 31, apply("&", self.any(0), 31)]))
        # Multiplying by 0, and the like, would let the optimiser make a constant of a faulty index.
        return apply(name, left, dice.choice(EDGES[1:-1]) if self.chance(0.6) else self.any(depth - 1))

    def condition(self, depth=1):
        if depth and self.chance(0.25):
            return self.dice.choice([both, either])(self.condition(0), self.condition(0))
        if self.chance(0.4):
            return apply("!=", apply("&", self.any(0), 1 << self.dice.randrange(3)), 0)
        name = self.dice.choice(["<", "<=", ">", ">=", "!="])
        return apply(name, self.any(depth), self.any(0) if self.chance(0.4) else self.dice.randint(1, 6))

    def below(self, limit, depth=1):
        """Always from 0 to `limit` - 1, and most forms can reach both ends."""
        x = self.any(1)
        unsigned, with_sign = x.cast(False), x.cast(True)
        last, bits = self.number(limit - 1), limit.bit_length() - 1
        part = self.dice.randint(1, limit)
        forms = [
            lambda: apply("%", unsigned, self.number(limit)),
            lambda: apply("%", apply("&", with_sign, 0x7FFFFFFF), limit),
            lambda: apply("min", unsigned, last),
            lambda: clamp(x, 0, last),
            lambda: apply("max", apply("min", with_sign, last), 0),
            lambda: apply("min", apply("max", with_sign, 0), last),
            lambda: apply("+", apply("&", x, (1 << bits) - 1), limit - (1 << bits)),
            lambda: apply("&", x, limit - 1),
            lambda: apply("/", unsigned, min(MASK // limit + 1, MASK)) if limit > 1 else apply("%", unsigned, 1),
            lambda: apply(">>", unsigned, 32 - bits) if bits else apply("%", unsigned, 1),
        ]
        if depth:
            forms += [
                lambda: apply("-", last, self.below(limit, 0)),
                lambda: apply("+", self.below(part, 0), self.below(limit - part + 1, 0)),
                lambda: apply("+", apply("*", self.below(limit // part, 0), part), self.below(part, 0)),
                lambda: apply("|", self.below(1 << bits, 0), self.below(1 << bits, 0)),
                lambda: apply(">>", self.below(limit * 4, 0), 2),
                lambda: select(self.condition(0), self.below(limit, 0), self.below(part, 0)),
                lambda: apply("+", apply("+", self.below(limit, 0), MASK - 1), 2),
            ]
        return self.dice.choice(forms)()

    def nearly_below(self, limit):
        """As below(), but for one of the mistakes that people make."""
        x = self.any(1)
        forms = [
            lambda: self.below(limit + 1),
            lambda: self.below(limit + 1),
            lambda: self.below(limit + 2),
            lambda: apply("min", x.cast(True), limit - 1),
            lambda: apply("max", x.cast(True), 0),
            lambda: clamp(x.cast(True), -1, self.number(limit - 1)),
            lambda: apply("-", self.below(limit + 1), 1),
            lambda: apply("-", self.number(limit), self.below(limit)),
            lambda: apply(">>", x.cast(True), 31 - (limit.bit_length() - 1) // 2),
            lambda: apply("/", x.cast(True), 0x7FFFFFFF // limit + 1),
            lambda: apply("^", self.below(limit), self.below(limit)),
            lambda: apply("*", self.below(limit), 0x80000001),
            lambda: apply("<<", self.below(limit), self.dice.choice([1, 30, 31])),
            lambda: x,
        ]
        return self.dice.choice(forms)()

    def is_less(self, value, limit):
        last, limit = self.number(limit - 1, value.is_signed), self.number(limit, value.is_signed)
        forms = [apply("<", value, limit), apply(">", limit, value), apply("<=", value, last), apply(">=", last, value)]
        return self.dice.choice([*forms, negate(apply(">=", value, limit)), negate(apply("<", last, value))])

    def is_not_negative(self, value):
        return self.dice.choice([apply(">=", value, 0), apply(">", value, -1), negate(apply("<", value, 0))])

    def guards(self, value, limit, risky):
        """Conditions that together keep `value` below `limit`, or just fail to."""
        lower = [self.is_not_negative(value)] if value.is_signed else []
        forms = [[*lower, self.is_less(value, limit)], [self.is_less(value.cast(False), limit)]]
        if risky:
            forms = [
                [*lower, self.is_less(value, limit + 1)],
                [self.is_less(value.cast(True), limit)],
                [apply(">=", value.cast(True), -1), self.is_less(value.cast(True), limit)],
                [*lower, self.is_less(apply("+", value, 1), limit + 1)],
                [either(self.is_less(value.cast(False), limit), self.condition(0))],
                [apply("!=", value, limit)],
            ]
        guards = self.dice.choice(forms)
        self.dice.shuffle(guards)
        return guards
