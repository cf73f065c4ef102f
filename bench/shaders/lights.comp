// Adds up many lights for each pixel: a short loop that reads every member of a struct.
#version 460
layout(local_size_x = 64) in;
struct Light { vec3 position; float radius; vec3 color; float power; };
layout(binding = 0) writeonly buffer Output { vec4 colors[]; };
layout(binding = 1) readonly buffer Lights { Light lights[]; };
layout(push_constant) uniform Job { uint light_count; };

void main()
{
    vec3 place = vec3(gl_LocalInvocationID.x % 8, gl_LocalInvocationID.x / 8, gl_WorkGroupID.x % 16);
    precise vec3 sum = vec3(0);
    for (uint i = 0; i < light_count; i++) {
        vec3 way = abs(lights[i].position - place);
        sum += lights[i].color * lights[i].power * max(lights[i].radius - way.x - way.y - way.z, 0);
    }
    colors[gl_GlobalInvocationID.x] = vec4(sum, 1);
}
