// Follows a path of three bounces through a tree of boxes, with a stack in a local array.
#version 460
layout(local_size_x = 64) in;
struct Node { vec3 low; uint child; vec3 high; uint material; };
layout(binding = 0) writeonly buffer Output { uint pixels[]; };
layout(binding = 1) readonly buffer Nodes { Node nodes[]; };
layout(binding = 2) readonly buffer Materials { vec4 materials[]; };

uint state;

float random()
{
    state = state * 747796405u + 2891336453u;
    return float(state >> 22) / 512 - 0.999;
}

// The nearest leaf, or 0.
uint trace(vec3 origin, vec3 direction, out float nearest)
{
    uint stack[24], depth = 1, hit = 0;
    stack[0] = 0;
    nearest = 1e9;
    precise vec3 inverse = 1 / direction;
    while (depth > 0) {
        uint node = stack[--depth];
        precise vec3 first = (nodes[node].low - origin) * inverse, second = (nodes[node].high - origin) * inverse;
        vec3 near = min(first, second), far = max(first, second);
        float entry = max(max(near.x, near.y), near.z), exit = min(min(far.x, far.y), far.z);
        if (entry > exit || exit < 0 || entry > nearest)
            continue;
        uint child = nodes[node].child;
        if (child != 0) {
            stack[depth++] = child;
            stack[depth++] = child + 1;
        } else if (entry > 0.01) {
            nearest = entry;
            hit = node;
        }
    }
    return hit;
}

void main()
{
    state = gl_GlobalInvocationID.x;
    precise vec3 origin = vec3(gl_LocalInvocationID.x % 8, gl_LocalInvocationID.x / 8, 0) / 8 + vec3(gl_WorkGroupID.x % 16, gl_WorkGroupID.x / 16 % 16, -2);
    vec3 direction = vec3(0.125, 0.25, 1), color = vec3(1);
    for (int bounce = 0; bounce < 3; bounce++) {
        float reach;
        uint hit = trace(origin, direction, reach);
        if (hit == 0)
            break;
        color *= materials[nodes[hit].material].rgb / 16;
        origin += direction * reach;
        direction = vec3(random(), random(), random());
    }
    pixels[gl_GlobalInvocationID.x] = packUnorm4x8(vec4(color, 1));
}
