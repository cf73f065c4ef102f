"""What a program can index. The resources are those of host.c."""

from dataclasses import dataclass
from typing import Callable

from layouts import Layout
from model import MASK, SUM_WORDS

FIRST_VALUE = 0x3F800000  # Of the counting buffers, whose words are thus also ordinary floats.
BLOCK_RANGE = 1000

DECLARATIONS = """
layout(set = 0, binding = 0) buffer Results { uint results[]; };
layout(set = 0, binding = 1) readonly buffer Inputs { uvec4 inputs[]; };
layout(set = 1, binding = 2) readonly buffer Buffers { uint words[]; } buffers[];
layout(set = 1, binding = 3) uniform usampler2D textures[4];
layout(set = 1, binding = 4) uniform utexture2D images[];
layout(set = 1, binding = 5) uniform sampler nearest;
layout(set = 1, binding = 6, r32ui) readonly uniform uimage2D storage_image;
layout(set = 1, binding = 7) uniform usamplerBuffer texels;
layout(set = 1, binding = 8, r32ui) uniform uimageBuffer sum_texels;
layout(set = 1, binding = 9) buffer Sums { uint sums[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Words { uint words[]; };
struct Record { uint m0, m1, m2, m3, m4; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Records { Record records[]; };
layout(push_constant) uniform Push { uvec2 address; uint choice; uint table[5]; } push;
"""


@dataclass
class Place:
    """Indices below `lengths` are safe. The texts are templates of the indices, and for a write of {value}."""

    lengths: list
    read_text: str = ""
    read: Callable = None  # Of the invocation, the line and the indices.
    write_text: str = ""
    write: Callable = None  # The value comes before the indices.
    needs_uniform_index: bool = False


def first_bad_index(indices, lengths):
    return next((index for index, length in zip(indices, lengths) if index >= length), None)


def variable_array(name, lengths, text=None):
    """The model keeps it as a dictionary by indices."""
    text = (text or name) + "[{}]" * len(lengths)

    def read(state, line, *indices):
        bad = first_bad_index(indices, lengths)
        return state[name][indices] if bad is None else state.fault(line, "array-bounds", bad)

    def write(state, line, value, *indices):
        read(state, line, *indices)
        if indices in state[name]:
            state[name][indices] = value

    return Place(lengths, text, read, f"{text} = {{value}}", write)


def list_of_values(text, values, **options):
    def read(state, line, index):
        return values(state)[index] if index < len(values(state)) else state.fault(line, "array-bounds", index)

    return Place([options.pop("length")], text, read, **options)


def block_path(dice, name, whole, safe_items, most_indices=2):
    """One way down from a buffer's array to a number."""
    text, start, steps, part = name, 0, [], whole
    while part.members or part.element:
        if part.members:
            member, offset, part = dice.choice(part.members)
            text, start = f"{text}.{member}", start + offset
            continue
        if not steps or (len(steps) < most_indices and dice.random() < 0.7):
            text += "[{}]"
            steps.append(part)
        else:
            index = dice.randrange(part.length)
            text, start = f"{text}[{index}]", start + index * part.stride
        part = part.element

    def read(state, line, *indices):
        offset = start + sum(index * step.stride for index, step in zip(indices, steps))
        if offset + 4 > BLOCK_RANGE:
            return state.fault(line, "buffer-bounds", offset if offset < 1 << 31 else None)
        bad = first_bad_index(indices, [step.length for step in steps])
        if bad is not None:
            state.fault(line, "array-bounds", bad)
            state.hash_is_known = False  # The access runs, and gives what the driver makes of it.
        return FIRST_VALUE + offset // 4

    text = f"floatBitsToUint({text})" if part.name == "float" else text
    return Place([safe_items, *(step.length for step in steps[1:])], text, read)


def block(dice, binding, storage):
    """Returns the declarations of a buffer that holds an array of a random type, places in it, and a family."""
    while True:
        layout = Layout(dice, dice.choice(["std140", "std430", "scalar"]), f"Part{binding}_")
        item = layout.any(2)
        fitting = BLOCK_RANGE // layout.array(item, 1).stride
        if fitting:
            break
    whole = layout.array(item, dice.choice([fitting, fitting + 2, dice.randint(1, fitting)]))
    safe_items, suffix = min(fitting, whole.length), whole.suffix
    if storage != "uniform" and dice.random() < 0.7:
        whole.length, safe_items, suffix = MASK + 1, fitting, f"[]{item.suffix}"
    head = f"layout(set = 1, binding = {binding}, {layout.qualifiers()}) {storage} Block{binding}"
    declarations = [*layout.declarations, f"{head} {{ {item.name} items{suffix}; }} block{binding};"]
    path = dice, f"block{binding}.items", whole, safe_items
    family = {place.read_text: place for place in (block_path(*path, most_indices=1) for _ in range(6))}
    return declarations, [block_path(*path) for _ in range(2)], list(family.values())


def read_buffers(state, line, element, index):
    if element >= 4:
        return state.fault(line, "descriptor-index", element)
    if element >= 2:
        return state.fault(line, "descriptor-destroyed" if element == 2 else "descriptor-unwritten")
    return FIRST_VALUE + 64 * element + index if index < (6, 10)[element] else state.fault(line, "buffer-bounds")


def read_texture(state, line, element, x=0, level=0):
    if element >= 3:
        return state.fault(line, *(["descriptor-unwritten"] if element == 3 else ["descriptor-index", element]))
    return 10 * (element + 1) + level if level < 2 and x < 4 >> level else state.fault(line, "texel-bounds")


def read_image(state, line, element):
    if element >= 2:
        return state.fault(line, *(["descriptor-mismatch"] if element == 2 else ["descriptor-index", element]))
    return 50 + element


def read_storage_image(state, line, x, y):
    return 70 if max(x, y) < 5 else state.fault(line, "texel-bounds")


def read_texel(state, line, index):
    return FIRST_VALUE + index if index < 7 else state.fault(line, "texel-bounds", index)


def read_pointer(state, line, index):
    return FIRST_VALUE + index if index < 12 else state.fault(line, "address-bounds")


def read_unaligned(state, line, step):
    return FIRST_VALUE if step == 0 else state.fault(line, "address-alignment")


def add_to_sums(kind):
    def write(state, line, value, index):
        if index < SUM_WORDS:
            state.sums[index] += value
        else:
            state.fault(line, kind)

    return write


RESOURCES = [
    Place([2, 6], "buffers[nonuniformEXT({})].words[{}]", read_buffers),
    Place([10], "buffers[1].words[{}]", lambda state, line, index: read_buffers(state, line, 1, index)),
    Place([2, 6], "buffers[{}].words[{}]", read_buffers, needs_uniform_index=True),
    Place([3], "textureLod(textures[nonuniformEXT({})], vec2(0.5), 0.0).x", read_texture),
    Place([3, 2, 2], "texelFetch(textures[nonuniformEXT({})], ivec2({}, 0), int({})).x", read_texture),
    Place([2], "textureLod(nonuniformEXT(usampler2D(images[nonuniformEXT({})], nearest)), vec2(0), 0.0).x", read_image),
    Place([5, 5], "imageLoad(storage_image, ivec2({}, {})).x", read_storage_image),
    Place([7], "texelFetch(texels, int({})).x", read_texel),
    Place([12], "Words(push.address).words[min(uint({}), 999u)]", read_pointer),
    Place([12], "Words(push.address + uvec2(4u * min(uint({}), 999u), 0)).words[0]", read_pointer),
    Place([1], "Words(push.address + uvec2(min(uint({}), 3u), 0)).words[0]", read_unaligned),
    Place([SUM_WORDS], write_text="atomicAdd(sums[{}], {value})", write=add_to_sums("buffer-bounds")),
    Place([SUM_WORDS], write_text="imageAtomicAdd(sum_texels, int({}), {value})", write=add_to_sums("texel-bounds")),
    list_of_values("push.table[{}]", lambda state: state["push.table"], length=5, needs_uniform_index=True),
    list_of_values("(uvec3(1, 2, 3) * id)[{}]", lambda state: [k * state["id"] for k in (1, 2, 3)], length=3),
    list_of_values("uint[](2, 3, 5, 7, 11, 13)[{}]", lambda _: [2, 3, 5, 7, 11, 13], length=6),
]


def family(length, text, read, members):
    """Places with one index, which lie a fixed distance apart. `read` takes the member after the index."""
    return [Place([length], text.replace("#", str(k)), lambda *given, k=k: read(*given, k)) for k in members]


def read_words(stride):
    return lambda state, line, index, member: read_pointer(state, line, stride * min(index, 99) + member)


def read_other_buffer(state, line, index, member):
    return read_buffers(state, line, min(index, 1) ^ 1, member)


def read_size(state, line, element, _):
    return 4 if read_texture(state, line, element) else 0


def read_shifted_texel(state, line, index, member):
    return read_storage_image(state, line, min(index, 9) + member, 0)


FAMILIES = [
    family(2, "buffers[nonuniformEXT({})].words[#]", read_buffers, range(6)),
    family(1, "buffers[nonuniformEXT(min(uint({}), 1u) ^ 1u)].words[#]", read_other_buffer, range(3, 10)),
    family(2, "Records(push.address).records[min(uint({}), 99u)].m#", read_words(5), range(5)),
    family(8, "Words(push.address + uvec2(4u * min(uint({}), 99u), 0)).words[#]", read_words(1), range(5)),
    [
        *family(3, "uint(textureSize(textures[nonuniformEXT({})], 0).x)", read_size, [0]),
        *family(3, "texelFetch(textures[nonuniformEXT({})], ivec2(#, 0), 0).x", read_texture, range(3)),
    ],
    family(3, "imageLoad(storage_image, ivec2(min(uint({}), 9u) + #u, 0)).x", read_shifted_texel, range(3)),
]


def sampler_parameter(name):
    """The model keeps the element of `textures` that was passed."""
    text = f"texelFetch({name}, ivec2({{}}, 1), 0).x"
    return Place([4], text, lambda state, line, x: read_texture(state, line, state[name], x))
