// Follows linked lists whose every step leads to another of thousands of buffers.
#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8, std430) readonly buffer Node { Node next; uint weight; };
layout(binding = 0) writeonly buffer Output { uint totals[]; };
layout(binding = 1) readonly buffer Heads { Node heads[]; };
layout(push_constant) uniform Job { uint head_count; };

void main()
{
    Node node = heads[gl_GlobalInvocationID.x % head_count];
    uint total = gl_GlobalInvocationID.x;
    for (uint step = 0; step < 64; step++) {
        total = total * 31 + node.weight;
        node = node.next;
    }
    totals[gl_GlobalInvocationID.x] = total;
}
