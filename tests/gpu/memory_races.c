/* memory-race. */
#include "values.h"

#include "../dice.h"

#define RACES .options = "--enable memory-race"

/* shader neighbours.comp
layout(local_size_x = 8) in;
void main()
{
    results[ID] = ID + 1;
    memoryBarrierBuffer();
    barrier();
    uint value = results[ID / inputs[0] * inputs[0] + (ID + 1) % inputs[0]];
    results[32 + ID] = value;
}
*/
CASE(neighbours, RACES, ALL_BUILDS)
{
    SET_INPUTS(TWIN(8, 16));
    if (g->faulty)
        expect_report("memory-race \"another workgroup\" related.0.role=other-access reports=1..2");
    run(g, PIPELINE(0), 2);
    EXPECT_WORDS(g->results->words + 32, 2, 3, 4);
}

/* shader no_barrier.comp
layout(local_size_x = 64) in;
void main()
{
    uint value = results[(ID + 32) % 64];
    if (inputs[0] == 0) barrier();
    results[ID] = ID + (value & 0);
}
*/
CASE(no_barrier, RACES)
{
    SET_INPUTS(TWIN(0, 1));
    if (g->faulty)
        expect_report("memory-race \"another invocation\" note~barrier() reports=1..2");
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0, 1, 2);
}

/* shader copied_whole.comp
layout(local_size_x = 8) in;
struct Particle { uint place, speed; };
layout(set = 0, binding = 0) buffer Particles { Particle particles[]; };
uint place_of(Particle particle) { return particle.place; }
void main()
{
    Particle next = particles[(ID + 1) % 8];
    results[32 + ID] = place_of(next);
    if (inputs[0] == 0) particles[ID].speed = ID;
    else particles[ID].place = ID;
}
*/
CASE(copied_whole, RACES, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 1));
    if (g->faulty)
        expect_report("memory-race \"another invocation\" reports=1..2");
    run(g, PIPELINE(0), 1);
    EXPECT_WORDS(g->results->words + TWIN(3, 2), 1, UNTOUCHED, 2);
}

/* shader harmless.comp
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 16) in;
layout(set = 0, binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(set = 0, binding = 0) buffer Quads { uvec4 quads[]; };
void main()
{
    results[0] = 7;
    atomicMax(results[1], ID);
    bytes[64 + ID] = uint8_t(ID);
    if (ID == 0) quads[8].w = 5;
    if (ID == 17) results[2] = quads[8].xy.y * 0;
}
*/
TRAP(harmless, RACES, ALL_BUILDS, .needs = "storageBuffer8BitAccess")
{
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(7, UNTOUCHED, 0);
    EXPECT_WORDS(g->results->words + 16, 0x03020100);
}

/* shader paint.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D canvas;
void main() { imageStore(canvas, ivec2(ID, 1), uvec4(9)); }
*/
/* shader view.comp
layout(set = 1, binding = 1) uniform usampler2D canvas;
void main() { results[0] = textureLod(canvas, vec2(0.6, 0.4), 0).x; }
*/
CASE(stored_then_sampled, RACES)
{
    struct set *set = SET({0, STORAGE_IMAGE}, {1, COMBINED_IMAGE});
    struct image *canvas = IMAGE(.value = 9);
    write_image(g, set, 0, 0, canvas);
    write_image(g, set, 1, 0, canvas);
    bind_pipeline(g, PIPELINE("paint.comp", .sets = {set}));
    vkCmdDispatch(commands(g), 4, 1, 1);
    if (g->faulty)
        expect_report(
            "memory-race \"another command\" note~pipeline related.0.command=vkCmdDispatch related.0.source~canvas");
    else
        barrier(commands(g));
    run(g, PIPELINE("view.comp", .sets = {set}), 1);
    EXPECT_RESULTS(9);
}

/* ---- Random commands and barriers, against a model. Each pair of commands has a word of its own. ---- */

enum {
    READ,
    WRITE,
    COPY_FROM,
    FILL,
    ACTION_COUNT
};

enum {
    NOTHING,
    NEW_SUBMIT,
    EXECUTION_BARRIER,
    MEMORY_BARRIER,
    HOST_WAIT,
    SEPARATOR_COUNT
};

/* shader touch.comp
layout(constant_id = 0) const uint PAIR = 0;
layout(push_constant) uniform Push { uint writes, value; };
void main()
{
    if (writes != 0) results[PAIR] = value;
    else results[512 + 2 * PAIR + value] = results[PAIR];
}
*/
static void act(struct gpu *g, struct pipeline *pipeline, struct buffer *sink, uint32_t action, uint32_t pair,
                uint32_t turn)
{
    if (action == COPY_FROM) {
        vkCmdCopyBuffer(commands(g), g->results->handle, sink->handle, 1,
                        &(VkBufferCopy){4ULL * pair, 8ULL * pair + 4ULL * turn, 4});
    } else if (action == FILL) {
        vkCmdFillBuffer(commands(g), g->results->handle, 4ULL * pair, 4, turn);
    } else {
        bind_pipeline(g, pipeline);
        PUSH(pipeline, action == WRITE, turn);
        vkCmdDispatch(commands(g), 1, 1, 1);
    }
}

static void separate(struct gpu *g, uint32_t separator)
{
    VkCommandBuffer buffer = commands(g);
    if (separator == EXECUTION_BARRIER)
        vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                             0, NULL, 0, NULL);
    if (separator == MEMORY_BARRIER)
        barrier(buffer);
    if (separator != NEW_SUBMIT && separator != HOST_WAIT)
        return;
    CHECK(vkEndCommandBuffer(buffer));
    g->recording = VK_NULL_HANDLE;
    CHECK(vkQueueSubmit(
        g->queue, 1,
        &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer},
        VK_NULL_HANDLE));
    if (separator == HOST_WAIT)
        CHECK(vkQueueWaitIdle(g->queue));
}

/* Two transfers are not compared, and nor is a transfer with the shaders of an earlier submit. */
static bool is_reported(const uint32_t actions[2], const uint32_t separators[2])
{
    bool first_writes = actions[0] % 2, second_writes = actions[1] % 2;
    uint32_t strongest = MAX(separators[0], separators[1]);
    bool is_split = separators[0] == NEW_SUBMIT || separators[1] == NEW_SUBMIT;
    if (actions[1] >= COPY_FROM && (actions[0] >= COPY_FROM || is_split))
        return false;
    return first_writes ? strongest < MEMORY_BARRIER : second_writes && strongest < EXECUTION_BARRIER;
}

TRAP(random_barriers, RACES, .lavapipe_only = true)
{
    struct dice dice = {18};
    struct buffer *sink = make_buffer(g, 1024);
    uint32_t races[2] = {0};
    for (uint32_t pair = 0; pair < 64; pair++) {
        struct pipeline *pipeline = PIPELINE("touch.comp", .push_size = 8, .constants = WORDS(pair));
        uint32_t actions[2], separators[2];
        for (size_t i = 0; i < 2; i++) {
            actions[i] = roll(&dice, ACTION_COUNT);
            separators[i] = roll(&dice, 2) * roll(&dice, SEPARATOR_COUNT);
        }
        act(g, pipeline, sink, actions[0], pair, 0);
        separate(g, separators[0]);
        separate(g, separators[1]);
        act(g, pipeline, sink, actions[1], pair, 1);
        races[actions[actions[1] < COPY_FROM] % 2] += is_reported(actions, separators);
        submit(g);
    }
    expect_report("memory-race count=%u source~value;", races[WRITE]);
    expect_report("memory-race count=%u source~512", races[READ]);
    EXPECT(races[READ] > 2 && races[WRITE] > 2);
}
