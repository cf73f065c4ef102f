// A bitonic sort of each 512 keys, with their values, in shared memory.
#version 460
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Output { uvec2 sorted[]; };
layout(binding = 1) readonly buffer Input { uint unsorted[]; };
shared uint keys[512], values[512];

void main()
{
    uint lane = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    for (uint i = lane; i < 512; i += 256) {
        keys[i] = unsorted[base + i];
        values[i] = base + i;
    }
    for (uint size = 2; size <= 512; size *= 2) {
        for (uint gap = size / 2; gap > 0; gap /= 2) {
            barrier();
            uint low = 2 * lane - (lane & (gap - 1)), high = low + gap;
            uint first = keys[low], second = keys[high];
            if ((first > second) == ((low & size) == 0)) {
                uint value = values[low];
                keys[low] = second;
                keys[high] = first;
                values[low] = values[high];
                values[high] = value;
            }
        }
    }
    barrier();
    for (uint i = lane; i < 512; i += 256)
        sorted[base + i] = uvec2(keys[i], values[i]);
}
