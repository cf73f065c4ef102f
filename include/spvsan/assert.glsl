// Asserts for GLSL, which has no variadic macros, so the format and its values go in parentheses of their own:
//
//     #extension GL_GOOGLE_include_directive : require
//     #include <spvsan/assert.glsl>
//     SPVSAN_ASSERT(first <= last, ("the range %u to %u is reversed", first, last));
//
// Define SPVSAN_NO_ASSERTS to compile them out, conditions included.
#ifndef SPVSAN_ASSERT

#ifdef SPVSAN_NO_ASSERTS
#define SPVSAN_ASSERT(condition, message) do {} while (false)
#else
#extension GL_EXT_debug_printf : require
#define SPVSAN_ASSERT(condition, message) do { if (!(condition)) { debugPrintfEXT("assert:next"); debugPrintfEXT message; } } while (false)
#endif

#endif
