#version 460
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 1) uniform sampler2D materials[];

layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 color;

void main()
{
    vec3 albedo = texture(materials[nonuniformEXT(material)], uv).rgb;
    float bevel = smoothstep(0.5, 0.4, max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
    color = vec4(albedo * mix(0.6, 1.0, bevel), 1);
}
