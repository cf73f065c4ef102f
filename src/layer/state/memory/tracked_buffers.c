#include "layer/core/chain.h"
#include "layer/core/gpu_memory.h"
#include "layer/state/memory/tracking_state.h"

typedef ARRAY(struct byte_span) span_list;

struct tracked_buffer {
    uint64_t address; /* 0 unless it has memory. */
    uint64_t size;
    struct tracked_memory *memory;
    bool has_pointers;
    bool wants_shadow; /* A shader can write it, and it has not yet been given or refused one. */
    struct gpu_allocation shadow;
    span_list poisoned; /* Offsets, which do not overlap. */
};

static VkBufferUsageFlags2 usage_of(const VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags2CreateInfo *wide =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO);
    return wide ? wide->usage : info->usage;
}

VkBufferUsageFlags tracking_usage(const struct device *device, const VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags seen = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    bool is_followed =
        device->tracking && usage_of(info) & seen && !(info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT);
    return is_followed ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT : 0;
}

void tracking_add_buffer(struct device *device, const VkBufferCreateInfo *info, VkBuffer buffer)
{
    if (!tracking_usage(device, info))
        return;
    struct tracked_buffer *tracked = malloc(sizeof *tracked);
    bool has_pointers = usage_of(info) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    if (tracked)
        *tracked = (struct tracked_buffer){.size = info->size,
                                           .has_pointers = has_pointers,
                                           .wants_shadow =
                                               tracks(device, SPVSAN_KIND_MEMORY_RACE) &&
                                               (has_pointers || usage_of(info) & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)};
    if (!tracked || !handle_put(&device->tracking->buffers, HANDLE_KEY(buffer), tracked)) {
        free(tracked);
        tracking_out_of_memory(device);
    }
}

void tracking_bind_buffer(struct device *device, VkBuffer buffer, VkDeviceMemory memory)
{
    struct tracking *state = device->tracking;
    struct tracked_buffer *tracked = handle_get(&state->buffers, HANDLE_KEY(buffer));
    struct tracked_memory *base = handle_get(&state->memories, HANDLE_KEY(memory));
    if (!tracked || !base)
        return;
    tracking_lock(device);
    tracked->address = buffer_address(device, buffer);
    tracked->memory = base;
    base->buffer_count++;
    base->had_pointers |= tracked->has_pointers;
    state->are_ranges_stale = true;
    bool is_done = !base->awaits_poison || filler_fill(device, buffer, 0, VK_WHOLE_SIZE, POISON_WORD);
    base->awaits_poison = false;
    tracking_unlock(device);
    if (!is_done)
        report_unpoisoned(device);
}

struct unbinding {
    struct device *device;
    const struct tracked_memory *memory;
};

static void unbind(void *data, void *object)
{
    const struct unbinding *unbinding = data;
    struct tracked_buffer *buffer = object;
    if (!buffer->memory || buffer->memory != unbinding->memory)
        return;
    buffer->memory->buffer_count--;
    buffer->memory = NULL;
    buffer->address = 0;
    shadow_free(unbinding->device, &buffer->shadow);
    unbinding->device->tracking->are_ranges_stale = true;
}

void tracking_unbind_buffers(struct device *device, const struct tracked_memory *memory)
{
    handle_table_visit(&device->tracking->buffers, unbind, &(struct unbinding){device, memory});
}

static void release(void *data, void *object)
{
    (void)data;
    array_free(&((struct tracked_buffer *)object)->poisoned);
    free(object);
}

void tracking_remove_buffer(struct device *device, VkBuffer buffer)
{
    tracking_lock(device);
    struct tracked_buffer *tracked = handle_remove(&device->tracking->buffers, HANDLE_KEY(buffer));
    if (tracked) {
        unbind(&(struct unbinding){device, tracked->memory}, tracked);
        release(NULL, tracked);
    }
    tracking_unlock(device);
}

void tracking_free_buffers(struct device *device)
{
    handle_table_destroy(&device->tracking->buffers, release, NULL);
    handle_table_destroy(&device->tracking->memories, NULL, NULL);
}

static struct byte_span clip(const struct tracked_buffer *buffer, VkDeviceSize offset, VkDeviceSize size)
{
    offset = MIN(offset, buffer->size);
    return (struct byte_span){offset, offset + MIN(size, buffer->size - offset)};
}

struct byte_span tracked_span(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size)
{
    const struct tracked_buffer *tracked = handle_get(&device->tracking->buffers, HANDLE_KEY(buffer));
    if (!tracked || !tracked->address)
        return (struct byte_span){0};
    struct byte_span span = clip(tracked, offset, size);
    return (struct byte_span){tracked->address + span.start, tracked->address + span.end};
}

/* ---- Poisoned bytes ---- */

/* The list has room for two more. */
static void replace_span(span_list *list, struct byte_span span, bool poisons)
{
    size_t kept = 0;
    struct byte_span above = {0};
    array_foreach(each, list) {
        struct byte_span old = *each;
        if (old.start < span.end && old.end > span.end)
            above = (struct byte_span){span.end, old.end};
        if (old.start < span.start || old.start >= span.end)
            list->items[kept++] =
                (struct byte_span){old.start, old.start < span.start ? MIN(old.end, span.start) : old.end};
    }
    if (above.end)
        list->items[kept++] = above;
    if (poisons)
        list->items[kept++] = span;
    list->count = kept;
}

void tracking_poison(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, bool poisons)
{
    struct tracked_buffer *tracked = handle_get(&device->tracking->buffers, HANDLE_KEY(buffer));
    if (!tracked || !size || offset >= tracked->size)
        return;
    tracking_lock(device);
    bool has_room = array_reserve(&tracked->poisoned, tracked->poisoned.count + 2);
    if (has_room)
        replace_span(&tracked->poisoned, clip(tracked, offset, size), poisons);
    else
        tracked->poisoned.count = 0;
    device->tracking->are_ranges_stale = true;
    tracking_unlock(device);
    if (!has_room)
        tracking_out_of_memory(device);
}

/* ---- The table that shaders search. Work that is pending keeps the one that it was submitted with. ---- */

struct listed {
    struct byte_span span;
    struct tracked_buffer *buffer; /* NULL for poisoned bytes. */
};

struct listing {
    ARRAY(struct listed) all;
    bool failed;
};

static void list_buffer(void *data, void *object)
{
    struct listing *listing = data;
    struct tracked_buffer *buffer = object;
    if (!buffer->address)
        return;
    listing->failed |=
        !array_push(&listing->all, (struct listed){{buffer->address, buffer->address + buffer->size}, buffer});
    array_foreach(span, &buffer->poisoned)
        listing->failed |=
            !array_push(&listing->all, (struct listed){{buffer->address + span->start, buffer->address + span->end}});
}

static int compare_listed(const void *left, const void *right)
{
    const struct listed *a = left, *b = right;
    if (!a->buffer != !b->buffer)
        return a->buffer ? -1 : 1;
    return a->span.start != b->span.start ? (a->span.start > b->span.start) - (a->span.start < b->span.start)
                                          : (a->span.end < b->span.end) - (a->span.end > b->span.end);
}

static uint64_t shadow_bias(struct device *device, struct tracked_buffer *buffer)
{
    if (buffer->wants_shadow)
        shadow_allocate(device, ALIGN_UP(buffer->size, sizeof(uint32_t)) * (SHADOW_BYTES / 4), &buffer->shadow);
    buffer->wants_shadow = false;
    return buffer->shadow.block ? buffer->shadow.address - buffer->address * (SHADOW_BYTES / 4) : 0;
}

/* A buffer that lies inside another shares its shadow. */
static void write_ranges(struct device *device, const struct listing *listing)
{
    struct tracking *state = device->tracking;
    struct reaching_range range = {0}, *out = state->ranges.mapped;
    array_foreach(each, &listing->all) {
        if (!each->buffer && !state->poisoned_count++)
            range.reach = 0;
        state->buffer_count += each->buffer != NULL;
        range.start = each->span.start;
        if (each->span.end > range.reach || (each->span.end == range.reach && !range.shadow))
            range = (struct reaching_range){range.start, each->span.end,
                                            each->buffer ? shadow_bias(device, each->buffer) : 0};
        *out++ = range;
    }
}

void tracking_publish_ranges(struct device *device)
{
    struct tracking *state = device->tracking;
    if (!state->are_ranges_stale)
        return;
    tracking_retire(device, &state->ranges);
    state->buffer_count = state->poisoned_count = 0;
    struct listing listing = {0};
    handle_table_visit(&state->buffers, list_buffer, &listing);
    state->are_ranges_stale =
        listing.failed ||
        !gpu_allocate(device, GPU_UPLOAD, (listing.all.count + 1) * sizeof(struct reaching_range), &state->ranges);
    state->lacked_memory |= state->are_ranges_stale;
    if (!state->are_ranges_stale && listing.all.count) {
        qsort(listing.all.items, listing.all.count, sizeof(struct listed), compare_listed);
        write_ranges(device, &listing);
    }
    array_free(&listing.all);
}
