// Checks indirect arguments, one workgroup for each command. indirect_job.h describes its input, and
// <spvsan/layout.h> the log.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_GOOGLE_include_directive : require
#include "report/indirect_rules.h"

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint ROOT_SLOT = 15;
layout(constant_id = 1) const uint LOG_CAPACITY = 1;
layout(constant_id = 2) const uint LOG_COUNT_LIMIT = 1;
layout(constant_id = 3) const uint LOG_PROBE_LIMIT = 1;
layout(constant_id = 4) const uint RECORD_SEAL = 1;
const uint NO_LIMIT = 0xFFFFFFFF;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
struct Job {
    uvec2 arguments, count, source, copy;
    uint copied_words, command, identity, first_key, draw_count, stride, last_word, highest[INDIRECT_RULE_COUNT];
};
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Jobs { Job at[]; };
layout(buffer_reference) readonly buffer List { uint groups[3], job_count; uvec2 jobs, log; };
layout(buffer_reference) buffer Log { uint record_count, overflowed, reserved[2]; uvec4 rows[]; };
layout(push_constant) uniform Push { uvec2 slots[ROOT_SLOT + 1]; };

Job job;
Log log_;
shared bool failed;

// The first rule that this invocation has seen broken.
uint broken_rule = INDIRECT_RULE_COUNT;
uint broken_draw;
uvec4 operands;

void test(uint rule, bool is_broken, uvec3 values, uint draw)
{
    if (is_broken && job.highest[rule] != NO_LIMIT && broken_rule == INDIRECT_RULE_COUNT) {
        broken_rule = rule;
        broken_draw = draw;
        operands = uvec4(values, job.highest[rule]);
    }
}

void test_highest(uint rule, uint value, uint draw)
{
    test(rule, value > job.highest[rule], uvec3(value), draw);
}

bool product_exceeds(uvec3 factors, uint limit)
{
    uvec2 high;
    uint product;
    umulExtended(factors.x, factors.y, high.x, product);
    umulExtended(product, factors.z, high.y, product);
    return (high.x != 0 && factors.z != 0) || high.y != 0 || product > limit;
}

void test_draw(uint draw)
{
    uint words[INDIRECT_WORDS];
    for (uint i = 0; i < INDIRECT_WORDS; i++) {
        words[i] = Words(job.arguments).at[draw * job.stride + min(i, job.last_word)];
        test_highest(i, words[i], draw);
    }
    uvec3 first = uvec3(words[0], words[1], words[2]);
    test(INDIRECT_PRODUCT, product_exceeds(first, job.highest[INDIRECT_PRODUCT]), first, draw);
    uint end = first.x + first.z;
    test(INDIRECT_INDICES, (end < first.x || end > job.highest[INDIRECT_INDICES]) && min(first.x, first.y) != 0, first, draw);
}

bool claim(uint bucket, uint word, uint value)
{
    uint held = atomicCompSwap(log_.rows[bucket][word], 0, value);
    return held == 0 || held == value;
}

void write_log()
{
    uint key = job.first_key + broken_rule;
    uint hash = (key + job.identity * 0x10000) * 0x9E3779B1 >> 16;
    for (uint probe = 0; probe < LOG_PROBE_LIMIT; probe++) {
        uint bucket = (hash + probe) & (LOG_CAPACITY - 1);
        if (!claim(bucket, 0, job.identity) || !claim(bucket, 1, key))
            continue;
        if (log_.rows[bucket].z < LOG_COUNT_LIMIT && atomicAdd(log_.rows[bucket].z, 1) == 0) {
            uint row = LOG_CAPACITY + 4 * (atomicAdd(log_.record_count, 1) & (LOG_CAPACITY - 1));
            uint sum = bucket + key + job.command + broken_draw + operands.x + operands.y + operands.z + operands.w;
            log_.rows[row] = uvec4(bucket, key, job.command, RECORD_SEAL + sum);
            log_.rows[row + 1] = uvec4(broken_draw, 0, 0, 0);
            log_.rows[row + 2] = operands;
        }
        return;
    }
    log_.overflowed = 1;
}

void main()
{
    List list = List(slots[ROOT_SLOT]);
    uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint lane = gl_LocalInvocationIndex;
    if (number >= list.job_count)
        return;
    job = Jobs(list.jobs).at[number];
    log_ = Log(list.log);
    if (lane == 0)
        failed = false;
    barrier();

    // A driver may make a load that no invocation reaches, so neither address is ever null.
    bool has_count = job.count != uvec2(0);
    uint stored = Words(has_count ? job.count : list.jobs).at[0];
    uint count = has_count ? min(stored, job.draw_count) : job.draw_count;
    if (lane == 0) {
        test_highest(INDIRECT_COUNT, stored, 0);
        test_highest(INDIRECT_ROOM, count, 0);
    }
    for (uint draw = lane; draw < min(count, job.highest[INDIRECT_ROOM]); draw += gl_WorkGroupSize.x)
        test_draw(draw);
    if (broken_rule != INDIRECT_RULE_COUNT) {
        failed = true;
        write_log();
    }
    barrier();

    if (lane < job.copied_words) {
        bool has_source = job.source != uvec2(0);
        uint word = Words(has_source ? job.source : list.jobs).at[lane];
        Words(job.copy).at[lane] = failed && lane + 3 >= job.copied_words ? 0 : has_source ? word : 1;
    }
}
