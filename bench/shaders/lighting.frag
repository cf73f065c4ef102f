// Lights a pixel of the G-buffer with a shadowed sun and 32 lamps.
#version 460
#include "frame.glsl"
layout(location = 0) out vec4 color;

void main()
{
    ivec2 pixel = ivec2(gl_FragCoord.xy), last = textureSize(textures[16], 0) - 1;
    vec4 surface = texelFetch(textures[17], pixel, 0);
    precise float lit = 0;
    for (int i = 0; i < 9; i++)
        lit += float(texelFetch(textures[16], clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), last), 0).x > surface.w);
    precise vec4 sum = ambient + sun * lit;
    for (uint i = 0; i < object; i++) {
        precise vec4 way = abs(lights[i].position - surface * 16 - eye / 16);
        sum += lights[i].color * max(16 - way.x - way.y - way.z, 0);
    }
    precise vec4 fogged = surface * sum / 512 + fog / 256;
    color = fogged;
}
