// A triangle over the whole target for each instance, each behind the last.
#version 460
layout(location = 0) flat out uint layer;

void main()
{
    layer = gl_InstanceIndex;
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, float(layer + 1) / 64, 1);
}
