/* Cooperative matrices that are loaded and stored through tensor layouts. lavapipe has none. */
#include "harness.h"

#define TENSORS                                                                                                        \
    .real_gpu_only = true,                                                                                             \
    .needs = "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel shaderFloat16 storageBuffer16BitAccess "   \
             "VK_NV_cooperative_matrix2 cooperativeMatrixTensorAddressing cooperativeMatrixBlockLoads "                \
             "bufferDeviceAddress"

enum {
    SIDE = 16,
    TILE_BYTES = SIDE * SIDE * sizeof(uint32_t)
};

/* shader tiles.comp target=vulkan1.3
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
layout(set = 1, binding = 0) readonly buffer Source { float source[]; };
layout(set = 1, binding = 1) writeonly buffer Target { float target[]; };
#define Layout tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV>
void main()
{
    Layout tensor = createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV);
    tensor = setTensorLayoutDimensionNV(tensor, inputs[0], 16);
    for (uint i = 0; i < inputs[1]; i++)
        tensor = sliceTensorLayoutNV(tensor, 16, 16, 0, 16);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoadTensorNV(tile, source, 0, tensor); // @load
    coopMatStoreTensorNV(tile, target, 0, tensor); // @store
}
*/
/* Copies the second tile of a tensor with this many rows, from a source that has a tile and a half. */
static const uint32_t *copy_second_tile(struct gpu *g, uint32_t rows, VkDeviceSize target_range)
{
    struct set *set = SET({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER});
    struct buffer *target = make_counting_buffer(g, 2 * TILE_BYTES, 0x50000000);
    write_range(g, set, 0, 0, make_counting_buffer(g, 2 * TILE_BYTES, 0x40000000), 0, 3 * TILE_BYTES / 2);
    write_range(g, set, 1, 0, target, 0, target_range);
    SET_INPUTS(rows, 1);
    run(g, PIPELINE("tiles.comp", .sets = {set}), 1);
    return target->words + SIDE * SIDE;
}

CASE(load_past_range, TENSORS, .builds = "plain optimized")
{
    EXPECT_WORDS(copy_second_tile(g, TWIN(24, 25), 2 * TILE_BYTES), TWIN(0x40000100, 0));
    if (g->faulty)
        expect_report("buffer-bounds @load index=1596 limit=1536");
}

CASE(store_past_range, TENSORS)
{
    EXPECT_WORDS(copy_second_tile(g, 24, TWIN(1536, 1532)), TWIN(0x40000100, 0x50000100));
    if (g->faulty)
        expect_report("buffer-bounds @store index=1532 limit=1532");
}

/* shader decode_function.comp target=vulkan1.3
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
layout(local_size_x = 32) in;
struct Row { float scale; float bias; };
layout(set = 1, binding = 0) readonly buffer Source { Row rows[]; };
layout(set = 1, binding = 1) writeonly buffer Target { float target[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Block { Row row; };
float decode(const in Block block, const in uint blocks[2], const in uint within[2])
{
    return block.row.bias;
}
void main()
{
    tensorLayoutNV<2> plain = createTensorLayoutNV(2);
    tensorLayoutNV<2> blocks = setTensorLayoutBlockSizeNV(plain, 1, 16);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoadTensorNV(tile, rows, 0, setTensorLayoutDimensionNV(blocks, 16, 16), decode); // FAULT buffer-bounds limit=120
    coopMatStoreTensorNV(tile, target, 0, setTensorLayoutDimensionNV(plain, 16, 16));
}
*/
CASE(decode_function, TENSORS)
{
    struct set *set = SET({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER});
    struct buffer *target = make_buffer(g, TILE_BYTES);
    write_range(g, set, 0, 0, make_counting_buffer(g, 128, 0x40000000), 0, TWIN(128, 120));
    write_buffer(g, set, 1, 0, target);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_WORDS(target->words + 15 * SIDE - 1, TWIN(0x4000001D, 0), TWIN(0x4000001F, 0));
}
