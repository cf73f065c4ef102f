// Two textures of the object's own, and its tint.
#version 460
#include "frame.glsl"
layout(location = 0) in vec4 normal;
layout(location = 1) flat in uint id;
layout(location = 0) out vec4 color;

void main()
{
    vec4 albedo = texture(textures[nonuniformEXT(uint(objects[id].textures.x))], normal.xy);
    vec4 detail = texture(textures[nonuniformEXT(uint(objects[id].textures.y))], normal.zw);
    precise vec4 mixed = albedo * objects[id].tint / 16 + detail * normal;
    color = mixed;
}
