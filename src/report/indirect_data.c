/* The texts of the rules on what builds, copies and traces read. */
#include "report/indirect.h"

#include "report/wording.h"

#include <inttypes.h>
#include <string.h>

#define BUILD(tail) "VUID-vkCmdBuildAccelerationStructuresKHR-pInfos-" #tail
#define BOX(axis, number)                                                                                              \
    {                                                                                                                  \
        "VUID-VkAabbPositionsKHR-min" #axis "-" #number,                                                               \
            "box %i of geometry %2 has min" #axis " %f0, above its max" #axis " %f1"                                   \
    }
#define COPY(tail) "VUID-VkCopyMemoryIndirectCommandKHR-" tail
#define UPLOAD(tail) "VUID-VkCopyMemoryToImageIndirectCommandKHR-" tail
#define EXTENT(axis, tail)                                                                                             \
    {                                                                                                                  \
        UPLOAD(tail), "copy %i has %1 texels along " #axis " from %s0, but the image has %3"                           \
    }
#define DEPTH "the depth at (%1, %2) in layer %i of region %3 is %f0, outside 0 to 1"
#define TRACE(tail) "VUID-VkTraceRaysIndirectCommand2KHR-" tail
#define TABLE(name, member, address, alignment)                                                                        \
    {TRACE("p" #member "ShaderBindingTable-" #address), "the " name " table's address, %a0, is in no live buffer"},    \
    {                                                                                                                  \
        TRACE("p" #member "ShaderBindingTable-" #alignment),                                                           \
            "the " name " table's address, %a0, is no multiple of shaderGroupBaseAlignment, %3"                        \
    }
#define STRIDE(name, alignment, size)                                                                                  \
    {TRACE("stride-" #alignment),                                                                                      \
     "the " name " table's stride, %w0, is no multiple of shaderGroupHandleAlignment, %3"},                            \
    {                                                                                                                  \
        TRACE("stride-" #size), "the " name " table's stride, %w0, is above maxShaderGroupStride, %3"                  \
    }

/* %i is the item, and %N an operand: signed with s, a float with f, and with the next one a number (w) or an address (a). */
static const struct {
    const char *vuid, *text;
} rules[DATA_RULE_COUNT] = {
    [DATA_INDEX] = {"VUID-VkAccelerationStructureBuildRangeInfoKHR-maxVertex-10774",
                    "triangle %i of geometry %2 has the index %0, with firstVertex %1, but maxVertex is %3"},
    [DATA_BOX] = BOX(X, 03546),
    BOX(Y, 03547),
    BOX(Z, 03548),
    [DATA_GEOMETRY_TRANSFORM] = {"VUID-VkTransformMatrixKHR-matrix-03799",
                                 "the transform of geometry %0 cannot be inverted"},
    [DATA_INSTANCE_TRANSFORM] = {"VUID-VkTransformMatrixKHR-matrix-03799",
                                 "the transform of instance %i cannot be inverted"},
    [DATA_POINTER_ALIGNMENT] = {BUILD(03717), "the pointer to instance %i, %a0, is not aligned to 16 bytes"},
    [DATA_POINTER_WILD] = {BUILD(03813), "the pointer to instance %i, %a0, is in no live buffer"},
    [DATA_REFERENCE_UNKNOWN] = {BUILD(12281),
                                "instance %i refers to %a0, which is the address of no acceleration structure"},
    [DATA_REFERENCE_DESTROYED] = {BUILD(12281),
                                  "instance %i refers to %a0, an acceleration structure that was destroyed"},
    [DATA_REFERENCE_UNBUILT] = {BUILD(12281),
                                "instance %i refers to %a0, an acceleration structure that has not been built"},
    [DATA_REFERENCE_TOP_LEVEL] = {BUILD(12281), "instance %i refers to %a0, a top-level acceleration structure"},
    [DATA_UPDATE_INDICES] = {BUILD(03768), "an update has other indices than the build before it"},
    [DATA_UPDATE_ACTIVATES] = {BUILD(03663), "an update makes a primitive active: %0 were inactive, and now %1 are"},
    [DATA_UPDATE_DEACTIVATES] = {BUILD(03664),
                                 "an update makes a primitive inactive: %0 were inactive, and now %1 are"},
    [DATA_COPY_ALIGNMENT] = {COPY("srcAddress-10958"), "the source of copy %i, %a0, is not aligned to 4 bytes"},
    {COPY("dstAddress-10959"), "the destination of copy %i, %a0, is not aligned to 4 bytes"},
    {COPY("size-10960"), "the size of copy %i, %w0, is no multiple of 4"},
    [DATA_COPY_WILD] = {COPY("srcAddress-12211"), "the source of copy %i, %w2 bytes at %a0, is in no live buffer"},
    {COPY("dstAddress-12212"), "the destination of copy %i, %w2 bytes at %a0, is in no live buffer"},
    [DATA_UPLOAD_WILD] = {UPLOAD("srcAddress-12214"), "the source of copy %i, %a0, is in no live buffer"},
    [DATA_UPLOAD_ALIGNMENT] = {UPLOAD("dstImage-12282"),
                               "the source of copy %i, %a0, is no multiple of the texel block's size, %3"},
    [DATA_UPLOAD_PITCH] = {UPLOAD("bufferRowLength-10964"), "copy %i has the bufferRowLength %0, below its width, %3"},
    {UPLOAD("bufferImageHeight-10965"), "copy %i has the bufferImageHeight %0, below its height, %3"},
    [DATA_UPLOAD_EXTENT] = EXTENT(x, "imageOffset-10970"),
    EXTENT(y, "imageOffset-10971"),
    EXTENT(z, "imageExtent-10967"),
    [DATA_DEPTH] = {"VUID-vkCmdCopyBufferToImage-pRegions-07931", DEPTH},
    {"VUID-VkCopyBufferToImageInfo2-pRegions-07931", DEPTH},
    [DATA_TABLE] = TABLE("ray generation", RayGen, 03681, 03682),
    [DATA_TABLE + 4] = TABLE("miss", Miss, 03684, 03685),
    STRIDE("miss", 03686, 04029),
    TABLE("hit", Hit, 03688, 03689),
    STRIDE("hit", 03690, 04035),
    TABLE("callable", Callable, 03692, 03693),
    STRIDE("callable", 03694, 04041),
};

bool is_data_record(const spvsan_log_record *record)
{
    return record->key - DATA_FIRST_KEY < DATA_RULE_COUNT && rules[record->key - DATA_FIRST_KEY].text;
}

static void add_operand(struct text *text, char style, const uint32_t *operand)
{
    if (style == 'f')
        add_float(text, *operand);
    else if (style == 's')
        text_printf(text, "%" PRId32, (int32_t)*operand);
    else if (style == 'a' || style == 'w')
        text_printf(text, style == 'a' ? "0x%" PRIx64 : "%" PRIu64, (uint64_t)operand[1] << 32 | operand[0]);
    else
        text_printf(text, "%" PRIu32, *operand);
}

const char *describe_data_record(const spvsan_log_record *record, struct text *text)
{
    for (const char *next = rules[record->key - DATA_FIRST_KEY].text; *next; next++) {
        if (*next != '%') {
            text_add_bytes(text, next, 1);
            continue;
        }
        char style = *++next;
        next += strchr("fsaw", style) != NULL;
        add_operand(text, style, style == 'i' ? record->invocation : &record->operands[*next - '0']);
    }
    return rules[record->key - DATA_FIRST_KEY].vuid;
}
