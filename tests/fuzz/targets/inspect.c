/* Reflection. */
#include "fuzz.h"

MUTATE_AS_MODULE

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_module input = as_module(data, size);
    spvsan_reflection *reflection;
    spvsan_error error;
    if (!accepted(spvsan_inspect(&(spvsan_inspect_params){input.words, input.count}, &reflection, &error), &error))
        return 0;
    for (uint32_t i = 0; i < reflection->entry_point_count; i++)
        touch(reflection->entry_points[i].name);
    for (uint32_t i = 0; i < reflection->resource_count; i++) {
        touch(reflection->resources[i].name);
        REQUIRE(spvsan_descriptor_type_name(reflection->resources[i].type));
    }
    for (uint32_t i = 0; i < reflection->atomic_count; i++)
        touch_location(&reflection->atomics[i].location);
    spvsan_reflection_destroy(reflection);
    return 0;
}
