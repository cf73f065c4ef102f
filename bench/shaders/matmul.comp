// A product of square matrices, in tiles of shared memory.
#version 460
const uint TILE = 8;
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) writeonly buffer Output { float product[]; };
layout(binding = 1) readonly buffer Left { float left[]; };
layout(binding = 2) readonly buffer Right { float right[]; };
layout(push_constant) uniform Job { uint side; };

shared float left_tile[TILE][TILE], right_tile[TILE][TILE];

void main()
{
    uvec2 inner = gl_LocalInvocationID.xy;
    uint tiles = side / TILE;
    uint row = gl_WorkGroupID.x / tiles * TILE + inner.y, column = gl_WorkGroupID.x % tiles * TILE + inner.x;
    float sum = 0;
    for (uint start = 0; start < side; start += TILE) {
        left_tile[inner.y][inner.x] = left[row * side + start + inner.x];
        right_tile[inner.y][inner.x] = right[(start + inner.y) * side + column];
        barrier();
        for (uint k = 0; k < TILE; k++)
            sum += left_tile[inner.y][k] * right_tile[k][inner.x];
        barrier();
    }
    product[row * side + column] = sum;
}
