#include "layer/hooks/hooks.h"

#include "base/error.h"
#include "layer/checks/indirect.h"
#include "layer/checks/printf_ring.h"
#include "layer/checks/shadow_memory.h"
#include "layer/checks/subgroup_size.h"
#include "layer/core/backtraces.h"
#include "layer/core/context.h"
#include "layer/core/features.h"
#include "layer/core/gpu_memory.h"
#include "layer/core/loader.h"
#include "layer/core/names.h"
#include "layer/drain/fault_context.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/commands/queues.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/pipelines/shaders.h"
#include "layer/state/resources/addresses.h"
#include "layer/state/resources/contents.h"
#include "layer/state/resources/render_passes.h"
#include "layer/state/resources/structures.h"

#include <stdlib.h>

static _Atomic uint32_t latest_process; /* The one that last made a device. */

static bool state_create(struct device *device)
{
    return device_state_create(&device->state, reporter_inbox(device_reporter(device)));
}

static void state_destroy(struct device *device)
{
    device_state_destroy(&device->state);
}

/* Each part may use those before it. A destroy call may follow a failed or missing create. */
static const struct {
    bool (*create)(struct device *device);
    void (*destroy)(struct device *device);
    const char *what; /* For a part that can fail for another reason than the host's memory. */
} parts[] = {
    {state_create, state_destroy, "2 GiB of addresses could not be reserved"},
    {submissions_create, submissions_destroy},
    {gpu_memory_create, gpu_memory_destroy},
    {context_create, NULL},
    {positions_create, NULL},
    {NULL, backtraces_destroy},
    {tracking_create, tracking_destroy},
    {resources_create, resources_destroy},
    {descriptors_create, descriptors_destroy},
    {addresses_create, addresses_destroy},
    {structures_create, structures_destroy},
    {names_create, names_destroy},
    {shaders_create, shaders_destroy},
    {pipeline_layouts_create, pipeline_layouts_destroy, "the driver refused a pipeline layout"},
    {heaps_create, NULL},
    {contents_create, contents_destroy},
    {NULL, render_passes_destroy},
    {NULL, stage_sets_destroy},
    {records_create, records_destroy},
    {NULL, command_buffers_destroy},
    {NULL, queues_destroy},
    {printing_create, printing_destroy},
    {shadow_memory_create, NULL},
    {indirect_create, indirect_destroy},
    {drain_create, drain_destroy},
};

static void destroy_parts(struct device *device)
{
    for (size_t i = COUNT_OF(parts); i-- > 0;) {
        if (parts[i].destroy)
            parts[i].destroy(device);
    }
}

static bool create_parts(struct device *device, spvsan_error *refusal)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].create && !parts[i].create(device)) {
            const char *cause = parts[i].what ? parts[i].what : device->memory_problem;
            error_set(refusal, SPVSAN_ERROR_MEMORY, "%s", cause ? cause : "out of memory");
            destroy_parts(device);
            return false;
        }
    }
    return true;
}

static void finish_device(void *data, void *device)
{
    (void)data;
    drain_close(device);
}

/* Registered after the driver is loaded, so it runs before the driver's own handlers take the log away. */
static void finish_devices(void)
{
    if (latest_process != platform_process_id()) /* A forked child may find the table locked. */
        return;
    bool deferred = reporter_defer(true); /* This is no call of the application's. */
    handle_table_visit(&devices, finish_device, NULL);
    reporter_defer(deferred);
}

static void abandon_device(void *instance, void *object)
{
    struct device *device = object;
    if (device->instance != instance)
        return;
    drain_close(device);
    device->instance = NULL;
}

void devices_abandon(struct instance *instance)
{
    bool deferred = reporter_defer(true);
    handle_table_visit(&devices, abandon_device, instance);
    reporter_defer(deferred);
    reporter_deliver(instance->reporter);
}

struct creation {
    struct device *device;
    VkDeviceCreateInfo info;
};

static void choose_features(struct arena *arena, void *data)
{
    struct creation *creation = data;
    device_features_choose(arena, creation->device, &creation->info);
}

/* Creates the device with the layer's features or, failing that, as asked. `refusal` then says why. */
static VkResult create_next(struct device *device, VkLayerDeviceCreateInfo *chain, const VkDeviceCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDevice *handle, spvsan_error *refusal)
{
    const VkLayerDeviceLink *link = chain->u.pLayerInfo;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->pfnNextGetInstanceProcAddr(device->instance->handle, "vkCreateDevice");
    if (!create)
        return VK_ERROR_INITIALIZATION_FAILED;

    struct arena arena = {0};
    struct creation creation = {device, *info};
    VkResult result = VK_ERROR_FEATURE_NOT_PRESENT;
    VkDevice loaders_own = *handle;
    chain->u.pLayerInfo = link->pNext;
    if (arena_try(&arena, choose_features, &creation, refusal) == SPVSAN_OK) {
        result = create(device->physical, &creation.info, allocator, handle);
        if (result != VK_SUCCESS)
            error_set(refusal, SPVSAN_ERROR_UNSUPPORTED, "the driver refused the features that the checks need");
    }
    arena_free(&arena);
    if (result == VK_SUCCESS)
        return result;
    chain->u.pLayerInfo = link->pNext; /* The layers below have advanced it. */
    *handle = loaders_own;             /* The loader passes its state in here, and a failed call may have cleared it. */
    return create(device->physical, info, allocator, handle);
}

static struct device *device_new(VkPhysicalDevice physical)
{
    struct device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->physical = physical;
    device->instance = instance_of(physical);
    device->instance->next.GetPhysicalDeviceProperties(physical, &device->properties);
    device->instance->next.GetPhysicalDeviceMemoryProperties(physical, &device->memory_properties);
    device->can_import = reporter_inbox(device_reporter(device)); /* Only the command has a use for it. */
    const struct settings *settings = reporter_settings(device_reporter(device));
    device->subgroup_sizes.forced = settings->subgroup_size;
    device->takes_backtraces = settings->backtrace;
    device->watches_recording = settings->backtrace || settings->break_number;
    device->memory_kinds = settings->checks & SPVSAN_KINDS_MEMORY;
    device->has_command_details =
        device->memory_kinds || settings->checks & SPVSAN_KIND_BIT(SPVSAN_KIND_LOCAL_UNINITIALIZED);
    device->api_version = MIN(device->instance->api_version, device->properties.apiVersion);
    return device;
}

static void device_free(struct device *device, const VkAllocationCallbacks *allocator)
{
    if (device->checked)
        destroy_parts(device);
    if (device->handle)
        device->next.DestroyDevice(device->handle, allocator);
    free(device);
}

HOOK(CreateDevice)
{
    VkLayerDeviceCreateInfo *chain = loader_device_link(pCreateInfo);
    if (!chain)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetDeviceProcAddr get_function = chain->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    struct device *device = device_new(handle);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    spvsan_error refusal = {SPVSAN_OK};
    VkResult result = create_next(device, chain, pCreateInfo, pAllocator, pDevice, &refusal);
    if (result == VK_SUCCESS) {
        device->handle = *pDevice;
        loader_connect_device(device, get_function);
        if (device->api_version < VK_API_VERSION_1_2)
            loader_hide_extension(device, "VK_VERSION_1_2");
        device->checked = refusal.status == SPVSAN_OK && create_parts(device, &refusal);
        if (!handle_put(&devices, dispatch_key(*pDevice), device))
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (result != VK_SUCCESS) {
        device_free(device, pAllocator);
        return result;
    }

    latest_process = platform_process_id();
    subgroup_size_confirm(device);
    if (device->checked && !device->tracking &&
        reporter_settings(device_reporter(device))->checks & SPVSAN_KINDS_MEMORY)
        reporter_unchecked(device_reporter(device), NULL,
                           "the checks on device memory are off: %s lacks 64-bit atomics",
                           device->properties.deviceName);
    if (!device->checked)
        reporter_unchecked(device_reporter(device), NULL, "the shaders of %s run unchecked: %s",
                           device->properties.deviceName, refusal.message);
    else
        platform_at_exit(finish_devices);
    return VK_SUCCESS;
}

HOOK(DestroyDevice)
{
    if (!handle)
        return;
    struct device *device = device_of(handle);
    if (device->checked && !drain_is_device_lost(device)) /* Vulkan requires that its work is over. */
        submissions_idle(device, VK_NULL_HANDLE, submissions_mark(device));
    drain_close(device);
    handle_remove(&devices, dispatch_key(handle));
    device_free(device, pAllocator);
}
