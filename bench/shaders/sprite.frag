// A texture, tinted from a palette.
#version 460
layout(binding = 1) readonly buffer Palette { uint palette[]; };
layout(binding = 2) uniform sampler2D textures[16];
layout(push_constant) uniform Draw { uint seed, texture_index; };
layout(location = 0) in vec2 corner;
layout(location = 0) out vec4 color;

void main()
{
    color = texture(textures[texture_index], corner) * unpackUnorm4x8(palette[(seed + uint(gl_FragCoord.x)) % 256]);
}
