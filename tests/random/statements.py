"""Writes statements, one access to a line. Each method returns the model of what it wrote: a function of the
invocation that gives None, or the jump that left the statement."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

import places
import undefined
from expressions import Expressions, apply, both, literal, negate, variable
from model import MASK, Discarded

BREAK, CONTINUE, RETURN = "break", "continue", "return"
MOST_RISKS = 5


@dataclass
class Function:
    name: str
    parameters: list  # The qualifier and the variable of each.
    sampler: str  # The name of a last parameter, if there is one.
    run: object = None


def sequence(steps):
    def run(state):
        for step in steps:
            if jump := step(state):
                return jump
        return None

    return run


def assignment(name, value):
    return lambda state: state.__setitem__(name, value.run(state))


class Writer(Expressions):
    def __init__(self, dice, constant, stage, follows_values):
        super().__init__(dice, constant)
        self.follows_values = follows_values
        self.stage = stage
        self.lines = []
        self.depth = 0
        self.names = itertools.count()
        self.places = []
        self.families = places.FAMILIES[:]
        self.assignable = []
        self.functions = []
        self.jumps = []  # Those that may be taken here.
        self.in_main = False
        self.risks = 0

    def emit(self, text):
        self.lines.append("    " * self.depth + text)
        return len(self.lines)

    def new_variable(self, is_signed):
        return variable(f"v{next(self.names)}", is_signed)

    @contextmanager
    def braces(self, head, tail="", jumps=()):
        self.emit(f"{head} {{")
        saved = self.scope[:], self.assignable[:], self.places[:], self.jumps[:]
        self.jumps += jumps
        self.depth += 1
        yield
        self.depth -= 1
        self.scope, self.assignable, self.places, self.jumps = saved
        self.emit(f"}}{tail}")

    def declare(self, value):
        new = self.new_variable(value.is_signed)
        self.emit(f"{new.type} {new.text} = {value.text};")
        self.scope.append(new)
        return new, assignment(new.text, value)

    def assign(self, target, value):
        self.emit(f"{target.text} = {value.cast(target.is_signed).text};")
        return assignment(target.text, value)

    def mix(self, value):
        self.emit(f"hash = hash * 31u + {value.cast(False).text};")
        return lambda state: state.mix(value.run(state))

    def branch(self, condition, write_then, write_else=None):
        with self.braces(f"if ({condition.text})"):
            then = write_then()
        otherwise = sequence([])
        if write_else:
            with self.braces("else"):
                otherwise = write_else()
        return lambda state: then(state) if condition.run(state) else otherwise(state)

    # ---- Accesses ----

    def read(self, place, indices):
        line = self.emit(f"hash = hash * 31u + {place.read_text.format(*(index.text for index in indices))};")
        return lambda state: state.mix(place.read(state, line, *(index.run(state) for index in indices)))

    def touch(self, place, indices):
        if not place.write or (place.read and self.chance(0.5)):
            return self.read(place, indices)
        value = self.any(1).cast(False)
        line = self.emit(place.write_text.format(*(index.text for index in indices), value=value.text) + ";")
        steps = [lambda state: place.write(state, line, value.run(state), *(index.run(state) for index in indices))]
        if place.read:  # Or else the optimiser may remove the write.
            steps.append(self.read(place, [apply("%", variable("salt"), length) for length in place.lengths]))
        return sequence(steps)

    @contextmanager
    def uniform_scope(self):
        saved, self.scope = self.scope, [variable("push.choice")]
        yield
        self.scope = saved

    def index(self, length, risky):
        return self.nearly_below(length) if risky else self.below(length)

    def guarded(self, length, risky, use):
        value, declaration = self.declare(self.any(1).cast(self.chance(0.5)))
        stale = risky and self.chance(0.2)
        guards = self.guards(value, length, risky and not stale)
        if len(guards) == 2 and self.chance(0.5):
            guards = [both(*guards)]

        def write(remaining):
            if not remaining:
                return sequence([self.assign(value, apply("+", value, 1)), use(value)]) if stale else use(value)
            if self.chance(0.25):
                return sequence([self.branch(negate(remaining[0]), self.jump), write(remaining[1:])])
            if self.chance(0.25):
                return self.branch(negate(remaining[0]), lambda: self.mix(value), lambda: write(remaining[1:]))
            return self.branch(remaining[0], lambda: write(remaining[1:]))

        return sequence([declaration, write(guards)])

    def read_family(self, risky):
        """Reads that can share a check, unless their index changes between them."""
        family = self.dice.choice(self.families)
        length = family[0].lengths[0]

        def read_members(index, may_change):
            steps = []
            for place in self.dice.sample(family, min(len(family), self.dice.randint(2, 4))):
                steps.append(self.read(place, [index]))
                if may_change and self.chance(0.2):
                    steps.append(self.assign(index, self.index(length, risky)))
                elif self.chance(0.2):
                    steps.append(self.call() if self.functions and self.chance(0.3) else self.mix(self.any(1)))
            return sequence(steps)

        def with_own_index(_=None):
            index, declaration = self.declare(self.index(length, risky))
            return sequence([declaration, read_members(index, True)])

        form = self.dice.randrange(4)
        if form == 0:
            return with_own_index()
        if form == 1:
            index, declaration = self.declare(self.index(length, risky))
            return sequence([declaration, self.loop(0, 2, lambda _: read_members(index, False))])
        return self.loop(0, self.dice.randint(1, 3), with_own_index)

    def write_access(self, risky):
        if self.chance(0.25):
            return self.read_family(risky)
        place = self.dice.choice(self.places if self.chance(0.5) else [*self.places, *places.RESOURCES])
        axis = self.dice.randrange(len(place.lengths))
        length = place.lengths[axis]

        def use(index):
            indices = [index if k == axis else self.below(other, 0) for k, other in enumerate(place.lengths)]
            return self.touch(place, indices)

        if place.needs_uniform_index:
            with self.uniform_scope():
                return use(self.index(length, risky))
        form = self.dice.randrange(4)
        if form == 0:
            return self.guarded(length, risky, use)
        if form == 1 and length < 13:
            start, count = self.dice.choice([(0, length + 1), (-1, length + 1)]) if risky else (0, length)
            return self.loop(start, count, use)
        if form == 2:
            index, declaration = self.declare(self.index(length, risky))
            return sequence([declaration, use(index)])
        return use(self.index(length, risky))

    def access(self):
        """One that can fault runs only if its bit of the input `risks` is set."""
        if self.risks == MOST_RISKS or self.chance(0.5):
            return self.write_access(False)
        self.risks += 1
        return self.branch(
            apply("!=", apply("&", variable("risks"), 1 << self.risks - 1), 0), lambda: self.write_access(True)
        )

    # ---- Control flow ----

    def loop(self, start, count, write_body):
        """Its counter takes values from `start` to `start + count - 1`."""
        counter = self.new_variable(start < 0 or self.chance(0.5))
        first, last, end = (self.number(start + k, counter.is_signed) for k in (0, count - 1, count))
        up, down = apply("+", counter, 1), apply("-", counter, 1)
        early_end = apply("+", first, self.below(count + 1, 0))
        forms = [
            (first, apply("<", counter, end), up),
            (first, apply("<=", counter, last), up),
            (first, apply("!=", counter, end), up),
            (first, apply("<", counter, early_end), up),
            (first, apply(">", end, counter), apply("+", counter, self.dice.randint(2, 3))),
            (last, apply(">=", counter, first) if counter.is_signed else apply("<", counter, end), down),
        ]
        initial, test, step = self.dice.choice(forms)
        shape = self.dice.choice(["for", "for", "while", "do", "endless"])
        declaration, advance = f"{counter.type} {counter.text} = {initial.text}", f"{counter.text} = {step.text}"
        heads = {"while": f"while ({test.text})", "do": "do", "endless": f"for (;; {advance})"}
        if shape != "for":
            self.emit(f"{declaration};")
        head = heads.get(shape, f"for ({declaration}; {test.text}; {advance})")
        hint = "[[unroll]] " if count % 2 == 0 else ""
        with self.braces(hint + head, f" while ({test.text});" if shape == "do" else ""):
            advances_in_head = shape in ("for", "endless")
            self.jumps = [BREAK, CONTINUE] if advances_in_head else [BREAK]
            self.scope.append(counter)
            self.assignable = []  # The test may read any of them.
            if shape == "endless":
                self.emit(f"if (!{test.text}) break;")
            body = write_body(counter)
            if not advances_in_head:
                self.emit(f"{advance};")

        def run(state):
            state[counter.text] = initial.run(state)
            runs = shape == "do" or test.run(state)
            while runs:
                jump = body(state)
                if jump in (BREAK, RETURN):
                    return RETURN if jump == RETURN else None
                state[counter.text] = step.run(state)
                runs = test.run(state)
            return None

        return run

    def switch(self, size):
        selector = apply("%", self.any(1).cast(False), 5)
        labels = self.dice.sample(range(5), self.dice.randint(1, 2))
        labels.insert(self.dice.randint(0, len(labels)), None)
        cases = []
        with self.braces(f"switch ({selector.text})", jumps=[BREAK]):
            for label in labels:
                with self.braces("default:" if label is None else f"case {label}u:"):
                    cases.append(self.block(size // len(labels)))
                    if self.chance(0.7):
                        self.emit("break;")
                        cases[-1] = sequence([cases[-1], lambda _: BREAK])

        def run(state):
            value = selector.run(state)
            jump = sequence(cases[labels.index(value if value in labels else None) :])(state)
            return None if jump == BREAK else jump

        return run

    def jump(self):
        if self.jumps and self.chance(0.7):
            jump = self.dice.choice(self.jumps)
            self.emit(f"{jump};")
            return lambda _: jump
        if self.stage != "frag" or self.chance(0.5):
            return self.leave()
        self.emit("results[id] = hash; discard;")

        def discard(_):
            raise Discarded

        return discard

    def leave(self):
        value = self.any(1).cast(False)
        self.emit("results[id] = hash; return;" if self.in_main else f"return {value.text};")
        return sequence([assignment("result", value), lambda _: RETURN])

    def call(self):
        function = self.dice.choice(self.functions)
        steps, arguments, copies_back = [], [], []
        for qualifier, parameter in function.parameters:
            argument = self.any(1).cast(parameter.is_signed)
            if qualifier != "in":
                argument, declaration = self.declare(argument)
                steps.append(declaration)
                copies_back.append(assignment(argument.text, parameter))
            arguments.append(argument.text)
            steps.append(assignment(parameter.text, argument))
        if function.sampler:
            with self.uniform_scope():
                element = self.index(3, self.chance(0.2))
            arguments.append(f"textures[{element.text}]")
            steps.append(assignment(function.sampler, element))
        result = variable("result")
        result.text = f"{function.name}({', '.join(arguments)})"
        value, declaration = self.declare(result)
        return sequence(
            [*steps, lambda state: function.run(state) and None, *copies_back, declaration, self.mix(value)]
        )

    def function(self, size):
        qualifiers = self.dice.choices(["in", "in", "out", "inout"], k=self.dice.randint(1, 3))
        parameters = [(qualifier, self.new_variable(self.chance(0.4))) for qualifier in qualifiers]
        function = Function(f"f{next(self.names)}", parameters, f"s{next(self.names)}" if self.chance(0.4) else "")
        texts = [f"{qualifier} {parameter.type} {parameter.text}" for qualifier, parameter in parameters]
        texts += [f"usampler2D {function.sampler}"] if function.sampler else []
        with self.braces(f"uint {function.name}({', '.join(texts)})"):
            steps = [self.assign(parameter, self.any()) for qualifier, parameter in parameters if qualifier == "out"]
            self.scope += [parameter for _, parameter in parameters]
            self.assignable += [parameter for _, parameter in parameters]
            self.places += [places.sampler_parameter(function.sampler)] * 2 if function.sampler else []
            function.run = sequence([*steps, self.block(size), self.leave()])
        self.functions.append(function)

    def array(self, name, lengths, text=None):
        """Fills an array that is already declared, and makes it a place."""
        counters = [f"k{axis}" for axis in range(len(lengths))]
        heads = "".join(f"for (uint {k} = 0u; {k} < {length}u; {k}++) " for k, length in zip(counters, lengths))
        place = places.variable_array(name, lengths, text)
        self.emit(f"{heads}{place.read_text.format(*counters)} = salt + {' + '.join(counters)};")
        self.places += [place] * 2
        cells = list(itertools.product(*map(range, lengths)))
        return lambda state: state.__setitem__(name, {cell: (state["salt"] + sum(cell)) & MASK for cell in cells})

    def local_array(self):
        name = f"a{next(self.names)}"
        lengths = [self.dice.randint(2, 8)] if self.chance(0.7) else [self.dice.randint(2, 3) for _ in range(2)]
        if lengths[-1] <= 4 and self.chance(0.4):
            self.emit(f"uvec{lengths[-1]} {name}{''.join(f'[{length}]' for length in lengths[:-1])};")
        else:
            self.emit(f"uint {name}[{self.number(lengths[0]).text}]{''.join(f'[{length}]' for length in lengths[1:])};")
        return sequence([self.array(name, lengths), self.access()])

    def new_value(self):
        value, declaration = self.declare(self.any() if self.chance(0.7) else literal(self.dice.randint(0, 4)))
        self.assignable.append(value)
        return declaration

    def statement(self, size):
        dice = self.dice
        if size > 1:
            forms = [
                lambda: self.loop(dice.choice([0, 0, 1, -2]), dice.randint(1, 3), lambda _: self.block(size)),
                lambda: self.branch(self.condition(), lambda: self.block(size)),
                lambda: self.branch(self.condition(), lambda: self.block(size // 2), lambda: self.block(size // 2)),
                lambda: self.switch(size),
            ]
            return dice.choice([forms[0], *forms])()
        forms = [self.access] * 6 + [self.new_value, self.local_array, lambda: self.branch(self.condition(), self.jump)]
        forms += [lambda: undefined.write(self)] * 4 if self.follows_values else []
        forms += [self.call] * 3 if self.functions else []
        forms += [lambda: self.assign(dice.choice(self.assignable), self.any())] * 2 if self.assignable else []
        return dice.choice(forms)()

    def block(self, size):
        """About `size` simple statements."""
        steps = []
        while size > 0 or not steps:
            part = self.dice.randint(2, size) if size > 1 and self.depth < 4 and self.chance(0.45) else 1
            steps.append(self.statement(part))
            size -= part
        return sequence(steps)
