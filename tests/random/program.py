"""A whole random program, and inputs for it whose outcome the model predicts."""

import contextlib
import random
from collections import Counter, defaultdict

import places
import undefined
from expressions import EDGES, variable
from model import INVOCATIONS, MASK, SIDE, Discarded, Invocation
from statements import Writer, sequence

HEAD = """#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(constant_id = 0) const uint SPECIAL = 40u;
uint id, hash, risks, salt, first;
int second;"""

# A helper invocation repeats the work of its neighbour.
IDS = {
    "comp": "gl_LocalInvocationIndex",
    "frag": f"min(uint(gl_FragCoord.x), {SIDE - 1}u) + {SIDE}u * min(uint(gl_FragCoord.y), {SIDE - 1}u)",
    "vert": "uint(gl_VertexIndex)",
}
SEARCH_TRIES = 24


class Trial:
    """One run of all invocations."""

    def __init__(self, name, push, inputs, invocations):
        self.name, self.push, self.inputs, self.invocations = name, push, inputs, invocations

    def output(self):
        """With None for what is not predicted."""
        hashes = [each.hash if each.hash_is_known else None for each in self.invocations]
        return hashes + [sum(column) & MASK for column in zip(*(each.sums for each in self.invocations))]

    def faults(self):
        return Counter(fault for each in self.invocations for fault in each.faults)


class Program:
    def __init__(self, seed, follows_values=False):
        self.dice = dice = random.Random(seed)
        self.seed = seed
        self.stage = dice.choice(["comp", "comp", "comp", "frag", "frag", "vert"])
        self.name = f"{seed}.{self.stage}"
        self.constants = [dice.randint(1, 6), SIDE]
        writer = Writer(dice, self.constants[0], self.stage, follows_values)
        self.run = self.write(writer)
        self.text = "\n".join(writer.lines) + "\n"
        self.trials = self.choose_trials()

    def write_globals(self, writer):
        writer.lines += (HEAD + places.DECLARATIONS + undefined.DECLARATIONS).splitlines()
        for binding, storage in enumerate(["uniform", "readonly buffer"]):
            declarations, inside, family = places.block(self.dice, binding, storage)
            writer.lines += declarations
            writer.places += inside
            writer.families += [family] * 2
        writer.scope = [variable("first"), variable("second", True), variable("salt"), variable("id")]
        if self.stage == "comp":
            width = self.dice.choice([f"local_size_x = {SIDE}", "local_size_x_id = 1"])
            writer.emit(f"layout({width}, local_size_y = {SIDE}) in;")
            writer.scope += [variable("gl_LocalInvocationID.x"), variable("gl_LocalInvocationIndex")]

    def write_preparation(self, writer):
        length = self.dice.randint(2, 6)
        size = writer.number(length).text
        in_shared = self.stage == "comp" and writer.chance(0.6)
        writer.emit(f"shared uint common_array[{INVOCATIONS}][{size}];" if in_shared else f"uint common_array[{size}];")
        with writer.braces("void prepare()"):
            writer.emit(f"id = {IDS[self.stage]}; hash = 1u;")
            writer.emit("uvec4 given = inputs[id];")
            writer.emit("risks = given.x; salt = given.y; first = given.z; second = int(given.w);")
            row = "common_array[gl_LocalInvocationIndex]" if in_shared else None
            fill = writer.array("common_array", [length], row)
            filled = writer.places
        writer.places = filled
        return fill

    def write(self, writer):
        self.write_globals(writer)
        prepare = self.write_preparation(writer)
        for _ in range(self.dice.randint(0, 2)):
            writer.function(self.dice.randint(1, 3))
        writer.in_main = True
        with writer.braces("void main()"):
            writer.emit("prepare();" + " gl_PointSize = 1.0;" * (self.stage == "vert"))
            steps = [prepare, writer.block(self.dice.randint(4, 8))]
            steps += [writer.call()] if writer.functions else []
            return sequence([*steps, writer.access(), writer.leave()])

    def any_word(self):
        dice = self.dice
        return dice.choice([dice.randint(0, 8), dice.randint(-2, 14) & MASK, dice.choice(EDGES), dice.getrandbits(32)])

    def invoke(self, number, push, risks):
        """Returns new inputs, and what they lead to."""
        inputs = [risks, self.any_word(), self.any_word(), self.any_word()]
        state = Invocation(zip(["risks", "salt", "first", "second"], inputs))
        state.update({"id": number, "gl_LocalInvocationIndex": number, "gl_LocalInvocationID.x": number % SIDE})
        state.update({"push.choice": push[0], "push.table": push[1:]})
        with contextlib.suppress(Discarded):
            self.run(state)
        return inputs, state

    def search(self, number, push, wanted, risks):
        for attempt in range(SEARCH_TRIES):
            inputs, state = self.invoke(number, push, risks(attempt))
            if wanted(state):
                return inputs, state
        return None

    def clean_invocations(self, push):
        """They take their risks too, where that can be done without a fault."""
        return [
            self.search(number, push, lambda state: not state.faults, lambda tried: self.any_word() * (tried < 2))
            for number in range(INVOCATIONS)
        ]

    def choose_trials(self):
        """A clean one; then one with a single fault, if the search finds one; then one with any inputs."""
        dice, trials = self.dice, []
        for _ in range(SEARCH_TRIES):
            push = [self.any_word() for _ in range(6)]
            if all(runs := self.clean_invocations(push)):
                trials.append(Trial("clean", push, *zip(*runs)))
                number = dice.randrange(INVOCATIONS)
                runs[number] = self.search(
                    number, push, lambda state: len(state.faults) == 1, lambda _: dice.getrandbits(8)
                )
                trials += [Trial("planted", push, *zip(*runs))] if runs[number] else []
                break
        for name in ["wild", "wilder"]:
            push = [self.any_word() for _ in range(6)]
            runs = [
                self.invoke(number, push, dice.choice([MASK, dice.getrandbits(8)])) for number in range(INVOCATIONS)
            ]
            trials.append(Trial(name, push, *zip(*runs)))
        return trials

    def indices(self):
        """By line and kind, over all trials."""
        indices = defaultdict(set)
        for trial in self.trials:
            for each in trial.invocations:
                for fault, seen in each.faults.items():
                    indices[fault] |= seen
        return indices
