// Asserts for HLSL and Slang, written as in <spvsan/assert.glsl>:
//
//     #include "spvsan/assert.hlsl"
//     SPVSAN_ASSERT(first <= last, ("the range %u to %u is reversed", first, last));
//
// Define SPVSAN_NO_ASSERTS to compile them out, conditions included.
#ifndef SPVSAN_ASSERT

#ifdef SPVSAN_NO_ASSERTS
#define SPVSAN_ASSERT(condition, message) do {} while (false)
#else
#define SPVSAN_ASSERT(condition, message) do { if (!(condition)) { printf("assert:next"); printf message; } } while (false)
#endif

#endif
