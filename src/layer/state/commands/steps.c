#include "layer/state/commands/steps.h"
#include "layer/core/chain.h"

enum {
    WRITTEN = CONTENTS_WRITTEN << CONTENTS_SHIFT,
    DISCARDED = CONTENTS_UNDEFINED << CONTENTS_SHIFT,
};

static void add_to(struct command_buffer *commands, step_list *list, struct step step)
{
    if (commands->device->tracking && !array_push(list, step))
        tracking_out_of_memory(commands->device);
}

void steps_add(struct command_buffer *commands, struct step step)
{
    add_to(commands, &commands->steps, step);
}

void steps_execute(struct command_buffer *commands, const struct command_buffer *secondary)
{
    array_foreach(step, &secondary->steps)
        steps_add(commands, *step);
}

static void change_image(struct command_buffer *commands, step_list *list, struct image_part part, uint32_t state)
{
    if (part.image && state)
        add_to(commands, list, (struct step){STEP_IMAGE, .image = {part, state}});
}

/* ---- Barriers ---- */

void steps_barrier(struct command_buffer *commands, bool has_writes)
{
    steps_add(commands, (struct step){STEP_BARRIER, has_writes});
}

void steps_transition(struct command_buffer *commands, struct image_part part, VkImageLayout from, VkImageLayout to)
{
    if (from != to)
        change_image(commands, &commands->steps, part,
                     layout_class(to) | (from == VK_IMAGE_LAYOUT_UNDEFINED ? DISCARDED : 0));
}

void steps_dependency(struct command_buffer *commands, const VkDependencyInfo *info)
{
    if (!commands->device->tracking)
        return;
    VkAccessFlags2 accesses = info->pNext != NULL;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        accesses |= info->pMemoryBarriers[i].srcAccessMask | info->pMemoryBarriers[i].dstAccessMask;
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        accesses |= info->pBufferMemoryBarriers[i].srcAccessMask | info->pBufferMemoryBarriers[i].dstAccessMask;
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *each = &info->pImageMemoryBarriers[i];
        accesses |= each->srcAccessMask | each->dstAccessMask;
        steps_transition(commands, (struct image_part){each->image, each->subresourceRange}, each->oldLayout,
                         each->newLayout);
    }
    steps_barrier(commands, accesses);
}

/* ---- Transfers ---- */

static void add_transfer(struct command_buffer *commands, const char *name, bool writes, struct byte_span bytes)
{
    struct step none = {STEP_BARRIER},
                *last = commands->steps.count ? &commands->steps.items[commands->steps.count - 1] : &none;
    if (last->kind == STEP_TRANSFER && last->note.command == name && last->has_writes == writes &&
        last->bytes.end == bytes.start)
        last->bytes.end = bytes.end;
    else if (bytes.start != bytes.end)
        steps_add(commands, (struct step){STEP_TRANSFER, writes, .note.command = name, .bytes = bytes});
}

void steps_buffer_transfer(struct command_buffer *commands, const char *name, bool writes, VkBuffer buffer,
                           VkDeviceSize offset, VkDeviceSize size)
{
    if (commands->device->memory_kinds & SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_RACE))
        add_transfer(commands, name, writes, tracked_span(commands->device, buffer, offset, size));
}

void steps_image_transfer(struct command_buffer *commands, const char *name, bool writes, struct image_part part,
                          VkOffset3D offset, VkExtent3D extent)
{
    if (!commands->device->tracking)
        return;
    if (tracked_part_fits(commands->device, part, offset, extent))
        add_transfer(commands, name, writes, tracked_texels(commands->device, part));
    if (writes)
        change_image(commands, &commands->steps, part, WRITTEN);
}

/* ---- Render passes. What one may write counts as written from its start. ---- */

static void add_attachment(struct command_buffer *commands, VkImageView view, VkRect2D area, uint32_t inside,
                           uint32_t after, bool discards)
{
    struct image_part part = tracked_view(commands->device, view);
    change_image(commands, &commands->steps, part, inside | WRITTEN);
    discards = discards && part.range.layerCount == 1 &&
               tracked_part_fits(commands->device, part, (VkOffset3D){area.offset.x, area.offset.y},
                                 (VkExtent3D){area.extent.width, area.extent.height, 1});
    change_image(commands, &commands->pass_end, part, after | (discards ? DISCARDED : 0));
}

static bool is_used(const struct render_pass *pass, uint32_t attachment)
{
    for (const struct subpass *subpass = pass->subpasses; subpass < pass->subpasses + pass->subpass_count; subpass++) {
        for (uint32_t i = 0; i < subpass->count; i++) {
            if (subpass->references[i].attachment == attachment)
                return true;
        }
    }
    return false;
}

static void add_dependencies(struct command_buffer *commands, enum pass_place place)
{
    const struct pass_dependencies *found = &commands->pass_dependencies;
    if (found->orders >> place & 1)
        steps_barrier(commands, found->shows_writes >> place & 1);
}

void steps_begin_pass(struct command_buffer *commands, const VkRenderPassBeginInfo *info)
{
    const struct render_pass *pass =
        commands->device->tracking ? render_pass_of(commands->device, info->renderPass) : NULL;
    if (!pass)
        return;
    const VkRenderPassAttachmentBeginInfo *given =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const VkImageView *views = given && given->attachmentCount
                                   ? given->pAttachments
                                   : tracked_attachments(commands->device, info->framebuffer);
    commands->pass_dependencies = pass->dependencies;
    add_dependencies(commands, PASS_ENTRY);
    for (uint32_t i = 0; views && i < pass->attachment_count; i++)
        add_attachment(commands, views[i], info->renderArea, LAYOUT_UNKNOWN,
                       layout_class(pass->attachments[i].finalLayout),
                       pass->attachments[i].storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE && is_used(pass, i));
}

void steps_begin_rendering(struct command_buffer *commands, const VkRenderingInfo *info)
{
    commands->pass_dependencies = (struct pass_dependencies){0};
    for (uint32_t i = 0; commands->device->tracking && i <= info->colorAttachmentCount; i++) {
        const VkRenderingAttachmentInfo *each =
            i < info->colorAttachmentCount ? &info->pColorAttachments[i] : info->pDepthAttachment;
        if (!each || !each->imageView)
            continue;
        add_attachment(commands, each->imageView, info->renderArea, 0, 0,
                       each->storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE &&
                           !(info->flags & VK_RENDERING_SUSPENDING_BIT));
        if (each->resolveMode)
            add_attachment(commands, each->resolveImageView, info->renderArea, 0, 0, false);
    }
}

void steps_next_subpass(struct command_buffer *commands)
{
    add_dependencies(commands, PASS_INSIDE);
}

void steps_end_pass(struct command_buffer *commands)
{
    array_foreach(step, &commands->pass_end)
        steps_add(commands, *step);
    commands->pass_end.count = 0;
    add_dependencies(commands, PASS_EXIT);
}
