/* Legalize. */
#include "fuzz.h"

MUTATE_AS_MODULE

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_module input = as_module(data, size);
    spvsan_legalize_params params = {input.words, input.count};
    params.entry_point = one_in(&input.dice, 4) ? "main" : NULL;
    params.find_only = one_in(&input.dice, 4);
    spvsan_legalized *result;
    spvsan_error error;
    if (!accepted(spvsan_legalize(&params, &result, &error), &error))
        return 0;
    for (uint32_t i = 0; i < result->instruction_count; i++) {
        touch_location(&result->instructions[i].location);
        touch(result->instructions[i].rule);
        touch(result->instructions[i].replacement);
    }
    REQUIRE(!result->words == (params.find_only || result->instruction_count == 0));
    spvsan_legalized_destroy(result);
    return 0;
}
