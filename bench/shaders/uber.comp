// A large material shader: 32 features, each behind a flag and with several accesses of its own.
#version 460
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint VARIANT = 0;

struct Material { uint flags, light, transform, next; };
struct Light { vec4 position, color, falloff; };
layout(binding = 0) writeonly buffer Output { vec4 colors[]; };
layout(binding = 1) readonly buffer Materials { Material materials[]; };
layout(binding = 2) readonly buffer Lights { Light lights[]; };
layout(binding = 3) readonly buffer Transforms { mat4 transforms[]; };
layout(push_constant) uniform Job { uint record_count; };

uint current;
vec4 color;

void feature(uint number)
{
    if ((materials[current].flags >> (number + VARIANT) % 10 & 1) == 0)
        return;
    uint light = (materials[current].light + number) % record_count;
    precise vec4 place = transforms[materials[current].transform] * color;
    precise vec4 offset = (lights[light].position - place) * 0.0625;
    precise vec4 strength = max(lights[light].falloff - offset * offset, 0.125 * float(number + VARIANT));
    precise vec4 lit = color * 0.5 + lights[light].color * strength * 0.03125;
    color = fract(lit);
    current = materials[current].next;
}

#define TWO(number) feature(number); feature(number + 1);
#define EIGHT(number) TWO(number) TWO(number + 2) TWO(number + 4) TWO(number + 6)

void main()
{
    current = gl_GlobalInvocationID.x / 32 % record_count;
    color = vec4(gl_LocalInvocationID.x, 16, 32, 64) / 64;
    EIGHT(0) EIGHT(8) EIGHT(16) EIGHT(24)
    colors[gl_GlobalInvocationID.x] = color;
}
