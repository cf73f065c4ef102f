#include "layer/state/resources/render_passes.h"
#include "layer/core/chain.h"

#include <stdlib.h>

struct reading {
    struct render_pass *pass;
    const void *info;
};

static void add_dependency(struct render_pass *pass, uint32_t source, uint32_t target, VkMemoryBarrier2 masks)
{
    const VkPipelineStageFlags reading_stages =
        VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    uint8_t place = 1 << (source == VK_SUBPASS_EXTERNAL   ? PASS_ENTRY
                          : target == VK_SUBPASS_EXTERNAL ? PASS_EXIT
                                                          : PASS_INSIDE);
    pass->dependencies.orders |= place;
    pass->dependencies.shows_writes |= masks.srcAccessMask | masks.dstAccessMask ? place : 0;
    if (masks.dstStageMask & reading_stages &&
        masks.dstAccessMask & (VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_MEMORY_READ_BIT))
        pass->dependencies.feeds_arguments |= place;
}

#define MASKS_OF(from)                                                                                                 \
    ((VkMemoryBarrier2){.srcAccessMask = (from)->srcAccessMask, (from)->dstStageMask, (from)->dstAccessMask})

static void read_dependencies(struct render_pass *pass, const VkRenderPassCreateInfo *first,
                              const VkRenderPassCreateInfo2 *second)
{
    for (uint32_t i = 0; first && i < first->dependencyCount; i++)
        add_dependency(pass, first->pDependencies[i].srcSubpass, first->pDependencies[i].dstSubpass,
                       MASKS_OF(&first->pDependencies[i]));
    for (uint32_t i = 0; second && i < second->dependencyCount; i++) {
        const VkSubpassDependency2 *each = &second->pDependencies[i];
        const VkMemoryBarrier2 *wide = chain_find(each->pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        add_dependency(pass, each->srcSubpass, each->dstSubpass, wide ? *wide : MASKS_OF(each));
    }
}

#define ADD_REFERENCES(list, length)                                                                                   \
    for (uint32_t k = 0; (list) && k < (length); k++)                                                                  \
        subpass->references[subpass->count++] = (VkAttachmentReference)                                                \
        {                                                                                                              \
            (list)[k].attachment, (list)[k].layout                                                                     \
        }

/* The two versions have the same members in other places. */
#define DEFINE_READER(name, Info, Attachment, Subpass)                                                                 \
    static void name(struct arena *arena, void *data)                                                                  \
    {                                                                                                                  \
        struct render_pass *pass = ((struct reading *)data)->pass;                                                     \
        const Info *info = ((struct reading *)data)->info;                                                             \
        pass->attachments = arena_new(arena, VkAttachmentDescription, info->attachmentCount);                          \
        pass->subpasses = arena_new(arena, struct subpass, info->subpassCount);                                        \
        for (; pass->attachment_count < info->attachmentCount; pass->attachment_count++) {                             \
            const Attachment *from = &info->pAttachments[pass->attachment_count];                                      \
            pass->attachments[pass->attachment_count] = (VkAttachmentDescription){                                     \
                from->flags,         from->format,         from->samples,       from->loadOp,     from->storeOp,       \
                from->stencilLoadOp, from->stencilStoreOp, from->initialLayout, from->finalLayout};                    \
        }                                                                                                              \
        for (; pass->subpass_count < info->subpassCount; pass->subpass_count++) {                                      \
            const Subpass *from = &info->pSubpasses[pass->subpass_count];                                              \
            struct subpass *subpass = &pass->subpasses[pass->subpass_count];                                           \
            subpass->color_count = from->colorAttachmentCount;                                                         \
            subpass->has_depth =                                                                                       \
                from->pDepthStencilAttachment && from->pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED;    \
            subpass->references = arena_new(arena, VkAttachmentReference,                                              \
                                            2 * from->colorAttachmentCount + 1 + from->inputAttachmentCount);          \
            ADD_REFERENCES(from->pColorAttachments, from->colorAttachmentCount);                                       \
            ADD_REFERENCES(from->pResolveAttachments, from->colorAttachmentCount);                                     \
            ADD_REFERENCES(from->pDepthStencilAttachment, 1);                                                          \
            ADD_REFERENCES(from->pInputAttachments, from->inputAttachmentCount);                                       \
        }                                                                                                              \
    }

DEFINE_READER(read_first_version, VkRenderPassCreateInfo, VkAttachmentDescription, VkSubpassDescription)
DEFINE_READER(read_second_version, VkRenderPassCreateInfo2, VkAttachmentDescription2, VkSubpassDescription2)

static void release(void *data, void *object)
{
    (void)data;
    if (object)
        arena_free(&((struct render_pass *)object)->arena);
    free(object);
}

VkResult render_pass_add(struct device *device, VkResult result, const void *info,
                         const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    if (result != VK_SUCCESS)
        return result;
    struct reading reading = {calloc(1, sizeof *reading.pass), info};
    bool is_first_version = *(const VkStructureType *)info == VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO;
    if (reading.pass)
        read_dependencies(reading.pass, is_first_version ? info : NULL, is_first_version ? NULL : info);
    if (reading.pass &&
        arena_try(&reading.pass->arena, is_first_version ? read_first_version : read_second_version, &reading, NULL) ==
            SPVSAN_OK &&
        handle_put(&device->render_passes, HANDLE_KEY(*pass), reading.pass))
        return result;
    release(NULL, reading.pass);
    device->next.DestroyRenderPass(device->handle, *pass, allocator);
    *pass = VK_NULL_HANDLE;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void render_pass_remove(struct device *device, VkRenderPass pass)
{
    release(NULL, handle_remove(&device->render_passes, HANDLE_KEY(pass)));
}

void render_passes_destroy(struct device *device)
{
    handle_table_destroy(&device->render_passes, release, NULL);
}

VkFormat pipeline_color_format(struct device *device, const VkGraphicsPipelineCreateInfo *info, uint32_t index)
{
    const VkPipelineRenderingCreateInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    const struct render_pass *pass = render_pass_of(device, info->renderPass);
    if (!pass)
        return rendering && index < rendering->colorAttachmentCount ? rendering->pColorAttachmentFormats[index]
                                                                    : VK_FORMAT_UNDEFINED;
    const struct subpass *subpass = &pass->subpasses[info->subpass];
    uint32_t attachment = index < subpass->color_count ? subpass->references[index].attachment : VK_ATTACHMENT_UNUSED;
    return attachment < pass->attachment_count ? pass->attachments[attachment].format : VK_FORMAT_UNDEFINED;
}

bool pipeline_has_depth(struct device *device, const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineRenderingCreateInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    const struct render_pass *pass = render_pass_of(device, info->renderPass);
    return pass ? pass->subpasses[info->subpass].has_depth : rendering && rendering->depthAttachmentFormat;
}
