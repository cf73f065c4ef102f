#version 460
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 1) uniform sampler2D materials[];

layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 color;

vec3 albedo_of(uint id)
{
    return texture(materials[nonuniformEXT(id)], uv).rgb;
}

void main()
{
    vec3 albedo = albedo_of(material);
    float bevel = 1 - smoothstep(0.4, 0.5, max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
    color = vec4(albedo * mix(0.6, 1.0, bevel), 1);
}
