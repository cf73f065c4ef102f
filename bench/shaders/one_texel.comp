// Next to no work, so that a submit's own cost shows.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[];
layout(binding = 1) writeonly buffer Output { vec4 texel; };
layout(push_constant) uniform Job { uint index; };

void main()
{
    texel = textureLod(textures[index], vec2(0), 0);
}
