/* The lowest index that fetches the attribute from outside its buffer; more than UINT32_MAX if none does. With a
 * divisor this is highest for a first instance of 0, so that is safe to assume. */
#include "layer/checks/vertex_fetch.h"

static uint64_t first_bad_index(const struct vertex_state *state, const struct attribute *attribute, uint32_t stride)
{
    VkDeviceSize size = state->sizes[attribute->binding];
    if (size < attribute->end)
        return 0;
    uint64_t elements = stride ? (size - attribute->end) / stride + 1 : UINT64_MAX;
    uint32_t first = state->first_instance;
    if (attribute->rate == SPVSAN_RATE_VERTEX || elements <= first || elements > UINT32_MAX)
        return elements;
    return attribute->divisor ? first + (elements - first) * attribute->divisor : UINT64_MAX;
}

static void find_limits(struct vertex_state *state, const struct vertex_input *input, uint64_t locations)
{
    const struct attribute *attributes = input->dynamic ? state->dynamic : input->attributes;
    uint32_t count = input->dynamic ? state->dynamic_count : input->count;
    struct vertex_limits *limits = &state->limits;
    *limits = (struct vertex_limits){0};
    state->locations = locations;
    state->has_divisors = false;
    for (const struct attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        if (!(locations >> attribute->location & state->sized >> attribute->binding & 1))
            continue;
        bool is_dynamic = input->dynamic || input->dynamic_strides;
        uint64_t bad =
            first_bad_index(state, attribute, is_dynamic ? state->strides[attribute->binding] : attribute->stride);
        state->has_divisors |= attribute->divisor != 1;
        if (bad <= UINT32_MAX && (!limits->locations[attribute->rate] || bad < limits->counts[attribute->rate])) {
            limits->locations[attribute->rate] = attribute->location + 1;
            limits->counts[attribute->rate] = (uint32_t)bad;
        }
    }
}

struct vertex_limits vertex_limits(struct vertex_state *state, uint64_t locations)
{
    static const struct vertex_limits none;
    if (!locations || !state->input)
        return none;
    if (state->locations != locations || state->has_divisors)
        find_limits(state, state->input, locations);
    return state->limits;
}
