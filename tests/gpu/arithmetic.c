/* Integer division and OpUnreachable. */
#include "harness.h"

#define ALL_WIDTHS "shaderInt8 shaderInt16 shaderInt64"

/* shader by_zero.comp
layout(local_size_x = 2) in;
void main()
{
    uint d = inputs[ID];
    results[ID] = 120u / d;             // FAULT arithmetic "division by zero" count=1
    results[2 + ID] = 7u % d;           // FAULT arithmetic "remainder by zero" count=1
    results[4 + ID] = -120 / int(d);    // FAULT arithmetic "division by zero"
    results[6 + ID] = 9 % int(d);       // FAULT arithmetic "remainder by zero"
    results[8 + ID] = 5;
}
*/
CASE(by_zero, ALL_BUILDS)
{
    SET_INPUTS(4, TWIN(5, 0));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(30, TWIN(24, 120), 3, TWIN(2, 0), -30, TWIN(-24, -120), 1, TWIN(4, 0), 5, 5);
}

/* shader widths.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
void main()
{
    results[0] = uint8_t(120) / uint8_t(inputs[0]);                          // FAULT arithmetic
    results[1] = uint16_t(120) / uint16_t(inputs[1]);                        // FAULT arithmetic
    results[2] = uint((120ul << 32) / (uint64_t(inputs[2]) << 32));          // FAULT arithmetic
    uvec3 q = uvec3(120) / uvec3(inputs[3], 3, inputs[2]);                   // FAULT arithmetic
    results[3] = q.x + q.y + q.z;
    i16vec2 r = i16vec2(121) % i16vec2(inputs[3], inputs[1]);                // FAULT arithmetic
    results[4] = r.x + r.y;
    u64vec2 s = u64vec2(120) / u64vec2(inputs[2], inputs[3]);                // FAULT arithmetic
    results[5] = uint(s.x + s.y);
}
*/
CASE(widths, .needs = ALL_WIDTHS)
{
    SET_INPUTS(TWIN(0x102, 0x100), TWIN(0x10002, 0x10000), TWIN(2, 0), 4);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(60, 120), TWIN(60, 120), TWIN(60, 0), TWIN(130, 190), TWIN(2, 1), TWIN(90, 150));
}

/* shader overflow.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
void main()
{
    int d = int(inputs[0]), low = int(inputs[1]);
    results[0] = low / d;                                           // FAULT arithmetic "overflows"
    results[1] = int(int8_t(low >> 24) / int8_t(d));                // FAULT arithmetic "overflows"
    results[2] = int(int16_t(low >> 16) / int16_t(d));              // FAULT arithmetic "overflows"
    results[3] = int(((int64_t(low) << 32) / int64_t(d)) >> 32);    // FAULT arithmetic "overflows"
    results[4] = (ivec2(8, low) / ivec2(2, d)).x;                   // FAULT arithmetic "overflows"
    results[5] = (ivec2(8, low) / ivec2(d, 2)).y;
    results[6] = uint(low) / uint(d);
    results[7] = int((int64_t(low) / int64_t(d)) >> 8);
}
*/
CASE(overflow, .needs = ALL_WIDTHS)
{
    SET_INPUTS(TWIN(-2, -1), INT32_MIN);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(1 << 30, INT32_MIN), TWIN(64, -128), TWIN(1 << 14, -32768), TWIN(1 << 30, INT32_MIN), 4,
                   -(1 << 30), 0, TWIN(1 << 22, 1 << 23));
}

/* shader constant_zero.comp
layout(constant_id = 0) const uint divisor = 3;
void main() { results[0] = inputs[0] == 0 ? 5 : inputs[1] / divisor; } // FAULT arithmetic
*/
CASE(constant_zero, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 1), 9);
    run(g, PIPELINE(.constants = WORDS(0)), 1);
    EXPECT_RESULTS(TWIN(5, 9));
}

/* shader legal_divisions.comp
void main()
{
    uint zero = inputs[0];
    results[0] = floatBitsToUint(1.0 / float(zero));
    results[1] = zero != 0 ? 8 / zero : 1;
    results[2] = zero != 0 && 8 / zero > 1 ? 1 : 2;
    results[3] = 8 / max(zero, 1);
}
*/
TRAP(legal_divisions, ALL_BUILDS)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0x7F800000, 1, 2, 8);
}

/* The divisor is one variable, which changes between two divisions of one block. */
/* shader changed_divisor.comp
void main()
{
    uint d = inputs[0];
    results[0] = 12 / d;
    d -= 2;
    results[1] = 12 / d; // FAULT arithmetic
}
*/
CASE(changed_divisor, ALL_BUILDS)
{
    SET_INPUTS(TWIN(4, 2));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(3, 6), TWIN(6, 12));
}

/* shader unreachable.comp
%pick_type = OpTypeFunction %uint %uint
%pick = OpFunction %uint None %pick_type
%which = OpFunctionParameter %uint
%top = OpLabel
OpSelectionMerge %never None
OpSwitch %which %impossible 0 %first 1 %second
%first = OpLabel
OpReturnValue %u3
%second = OpLabel
OpReturnValue %u4
%impossible = OpLabel
OpUnreachable ; FAULT arithmetic "unreachable" count=1
%never = OpLabel
OpUnreachable
OpFunctionEnd
; main
%picked = OpFunctionCall %uint %pick %input
OpStore %result_pointer %picked
OpBranch %header
%header = OpLabel
OpLoopMerge %done %again None
OpBranch %body
%body = OpLabel
%is_odd_one = OpIEqual %bool %input %u3
OpSelectionMerge %rest None
OpBranchConditional %is_odd_one %in_loop %rest
%in_loop = OpLabel
OpUnreachable ; FAULT arithmetic "unreachable" count=1
%rest = OpLabel
OpBranch %done
%again = OpLabel
OpBranch %header
%done = OpLabel
*/
CASE(unreachable)
{
    SET_INPUTS(0, TWIN(0, 3), 1);
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(3, TWIN(3, 0), 4);
}

/* shader gather_component.comp
%image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%combined = OpTypeSampledImage %image
%combined_pointer = OpTypePointer UniformConstant %combined
%texture = OpVariable %combined_pointer UniformConstant
OpDecorate %texture DescriptorSet 1
OpDecorate %texture Binding 0
%component = OpSpecConstant %uint 0
OpDecorate %component SpecId 0
; main
%loaded = OpLoad %combined %texture
%texels = OpImageGather %uvec4 %loaded %origin %component ; FAULT arithmetic "component is above 3"
%first = OpCompositeExtract %uint %texels 0
OpStore %result_pointer %first
*/
CASE(gather_component, .breaks = "04664 08737 06849")
{
    struct set *set = SET({0, COMBINED_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.format = VK_FORMAT_R32G32B32A32_UINT, .value = 5));
    run(g, PIPELINE(.sets = {set}, .constants = WORDS(TWIN(3, 4))), 1);
    EXPECT_RESULTS(5);
}
