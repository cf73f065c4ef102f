/* A loop that spvsan left has not reached its own way out, so nothing that holds there may prove an index safe. */
#include "harness.h"

/* shader failed_test.comp
void main()
{
    uint values[4] = uint[](10, 11, 12, 13 + inputs[0]);
    uint i = 50;
    while (i >= 4) // FAULT endless-loop
        i = inputs[1] + atomicAdd(results[1], 0) * inputs[0];
    results[0] = values[i]; // FAULT array-bounds index=100 limit=4
}
*/
CASE(failed_test, ALL_BUILDS, .options = "--loop-limit 20", .lavapipe_only = true)
{
    SET_INPUTS(0, TWIN(2, 100));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(12, 0));
}
