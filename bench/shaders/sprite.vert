// A square at a place that the draw's seed chooses.
#version 460
layout(binding = 0) uniform Camera { float size, room; };
layout(push_constant) uniform Draw { uint seed; };
layout(location = 0) out vec2 corner;

void main()
{
    corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec2 place = vec2(seed & 255, seed >> 8 & 255) / 256 * room;
    gl_Position = vec4((place + corner * size) * 2 - 1, 0, 1);
}
