/* For the cases that run shaders/copy.*, each of which reads inputs[inputs[0]]. */
#ifndef COPYING_H
#define COPYING_H

#include "harness.h"

#define SET_COPY_INPUTS() SET_INPUTS(TWIN(1, STANDARD_WORDS), 7)
#define EXPECT_COPIED() EXPECT_RESULTS(TWIN(7, 0))
#define EXPECT_DRAWN(target) EXPECT_WORDS(read_image(g, target), TWIN(114, 100))

/* Dynamic rendering to one image. */
static inline void begin_rendering(struct gpu *g, const struct image *target, VkRenderingFlags flags)
{
    VkRenderingAttachmentInfo attachment = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = target->view,
                                            .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                            .flags = flags,
                            .renderArea.extent = {target->params.size, target->params.size},
                            .layerCount = 1,
                            .colorAttachmentCount = 1,
                            .pColorAttachments = &attachment};
    vkCmdBeginRendering(commands(g), &info);
}

#endif
