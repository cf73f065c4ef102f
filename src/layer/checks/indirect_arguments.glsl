// The arguments of indirect draws, dispatches and traces.
const uint NO_LIMIT = 0xFFFFFFFF;
const uint TRACE_2_WORDS = 25;

struct Arguments {
    uvec2 arguments, count, source, copy;
    uint copied_words, first_key, draw_count, stride, last_word, highest[INDIRECT_RULE_COUNT];
};
layout(buffer_reference) readonly buffer ArgumentsJob { uvec4 header; Arguments task; };

Arguments given;
shared bool failed;

void test(uint rule, bool is_broken, uvec3 values, uint draw)
{
    uint highest = given.highest[rule];
    forbid(given.first_key + rule, is_broken && highest != NO_LIMIT, draw, uvec4(values, highest));
}

void test_highest(uint rule, uint value, uint draw)
{
    test(rule, value > given.highest[rule], uvec3(value), draw);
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
        words[i] = Words(given.arguments).at[draw * given.stride + min(i, given.last_word)];
        test_highest(i, words[i], draw);
    }
    uvec3 first = uvec3(words[0], words[1], words[2]);
    test(INDIRECT_PRODUCT, product_exceeds(first, given.highest[INDIRECT_PRODUCT]), first, draw);
    uint end = first.x + first.z;
    test(INDIRECT_INDICES, (end < first.x || end > given.highest[INDIRECT_INDICES]) && min(first.x, first.y) != 0, first, draw);
    test_highest(INDIRECT_DIVISOR, words[INDIRECT_WORDS - 1], draw);
}

// One of the four in a VkTraceRaysIndirectCommand2KHR. The first has no stride, and cannot be left out.
void test_table(uint table)
{
    Words words = words_if(given.source != uvec2(0), given.source);
    uint place = max(6 * table, 2) - 2, rule = DATA_TABLE + 4 * table;
    uvec2 address = pair_at(words, place), stride = table == 0 ? uvec2(0) : pair_at(words, place + 4);
    bool is_used = table == 0 || (address != uvec2(0) && pair_at(words, place + 2) != uvec2(0));
    forbid_data(rule, is_used && !is_in_buffer(address, uvec2(1, 0)), 0, address.xyxy);
    forbid_data(rule + DATA_TABLE_ALIGNMENT, address.x % list.table_alignment != 0, 0, uvec4(address, 0, list.table_alignment));
    forbid_data(rule + DATA_TABLE_STRIDE_ALIGNMENT, stride.x % list.stride_alignment != 0, 0, uvec4(stride, 0, list.stride_alignment));
    forbid_data(rule + DATA_TABLE_STRIDE, !is_at_most(stride, uvec2(list.largest_stride, 0)), 0, uvec4(stride, 0, list.largest_stride));
}

// A driver reads the ray generation record even of an empty trace, so that one points to the zeros after the copy.
uint harmless_word(uint place)
{
    uvec2 zeros = add(given.copy, uvec2(4 * TRACE_2_WORDS + TRACE_RECORD_BYTES, 0));
    zeros.x &= ~(TRACE_RECORD_BYTES - 1);
    return given.copied_words != TRACE_2_WORDS || place > 2 ? 0 : place == 2 ? TRACE_RECORD_BYTES : zeros[place % 2];
}

void check_arguments()
{
    uint lane = gl_LocalInvocationIndex;
    given = ArgumentsJob(job).task;
    if (lane == 0)
        failed = false;
    barrier();

    bool has_count = given.count != uvec2(0);
    uint stored = words_if(has_count, given.count).at[0];
    uint count = has_count ? min(stored, given.draw_count) : given.draw_count;
    if (lane == 0) {
        test_highest(INDIRECT_COUNT, stored, 0);
        test_highest(INDIRECT_ROOM, count, 0);
    }
    for (uint draw = lane; draw < min(count, given.highest[INDIRECT_ROOM]); draw += gl_WorkGroupSize.x)
        test_draw(draw);
    if (given.copied_words == TRACE_2_WORDS && lane - 1 < 4)
        test_table(lane - 1);
    if (broken_key != 0) {
        failed = true;
        write_log();
    }
    barrier();

    if (lane < given.copied_words) {
        bool has_source = given.source != uvec2(0);
        uint word = words_if(has_source, given.source).at[lane];
        Words(given.copy).at[lane] = failed ? harmless_word(lane) : has_source ? word : 1;
    }
}
