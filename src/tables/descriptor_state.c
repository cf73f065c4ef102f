#include "base/macros.h"

#include <spvsan/tables.h>

enum {
    NO_TYPE = SPVSAN_STATE_NOT_UNIFORM_BUFFER | SPVSAN_STATE_NOT_STORAGE_BUFFER | SPVSAN_STATE_NOT_SAMPLED |
              SPVSAN_STATE_NOT_STORAGE | SPVSAN_STATE_NOT_INPUT_ATTACHMENT | SPVSAN_STATE_NOT_SAMPLER |
              SPVSAN_STATE_NOT_ACCELERATION_STRUCTURE,
    NO_IMAGE = SPVSAN_STATE_NOT_1D | SPVSAN_STATE_NOT_2D | SPVSAN_STATE_NOT_3D | SPVSAN_STATE_NOT_CUBE,
    NO_LAYERING = SPVSAN_STATE_NOT_ARRAYED | SPVSAN_STATE_NOT_UNARRAYED,
};

enum holding {
    HOLDS_NOTHING_TO_DESCRIBE,
    HOLDS_RANGE,
    HOLDS_IMAGE,
    HOLDS_ATTACHMENT,
    HOLDS_TEXELS,
};

static const struct {
    uint32_t uses; /* The NOT bits that the type clears. */
    enum holding holds;
} types[] = {
    [SPVSAN_DESCRIPTOR_SAMPLER] = {SPVSAN_STATE_NOT_SAMPLER, HOLDS_NOTHING_TO_DESCRIBE},
    [SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER] = {SPVSAN_STATE_NOT_SAMPLED | SPVSAN_STATE_NOT_SAMPLER, HOLDS_IMAGE},
    [SPVSAN_DESCRIPTOR_SAMPLED_IMAGE] = {SPVSAN_STATE_NOT_SAMPLED, HOLDS_IMAGE},
    [SPVSAN_DESCRIPTOR_STORAGE_IMAGE] = {SPVSAN_STATE_NOT_STORAGE, HOLDS_IMAGE},
    [SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER] = {SPVSAN_STATE_NOT_SAMPLED, HOLDS_TEXELS},
    [SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER] = {SPVSAN_STATE_NOT_STORAGE, HOLDS_TEXELS},
    [SPVSAN_DESCRIPTOR_UNIFORM_BUFFER] = {SPVSAN_STATE_NOT_UNIFORM_BUFFER, HOLDS_RANGE},
    [SPVSAN_DESCRIPTOR_STORAGE_BUFFER] = {SPVSAN_STATE_NOT_STORAGE_BUFFER, HOLDS_RANGE},
    [SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT] = {SPVSAN_STATE_NOT_INPUT_ATTACHMENT, HOLDS_ATTACHMENT},
    [SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE] = {SPVSAN_STATE_NOT_ACCELERATION_STRUCTURE, HOLDS_NOTHING_TO_DESCRIBE},
};

static uint32_t shape_limits(const spvsan_view *view)
{
    static const uint32_t uses[] = {
        [SPVSAN_VIEW_ANY] = NO_IMAGE | NO_LAYERING,
        [SPVSAN_VIEW_1D] = SPVSAN_STATE_NOT_1D | SPVSAN_STATE_NOT_UNARRAYED,
        [SPVSAN_VIEW_2D] = SPVSAN_STATE_NOT_2D | SPVSAN_STATE_NOT_UNARRAYED,
        [SPVSAN_VIEW_3D] = SPVSAN_STATE_NOT_3D | SPVSAN_STATE_NOT_UNARRAYED,
        [SPVSAN_VIEW_CUBE] = SPVSAN_STATE_NOT_CUBE | SPVSAN_STATE_NOT_UNARRAYED,
        [SPVSAN_VIEW_1D_ARRAY] = SPVSAN_STATE_NOT_1D | SPVSAN_STATE_NOT_ARRAYED,
        [SPVSAN_VIEW_2D_ARRAY] = SPVSAN_STATE_NOT_2D | SPVSAN_STATE_NOT_ARRAYED,
        [SPVSAN_VIEW_CUBE_ARRAY] = SPVSAN_STATE_NOT_CUBE | SPVSAN_STATE_NOT_ARRAYED,
    };
    uint32_t all = view->either_arrayed ? NO_IMAGE : NO_IMAGE | NO_LAYERING;
    return (size_t)view->type < COUNT_OF(uses) ? all & ~uses[view->type] : 0;
}

static uint32_t sample_limits(const spvsan_view *view)
{
    if (!view->samples)
        return 0;
    return view->samples == 1 ? SPVSAN_STATE_NOT_MULTISAMPLED : SPVSAN_STATE_NOT_SINGLE_SAMPLED;
}

static uint32_t format_limits(const spvsan_view *view)
{
    static const uint32_t numeric[] = {
        [SPVSAN_NUMERIC_FLOAT] = SPVSAN_STATE_NOT_SIGNED | SPVSAN_STATE_NOT_UNSIGNED,
        [SPVSAN_NUMERIC_SIGNED] = SPVSAN_STATE_NOT_FLOAT | SPVSAN_STATE_NOT_UNSIGNED,
        [SPVSAN_NUMERIC_UNSIGNED] = SPVSAN_STATE_NOT_FLOAT | SPVSAN_STATE_NOT_SIGNED,
    };
    return ((size_t)view->numeric < COUNT_OF(numeric) ? numeric[view->numeric] : 0) |
           (view->no_comparison ? SPVSAN_STATE_NOT_COMPARABLE : 0) | (view->no_atomics ? SPVSAN_STATE_NOT_ATOMIC : 0);
}

static uint32_t view_limits(enum holding holds, const spvsan_view *view)
{
    switch (holds) {
    case HOLDS_IMAGE:
        return shape_limits(view) | sample_limits(view) | format_limits(view);
    case HOLDS_ATTACHMENT: /* Its type in the shader has no dimension, and multiview reads an array as one layer. */
        return sample_limits(view) | format_limits(view);
    case HOLDS_TEXELS:
        return format_limits(view);
    default:
        return 0;
    }
}

spvsan_descriptor spvsan_descriptor_written(const spvsan_descriptor_info *info)
{
    spvsan_descriptor descriptor = {SPVSAN_STATE_WRITTEN | SPVSAN_STATE_NULL, UINT32_MAX};
    if (info->type == SPVSAN_DESCRIPTOR_UNKNOWN || (size_t)info->type >= COUNT_OF(types))
        return descriptor;

    enum holding holds = types[info->type].holds;
    if (!info->null) {
        descriptor.state = SPVSAN_STATE_WRITTEN | view_limits(holds, &info->view);
        descriptor.size = holds == HOLDS_RANGE ? (uint32_t)MIN(info->size, UINT32_MAX) : 0;
    }
    descriptor.state |= NO_TYPE & ~types[info->type].uses;
    /* Images and texel buffers share their type bits, so even a null one tells them apart by dimension. */
    if (holds == HOLDS_IMAGE)
        descriptor.state |= SPVSAN_STATE_NOT_TEXEL_BUFFER;
    if (holds == HOLDS_TEXELS)
        descriptor.state |= NO_IMAGE;
    if (!info->null && !(descriptor.state & SPVSAN_STATE_NOT_STORAGE))
        descriptor.size = info->view.format;
    if (info->type == SPVSAN_DESCRIPTOR_SAMPLER || (!info->null && holds == HOLDS_IMAGE && info->view.no_linear_filter))
        descriptor.state |= SPVSAN_STATE_NOT_FILTERABLE;
    if (!(descriptor.state & SPVSAN_STATE_NOT_SAMPLER))
        return spvsan_descriptor_with_sampler(descriptor,
                                              info->sampler | (info->unnormalized ? SPVSAN_SAMPLER_UNNORMALIZED : 0));
    return descriptor;
}

spvsan_descriptor spvsan_descriptor_unwritten(void)
{
    return (spvsan_descriptor){.state = SPVSAN_STATE_UNWRITTEN | SPVSAN_STATE_NOT_ANYTHING};
}

spvsan_descriptor spvsan_descriptor_destroyed(void)
{
    return (spvsan_descriptor){.state = SPVSAN_STATE_DESTROYED | SPVSAN_STATE_NOT_ANYTHING};
}

spvsan_descriptor spvsan_descriptor_with_sampler(spvsan_descriptor descriptor, uint32_t sampler)
{
    descriptor.state &=
        ~(uint32_t)(SPVSAN_STATE_NOT_SAMPLER | SPVSAN_STATE_NOT_NORMALIZED | SPVSAN_STATE_NOT_COMPARING |
                    SPVSAN_STATE_NOT_PLAIN | (sampler & SPVSAN_SAMPLER_LINEAR ? 0 : SPVSAN_STATE_NOT_FILTERABLE));
    descriptor.state |= (sampler & SPVSAN_SAMPLER_UNNORMALIZED ? SPVSAN_STATE_NOT_NORMALIZED : 0) |
                        (sampler & SPVSAN_SAMPLER_COMPARES ? SPVSAN_STATE_NOT_PLAIN : 0) |
                        (sampler & SPVSAN_SAMPLER_PLAIN ? SPVSAN_STATE_NOT_COMPARING : 0);
    return descriptor;
}
