#version 460

struct Tile {
    vec2 corner;
    float side;
    uint material;
};

layout(set = 0, binding = 0) readonly buffer Scene { Tile tiles[]; };

layout(location = 0) out vec2 uv;
layout(location = 1) flat out uint material;

// One instance for each tile, drawn as a strip of four vertices.
void main()
{
    Tile tile = tiles[gl_InstanceIndex];
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    material = tile.material;
    gl_Position = vec4(tile.corner + uv * tile.side, 0, 1);
}
