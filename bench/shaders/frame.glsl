// What the shaders of frames.c share. The buffers hold small whole numbers, from which these make up a scene.
#extension GL_EXT_nonuniform_qualifier : require
struct Light { vec4 position, color; };
struct Vertex { vec4 position, normal; };
struct Object { mat4 transform; vec4 tint, textures; };
layout(binding = 0) uniform Frame { mat4 view, shadow_view; vec4 eye, ambient, sun, fog; Light lights[32]; };
layout(binding = 1) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 2) readonly buffer Objects { Object objects[]; };
layout(binding = 3) uniform sampler2D textures[]; // Sixteen for materials, then the targets of earlier passes.
layout(push_constant) uniform Draw { uint object, pass; };

// Objects lie on a grid of 32 by 32.
vec4 place_of(uint id, vec4 position)
{
    precise vec4 world = objects[id].transform * position;
    precise vec4 seen = (pass == 0 ? shadow_view : view) * world;
    precise vec3 place = vec3(id % 32, id / 32 % 32, 0) / 16 - vec3(1, 1, 0) + fract(seen.xyz / 4096) / vec3(16, 16, 1);
    return vec4(place, 1);
}
