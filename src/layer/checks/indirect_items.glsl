// The inputs of acceleration-structure builds and of copies.
#include "layer/state/resources/structure_table.h"

struct Items {
    uvec2 items, copy, tally, vertices, transform;
    uint first, end, stride, geometry, details[8];
};
layout(buffer_reference) readonly buffer ItemsJob { uvec4 header; Items task; };
layout(buffer_reference) buffer Tally { uvec2 source, destination; uint flags, job_count, finished, sums[3]; };

Items work;
uvec3 sums = uvec3(0); // As STRUCTURE_SUMS describes them.
shared uint group_sums[3];

uint scramble(uint place, uint value)
{
    uint mixed = (place * 0x9E3779B1 ^ work.geometry * 0x85EBCA6B ^ value) * 0xC2B2AE35 + 1;
    return (mixed ^ mixed >> 15) * 0x27D4EB2F ^ mixed >> 13;
}

void note_activity(uint item, bool is_inactive)
{
    sums.yz += is_inactive ? uvec2(scramble(item, 0), 1) : uvec2(0);
}

// Of 2 or 4 bytes.
uint number_at(uvec2 address, uint size)
{
    uint word = Words(uvec2(address.x & ~3, address.y)).at[0];
    return size == 2 ? word >> address.x % 4 * 8 & 0xFFFF : word;
}

bool is_nan(uint bits, uint size)
{
    return size == 2 ? (bits & 0x7FFF) > 0x7C00 : (bits & 0x7FFFFFFF) > 0x7F800000;
}

// Each row is scaled first, so that a very small model is not taken for a flat one.
bool is_invertible(Words matrix)
{
    mat3 rows;
    for (uint i = 0; i < 3; i++) {
        vec3 row = uintBitsToFloat(uvec3(pair_at(matrix, 4 * i), matrix.at[4 * i + 2]));
        float largest = max(abs(row.x), max(abs(row.y), abs(row.z)));
        rows[i] = largest > 0 ? row / largest : vec3(0);
    }
    precise float volume = dot(rows[0], rows[1].yzx * rows[2].zxy - rows[1].zxy * rows[2].yzx);
    return volume != 0 && !is_nan(floatBitsToUint(volume), 4);
}

// ---- Triangles ----

uvec3 indices_of(uint triangle)
{
    uint size = work.details[0];
    uvec3 indices = 3 * triangle + uvec3(0, 1, 2);
    for (uint i = 0; i < 3; i++)
        indices[i] = size == 0 ? indices[i] : number_at(size == 0 ? job : element(work.items, indices[i], size), size);
    return indices;
}

bool fits(uvec3 indices)
{
    uint first_vertex = work.details[1], max_vertex = work.details[2];
    return first_vertex <= max_vertex && max(indices.x, max(indices.y, indices.z)) <= max_vertex - first_vertex;
}

// A triangle with a bad index is given one corner three times, and so cannot be hit.
uvec3 harmless(uvec3 indices)
{
    return fits(indices) ? indices : uvec3(0);
}

void copy_indices(uint triangle, uvec3 own)
{
    Words copy = Words(work.copy);
    if (work.details[0] == 4) {
        for (uint i = 0; i < 3; i++)
            copy.at[3 * triangle + i] = own[i];
    } else if (triangle % 2 == 0) { // Two triangles share three words.
        uvec3 next = harmless(indices_of(min(triangle + 1, work.end - 1)));
        copy.at[3 * triangle / 2] = own.x | own.y << 16;
        copy.at[3 * triangle / 2 + 1] = own.z | next.x << 16;
        copy.at[3 * triangle / 2 + 2] = next.y | next.z << 16;
    }
}

void check_triangle(uint triangle)
{
    uvec3 indices = indices_of(triangle);
    uint highest = max(indices.x, max(indices.y, indices.z)), size = work.details[3];
    bool is_bad = !fits(indices);
    forbid_data(DATA_INDEX, is_bad && work.details[0] != 0, triangle, uvec4(highest, work.details[1], work.geometry, work.details[2]));
    bool is_inactive = false;
    for (uint i = 0; i < 3; i++) {
        sums.x += scramble(3 * triangle + i, indices[i]);
        bool reads = size != 0 && !is_bad;
        uint x = number_at(reads ? element(work.vertices, work.details[1] + indices[i], work.stride) : job, size);
        is_inactive = is_inactive || (reads && is_nan(x, size));
    }
    note_activity(triangle, is_inactive);
    if (work.copy != uvec2(0))
        copy_indices(triangle, harmless(indices));
}

// ---- Boxes and instances ----

void check_box(uint box)
{
    Words bounds = Words(element(work.items, box, work.stride));
    bool is_inactive = is_nan(bounds.at[0], 4);
    note_activity(box, is_inactive);
    for (uint axis = 0; axis < 3; axis++) {
        uint low = bounds.at[axis], high = bounds.at[3 + axis];
        bool is_reversed = uintBitsToFloat(low) > uintBitsToFloat(high);
        forbid_data(DATA_BOX + axis, is_reversed && !is_inactive, box, uvec4(low, high, work.geometry, 0));
    }
}

// The STRUCTURE flags of the structure at an address, or all ones if there is none.
uint structure_flags(uvec2 address)
{
    Words table = words_if(list.structures != uvec2(0), list.structures);
    for (uint probe = 0; probe < STRUCTURE_PROBES; probe++) {
        uint slot = (STRUCTURE_HOME(address.x, address.y) + probe) % STRUCTURE_SLOTS * STRUCTURE_WORDS;
        slot = list.structures != uvec2(0) ? slot : 0;
        uvec2 held = pair_at(table, slot + STRUCTURE_ADDRESS);
        uint from_host = table.at[slot + STRUCTURE_HOST_FLAGS];
        if (held == address)
            return from_host != 0 ? from_host : table.at[slot + STRUCTURE_FLAGS];
        if (held == uvec2(0))
            break;
    }
    return ~0;
}

bool has_bad_reference(uint instance, uvec2 reference)
{
    uint flags = list.structures != uvec2(0) && reference != uvec2(0) ? structure_flags(reference) : STRUCTURE_BUILT;
    uint rule = flags == ~0                        ? DATA_REFERENCE_UNKNOWN
                : (flags & STRUCTURE_DESTROYED) != 0 ? DATA_REFERENCE_DESTROYED
                : (flags & STRUCTURE_TOP_LEVEL) != 0 ? DATA_REFERENCE_TOP_LEVEL
                                                     : DATA_REFERENCE_UNBUILT;
    return forbid_data(rule, flags != STRUCTURE_BUILT, instance, reference.xyxy);
}

// A bad one becomes inactive. The copy is a plain array, even of instances that were given by pointers.
void check_instance(uint instance)
{
    const uint WORDS = 16, REFERENCE = 14;
    uvec2 address = element(work.items, instance, work.stride);
    bool is_readable = true;
    if (work.details[0] != 0) {
        address = pair_at(Words(address), 0);
        is_readable = !forbid_data(DATA_POINTER_ALIGNMENT, address.x % 16 != 0, instance, address.xyxy) &&
                      !forbid_data(DATA_POINTER_WILD, !is_in_buffer(address, uvec2(4 * WORDS, 0)), instance, address.xyxy);
    }
    Words words = words_if(is_readable, address);
    uvec2 reference = is_readable ? pair_at(words, REFERENCE) : uvec2(0);
    bool is_active = reference != uvec2(0);
    bool is_bad = has_bad_reference(instance, reference) || !is_readable;
    forbid_data(DATA_INSTANCE_TRANSFORM, is_active && !is_invertible(words), instance, uvec4(0));
    note_activity(instance, !is_active);
    for (uint i = 0; i < WORDS && work.copy != uvec2(0); i++)
        Words(element(work.copy, instance, 4 * WORDS)).at[i] = is_bad ? 0 : words.at[i];
}

// By the last job of a build to finish.
void finish_build(Tally tally)
{
    uvec3 total = uvec3(atomicExchange(tally.sums[0], 0), atomicExchange(tally.sums[1], 0), atomicExchange(tally.sums[2], 0));
    atomicExchange(tally.finished, 0);
    Words source = words_if(tally.source != uvec2(0), tally.source);
    uvec3 before = uvec3(pair_at(source, STRUCTURE_SUMS), source.at[STRUCTURE_SUMS + 2]);
    bool is_known = tally.source != uvec2(0) && source.at[STRUCTURE_HOST_FLAGS] == 0 && source.at[STRUCTURE_FLAGS] != 0;
    uvec4 counts = uvec4(before.z, total.z, 0, 0);
    forbid_data(DATA_UPDATE_INDICES, is_known && total.x != before.x, 0, counts);
    forbid_data(total.z > before.z ? DATA_UPDATE_DEACTIVATES : DATA_UPDATE_ACTIVATES, is_known && total.yz != before.yz, 0, counts);
    if (tally.destination == uvec2(0))
        return;
    Words destination = Words(tally.destination);
    destination.at[STRUCTURE_FLAGS] = tally.flags;
    for (uint i = 0; i < 3; i++)
        destination.at[STRUCTURE_SUMS + i] = is_known ? before[i] : total[i];
}

void add_to_build()
{
    uint lane = gl_LocalInvocationIndex;
    if (lane < 3)
        group_sums[lane] = 0;
    barrier();
    for (uint i = 0; i < 3; i++)
        atomicAdd(group_sums[i], sums[i]);
    barrier();
    if (lane != 0 || work.tally == uvec2(0))
        return;
    Tally tally = Tally(work.tally != uvec2(0) ? work.tally : job);
    for (uint i = 0; i < 3; i++)
        atomicAdd(tally.sums[i], group_sums[i]);
    memoryBarrierBuffer();
    if (atomicAdd(tally.finished, 1) == tally.job_count - 1) {
        memoryBarrierBuffer();
        finish_build(tally);
    }
}

// ---- Copies ----

// A bad one copies nothing, from and to an address that is sound.
void copy_command(uint copy, Words command, uint words, uint address_words, uint first_size_word)
{
    for (uint i = 0; i < words; i++) {
        uint harmless_word = i < address_words ? work.copy[i % 2] : i >= first_size_word ? 0 : command.at[i];
        Words(element(work.copy, copy, 4 * words)).at[i] = broken_key != 0 ? harmless_word : command.at[i];
    }
}

void check_copy(uint copy)
{
    Words command = Words(element(work.items, copy, work.stride));
    uvec2 size = pair_at(command, 4);
    for (uint i = 0; i < 3; i++)
        forbid_data(DATA_COPY_ALIGNMENT + i, command.at[2 * i] % 4 != 0, copy, pair_at(command, 2 * i).xyxy);
    for (uint i = 0; i < 2; i++) {
        uvec2 address = pair_at(command, 2 * i);
        forbid_data(DATA_COPY_WILD + i, size != uvec2(0) && !is_in_buffer(address, size), copy, uvec4(address, size));
    }
    copy_command(copy, command, 6, 4, 4);
}

void check_upload(uint copy)
{
    const uint PITCHES = 2, LEVEL = 5, OFFSET = 8, EXTENT = 11;
    Words command = Words(element(work.items, copy, work.stride));
    uvec2 address = pair_at(command, 0);
    bool is_empty = min(command.at[EXTENT], min(command.at[EXTENT + 1], command.at[EXTENT + 2])) == 0;
    uint alignment = work.details[3], rest = (address.y % alignment * ((0 - alignment) % alignment) + address.x % alignment) % alignment;
    forbid_data(DATA_UPLOAD_WILD, !is_empty && !is_in_buffer(address, uvec2(1, 0)), copy, address.xyxy);
    forbid_data(DATA_UPLOAD_ALIGNMENT, rest != 0, copy, uvec4(address, 0, alignment));
    for (uint axis = 0; axis < 3; axis++) {
        uint offset = command.at[OFFSET + axis], extent = command.at[EXTENT + axis], pitch = axis < 2 ? command.at[PITCHES + axis] : 0;
        uint room = max(work.details[axis] >> min(command.at[LEVEL], 31), 1);
        forbid_data(DATA_UPLOAD_PITCH + axis, pitch != 0 && pitch < extent, copy, uvec4(pitch, 0, 0, extent));
        forbid_data(DATA_UPLOAD_EXTENT + axis, work.details[axis] != 0 && (offset > room || extent > room - offset), copy, uvec4(offset, extent, 0, room));
    }
    copy_command(copy, command, 14, 2, OFFSET);
}

void check_depth(uint texel)
{
    uint x = texel % work.details[0], row = texel / work.details[0], y = row % work.details[1], layer = row / work.details[1];
    uint bits = Words(work.items).at[(layer * work.details[3] + y) * work.details[2] + x];
    forbid_data(DATA_DEPTH + work.details[4], bits > floatBitsToUint(1) && bits != 0x80000000, layer, uvec4(bits, x, y, work.geometry));
}

void check_item(uint item)
{
    switch (Job(job).task) {
    case TASK_TRIANGLES: check_triangle(item); break;
    case TASK_BOXES: check_box(item); break;
    case TASK_INSTANCES: check_instance(item); break;
    case TASK_COPIES: check_copy(item); break;
    case TASK_UPLOADS: check_upload(item); break;
    case TASK_DEPTHS: check_depth(item); break;
    }
}

void check_items()
{
    work = ItemsJob(job).task;
    for (uint item = work.first + gl_LocalInvocationIndex; item < work.end; item += gl_WorkGroupSize.x) {
        check_item(item);
        if (broken_key != 0)
            write_log();
    }
    bool has_transform = work.transform != uvec2(0) && work.first == 0 && gl_LocalInvocationIndex == 1;
    forbid_data(DATA_GEOMETRY_TRANSFORM, has_transform && !is_invertible(words_if(has_transform, work.transform)), 0, uvec4(work.geometry));
    add_to_build();
    if (broken_key != 0)
        write_log();
}
