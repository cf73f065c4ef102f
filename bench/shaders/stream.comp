// Bound by memory: two loads and a store for each multiply-add.
#version 460
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Output { float sums[]; };
layout(binding = 1) readonly buffer Left { float left[]; };
layout(binding = 2) readonly buffer Right { float right[]; };
layout(push_constant) uniform Job { uint count, pass; };

void main()
{
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x)
        sums[i] = left[i] * float(pass) + right[i];
}
