#define HOST_MEMORY VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT

/* Small allocations are rounded up to a size class, cut from shared blocks and reused within their class. A large one
 * has a block to itself. */
#include "layer/core/gpu_memory.h"

#include <string.h>

enum {
    MAX_ALIGNMENT = 256,
    SMALLEST_CLASS = 32,
    LARGEST_CLASS = 1 << 20,
    CLASS_COUNT = 46,
    SMALLEST_BLOCK = 2 << 20,
    LARGEST_BLOCK = 32 << 20,
    /* The mappable part of a GPU's own memory can be small, and the application counts on it. */
    DEVICE_HEAP_SHARE = 16,
};

struct gpu_block {
    VkBuffer buffer;
    VkDeviceMemory memory;
    char *mapped;
    uint64_t address;
    size_t size;
    size_t used;
    uint32_t heap;
    enum gpu_use use;
    void *imported; /* The host's memory behind it, or NULL. */
    struct gpu_block *previous, *next;
};

struct gpu_pool {
    struct gpu_block *open; /* Where new allocations are cut from. */
    size_t total;
    ARRAY(struct gpu_allocation) free[CLASS_COUNT];
};

struct gpu_memory {
    struct mutex lock;
    struct gpu_pool pools[GPU_USE_COUNT];
    struct gpu_block *blocks;
    VkDeviceSize heap_usage[VK_MAX_MEMORY_HEAPS];
    uint32_t family_count;
    uint32_t families[];
};

/* ---- Blocks ---- */

/* Higher is better, and 0 will not do. */
static int rank_of_type(const struct device *device, const struct gpu_block *block, uint32_t index)
{
    const VkMemoryPropertyFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags optional = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    VkMemoryType type = device->memory_properties.memoryTypes[index];
    if (block->use == GPU_SCRATCH && type.propertyFlags == VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        return 3;
    if ((type.propertyFlags & ~optional) != needed)
        return 0;
    VkMemoryHeap heap = device->memory_properties.memoryHeaps[type.heapIndex];
    if (heap.flags & VK_MEMORY_HEAP_MULTI_INSTANCE_BIT) /* In a group of devices it cannot be mapped. */
        return 1;
    if (block->use == GPU_READ_BACK && (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT))
        return 3;
    if (!(type.propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
        return 2;
    VkDeviceSize share = heap.size / DEVICE_HEAP_SHARE;
    return block->use == GPU_UPLOAD && device->gpu_memory->heap_usage[type.heapIndex] + block->size <= share ? 3 : 1;
}

static bool allocate_memory(struct device *device, struct gpu_block *block)
{
    VkMemoryRequirements requirements;
    device->next.GetBufferMemoryRequirements(device->handle, block->buffer, &requirements);
    const VkImportMemoryHostPointerInfoEXT import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL,
                                                     HOST_MEMORY, block->imported};
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             block->imported ? &import : NULL, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    if (block->imported) {
        VkMemoryHostPointerPropertiesEXT allowed = {VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
        device->next.GetMemoryHostPointerPropertiesEXT(device->handle, HOST_MEMORY, block->imported, &allowed);
        requirements.memoryTypeBits &= requirements.size <= block->size ? allowed.memoryTypeBits : 0;
        requirements.size = block->size;
    }
    const char *problem = "it has no memory that the host can map and shaders can reach by address";
    for (int rank = 3; rank > 0; rank--) {
        for (uint32_t type = 0; type < device->memory_properties.memoryTypeCount; type++) {
            if (!(requirements.memoryTypeBits >> type & 1) || rank_of_type(device, block, type) != rank)
                continue;
            VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, requirements.size, type};
            VkDeviceMemory memory;
            if (device->next.AllocateMemory(device->handle, &info, NULL, &memory) == VK_SUCCESS) {
                block->memory = memory;
                block->heap = device->memory_properties.memoryTypes[type].heapIndex;
                return true;
            }
            problem = "out of device memory";
        }
    }
    device->memory_problem = problem;
    return false;
}

static bool create_buffer(struct device *device, struct gpu_block *block)
{
    const struct gpu_memory *state = device->gpu_memory;
    const VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL,
                                                       HOST_MEMORY};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .pNext = block->imported ? &external : NULL,
        .size = block->size,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 (device->features.acceleration_structures
                      ? VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR
                      : 0) |
                 (device->can_skip_draws ? VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT : 0),
        .sharingMode = state->family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = state->family_count,
        .pQueueFamilyIndices = state->families,
    };
    VkBuffer buffer;
    if (device->next.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    block->buffer = buffer;
    return true;
}

static void release_block(struct device *device, struct gpu_block *block)
{
    device->next.DestroyBuffer(device->handle, block->buffer, NULL);
    device->next.FreeMemory(device->handle, block->memory, NULL);
    free(block);
}

static struct gpu_block *add_block(struct device *device, enum gpu_use use, size_t size, void *imported)
{
    struct gpu_memory *state = device->gpu_memory;
    struct gpu_block *block = malloc(sizeof(*block));
    if (!block)
        return NULL;
    *block = (struct gpu_block){.size = size, .use = use, .imported = imported, .next = state->blocks};
    void *mapped = NULL;
    device->memory_problem = "the driver refused to make, bind or map a buffer";
    if (!create_buffer(device, block) || !allocate_memory(device, block) ||
        device->next.BindBufferMemory(device->handle, block->buffer, block->memory, 0) != VK_SUCCESS ||
        (use != GPU_SCRATCH &&
         device->next.MapMemory(device->handle, block->memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)) {
        release_block(device, block);
        return NULL;
    }
    device->memory_problem = NULL;
    block->mapped = mapped;
    if (SPVSAN_VALIDATE && mapped &&
        !imported) /* lavapipe's new memory is zero, which would hide a reliance on that. */
        memset(mapped, 0xCD, MIN(size, SMALLEST_BLOCK));
    block->address = buffer_address(device, block->buffer);

    state->heap_usage[block->heap] += size;
    if (block->next)
        block->next->previous = block;
    state->blocks = block;
    return block;
}

static void remove_block(struct device *device, struct gpu_block *block)
{
    struct gpu_memory *state = device->gpu_memory;
    *(block->previous ? &block->previous->next : &state->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    state->heap_usage[block->heap] -= block->size;
    release_block(device, block);
}

/* ---- Allocations ---- */

/* Classes double up to 1 KiB, and then there are four to each doubling. */
static uint32_t round_to_class(size_t *size)
{
    uint32_t size_class = 0;
    size_t rounded = SMALLEST_CLASS;
    for (size_t power = SMALLEST_CLASS; rounded < *size; size_class++) {
        rounded += power < 4 * MAX_ALIGNMENT ? power : power / 4;
        if (rounded == 2 * power)
            power = rounded;
    }
    *size = rounded;
    return size_class;
}

static bool cut(struct gpu_block *block, size_t size, struct gpu_allocation *allocation)
{
    if (!block)
        return false;
    size_t offset = ALIGN_UP(block->address + block->used, MIN(size, MAX_ALIGNMENT)) - block->address;
    if (offset + size > block->size)
        return false;
    block->used = offset + size;
    *allocation =
        (struct gpu_allocation){block->mapped ? block->mapped + offset : NULL, block->address + offset, block, size};
    return true;
}

static bool allocate_small(struct device *device, enum gpu_use use, size_t size, struct gpu_allocation *allocation)
{
    struct gpu_pool *pool = &device->gpu_memory->pools[use];
    uint32_t size_class = round_to_class(&size);
    if (pool->free[size_class].count) {
        *allocation = pool->free[size_class].items[--pool->free[size_class].count];
        return true;
    }
    if (cut(pool->open, size, allocation))
        return true;
    struct gpu_block *block = add_block(device, use, MIN(MAX(pool->total / 2, SMALLEST_BLOCK), LARGEST_BLOCK), NULL);
    if (!block)
        return false;
    pool->open = block;
    pool->total += block->size;
    return cut(block, size, allocation);
}

bool gpu_allocate(struct device *device, enum gpu_use use, size_t size, struct gpu_allocation *allocation)
{
    *allocation = (struct gpu_allocation){0};
    mutex_lock(&device->gpu_memory->lock);
    bool done = size <= LARGEST_CLASS ? allocate_small(device, use, size, allocation)
                                      : cut(add_block(device, use, size + MAX_ALIGNMENT, NULL), size, allocation);
    mutex_unlock(&device->gpu_memory->lock);
    return done;
}

static bool is_import_aligned(const struct device *device, const void *memory, size_t size)
{
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &host};
    device->instance->next.GetPhysicalDeviceProperties2(device->physical, &query);
    return (((uintptr_t)memory | size) & (host.minImportedHostPointerAlignment - 1)) == 0;
}

bool gpu_allocate_in(struct device *device, void *memory, size_t size, struct gpu_allocation *allocation)
{
    struct gpu_block *block = NULL;
    mutex_lock(&device->gpu_memory->lock);
    if (device->can_import && device->state.is_shared && is_import_aligned(device, memory, size))
        block = add_block(device, GPU_READ_BACK, size, memory);
    bool is_imported = cut(block, size, allocation);
    mutex_unlock(&device->gpu_memory->lock);
    if (!is_imported && !gpu_allocate(device, GPU_READ_BACK, size, allocation))
        return false;
    if (!is_imported)
        memset(allocation->mapped, 0, size);
    return true;
}

bool gpu_is_imported(const struct gpu_allocation *allocation)
{
    return allocation->block->imported;
}

void gpu_free(struct device *device, struct gpu_allocation *allocation)
{
    if (!allocation->block)
        return;
    mutex_lock(&device->gpu_memory->lock);
    if (allocation->size > LARGEST_CLASS) {
        remove_block(device, allocation->block);
    } else {
        struct gpu_pool *pool = &device->gpu_memory->pools[allocation->block->use];
        uint32_t size_class = round_to_class(&allocation->size);
        /* If the list has no room, the memory waits for the device's end. */
        (void)array_push(&pool->free[size_class], *allocation);
    }
    mutex_unlock(&device->gpu_memory->lock);
    *allocation = (struct gpu_allocation){0};
}

VkBuffer gpu_buffer(const struct gpu_allocation *allocation, VkDeviceSize *offset)
{
    *offset = allocation->address - allocation->block->address;
    return allocation->block->buffer;
}

bool gpu_read(struct device *device, uint64_t address, void *bytes, size_t size)
{
    mutex_lock(&device->gpu_memory->lock);
    const struct gpu_block *block = device->gpu_memory->blocks;
    while (block && (!block->mapped || size > block->used || address - block->address > block->used - size))
        block = block->next;
    if (block)
        memcpy(bytes, block->mapped + (address - block->address), size);
    mutex_unlock(&device->gpu_memory->lock);
    return block != NULL;
}

uint64_t buffer_address(struct device *device, VkBuffer buffer)
{
    const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer};
    return device->next.GetBufferDeviceAddress(device->handle, &info);
}

/* ---- The device ---- */

bool gpu_memory_create(struct device *device)
{
    uint32_t count = 0;
    device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    struct gpu_memory *state = calloc(1, sizeof(*state) + count * sizeof(uint32_t));
    if (!state)
        return false;
    for (; state->family_count < count; state->family_count++)
        state->families[state->family_count] = state->family_count;
    device->gpu_memory = state;
    return true;
}

void gpu_memory_destroy(struct device *device)
{
    struct gpu_memory *state = device->gpu_memory;
    if (!state)
        return;
    for (struct gpu_block *block = state->blocks, *next; block; block = next) {
        next = block->next;
        release_block(device, block);
    }
    for (size_t use = 0; use < GPU_USE_COUNT; use++) {
        for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++)
            array_free(&state->pools[use].free[size_class]);
    }
    free(state);
    device->gpu_memory = NULL;
}
