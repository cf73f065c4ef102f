#version 450
layout(set = 0, binding = 0) buffer Squares { uint squares[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    squares[i] = i * i;
}
