/* Eight threads use one device in every way at once, while the process forks or exits. A build with
 * ThreadSanitizer makes the most of these. */
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CROWDED                                                                                                        \
    .needs = BINDLESS "bufferDeviceAddress descriptorBindingStorageBufferUpdateAfterBind "                             \
                      "descriptorBindingUpdateUnusedWhilePending VK_KHR_push_descriptor",                              \
    .no_validation = true

enum {
    THREADS = 8,
    ROUNDS = 12,
    FORKS = 20,
};

/* shader crowd.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(constant_id = 0) const uint ADDED = 0;
layout(set = 1, binding = 0) buffer Slot { uint words[]; } slots[8];
layout(set = 2, binding = 0) uniform usampler2D picture;
layout(set = 3, binding = 0) buffer Pushed { uint words[]; } pushed;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
layout(push_constant) uniform Push { uvec2 address; uint thread, index; };
void main()
{
    uint sum = ADDED + textureLod(picture, vec2(0.5), 0).x + pushed.words[0];
    sum += slots[thread].words[index]; // FAULT buffer-bounds
    results[thread] = sum + Word(address + uvec2(4 * index, 0)).word; // FAULT address-bounds
}
*/

struct crowd {
    struct gpu *g;
    struct set *shared, *pushed; /* Each thread writes its own slot of the first. */
    struct image *image;
    pthread_mutex_t queue_lock, set_lock;
    uint32_t rounds;
    atomic_uint next_thread, rounds_done;
    pthread_t threads[THREADS];
};

static void submit_and_wait(struct crowd *crowd, struct gpu *g, bool with_fence)
{
    VkFence fence;
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    VkCommandBuffer buffer = end_commands(g);
    pthread_mutex_lock(&crowd->queue_lock);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &buffer},
                        with_fence ? fence : VK_NULL_HANDLE));
    if (!with_fence)
        CHECK(vkQueueSubmit(g->queue, 0, NULL, fence));
    pthread_mutex_unlock(&crowd->queue_lock);
    CHECK(vkWaitForFences(g->device, 1, &fence, VK_TRUE, UINT64_MAX));
    vkDestroyFence(g->device, fence, NULL);
}

/* Makes everything that one dispatch needs, and destroys it again. */
static void play_round(struct crowd *crowd, uint32_t thread, uint32_t round)
{
    struct gpu copy = *crowd->g, *g = &copy;
    g->owned = NULL;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = g->queue_family};
    CHECK(vkCreateCommandPool(g->device, &pool, NULL, &g->command_pool));
    OWN(vkDestroyCommandPool, g->command_pool);

    struct buffer *buffer = make_counting_buffer(g, 8, 100 * thread);
    SET_NAME(BUFFER, buffer->handle, "a thread's own");
    pthread_mutex_lock(&crowd->set_lock);
    write_buffer(g, crowd->shared, 0, thread, buffer);
    pthread_mutex_unlock(&crowd->set_lock);
    struct set *set = SET({0, COMBINED_IMAGE});
    write_view(g, set, 0, 0, make_view(g, crowd->image, SHAPE_2D, (VkImageSubresourceRange){0}), make_sampler(g, NULL));

    /* Threads often want the same shader at once, or while another drops it. */
    struct pipeline *pipeline = PIPELINE("crowd.comp", .sets = {crowd->shared, set, crowd->pushed}, .push_size = 16,
                                         .constants = WORDS(round % 2));
    SET_NAME(PIPELINE, pipeline->handle, "for one round");
    VkWriteDescriptorSet write = describe_write(crowd->pushed, 0, 0);
    write.pBufferInfo = &(VkDescriptorBufferInfo){buffer->handle, 0, VK_WHOLE_SIZE};
    bind_pipeline(g, pipeline);
    CALL(vkCmdPushDescriptorSetKHR, commands(g), pipeline->bind_point, pipeline->layout, 3, 1, &write);
    PUSH(pipeline, ADDRESS(buffer->address), thread, TWIN(1, 2));
    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g),
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, "round"});
    launch(g, pipeline, 1);
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
    submit_and_wait(crowd, g, round % 3);
    EXPECT_WORDS(&g->results->words[thread], round % 2 + 5 + 100 * thread + TWIN(2 * (100 * thread + 1), 0));
    destroy_owned(g);
}

static void *work(void *data)
{
    struct crowd *crowd = data;
    uint32_t thread = crowd->next_thread++;
    for (uint32_t round = 0; round < crowd->rounds; round++, crowd->rounds_done++)
        play_round(crowd, thread, round);
    return NULL;
}

static struct crowd *start_crowd(struct gpu *g, uint32_t rounds)
{
    struct crowd *crowd = allocate(g, sizeof(*crowd));
    crowd->g = g;
    crowd->rounds = rounds;
    crowd->shared = SET({0, STORAGE_BUFFER, THREADS,
                         PARTIALLY_BOUND | UPDATE_AFTER_BIND | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT});
    crowd->pushed =
        make_set(g, BINDINGS({0, STORAGE_BUFFER}), VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
    crowd->image = IMAGE(.value = 5);
    for (size_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&crowd->threads[i], NULL, work, crowd) == 0);
    return crowd;
}

static void join_crowd(const struct crowd *crowd)
{
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(crowd->threads[i], NULL);
    EXPECT(crowd->rounds_done == THREADS * crowd->rounds);
}

CASE(everything_at_once, CROWDED)
{
    join_crowd(start_crowd(g, getenv("TEST_THOROUGH") ? 40 * ROUNDS : ROUNDS));
}

CASE(devices_come_and_go, CROWDED)
{
    const struct crowd *crowd = start_crowd(g, ROUNDS / 3);
    for (int i = 0; i < 4; i++)
        close_gpu(open_gpu(g->test, g->faulty));
    join_crowd(crowd);
}

/* ---- The end of a process ---- */

static void leave_at_once(void)
{
    _exit(0);
}

/* lavapipe's own exit handlers stand neither a fork nor running threads. Handlers run from the last to the first, so
 * this has the driver register its own, without the layer, and puts an end to the process between the two. */
static struct gpu *open_for_exit(const struct gpu *g)
{
    char layers[256];
    const char *wanted = getenv("VK_INSTANCE_LAYERS");
    snprintf(layers, sizeof(layers), "%s", wanted ? wanted : "");
    unsetenv("VK_INSTANCE_LAYERS");
    join_crowd(start_crowd(open_gpu(g->test, false), 1));
    EXPECT(atexit(leave_at_once) == 0);
    setenv("VK_INSTANCE_LAYERS", layers, 1);
    return open_gpu(g->test, g->faulty);
}

CASE(forked_children_exit, CROWDED, .no_device = true, .lavapipe_only = true)
{
    const struct crowd *crowd = start_crowd(open_for_exit(g), ROUNDS / 3);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            exit(0);
        }
        int status;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    join_crowd(crowd);
}

CASE(exit_while_threads_run, CROWDED, .no_device = true, .lavapipe_only = true)
{
    const struct crowd *crowd = start_crowd(open_for_exit(g), UINT32_MAX);
    while (crowd->rounds_done < THREADS)
        usleep(1000);
    exit(0);
}
