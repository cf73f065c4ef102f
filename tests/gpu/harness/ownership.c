/* Memory and handles that live until the device closes. Cases may call these from several threads. */
#include "internal.h"

#include <pthread.h>
#include <stdlib.h>

struct owned {
    struct owned *next;
    void (*destroy)(VkDevice device, uint64_t handle, const VkAllocationCallbacks *allocator);
    uint64_t handle;
    max_align_t memory[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *add(struct gpu *g, const struct owned *fields, size_t size)
{
    struct owned *owned = calloc(1, sizeof(*owned) + size);
    if (!owned)
        fail("out of memory");
    *owned = *fields;
    pthread_mutex_lock(&lock);
    owned->next = g->owned;
    g->owned = owned;
    pthread_mutex_unlock(&lock);
    return owned->memory;
}

void *allocate(struct gpu *g, size_t size)
{
    return add(g, &(struct owned){0}, size);
}

void own(struct gpu *g, const char *destroy_function, uint64_t handle)
{
    struct owned fields = {.handle = handle};
    fields.destroy = (__typeof__(fields.destroy))device_function(g, destroy_function);
    add(g, &fields, 0);
}

void destroy(struct gpu *g, uint64_t handle)
{
    pthread_mutex_lock(&lock);
    struct owned **link = &g->owned;
    while (*link && !((*link)->destroy && (*link)->handle == handle))
        link = &(*link)->next;
    struct owned *owned = *link;
    if (!owned)
        fail("DESTROY was given a handle that the harness does not own");
    *link = owned->next;
    pthread_mutex_unlock(&lock);
    owned->destroy(g->device, handle, NULL);
    free(owned);
}

void destroy_owned(struct gpu *g)
{
    while (g->owned) {
        struct owned *owned = g->owned;
        g->owned = owned->next;
        if (owned->destroy)
            owned->destroy(g->device, owned->handle, NULL);
        free(owned);
    }
}

void close_gpu(struct gpu *g)
{
    if (g->device)
        vkDeviceWaitIdle(g->device); /* Not checked: a case may have lost the device on purpose. */
    destroy_owned(g);
    vkDestroyDevice(g->device, NULL);
    vkDestroyInstance(g->instance, NULL);
    free(g);
}
