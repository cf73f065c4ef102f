// Moves each vertex by four joints and two morph targets.
#version 460
layout(local_size_x = 64) in;
struct Vertex { vec4 position, normal, weights, joints; };
struct Skinned { vec4 position, normal; };
layout(binding = 0) writeonly buffer Output { Skinned skinned[]; };
layout(binding = 1) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 2) readonly buffer Joints { mat4 joints[]; };
layout(binding = 3) readonly buffer Morphs { vec4 morphs[]; };
layout(push_constant) uniform Job { uint count, frame; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    if (id >= count)
        return;
    Vertex vertex = vertices[id];
    for (uint target = 0; target < 2; target++)
        vertex.position += morphs[target * count + id] * float(frame % 4);
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; i++)
        skin += joints[uint(vertex.joints[i]) + gl_WorkGroupID.x % 16 * 16] * vertex.weights[i];
    skinned[id].position = skin * vertex.position;
    skinned[id].normal = vec4(mat3(skin) * vertex.normal.xyz, 0);
}
