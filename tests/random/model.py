"""What one invocation should do. Each part of a program is GLSL text and a Python function of this state."""

MASK = 0xFFFFFFFF
SIDE = 3
INVOCATIONS = SIDE * SIDE
SUM_WORDS = 8


def signed(bits):
    return bits - (bits >> 31 << 32)


class Invocation(dict):
    """Maps each variable's name to its bits, or to a list of them. Names are unique in a program."""

    def __init__(self, variables):
        super().__init__(variables)
        self.hash = 1
        self.hash_is_known = True
        self.sums = [0] * SUM_WORDS
        self.faults = {}  # By line and kind: the indices that a report may give, with None for any.

    def mix(self, value):
        self.hash = (self.hash * 31 + value) & MASK

    def fault(self, line, kind, index=None):
        """Returns what a faulty read gives."""
        self.faults.setdefault((line, kind), set()).add(index)
        return 0


class Discarded(Exception):
    pass
