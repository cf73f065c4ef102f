// An alpha-tested layer.
#version 460
#include "frame.glsl"
layout(location = 0) flat in uint layer;
layout(location = 0) out vec4 color;

void main()
{
    precise vec4 sum = vec4(0);
    for (uint i = 0; i < 4; i++)
        sum += texture(textures[object + i], gl_FragCoord.xy / 64) * objects[layer * 4 + i].tint;
    if ((uint(gl_FragCoord.x) / 8 + layer) % 4 == 0)
        discard;
    color = fract(sum);
}
