// Asserts for Slang, which takes the macro for HLSL as it is. Use #include: a macro cannot be imported.
#include "assert.hlsl"
