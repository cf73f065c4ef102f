void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds stage=compute
}
