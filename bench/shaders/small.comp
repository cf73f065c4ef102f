// Most of an engine's shaders are about this size.
#version 460
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint VARIANT = 0;
layout(binding = 0) writeonly buffer Output { uint sums[]; };
layout(binding = 1) readonly buffer Left { uint left[]; };
layout(binding = 2) readonly buffer Right { uint right[]; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    sums[id] = left[id] * (VARIANT + 3) + right[left[id + VARIANT] % 64];
}
