layout(location = 0) flat out uint value;
void main()
{
    value = inputs[inputs[0]]; // FAULT buffer-bounds stage=vertex
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
