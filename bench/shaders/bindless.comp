// Deferred texturing: a pixel's material names four of thousands of textures.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Output { uint pixels[]; };
layout(binding = 1) readonly buffer Spans { uint span_materials[]; };
layout(binding = 2) readonly buffer Materials { uint material_textures[][4]; };
layout(binding = 3) uniform sampler2D textures[];

void main()
{
    uint pixel = gl_GlobalInvocationID.x;
    uint material = span_materials[pixel / 16];
    vec2 place = vec2(pixel % 1024, pixel / 1024) / 64;
    precise vec4 color = vec4(0);
    for (uint layer = 0; layer < 4; layer++)
        color += textureLod(textures[nonuniformEXT(material_textures[material][layer])], place, 0) * 0.25;
    pixels[pixel] = packUnorm4x8(color);
}
