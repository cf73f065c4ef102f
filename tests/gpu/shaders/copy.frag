layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = 100 + value + inputs[inputs[0]]; // FAULT buffer-bounds stage=fragment
}
