// Each workgroup has two inputs: a buffer, and a word in it.
layout(set = 1, binding = 0) buffer Source { uint words[]; } sources[];
void main()
{
    results[ID] = sources[nonuniformEXT(inputs[2 * ID])].words[inputs[2 * ID + 1]]; // @access
}
