#version 460
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_samplerless_texture_functions : enable
#extension GL_EXT_scalar_block_layout : enable
// EXTENSIONS
layout(set = 0, binding = 0) buffer Results { uint results[]; };
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
#define ID gl_GlobalInvocationID.x
