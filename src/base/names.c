#include <spvsan/common.h>

const char *spvsan_stage_name(spvsan_stage stage)
{
    static const char *const names[SPVSAN_STAGE_COUNT] = {
        [SPVSAN_STAGE_VERTEX] = "vertex",
        [SPVSAN_STAGE_TESS_CONTROL] = "tess-control",
        [SPVSAN_STAGE_TESS_EVALUATION] = "tess-evaluation",
        [SPVSAN_STAGE_GEOMETRY] = "geometry",
        [SPVSAN_STAGE_FRAGMENT] = "fragment",
        [SPVSAN_STAGE_COMPUTE] = "compute",
        [SPVSAN_STAGE_TASK] = "task",
        [SPVSAN_STAGE_MESH] = "mesh",
        [SPVSAN_STAGE_RAY_GENERATION] = "ray-generation",
        [SPVSAN_STAGE_ANY_HIT] = "any-hit",
        [SPVSAN_STAGE_CLOSEST_HIT] = "closest-hit",
        [SPVSAN_STAGE_MISS] = "miss",
        [SPVSAN_STAGE_INTERSECTION] = "intersection",
        [SPVSAN_STAGE_CALLABLE] = "callable",
    };
    return (unsigned)stage < SPVSAN_STAGE_COUNT ? names[stage] : NULL;
}
