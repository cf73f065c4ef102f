/* Resources, for the files that create, destroy and refer to them. Each heads a ring of its users: descriptors, and
 * resources that stand on it, as a view does on an image. When it goes, they are marked; nothing keeps a handle, which
 * the driver may give out again. */
#ifndef LAYER_RESOURCE_TRACKING_H
#define LAYER_RESOURCE_TRACKING_H

#include "base/text.h"
#include "layer/resources/resources.h"
#include "layer/resources/rings.h"

#include <spvsan/tables.h>

enum resource_kind {
    RESOURCE_MEMORY,
    RESOURCE_BUFFER,
    RESOURCE_BUFFER_VIEW,
    RESOURCE_ACCELERATION_STRUCTURE,
    RESOURCE_SWAPCHAIN,
    RESOURCE_IMAGE,
    RESOURCE_IMAGE_VIEW,
    RESOURCE_SAMPLER,
    RESOURCE_KIND_COUNT
};

enum {
    MAX_BASES = 3, /* An image's planes can each have their own memory. */
    /* How many destroyed resources keep their names, and how many destroyed buffers their addresses. */
    RESOURCE_HISTORY = 4096,
};

/* In a node's state, above the SPVSAN_STATE bits. */
enum {
    NODE_OF_RESOURCE = 1 << 28,
    NODE_GONE = 1 << 29, /* Shifted left by the number of the link whose resource is gone. */
    NODE_ANY_GONE = 3 * NODE_GONE,
};

struct resource {
    enum resource_kind kind;
    uint64_t handle;
    union {
        struct {
            uint64_t size;
            uint64_t address; /* 0 until it is in the address table. */
            bool addressable;
        } buffer;
        struct {
            VkImageCreateFlags flags;
            VkImageTiling tiling;
            uint32_t samples;
        } image;
        spvsan_view view;
        bool unnormalized; /* Of a sampler. */
    };

    char *name;
    uint32_t creations; /* A driver may give equal objects one handle. */
    bool gone;          /* It, or something that it stands on, was destroyed. */
    uint32_t id;        /* Of the link that heads its ring. The next ones are in the rings of its bases. */
    struct node nodes[(1 + MAX_BASES) / NODE_LINKS];
};

struct resources {
    /* Guards the rings, the resources, the contents of descriptor sets, and the address table. */
    struct mutex lock;
    struct rings rings;
    struct handle_table handles[RESOURCE_KIND_COUNT];
    struct resource *destroyed[RESOURCE_HISTORY];
    size_t destroyed_count;
    const char *problem; /* Why something is unchecked, until the lock is released. */
};

void resources_lock(struct device *device);
/* Then reports the problem, if there was one. */
void resources_unlock(struct device *device);

/* Takes no lock. NULL for VK_NULL_HANDLE, and for a resource that there was no memory to track. */
struct resource *resource_of(struct device *device, enum resource_kind kind, uint64_t handle);

/* Call it without the lock, before the driver destroys the handle. */
void resource_destroy(struct device *device, enum resource_kind kind, uint64_t handle);

/* The rest need the lock. */

/* Takes the kind, handle and description from `contents`. `base` may be NULL. NULL if there is no memory. */
struct resource *resource_add(struct device *device, const struct resource *contents, struct resource *base);

/* Says what a resource stands on; `slot` is below MAX_BASES. Either resource may be NULL. */
void resource_set_base(struct device *device, struct resource *resource, uint32_t slot, struct resource *base);

/* The resource whose ring a link is in, or that it heads, or NULL. Walks the ring. */
const struct resource *resource_around(struct device *device, uint32_t id);

/* The resource behind a buffer that has left the address table, if it is still kept. Slow, so only for reports. */
const struct resource *resource_gone_at(struct device *device, const spvsan_buffer *buffer);

/* For a view with no name, adds that of its image or buffer. `resource` may be NULL. */
void resource_add_name(struct device *device, const struct resource *resource, struct text *name);

/* Locks, adds and unlocks. The base's handle may be VK_NULL_HANDLE. */
void resource_track(struct device *device, const struct resource *contents, enum resource_kind base_kind,
                    uint64_t base_handle);

/* Whether one bind of a vkBind*Memory2 call took effect, given its chain and the call's result. */
bool bind_succeeded(const void *chain, VkResult result);

/* As a shader sees a format's color or depth. */
spvsan_numeric numeric_of(VkFormat format);

#endif
