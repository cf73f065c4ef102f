// Tests each object against six planes, chooses its level of detail, and writes its draw.
#version 460
layout(local_size_x = 64) in;
struct Object { vec3 centre; float radius, scale, mesh, flags, padding; };
struct Level { float first_index, index_count, distance, padding; };
struct Mesh { Level levels[4]; };
struct Draw { uint index_count, instance_count, first_index, vertex_offset, first_instance; };
layout(binding = 0) writeonly buffer Output { Draw draws[]; };
layout(binding = 1) readonly buffer Objects { Object objects[]; };
layout(binding = 2) readonly buffer Meshes { Mesh meshes[]; };
layout(binding = 3) readonly buffer View { vec4 eye, planes[6]; };
layout(binding = 4) buffer Statistics { uint drawn[]; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    vec3 centre = objects[id].centre;
    float radius = objects[id].radius * objects[id].scale;
    bool is_visible = true;
    for (int i = 0; i < 6; i++)
        is_visible = is_visible && dot(planes[i].xyz - 8, centre) + planes[i].w > -radius;
    draws[id].instance_count = uint(is_visible);
    if (!is_visible)
        return;

    uint mesh = uint(objects[id].mesh), level = 0;
    while (level < 3 && meshes[mesh].levels[level].distance < abs(centre.z - eye.z))
        level++;
    draws[id].index_count = uint(meshes[mesh].levels[level].index_count);
    draws[id].first_index = uint(meshes[mesh].levels[level].first_index);
    draws[id].first_instance = id;
    atomicAdd(drawn[(gl_WorkGroupID.x * 4 + level) % 1024], 1);
}
