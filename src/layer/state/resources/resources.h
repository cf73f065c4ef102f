/* What descriptors and pointers lead to: memory, buffers, images, views, samplers and acceleration structures. Each heads
 * a ring of its users: descriptors, and resources that are made from it, as a view is from an image. When it is
 * destroyed, they are marked. Nothing keeps a handle, which the driver may give out again. */
#pragma once

#include "base/text.h"
#include "layer/core/device.h"
#include "layer/state/resources/rings.h"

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
    MAX_DEFERRED_STORES = 256,
};

/* In a node's state, in bits that no descriptor's has there. */
#define NODE_OF_RESOURCE SPVSAN_STATE_PAST_END
#define NODE_GONE (1U << 30) /* Shifted left by the number of the link whose resource is gone. */
#define NODE_ANY_GONE (3 * NODE_GONE)

/* Of a resource that is gone. */
struct ending {
    uint64_t frame;
    const struct backtrace *stack; /* Or NULL. */
};

/* What a report says of a resource. */
struct resource_facts {
    struct text name;
    VkObjectType type;
    uint64_t handle;
    bool is_gone;
    struct ending ending;
};

struct resource {
    enum resource_kind kind;
    uint64_t handle;
    union {
        struct {
            uint64_t size;
            uint64_t address; /* 0 until it is in the address table. */
            bool addressable;
            bool wants_gap; /* After it, under address-neighbor. */
        } buffer;
        struct {
            VkImageCreateFlags flags;
            VkImageTiling tiling;
            uint32_t samples;
            VkFormat format;
            VkExtent3D extent;
            uint32_t layers;
        } image;
        struct {
            VkAccelerationStructureTypeKHR type;
            _Atomic uint32_t lacks; /* SPVSAN_STATE bits. */
            uint32_t slot;          /* Plus one, once it is listed. */
        } structure;
        spvsan_view view;
        uint8_t sampler; /* SPVSAN_SAMPLER bits. */
    };

    struct ending ending;
    char *name;
    uint32_t creations; /* A driver may give equal objects one handle. */
    bool gone;          /* It, or something that it stands on, was destroyed. */
    uint32_t id;        /* Of the link that heads its ring. The next ones are in the rings of its bases. */
    struct node nodes[(1 + MAX_BASES) / NODE_LINKS];
};

/* As for spvsan_set_table_store(). */
struct deferred_store {
    void *table;
    spvsan_table_place place;
    uint32_t element;
    spvsan_descriptor descriptor;
};

struct resources {
    /* Guards the rings, the resources, the contents of descriptor sets, and the address table. */
    struct mutex lock;
    struct rings rings;
    struct handle_table handles[RESOURCE_KIND_COUNT];
    struct resource *destroyed[RESOURCE_HISTORY];
    size_t destroyed_count;
    /* Tables are in the GPU's memory, where a store and the lock after it take long. So changes that no pending work can
     * see are put off, until the next submit at the latest. */
    atomic_bool has_deferred;
    struct deferred_store stores[MAX_DEFERRED_STORES];
    uint32_t store_count;
    const char *problem; /* Why something is unchecked, until the lock is released. */
};

void resources_lock(struct device *device);
/* Then reports the problem, if there was one. */
void resources_unlock(struct device *device);

/* Takes no lock. NULL for VK_NULL_HANDLE, and for a resource that there was no memory to track. */
struct resource *resource_of(struct device *device, enum resource_kind kind, uint64_t handle);

/* The rest need the lock. */

/* Notes that a change is put off, and returns whether no work is pending. A submit that begins later sees the note. */
bool resources_defer(struct device *device);
void resources_flush_stores(struct device *device);

/* Takes the kind, handle and description from `contents`. `base` may be NULL. NULL if there is no memory. */
struct resource *resource_add(struct device *device, const struct resource *contents, struct resource *base);

/* Says what a resource stands on; `slot` is below MAX_BASES. Either resource may be NULL. */
void resource_set_base(struct device *device, struct resource *resource, uint32_t slot, struct resource *base);

/* The resource whose ring a link is in, or that it heads, or NULL. Walks the ring. */
const struct resource *resource_around(struct device *device, uint32_t id);

/* The resource behind a buffer that has left the address table, if it is still kept. Slow, so only for reports. */
const struct resource *resource_gone_at(struct device *device, const spvsan_buffer *buffer);

/* For a view with no name, adds that of its image or buffer. `resource` may be NULL. */
void resource_describe(struct device *device, const struct resource *resource, struct resource_facts *facts);

/* Locks, adds and unlocks. The base's handle may be VK_NULL_HANDLE. */
void resource_track(struct device *device, const struct resource *contents, enum resource_kind base_kind,
                    uint64_t base_handle);

/* Whether one bind of a vkBind*Memory2 call took effect, given its chain and the call's result. */
bool bind_succeeded(const void *chain, VkResult result);

bool resources_create(struct device *device);
/* After descriptors_destroy() and addresses_destroy(). */
void resources_destroy(struct device *device);

/* Keeps the name of a resource, since a report may need it after the handle is gone. False for other kinds of object.
 */
bool resource_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name);

/* The bytes of a buffer from `offset` on, and at most `range`. False for a null or unknown buffer. Takes no lock. */
bool buffer_range_size(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range,
                       VkDeviceSize *size);

static inline uint32_t resource_first_user(const struct resource *resource)
{
    return resource->nodes[0].links[0].next;
}

static inline bool resource_has_address(const struct resource *resource)
{
    return resource->kind == RESOURCE_BUFFER && resource->buffer.address;
}

/* NULL is allowed. */
void resource_release(struct rings *rings, struct resource *resource);
