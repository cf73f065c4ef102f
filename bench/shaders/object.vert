// Pulls the vertices of one object.
#version 460
#include "frame.glsl"
layout(location = 0) out vec4 normal;
layout(location = 1) flat out uint id;

void main()
{
    id = object;
    normal = vertices[gl_VertexIndex].normal / 16;
    gl_Position = place_of(id, vertices[gl_VertexIndex].position);
}
