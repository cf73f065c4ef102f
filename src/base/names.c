#include <spvsan/common.h>

const char *spvsan_kind_name(spvsan_kind kind)
{
    static const char *const names[SPVSAN_KIND_COUNT] = {
        [SPVSAN_KIND_DESCRIPTOR_INDEX] = "descriptor-index",
        [SPVSAN_KIND_DESCRIPTOR_UNWRITTEN] = "descriptor-unwritten",
        [SPVSAN_KIND_DESCRIPTOR_DESTROYED] = "descriptor-destroyed",
        [SPVSAN_KIND_DESCRIPTOR_MISMATCH] = "descriptor-mismatch",
        [SPVSAN_KIND_BUFFER_BOUNDS] = "buffer-bounds",
        [SPVSAN_KIND_TEXEL_BOUNDS] = "texel-bounds",
        [SPVSAN_KIND_ADDRESS_BOUNDS] = "address-bounds",
        [SPVSAN_KIND_ADDRESS_FREED] = "address-freed",
        [SPVSAN_KIND_ADDRESS_ALIGNMENT] = "address-alignment",
        [SPVSAN_KIND_ARRAY_BOUNDS] = "array-bounds",
        [SPVSAN_KIND_INVALID_OPCODE] = "invalid-opcode",
        [SPVSAN_KIND_SHARED_RACE] = "shared-race",
        [SPVSAN_KIND_SHARED_UNINITIALIZED] = "shared-uninitialized",
        [SPVSAN_KIND_NONUNIFORM_INDEX] = "nonuniform-index",
        [SPVSAN_KIND_ARITHMETIC] = "arithmetic",
        [SPVSAN_KIND_UNDEFINED_VALUE] = "undefined-value",
        [SPVSAN_KIND_NON_FINITE] = "non-finite",
        [SPVSAN_KIND_ENDLESS_LOOP] = "endless-loop",
        [SPVSAN_KIND_RAY_PARAMETER] = "ray-parameter",
        [SPVSAN_KIND_MESH_OUTPUT] = "mesh-output",
        [SPVSAN_KIND_INDIRECT_ARGUMENT] = "indirect-argument",
        [SPVSAN_KIND_VERTEX_FETCH] = "vertex-fetch",
        [SPVSAN_KIND_PRINTF] = "printf",
        [SPVSAN_KIND_UNCHECKED] = "unchecked",
    };
    return (unsigned)kind < SPVSAN_KIND_COUNT ? names[kind] : NULL;
}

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
