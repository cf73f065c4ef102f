/* On a CPU driver these loops stay loops under spvsan, so what was a constant index is worked out as they run. */
#include "placing.h"

/* shader unrolled_addresses.comp
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
layout(constant_id = 0) const uint count = 1;
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Row { uint cells[]; };
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Rows { Row rows[]; };
void main()
{
    Rows table = Rows(uvec2(inputs[0], inputs[1]));
    [[unroll]] for (uint i = 0; i < count; i++) {
        Row row = table.rows[i];
        uint sum = 0;
        [[unroll]] for (uint j = 0; j < count; j++)
            sum += row.cells[j]; // FAULT address-bounds
        results[i] = sum;
    }
}
*/
CASE(unrolled_addresses, .needs = ADDRESSES, .builds = "plain optimized")
{
    struct buffer *table = make_buffer(g, 16);
    const uint64_t rows[] = {make_counting_buffer(g, 8, 1)->address, make_counting_buffer(g, TWIN(8, 4), 10)->address};
    memcpy(table->words, rows, sizeof(rows));
    SET_INPUTS(ADDRESS(table->address));
    run(g, PIPELINE(.constants = WORDS(2)), 1);
    EXPECT_RESULTS(3, TWIN(21, 10));
}

/* shader unrolled_descriptors.comp
#extension GL_EXT_control_flow_attributes : require
layout(constant_id = 0) const uint count = 1;
layout(set = 1, binding = 0) readonly buffer Row { uint cells[]; } rows[2];
layout(set = 1, binding = 1) uniform utexture2D images[2];
void main()
{
    uint sums[2];
    [[unroll]] for (uint i = 0; i < count; i++) {
        sums[i] = texelFetch(images[i], ivec2(0), 0).x;
        [[unroll]] for (uint j = 0; j < count; j++)
            sums[i] += rows[i].cells[j]; // FAULT buffer-bounds index=4 limit=4
    }
    results[0] = sums[0];
    results[1] = sums[1];
}
*/
CASE(unrolled_descriptors, .needs = BINDLESS, .builds = "plain optimized")
{
    struct set *set = SET({0, STORAGE_BUFFER, 2}, {1, SAMPLED_IMAGE, 2});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 8, 1));
    write_buffer(g, set, 0, 1, make_counting_buffer(g, TWIN(8, 4), 10));
    write_image(g, set, 1, 0, IMAGE(.value = 100));
    write_image(g, set, 1, 1, IMAGE(.value = 200));
    run(g, PIPELINE(.sets = {set}, .constants = WORDS(2)), 1);
    EXPECT_RESULTS(103, TWIN(221, 210));
}
