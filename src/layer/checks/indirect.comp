// Checks data that commands read on the GPU, one workgroup for each job. indirect_job.h describes its input, and
// <spvsan/layout.h> the log and the address table.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_GOOGLE_include_directive : require
#include "layer/checks/indirect_tasks.h"
#include "report/indirect_rules.h"

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint ROOT_SLOT = 15;
layout(constant_id = 1) const uint LOG_CAPACITY = 1;
layout(constant_id = 2) const uint LOG_COUNT_LIMIT = 1;
layout(constant_id = 3) const uint LOG_PROBE_LIMIT = 1;
layout(constant_id = 4) const uint RECORD_SEAL = 1;
layout(constant_id = 5) const bool IS_FOR_ITEMS = false; // Most programs need only the smaller pipeline.

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference) readonly buffer Job { uint task, command, identity; };
layout(buffer_reference) buffer Log { uint record_count, overflowed, reserved[2]; uvec4 rows[]; };
layout(buffer_reference) readonly buffer Context { Log log; uint log_capacity, clock_ms; uvec2 addresses; };
layout(buffer_reference) readonly buffer List {
    uint groups[3], job_count;
    uvec2 jobs;
    Context context;
    uvec2 structures;
    uint table_alignment, stride_alignment, largest_stride;
};
layout(push_constant) uniform Push { uvec2 slots[ROOT_SLOT + 1]; };

List list;
uvec2 job;

// The first rule that this invocation has seen broken since it last wrote the log.
uint broken_key = 0;
uint broken_item;
uvec4 operands;

bool forbid(uint key, bool is_broken, uint item, uvec4 values)
{
    if (is_broken && broken_key == 0) {
        broken_key = key;
        broken_item = item;
        operands = values;
    }
    return is_broken;
}

bool forbid_data(uint rule, bool is_broken, uint item, uvec4 values)
{
    return forbid(DATA_FIRST_KEY + rule, is_broken, item, values);
}

bool claim(Log log, uint bucket, uint word, uint value)
{
    uint held = atomicCompSwap(log.rows[bucket][word], 0, value);
    return held == 0 || held == value;
}

void write_log()
{
    Log log = list.context.log;
    uint key = broken_key, identity = Job(job).identity, command = Job(job).command;
    uint hash = (key + identity * 0x10000) * 0x9E3779B1 >> 16;
    broken_key = 0;
    for (uint probe = 0; probe < LOG_PROBE_LIMIT; probe++) {
        uint bucket = (hash + probe) & (LOG_CAPACITY - 1);
        if (!claim(log, bucket, 0, identity) || !claim(log, bucket, 1, key))
            continue;
        if (log.rows[bucket].z < LOG_COUNT_LIMIT && atomicAdd(log.rows[bucket].z, 1) == 0) {
            uint row = LOG_CAPACITY + 4 * (atomicAdd(log.record_count, 1) & (LOG_CAPACITY - 1));
            uint sum = bucket + key + command + broken_item + operands.x + operands.y + operands.z + operands.w;
            log.rows[row] = uvec4(bucket, key, command, RECORD_SEAL + sum);
            log.rows[row + 1] = uvec4(broken_item, 0, 0, 0);
            log.rows[row + 2] = operands;
        }
        return;
    }
    log.overflowed = 1;
}

// ---- Addresses, without 64-bit integers ----

uvec2 add(uvec2 a, uvec2 b)
{
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 subtract(uvec2 a, uvec2 b)
{
    uint borrow, low = usubBorrow(a.x, b.x, borrow);
    return uvec2(low, a.y - b.y - borrow);
}

bool is_at_most(uvec2 a, uvec2 b)
{
    return a.y < b.y || (a.y == b.y && a.x <= b.x);
}

uvec2 element(uvec2 array, uint index, uint stride)
{
    uvec2 offset;
    umulExtended(index, stride, offset.y, offset.x);
    return add(array, offset);
}

// A driver may make a load that no invocation reaches, so an address that may be bad is replaced, and not branched over.
Words words_if(bool is_good, uvec2 address)
{
    return Words(is_good ? address : job);
}

uvec2 pair_at(Words words, uint place)
{
    return uvec2(words.at[place], words.at[place + 1]);
}

bool is_in_buffer(uvec2 address, uvec2 size)
{
    Words table = Words(list.context.addresses);
    uint run = table.at[table.at[(address.x >> 24 | address.y << 8) % (1 << 17)] + (address.x >> 12) % (1 << 12)];
    bool is_inside = false;
    for (uint range = run >> 10; range < (run >> 10) + run % (1 << 10); range++) {
        uvec2 offset = subtract(address, pair_at(table, 4 * range)), bytes = pair_at(table, 4 * range + 2);
        bool is_live = bytes.y >> 31 == 0;
        is_inside = is_inside || (is_live && is_at_most(offset, bytes) && is_at_most(size, subtract(bytes, offset)));
    }
    return is_inside && address != uvec2(0);
}

#include "layer/checks/indirect_arguments.glsl"
#include "layer/checks/indirect_items.glsl"

void main()
{
    list = List(slots[ROOT_SLOT]);
    uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (number >= list.job_count)
        return;
    job = element(list.jobs, number, INDIRECT_JOB_BYTES);
    if (IS_FOR_ITEMS)
        check_items();
    else
        check_arguments();
}
