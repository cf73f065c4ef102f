#include "layer/state/resources/render_passes.h"

#include <stdlib.h>

struct reading {
    struct render_pass *pass;
    const void *info;
};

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

VkResult render_pass_add(struct device *device, VkResult result, const void *info, uint32_t feeds,
                         const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    if (result != VK_SUCCESS)
        return result;
    struct reading reading = {calloc(1, sizeof *reading.pass), info};
    bool is_first_version = *(const VkStructureType *)info == VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO;
    if (reading.pass && arena_try(&reading.pass->arena, is_first_version ? read_first_version : read_second_version,
                                  &reading, NULL) == SPVSAN_OK) {
        reading.pass->feeds = feeds;
        if (handle_put(&device->render_passes, HANDLE_KEY(*pass), reading.pass))
            return result;
    }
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
