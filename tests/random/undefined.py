"""Statements that make a value which may be undefined, carry it around, and use or drop it. The model of a vector is
the birth of each component: a line and a kind, or None."""

DECLARATIONS = """
uint idle;
uvec2 swapped(uvec2 given) { return given.yx; }
void spread(inout uvec2 given) { given.y += given.x; }
"""


def unwritten(writer, name):
    is_written = writer.condition()
    writer.emit(f"uvec2 {name}_source; {name}_source.x = salt; if ({is_written.text}) {name}_source.y = id;")
    line = writer.emit(f"uvec2 {name} = {name}_source;")
    return lambda state: [None, None if is_written.run(state) else (line, "local-uninitialized")]


def shifted(writer, name):
    amount = writer.nearly_below(32).cast(False)
    if not any(each.text in amount.text for each in writer.scope):  # The compiler would fold it.
        return unwritten(writer, name)
    line = writer.emit(f"uvec2 {name} = uvec2(salt << ({amount.text}), id);")
    return lambda state: [(line, "undefined-value") if amount.run(state) >= 32 else None, None]


def carry(writer, name):
    """Returns what the statement does to the births."""
    condition, index = writer.condition(), writer.below(2)
    forms = {
        "{v} = swapped({v});": lambda state, v: v[::-1],
        "spread({v});": lambda state, v: [v[0], v[1] or v[0]],
        "{v} = {v}.yy * 3u + 1u;": lambda state, v: [v[1], v[1]],
        "{v}[{i}] = id;": lambda state, v: [None if k == index.run(state) else v[k] for k in range(2)],
        "if ({c}) {v}.x = 5u;": lambda state, v: [None if condition.run(state) else v[0], v[1]],
        "{v} = mix({v}, uvec2(1), bvec2(false, {c}));": lambda state, v: [v[0], None if condition.run(state) else v[1]],
        "{v}.y &= uint({c}) * 0xFFu;": lambda state, v: [v[0], v[1] if condition.run(state) else None],
        "{{ uint row[2] = uint[]({v}.x, {v}.y); {v}.x = row[{i}]; }}": lambda state, v: [v[index.run(state)], v[1]],
    }
    text = writer.dice.choice(list(forms))
    writer.emit(text.format(v=name, c=condition.text, i=index.text))
    return forms[text]


def assertion(writer):
    fails = writer.condition()
    line = writer.emit(f'if ({fails.text} && risks != 0u) debugPrintfEXT("assert: %u", salt);')

    def run(state):
        if fails.run(state) and state["risks"]:
            state.fault(line, "assert")

    return run


def write(writer):
    if writer.chance(0.15):
        return assertion(writer)
    name = writer.new_variable(False).text
    born = writer.dice.choice([unwritten, shifted])(writer, name)
    steps = [carry(writer, name) for _ in range(writer.dice.randint(0, 4))]
    used = writer.dice.randrange(2)
    writer.emit(f"if (risks != 0u) if ({name}[{used}] == 7u) idle++;")

    def run(state):
        births = born(state)
        for step in steps:
            births = step(state, births)
        if births[used] and state["risks"]:
            state.fault(*births[used])

    return run
