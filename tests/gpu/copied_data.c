/* What copies read on the GPU: the commands of indirect copies, and depth values. */
#include "values.h"

#define COPIES .needs = "VK_KHR_copy_memory_indirect indirectMemoryCopy indirectMemoryToImageCopy bufferDeviceAddress"

static void expect_fault(const struct gpu *g, const char *details)
{
    if (g->faulty)
        expect_report("indirect-argument %s", details);
}

/* Copies inputs 0 and 1 to the results, each by a command of its own. The faulty twin adds `error` to the second. */
static void copy_words(struct gpu *g, VkCopyMemoryIndirectCommandKHR error, const char *details)
{
    struct {
        VkCopyMemoryIndirectCommandKHR command;
        uint64_t padding;
    } copies[] = {
        {{g->inputs->address, g->results->address, 4}},
        {{g->inputs->address + 4 + TWIN(0, error.srcAddress), g->results->address + 4 + TWIN(0, error.dstAddress),
          4 + TWIN(0, error.size)}},
    };
    SET_INPUTS(11, 12, 13);
    VkCopyMemoryIndirectInfoKHR info = {
        VK_STRUCTURE_TYPE_COPY_MEMORY_INDIRECT_INFO_KHR,
        NULL,
        VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
        VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
        .copyCount = 2,
        .copyAddressRange = {upload(g, copies, sizeof copies), sizeof copies, sizeof *copies}};
    CALL(vkCmdCopyMemoryIndirectKHR, commands(g), &info);
    submit(g);
    EXPECT_RESULTS(11, TWIN(12, UNTOUCHED), UNTOUCHED);
    expect_fault(g, details);
}

CASE(misaligned_source, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.srcAddress = 1},
               "vuid~10958 \"copy 1\" command=vkCmdCopyMemoryIndirectKHR");
}

CASE(misaligned_destination, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.dstAddress = 2}, "vuid~10959");
}

CASE(misaligned_size, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.size = 3}, "vuid~10960 \"7, is no multiple of 4\"");
}

CASE(null_source, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.srcAddress = 0 - g->inputs->address - 4}, "vuid~12211 \"at 0x0,\"");
}

CASE(null_destination, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.dstAddress = 0 - g->results->address - 4}, "vuid~12212");
}

CASE(size_past_the_buffer, COPIES)
{
    copy_words(g, (VkCopyMemoryIndirectCommandKHR){.size = g->inputs->size - 4}, "vuid~12211 \"4096 bytes\"");
}

/* ---- To images ---- */

/* Of 2 x 2 texels, to the corner of an image of 4 x 4. */
static VkCopyMemoryToImageIndirectCommandKHR sound_upload(const struct gpu *g)
{
    return (VkCopyMemoryToImageIndirectCommandKHR){
        g->inputs->address, 2, 2, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {2, 2, 1}};
}

static void upload_texels(struct gpu *g, VkCopyMemoryToImageIndirectCommandKHR faulty, const char *details)
{
    VkCopyMemoryToImageIndirectCommandKHR command = TWIN(sound_upload(g), faulty);
    struct image *image = IMAGE(.value = 7);
    SET_INPUTS(11, 12, 13, 14);
    VkCopyMemoryToImageIndirectInfoKHR info = {
        VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INDIRECT_INFO_KHR,
        NULL,
        VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
        .copyCount = 1,
        .copyAddressRange = {upload(g, &command, sizeof command), sizeof command, sizeof command},
        image->handle,
        VK_IMAGE_LAYOUT_GENERAL,
        &command.imageSubresource};
    CALL(vkCmdCopyMemoryToImageIndirectKHR, commands(g), &info);
    submit(g);
    EXPECT_WORDS(read_image(g, image), TWIN(11, 7), TWIN(12, 7), 7, 7, TWIN(13, 7), TWIN(14, 7), 7);
    expect_fault(g, details);
}

#define UPLOAD_CASE(name, member, value, details)                                                                      \
    CASE(name, COPIES)                                                                                                 \
    {                                                                                                                  \
        VkCopyMemoryToImageIndirectCommandKHR command = sound_upload(g);                                               \
        command.member = value;                                                                                        \
        upload_texels(g, command, details);                                                                            \
    }

UPLOAD_CASE(upload_from_null, srcAddress, 0, "vuid~12214")
UPLOAD_CASE(upload_from_inside_a_texel, srcAddress, g->inputs->address + 2, "vuid~12282")
UPLOAD_CASE(row_length_below_the_width, bufferRowLength, 1, "vuid~10964 \"bufferRowLength 1, below its width, 2\"")
UPLOAD_CASE(image_height_below_the_height, bufferImageHeight, 1, "vuid~10965")
UPLOAD_CASE(upload_past_the_right_edge, imageOffset.x, 3, "vuid~10970 \"2 texels along x from 3, but the image has 4\"")
UPLOAD_CASE(upload_above_the_top, imageOffset.y, -1, "vuid~10971 \"from -1\"")

/* ---- Depths ---- */

/* Two rows of two depths, from the second word. What lies between the rows is not copied, and may be anything. */
static void upload_depths(struct gpu *g, float last, bool is_second_version)
{
    struct image *image = IMAGE(.format = VK_FORMAT_D32_SFLOAT);
    struct buffer *staging = make_buffer_for(g, 24, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    memcpy(staging->words, (float[]){9, 1, -0.0F, 9, 0.5F, last}, 24);
    VkBufferImageCopy2 region = {VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2,
                                 NULL,
                                 4,
                                 3,
                                 0,
                                 {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 0, 1},
                                 .imageExtent = {2, 2, 1}};
    VkCopyBufferToImageInfo2 info = {VK_STRUCTURE_TYPE_COPY_BUFFER_TO_IMAGE_INFO_2,
                                     NULL,
                                     staging->handle,
                                     image->handle,
                                     VK_IMAGE_LAYOUT_GENERAL,
                                     1,
                                     &region};
    if (is_second_version)
        vkCmdCopyBufferToImage2(commands(g), &info);
    else
        vkCmdCopyBufferToImage(
            commands(g), staging->handle, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1,
            &(VkBufferImageCopy){4, 3, 0, region.imageSubresource, .imageExtent = region.imageExtent});
    submit(g);
    EXPECT_WORDS(read_image(g, image) + 4, float_bits(0.5F));
}

CASE(depth_above_one)
{
    upload_depths(g, TWIN(1, 1.25F), false);
    expect_fault(g,
                 "vuid=VUID-vkCmdCopyBufferToImage-pRegions-07931 \"(1, 1) in layer 0 of region 0 is 1.25\" count=1");
}

CASE(depth_below_zero)
{
    upload_depths(g, TWIN(0, -0.5F), true);
    expect_fault(g, "vuid=VUID-VkCopyBufferToImageInfo2-pRegions-07931 \"is -0.5\"");
}

TRAP(unrestricted_depth, .needs = "VK_EXT_depth_range_unrestricted")
{
    upload_depths(g, 1.25F, false);
}
