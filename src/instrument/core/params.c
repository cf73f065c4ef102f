#include "instrument/core/params.h"

#include "base/error.h"
#include "base/hash.h"

#include <string.h>

uint64_t params_hash(const spvsan_instrument_params *params, uint64_t hash)
{
    uint32_t options[] = {params->stage,
                          params->quirks,
                          params->robustness,
                          params->strict,
                          params->root,
                          params->root_offset,
                          params->root_set,
                          params->root_binding,
                          params->set_count,
                          params->specialized,
                          params->null_descriptors,
                          params->early_fragment_tests,
                          params->unoptimized,
                          params->loop_limit_ms,
                          params->subgroup_stages,
                          params->shares_array_lengths,
                          params->lacking,
                          params->has_command_details,
                          params->tracks_memory,
                          params->logs_positions,
                          params->subgroup_size,
                          params->robust_loads,
                          params->runs_skipped_loads};
    hash = hash_bytes(options, sizeof options, hash + params->checks);
    hash = hash_bytes(&params->limits, sizeof params->limits, hash + params->pipeline);
    hash = hash_bytes(params->consumed_outputs, sizeof params->consumed_outputs, hash);
    if (params->entry_point)
        hash = hash_bytes(params->entry_point, strlen(params->entry_point), hash);
    for (uint32_t i = 0; i < params->constant_count; i++)
        hash =
            hash_bytes((uint64_t[]){params->constants[i].id, params->constants[i].value}, 2 * sizeof(uint64_t), hash);
    for (uint32_t i = 0; i < params->set_count; i++) {
        const spvsan_set_layout *set = &params->sets[i];
        hash = hash_bytes(set->bindings, set->binding_count * sizeof *set->bindings, hash + set->untracked);
    }
    if (params->heaps) {
        hash = hash_bytes(params->heaps->shapes, sizeof params->heaps->shapes, hash + params->heaps->knows_contents);
        hash = hash_bytes((uint32_t[]){params->heaps->uniform_alignment, params->heaps->storage_alignment},
                          2 * sizeof(uint32_t), hash);
        hash = hash_bytes(params->heaps->mappings, params->heaps->mapping_count * sizeof(spvsan_mapping), hash);
    }
    return hash;
}

spvsan_status params_check(const spvsan_instrument_params *params, spvsan_error *error)
{
    if (params->root > SPVSAN_ROOT_UNIFORM_BUFFER)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the root is neither a push constant nor a uniform buffer");
    if (params->root_offset % sizeof(uint64_t))
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the root's offset, %u, is no multiple of 8",
                         params->root_offset);
    for (uint32_t set = 0; set < params->set_count; set++) {
        for (uint32_t i = 1; i < params->sets[set].binding_count; i++) {
            if (params->sets[set].bindings[i].binding <= params->sets[set].bindings[i - 1].binding)
                return error_set(error, SPVSAN_ERROR_ARGUMENT, "the bindings of set %u are not in rising order", set);
        }
    }
    return SPVSAN_OK;
}
