// Each workgroup's input chooses a texture.
layout(set = 1, binding = 0) uniform usampler2D textures[];
void main()
{
    results[ID] = textureLod(textures[nonuniformEXT(inputs[ID])], vec2(0.5), 0).x; // @access
}
