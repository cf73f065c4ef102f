/* Linked into a variant of the layer, with --wrap for its allocator and for the calls that find the next layer. */
#include "sabotage_parts.h"

#include "base/macros.h"
#include "layer/core/chain.h"
#include "layer/core/loader.h"

#include <errno.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sabotage *plan;
static struct instance_dispatch instance_next;
static struct device_dispatch next;

__attribute__((constructor)) static void find_plan(void)
{
    const char *address = getenv(SABOTAGE_VARIABLE);
    if (!address || sscanf(address, "%p", (void **)&plan) != 1)
        abort();
}

/* ---- Allocations ---- */

static struct mutex live_lock;
/* The C library also hands out memory, so not all that is freed is here. */
static struct {
    uint64_t key;
    size_t bytes;
} live[1 << 15];

bool must_fail(void)
{
    size_t number = ++plan->allocations;
    return plan->failing_allocation &&
           (number == plan->failing_allocation || (plan->fails_from_then_on && number > plan->failing_allocation));
}

void note_made(uint64_t key, size_t bytes)
{
    if (!key)
        return;
    mutex_lock(&live_lock);
    if (plan->live_allocations == COUNT_OF(live))
        abort();
    live[plan->live_allocations].key = key;
    live[plan->live_allocations++].bytes = bytes;
    plan->live_bytes += bytes;
    mutex_unlock(&live_lock);
}

void note_gone(uint64_t key)
{
    mutex_lock(&live_lock);
    for (size_t i = plan->live_allocations; key && i-- > 0;) {
        if (live[i].key == key) {
            plan->live_bytes -= live[i].bytes;
            live[i] = live[--plan->live_allocations];
            break;
        }
    }
    mutex_unlock(&live_lock);
}

static void *noted(void *memory, size_t bytes)
{
    note_made((uintptr_t)memory, bytes);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
#define WRAPPED(function) __typeof__(function) __real_##function, __wrap_##function
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(strdup);
WRAPPED(free);
WRAPPED(thread_start);
WRAPPED(loader_connect_instance);
WRAPPED(loader_connect_device);
WRAPPED(spvsan_driver_quirks);

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : noted(__real_malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : noted(__real_calloc(count, size), count * size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (must_fail())
        return NULL;
    note_gone((uintptr_t)memory);
    return noted(__real_realloc(memory, size), size);
}

char *__wrap_strdup(const char *string)
{
    return must_fail() ? NULL : noted(__real_strdup(string), strlen(string) + 1);
}

void __wrap_free(void *memory)
{
    note_gone((uintptr_t)memory);
    __real_free(memory);
}

int __wrap_thread_start(struct thread *thread, void *(*run)(void *data), void *data)
{
    return plan->every_call_may_fail && must_fail() ? EAGAIN : __real_thread_start(thread, run, data);
}

/* The driver's objects that the layer makes for itself. */
#define FALLIBLE(create, destroy, Info, Handle, bytes)                                                                 \
    static VkResult fallible_##create(VkDevice device, const Info *info, const VkAllocationCallbacks *allocator,       \
                                      Handle(*out))                                                                    \
    {                                                                                                                  \
        VkResult result = must_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : next.create(device, info, allocator, out);     \
        note_made(result == VK_SUCCESS ? HANDLE_KEY(*out) : 0, bytes);                                                 \
        return result;                                                                                                 \
    }                                                                                                                  \
    static void fallible_##destroy(VkDevice device, Handle handle, const VkAllocationCallbacks *allocator)             \
    {                                                                                                                  \
        note_gone(HANDLE_KEY(handle));                                                                                 \
        next.destroy(device, handle, allocator);                                                                       \
    }
FALLIBLE(AllocateMemory, FreeMemory, VkMemoryAllocateInfo, VkDeviceMemory, info->allocationSize)
FALLIBLE(CreateBuffer, DestroyBuffer, VkBufferCreateInfo, VkBuffer, 0)
FALLIBLE(CreateFence, DestroyFence, VkFenceCreateInfo, VkFence, 0)
FALLIBLE(CreatePipelineLayout, DestroyPipelineLayout, VkPipelineLayoutCreateInfo, VkPipelineLayout, 0)
FALLIBLE(CreateShaderModule, DestroyShaderModule, VkShaderModuleCreateInfo, VkShaderModule, 0)

/* ---- The driver ---- */

uint32_t __wrap_spvsan_driver_quirks(uint32_t driver_id)
{
    return __real_spvsan_driver_quirks(driver_id) | (plan->limits_code_size ? SPVSAN_QUIRK_LIMITS_CODE_SIZE : 0);
}

static void get_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures *features)
{
    instance_next.GetPhysicalDeviceFeatures(physical, features);
    features->fragmentStoresAndAtomics &= !plan->no_fragment_stores;
}

static void get_features2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2 *features)
{
    instance_next.GetPhysicalDeviceFeatures2(physical, features);
    VkPhysicalDeviceBufferDeviceAddressFeatures *addresses =
        (void *)chain_find(features->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES);
    if (addresses && plan->no_buffer_addresses)
        addresses->bufferDeviceAddress = VK_FALSE;
}

static bool is_checked(const VkShaderModuleCreateInfo *code)
{
    for (size_t i = 0; code && i + 1 < code->codeSize / sizeof(uint32_t); i++) {
        if (code->pCode[i] == (2U << SpvWordCountShift | SpvOpCapability) &&
            code->pCode[i + 1] == SpvCapabilityPhysicalStorageBufferAddresses)
            return true;
    }
    return false;
}

static VkResult judge(const VkComputePipelineCreateInfo *info)
{
    const void *chain = info->stage.pNext;
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (identifier && memcmp(identifier->pIdentifier, CACHED_IDENTIFIER, identifier->identifierSize) != 0)
        return VK_PIPELINE_COMPILE_REQUIRED;
    /* What is in the cache has no checks, and no binary is this driver's. */
    if (identifier || chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR))
        abort();
    return plan->refuses_checked_pipelines && is_checked(chain_find(chain, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO))
               ? VK_ERROR_UNKNOWN
               : VK_SUCCESS;
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                 VkPipeline *out)
{
    VkResult overall = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = VK_NULL_HANDLE;
        VkResult result = judge(&infos[i]);
        if (result == VK_SUCCESS)
            result = next.CreateComputePipelines(device, cache, 1, &infos[i], allocator, &out[i]);
        overall = result == VK_SUCCESS ? overall : result;
    }
    return overall;
}

static VkResult get_pipeline_key(VkDevice device, const VkPipelineCreateInfoKHR *info, VkPipelineBinaryKeyKHR *key)
{
    (void)device, (void)info;
    key->keySize = sizeof key->key;
    memset(key->key, 0, sizeof key->key);
    return VK_SUCCESS;
}

static void count_barrier(VkCommandBuffer buffer, VkPipelineStageFlags from, VkPipelineStageFlags to,
                          VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier *barriers,
                          uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images)
{
    plan->host_barriers += to == VK_PIPELINE_STAGE_HOST_BIT;
    next.CmdPipelineBarrier(buffer, from, to, flags, count, barriers, buffer_count, buffers, image_count, images);
}

static void count_push(VkCommandBuffer buffer, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                       uint32_t size, const void *values)
{
    plan->pushes++;
    next.CmdPushConstants(buffer, layout, stages, offset, size, values);
}

/* Offers the commands of pipeline binaries, which the layer must not pass on, and one from the future. */
static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name)
{
    if (strstr(name, "PipelineBinar") || strcmp(name, "vkGetFenceFdKHR") == 0 ||
        strcmp(name, "vkGetPipelineKeyKHR") == 0 || strcmp(name, FUTURE_COMMAND) == 0)
        return abort;
    return next.GetDeviceProcAddr(device, name);
}

void __wrap_loader_connect_instance(struct instance *instance, PFN_vkGetInstanceProcAddr get)
{
    __real_loader_connect_instance(instance, get);
    instance_next = instance->next;
    instance->next.GetPhysicalDeviceFeatures = get_features;
    instance->next.GetPhysicalDeviceFeatures2 = get_features2;
}

#define MAKE_FALLIBLE(create, destroy)                                                                                 \
    (device->next.create = fallible_##create, device->next.destroy = fallible_##destroy)

void __wrap_loader_connect_device(struct device *device, PFN_vkGetDeviceProcAddr get)
{
    __real_loader_connect_device(device, get);
    next = device->next;
    device->next.GetDeviceProcAddr = get_device_function;
    device->next.CreateComputePipelines = create_pipelines;
    device->next.GetPipelineKeyKHR = get_pipeline_key;
    device->next.CmdPipelineBarrier = count_barrier;
    device->next.CmdPushConstants = count_push;
    MAKE_FALLIBLE(AllocateMemory, FreeMemory);
    MAKE_FALLIBLE(CreateBuffer, DestroyBuffer);
    MAKE_FALLIBLE(CreateFence, DestroyFence);
    MAKE_FALLIBLE(CreatePipelineLayout, DestroyPipelineLayout);
    MAKE_FALLIBLE(CreateShaderModule, DestroyShaderModule);
    add_quirks(&device->next);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
