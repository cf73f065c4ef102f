/* Follows what the device does with its memory, for SPVSAN_KINDS_MEMORY. Every call is thread-safe, and needs `device->tracking`, which is NULL unless one of those kinds is on. */
#pragma once

#include "layer/core/device.h"
#include "layer/state/memory/layout.h"

bool tracking_create(struct device *device);
void tracking_destroy(struct device *device);

/* Reports it. A step that was missed could make a report false, so no command gets a serial any more. */
void tracking_out_of_memory(struct device *device);

/* ---- Memory and buffers (tracked_memory.c, tracked_buffers.c) ---- */

void tracking_add_memory(struct device *device, const VkMemoryAllocateInfo *info, VkDeviceMemory memory);
/* True if it is now the layer's to free, a little later, so that its addresses are not given out again at once. */
bool tracking_remove_memory(struct device *device, VkDeviceMemory memory, bool may_hold);
/* Frees what is held. False if there was nothing. */
bool tracking_release_held(struct device *device);

/* What the layer adds to a buffer's usage. */
VkBufferUsageFlags tracking_usage(const struct device *device, const VkBufferCreateInfo *info);
void tracking_add_buffer(struct device *device, const VkBufferCreateInfo *info, VkBuffer buffer);
void tracking_bind_buffer(struct device *device, VkBuffer buffer, VkDeviceMemory memory);
void tracking_remove_buffer(struct device *device, VkBuffer buffer);
void tracking_poison(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, bool poisons);

struct byte_span {
    uint64_t start, end; /* Device addresses; equal if the bytes are not followed. */
};
/* Takes no lock. */
struct byte_span tracked_span(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size);

/* ---- Images (tracked_images.c). The look-ups take no lock. ---- */

void tracking_add_image(struct device *device, const VkImageCreateInfo *info, VkImage handle);
void tracking_remove_image(struct device *device, VkImage handle);
void tracking_add_view(struct device *device, const VkImageViewCreateInfo *info, VkImageView handle);
void tracking_remove_view(struct device *device, VkImageView handle);
void tracking_add_framebuffer(struct device *device, const VkFramebufferCreateInfo *info, VkFramebuffer framebuffer);
void tracking_remove_framebuffer(struct device *device, VkFramebuffer framebuffer);

struct image_part {
    VkImage image; /* Null if it is not followed. */
    VkImageSubresourceRange range;
};
struct image_part tracked_view(struct device *device, VkImageView handle);
/* NULL if it has none of its own. */
const VkImageView *tracked_attachments(struct device *device, VkFramebuffer framebuffer);
bool tracked_part_fits(struct device *device, struct image_part part, VkOffset3D offset, VkExtent3D extent);
/* The addresses that stand for the texels of one level's layers. */
struct byte_span tracked_texels(struct device *device, struct image_part part);
/* As sites/tracking.h describes them. */
uint64_t tracked_view_target(struct device *device, VkImageView handle, VkImageLayout layout);
uint32_t layout_class(VkImageLayout layout);

/* ---- The order of work (order.c) ---- */

/* One thing that a command buffer does. */
struct step {
    enum {
        STEP_COMMAND,
        STEP_TRANSFER,
        STEP_BARRIER,
        STEP_IMAGE
    } kind;
    bool has_writes;  /* A transfer writes; a barrier makes writes visible. */
    bool may_repeat;  /* A command may be submitted while it is pending. */
    struct note note; /* Of a command; of a transfer, the name. */
    union {
        struct command_run *run;
        struct byte_span bytes;
        struct {
            struct image_part part;
            uint32_t state;
        } image;
    };
};
typedef ARRAY(struct step) step_list;

/* A submit calls these in the order of its work, between the first and the last. `submission` is its ticket's serial. */
void order_begin(struct device *device, VkQueue handle, uint64_t submission);
void order_wait(struct device *device, VkSemaphore semaphore, uint64_t value);
void order_run(struct device *device, const step_list *steps);
void order_signal(struct device *device, VkSemaphore semaphore, uint64_t value);
void order_end(struct device *device, VkFence fence);

/* The host has seen a fence or a semaphore signalled. With 0, or a handle that is unknown, all work is taken to be over. */
void order_host_saw(struct device *device, uint64_t handle);
void order_host_signals(struct device *device, VkSemaphore semaphore, uint64_t value);
/* For a fence or a semaphore that is destroyed, or signalled by something other than a submit. */
void order_forget(struct device *device, uint64_t handle);
/* Makes a run that checks nothing, as it must if there is no memory to note its step. */
void order_init_run(const struct device *device, struct command_run *run);
void order_note_unseen_stores(struct device *device);
/* False if that command or transfer is too long ago. */
bool order_find_note(struct device *device, uint32_t serial, struct note *note);
