/* Long straight code leaves its bad loads to the driver's robustness. They must still give zero, and be reported. */
#include "harness.h"

/* shader dense.comp
layout(set = 1, binding = 0) buffer Data { uvec4 data[]; };
layout(set = 1, binding = 1) uniform Table { uvec4 table[4]; };
#define FOUR(n) results[n] = inputs[ID + n] + inputs[ID + n + 1] + inputs[ID + n + 2] + inputs[ID + n + 3];
void main()
{
    uvec4 stored = data[inputs[0]]; // @stored
    results[0] = stored.x + stored.w;
    results[1] = table[inputs[1]].x; // @table
    FOUR(2) FOUR(3) FOUR(4) FOUR(5)
}
*/

static struct pipeline *make_dense(struct gpu *g, struct buffer *data, VkDeviceSize data_range,
                                   VkDeviceSize table_range)
{
    struct set *set = SET({0, STORAGE_BUFFER, 1, PARTIALLY_BOUND}, {1, UNIFORM_BUFFER});
    if (data)
        write_range(g, set, 0, 0, data, 0, data_range);
    write_range(g, set, 1, 0, make_counting_buffer(g, 64, 100), 0, table_range);
    return PIPELINE(.shaders = "dense.comp", .sets = {set});
}

#define DENSE .needs = "descriptorBindingPartiallyBound", ALL_BUILDS

CASE(value_that_straddles_the_end, DENSE)
{
    SET_INPUTS(1, 0);
    run(g, make_dense(g, make_counting_buffer(g, 64, 10), TWIN(32, 28), 64), 1);
    EXPECT_RESULTS(TWIN(14 + 17, 0), 100);
    if (g->faulty)
        expect_report("buffer-bounds @stored index=16 limit=28");
}

CASE(offset_that_wraps, DENSE)
{
    SET_INPUTS(TWIN(1, 0x10000001), 0);
    run(g, make_dense(g, make_counting_buffer(g, 64, 10), 64, 64), 1);
    EXPECT_RESULTS(TWIN(14 + 17, 0), 100);
    if (g->faulty)
        expect_report("buffer-bounds @stored");
}

CASE(uniform_range_that_a_driver_rounds_up, DENSE)
{
    SET_INPUTS(0, TWIN(0, 1));
    run(g, make_dense(g, make_counting_buffer(g, 64, 10), 64, 18), 1);
    EXPECT_RESULTS(10 + 13, TWIN(100, 0));
    if (g->faulty)
        expect_report("buffer-bounds @table index=16 limit=18");
}

CASE(unwritten_buffer, DENSE)
{
    run(g, make_dense(g, TWIN(make_counting_buffer(g, 64, 10), NULL), 64, 64), 1);
    EXPECT_RESULTS(TWIN(10 + 13, 0), 100);
    if (g->faulty)
        expect_report("descriptor-unwritten @stored");
}

CASE(destroyed_buffer, DENSE)
{
    struct buffer *data = make_counting_buffer(g, 8 << 20, 10);
    struct pipeline *pipeline = make_dense(g, data, 8 << 20, 64);
    if (g->faulty) {
        destroy_buffer(g, data);
        expect_report("descriptor-destroyed @stored");
    }
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(10 + 13, 0), 100);
}

CASE(unbound_set_whose_layout_is_gone, DENSE, .breaks = "08600")
{
    struct pipeline *pipeline = make_dense(g, make_counting_buffer(g, 64, 10), 64, 64);
    if (g->faulty) {
        DESTROY(pipeline->sets[1]->layout);
        pipeline->sets[1] = NULL;
        expect_report("descriptor-unwritten @stored");
        expect_report("descriptor-unwritten @table");
    }
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(10 + 13, 0), TWIN(100, 0));
}
