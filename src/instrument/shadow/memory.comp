// The routines behind the checks on device memory. Those that a module needs are linked into it.
// layer/state/memory/layout.h describes the structures. An address of 0 means that there is nothing to check.
// lavapipe may run a load that no lane reaches, so even those have addresses that can be read.
// A driver copies a routine to every access, and its time grows faster than that code, so loops stay rolled.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_GOOGLE_include_directive : require
#include "sites/tracking.h"

struct Transfer { uint64_t start, end; uint other, conflicts; };
struct Range { uint64_t start, reach, shadow; };
layout(buffer_reference) readonly buffer Execution {
    uvec4 head;
    uint visible[QUEUE_SLOTS], finished[QUEUE_SLOTS];
    uint64_t ranges;
    uint buffer_count, poisoned_count;
    Transfer transfers[COMMAND_TRANSFERS];
    uint64_t blank;
};
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Ranges { Range at[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Word { uint value; };
layout(buffer_reference) buffer Cells { uint64_t write, read; };
layout(buffer_reference) readonly buffer View { uint64_t image; uint levels, layers; };
layout(buffer_reference) buffer Image {
    uvec4 size;
    uint64_t shadow;
    uint event_count, is_storage, stored[IMAGE_LEVELS];
    uvec4 events[IMAGE_EVENTS];
};

// Of an execution's head.
#define SERIAL head.x
#define QUEUE head.y
#define TRANSFER_COUNT head.z
#define FLAGS head.w

#define EXECUTION Execution(pack64(execution))
#define RANGES Ranges(EXECUTION.ranges).at
#define NONE 0xFFFFFFFFu
#define FOUND RANGES[found != NONE ? found : 0]

// ---- Buffers ----

uvec2 place_in_range(const uvec2 start, const uint range, const uint offset, const uint size)
{
    bool fits = pack64(start) != 0 && offset <= range && size <= range - offset;
    return unpack32(fits ? pack64(start) + offset : 0ul);
}

// Of `count` ranges from `first`: the last that starts at or below `address`, if those up to it reach `end`.
uint find_range(const uvec2 execution, const uint first, const uint count, const uint64_t address, const uint64_t end)
{
    uint low = first, high = first + count;
    uint64_t ranges = EXECUTION.ranges, reach = 0;
    [[dont_unroll]] while (low < high) {
        uint middle = (low + high) / 2;
        Range range = Ranges(ranges).at[middle];
        bool is_below = range.start <= address;
        reach = mix(reach, range.reach, is_below);
        low = mix(low, middle + 1, is_below);
        high = mix(middle, high, is_below);
    }
    return mix(NONE, low - 1, low != first && reach >= end);
}

uint find_buffer(const uvec2 execution, const uint64_t start, const uint64_t end)
{
    return start <= end ? find_range(execution, 0, EXECUTION.buffer_count, start, end) : NONE;
}

bool is_in_neighbor(const uvec2 execution, const uvec2 base, const uvec2 address, const uint size)
{
    uint64_t from = pack64(base), start = pack64(address), end = start + size;
    return find_buffer(execution, min(from, start), max(from, end)) == NONE &&
           find_buffer(execution, from, from) != NONE && find_buffer(execution, start, end) != NONE;
}

bool is_poisoned(const uvec2 execution, const uvec2 address, const uint size)
{
    uint64_t start = pack64(address);
    return find_range(execution, EXECUTION.buffer_count, EXECUTION.poisoned_count, start + size - 1, start + 1) != NONE;
}

// Bit N: nothing has written the Nth word from the one that holds `address`. An atomic has replaced its own.
uint unwritten_words(const uvec2 execution, const uvec2 address, const uint size, const bool is_replaced)
{
    uint64_t first = pack64(address) & ~3ul, end = (pack64(address) + size + 3) & ~3ul;
    uint found = find_buffer(execution, first, end);
    if (found == NONE)
        return 0;
    uint64_t start = FOUND.start, reach = FOUND.reach, matches = 0;
    [[dont_unroll]] for (uint i = 0; i < min(uint(end - first) / 4, 32u) + 2; i++) {
        uint64_t place = first + 4 * i - 4;
        bool is_inside = found != NONE && place >= start && place + 4 <= reach;
        if (Word(is_inside ? place : pack64(execution)).value == POISON_WORD && is_inside ||
            is_replaced && place >= first && place < end)
            matches |= 1ul << i;
    }
    return uint(matches >> 1 & (reach - start <= POISON_LONE_BYTES ? ~0ul : matches | matches >> 2));
}

// What to add to a word's address times SHADOW_BYTES / 4 to reach its cells.
uvec2 find_shadow(const uvec2 execution, const uvec2 address, const uint size)
{
    uint found = find_buffer(execution, pack64(address), pack64(address) + size);
    return unpack32(found != NONE ? FOUND.shadow : 0ul);
}

// ---- Races ----

// The OTHER bits and the serial of the access in a cell, if nothing orders it with one's own.
uint judge(const uvec2 execution, const uvec4 head, const uvec2 cell, const bool is_write, const uint own, const uint mode)
{
    uint serial = cell.y >> CELL_SERIAL_SHIFT, queue = cell.x >> CELL_QUEUE_SHIFT & QUEUE_SLOTS - 1;
    uint other = serial | (is_write ? OTHER_WRITES : 0), differences = cell.x ^ own, several = is_write ? 0 : cell.y;
    bool is_unordered = false;
    if (serial == SERIAL) {
        bool is_same_group = (differences & CELL_GROUP | several & CELL_SEVERAL_GROUPS) == 0;
        bool is_same_phase = (differences & CELL_PHASE) == 0 && (own & CELL_PHASE) != CELL_PHASE;
        bool is_another = (differences & CELL_LOCAL | several & CELL_SEVERAL_INVOCATIONS) != 0;
        bool is_same_stage = (mode & RACE_HAS_STAGES) == 0 || differences >> CELL_STAGE_SHIFT == 0;
        is_unordered = (mode & RACE_HAS_ACQUIRED) == 0 && is_same_stage && (!is_same_group || is_same_phase && is_another);
        other |= OTHER_IN_COMMAND | (is_same_group ? OTHER_IN_GROUP : 0);
    } else if (serial != 0) {
        is_unordered = serial >= (is_write ? EXECUTION.visible[queue] : EXECUTION.finished[queue]);
        other |= queue != QUEUE ? OTHER_IN_ANOTHER_QUEUE : 0;
    }
    bool may_conflict = (cell.x & own & CELL_BYTES) != 0 && (cell.x & own & CELL_ATOMIC) == 0;
    return is_unordered && may_conflict && (mode & RACE_IS_INTERLOCKED) == 0 ? other : 0;
}

// A cell stands for all the readers of one command, and changes at most a few times, so most reads store nothing.
uvec2 add_reader(const uvec4 head, const uvec2 cell, const uint own)
{
    uint differences = cell.x ^ own;
    uvec2 merged = uvec2(cell.x & (own | ~CELL_BYTES) | own & CELL_ATOMIC, cell.y);
    if (cell.y >> CELL_SERIAL_SHIFT != SERIAL)
        return uvec2(own, SERIAL << CELL_SERIAL_SHIFT);
    if ((cell.x & own & CELL_BYTES) == 0 || (cell.y & CELL_SEVERAL_GROUPS) != 0)
        return cell;
    if ((differences & CELL_GROUP) != 0)
        return merged | uvec2(0, CELL_SEVERAL_GROUPS);
    if ((differences & CELL_PHASE) != 0)
        return uvec2(own, SERIAL << CELL_SERIAL_SHIFT);
    return (differences & CELL_LOCAL) != 0 ? merged | uvec2(0, CELL_SEVERAL_INVOCATIONS) : cell;
}

// These two return what judge() does, and the low word of the other's cell.
uvec2 read_word(const uvec2 execution, const uvec4 head, const uint64_t cells, const uint own, const uint mode)
{
    uvec2 writer = unpack32(Cells(cells).write), readers = unpack32(Cells(cells).read);
    uvec2 updated = add_reader(head, readers, own);
    if (updated != readers && (mode & RACE_HAS_ACQUIRED) == 0)
        Cells(cells).read = pack64(updated);
    return uvec2(judge(execution, head, writer, true, own, mode), writer.x);
}

uvec2 write_word(const uvec2 execution, const uvec4 head, const uint64_t cells, const uint own, const uint mode, const uint value)
{
    uvec2 mine = uvec2(own, SERIAL << CELL_SERIAL_SHIFT | value * 0x9E3779B1u >> 32 - CELL_SERIAL_SHIFT);
    uvec2 writer = unpack32(atomicExchange(Cells(cells).write, pack64(mine)));
    uvec2 readers = unpack32(atomicOr(Cells(cells).read, 0ul));
    bool is_same_value = (writer.y ^ mine.y) << 32 - CELL_SERIAL_SHIFT == 0 && ((writer.x | own) & CELL_ATOMIC) == 0;
    uint other = is_same_value ? 0 : judge(execution, head, writer, true, own, mode);
    return other != 0 ? uvec2(other, writer.x) : uvec2(judge(execution, head, readers, false, own, mode), readers.x);
}

// The OTHER bits and the serial of a transfer command that conflicts with these bytes, or 0.
uint find_transfer(const uvec2 execution, const uint count, const uint64_t start, const uint size, const uint conflicts)
{
    uint found = 0;
    [[dont_unroll]] for (uint i = 0; i < count; i++) {
        Transfer transfer = EXECUTION.transfers[i];
        if (all(bvec3(start < transfer.end, start + size > transfer.start, (transfer.conflicts & conflicts) != 0)))
            found = transfer.other;
    }
    return found;
}

// Makes a routine for reads and one for writes. A write has at most 16 bytes, whose words are `values`.
#define FIND_RACE(name, conflicts, visit_word)                                                                         \
    uvec2 name(const uvec2 execution, const uvec4 head, const uvec2 address, const uvec2 shadow, const uvec2 span,     \
               const uint identity, const uint mode, const uvec4 values)                                               \
    {                                                                                                                  \
        bool is_followed = all(bvec2(pack64(address) != 0, SERIAL != 0));                                              \
        uint64_t start = pack64(address) + span.x;                                                                     \
        uvec2 found = uvec2(find_transfer(execution, mix(0, TRANSFER_COUNT, is_followed), start, span.y, conflicts), 0); \
        uint skipped = uint(start) & 3, end = mix(0, skipped + span.y, all(bvec2(is_followed, pack64(shadow) != 0)));  \
        uint64_t first = mix(pack64(execution), pack64(shadow) + (start - skipped) * (SHADOW_BYTES / 4), end != 0);    \
        [[dont_unroll]] for (uint word = 0; 4 * word < end; word++) {                                                  \
            uint bytes = (1u << min(end - 4 * word, 4u)) - mix(1u, 1u << skipped, word == 0);                          \
            uint own = identity | bytes | QUEUE << CELL_QUEUE_SHIFT;                                                   \
            uint64_t cells = first + word * SHADOW_BYTES;                                                              \
            found = mix(found, visit_word, bvec2(found.x == 0));                                                       \
        }                                                                                                              \
        return found;                                                                                                  \
    }
FIND_RACE(find_read_race, CONFLICTS_WITH_READS, read_word(execution, head, cells, own, mode))
FIND_RACE(find_write_race, CONFLICTS_WITH_WRITES, write_word(execution, head, cells, own, mode, values[min(word, 3u)]))

// ---- Images. A target is a view's address plus its descriptor's layout. The blank view has no levels. ----

#define VIEW View(pack64(target) & ~15ul)
#define IMAGE Image(VIEW.image)

uvec2 blank_view(const uvec2 execution)
{
    return unpack32(EXECUTION.blank + LAYOUT_UNKNOWN);
}

// The first and the past-the-end level of the image, then the same of its layers. `chosen` has a level and a layer of
// the view, or NONE for any.
uvec4 region_of(const uvec2 target, const uvec2 chosen)
{
    uvec2 first = uvec2(VIEW.levels, VIEW.layers) & 0xFFFF, count = uvec2(VIEW.levels, VIEW.layers) >> 16;
    bvec2 is_one = lessThan(chosen, count);
    first += mix(uvec2(0), chosen, is_one);
    return uvec4(first, first + mix(count, uvec2(1), is_one)).xzyw;
}

// The latest event before the command that leaves all of a region in a bad state, unless a later one leaves a part of
// it in a good one. Returns its state and its serial, or zeros.
uvec2 find_bad_event(const uvec2 target, const uvec4 head, const uvec4 region, const uint shift, const uint good)
{
    uint count = IMAGE.event_count;
    for (uint age = 1; age <= min(count, IMAGE_EVENTS); age++) {
        uvec4 event = IMAGE.events[(count - age) % IMAGE_EVENTS];
        uvec4 covered = uvec4(event.z & 0xFFFF, event.z >> 16, event.w & 0xFFFF, event.w >> 16);
        uint state = event.y >> shift & 15;
        if (event.x > SERIAL || state == 0 || any(greaterThanEqual(uvec4(covered.xz, region.xz), uvec4(region.yw, covered.yw))))
            continue;
        if (state == good || state == LAYOUT_UNKNOWN)
            break;
        if (all(lessThanEqual(uvec4(covered.xz, region.yw), uvec4(region.xz, covered.yw))))
            return uvec2(state, event.x);
    }
    return uvec2(0);
}

// The layout that the region is in, if that is wrong.
uint wrong_layout(const uvec2 target, const uvec4 head, const uvec2 chosen)
{
    if (SERIAL == 0 || (FLAGS & SKIPS_IMAGES) != 0 || (target.x & 15) == LAYOUT_UNKNOWN)
        return 0;
    return find_bad_event(target, head, region_of(target, chosen), 0, target.x & 15).x;
}

bool is_unwritten_image(const uvec2 target, const uvec4 head, const uvec2 chosen)
{
    if (SERIAL == 0 || (FLAGS & SKIPS_IMAGES) != 0)
        return false;
    uvec4 region = region_of(target, chosen);
    uvec2 event = find_bad_event(target, head, region, CONTENTS_SHIFT, CONTENTS_WRITTEN);
    bool is_unwritten = event.x != 0;
    for (uint level = region.x; is_unwritten && level < min(region.y, IMAGE_LEVELS); level++)
        is_unwritten = atomicOr(IMAGE.stored[level], 0u) < event.y;
    return is_unwritten && ((FLAGS & UNSEEN_STORES) == 0 || IMAGE.is_storage == 0);
}

void note_image_store(const uvec2 target, const uvec4 head)
{
    uint serial = SERIAL != 0 && (FLAGS & SKIPS_IMAGES) == 0 ? SERIAL : NONE;
    for (uint level = 0; level < VIEW.levels >> 16; level++) {
        uint place = min((VIEW.levels & 0xFFFF) + level, IMAGE_LEVELS - 1);
        if (IMAGE.stored[place] < serial)
            atomicMax(IMAGE.stored[place], serial);
    }
}

uvec4 level_size(const uvec2 target, const uint level)
{
    return uvec4(max(IMAGE.size.xyz >> level, 1u), IMAGE.size.w);
}

// An address and a shadow for FIND_RACE. Its cells lie by level, layer, depth, row and column.
uvec4 find_texel(const uvec2 target, const uvec3 texel, const uvec2 chosen)
{
    if (IMAGE.shadow == 0 || any(greaterThanEqual(chosen, uvec2(VIEW.levels, VIEW.layers) >> 16)))
        return uvec4(0);
    uvec4 region = region_of(target, chosen), size = level_size(target, 0);
    uint64_t index = 0;
    for (uint level = 1; level <= region.x; size = level_size(target, level++))
        index += uint64_t(size.x * size.y) * size.z * size.w;
    index += (uint64_t(region.z * size.z + texel.z) * size.y + texel.y) * size.x + texel.x;
    uint64_t address = IMAGE.shadow + 4 * index;
    return all(lessThan(texel, size.xyz)) ? uvec4(unpack32(address), unpack32(IMAGE.shadow * -3ul)) : uvec4(0);
}

// The texel that a sample surely reads, in a view of one level; or one that is out of range.
uvec3 nearest_texel(const uvec2 target, const vec3 place)
{
    if (VIEW.levels >> 16 != 1 || !all(greaterThanEqual(place, vec3(0))) || !all(lessThan(place, vec3(1))))
        return uvec3(NONE);
    vec3 scaled = place * vec3(level_size(target, VIEW.levels & 0xFFFF).xyz);
    return any(greaterThan(abs(fract(scaled) - 0.5), vec3(0.49))) ? uvec3(NONE) : uvec3(scaled);
}

void main() {}
