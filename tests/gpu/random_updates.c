/* Seeded writes, copies and destructions, with every descriptor then sampled and compared with a plain model. */
#include "../dice.h"
#include "harness.h"

#include <stdlib.h>

enum {
    SETS = 3,
    SLOTS = 70,
    VIEWS = 12,
    SAMPLERS = 4
};

/* The view and sampler of a descriptor, each with the count of its kind that had been destroyed before it. */
struct slot {
    bool written;
    uint32_t view, view_life;
    uint32_t sampler, sampler_life;
};

struct world {
    unsigned seed;
    struct set *sets[SETS];
    struct slot slots[SETS][SLOTS];
    struct image *images[VIEWS];
    VkSampler samplers[SAMPLERS];
    uint32_t view_lives[VIEWS], sampler_lives[SAMPLERS];
};

static uint32_t below(struct world *w, uint32_t limit)
{
    return (uint32_t)next_random(&w->seed) % limit;
}

static uint32_t expected(const struct world *w, struct slot slot)
{
    bool alive = slot.view_life == w->view_lives[slot.view] && slot.sampler_life == w->sampler_lives[slot.sampler];
    return slot.written && alive ? slot.view + 1 : 0;
}

static void renew_set(struct gpu *g, struct world *w, uint32_t set)
{
    if (w->sets[set])
        DESTROY(w->sets[set]->pool);
    w->sets[set] = SET({0, COMBINED_IMAGE, SLOTS, PARTIALLY_BOUND});
    memset(w->slots[set], 0, sizeof(w->slots[set]));
}

static void copy_slots(struct gpu *g, struct world *w, uint32_t to)
{
    uint32_t from = (to + 1 + below(w, SETS - 1)) % SETS, count = 1 + below(w, 8);
    uint32_t source = below(w, SLOTS - count + 1), target = below(w, SLOTS - count + 1);
    VkCopyDescriptorSet copy = {VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
                                NULL,
                                w->sets[from]->handle,
                                0,
                                source,
                                w->sets[to]->handle,
                                0,
                                target,
                                count};
    vkUpdateDescriptorSets(g->device, 0, NULL, 1, &copy);
    memcpy(&w->slots[to][target], &w->slots[from][source], count * sizeof(struct slot));
}

static void change_at_random(struct gpu *g, struct world *w)
{
    uint32_t choice = below(w, 400), set = below(w, SETS), view = below(w, VIEWS), sampler = below(w, SAMPLERS);
    if (choice == 0) {
        renew_set(g, w, set);
    } else if (choice == 1) {
        DESTROY(w->samplers[sampler]);
        w->samplers[sampler] = make_sampler(g, NULL);
        w->sampler_lives[sampler]++;
    } else if (choice < 8) {
        DESTROY(w->images[view]->view);
        w->images[view]->view = make_view(g, w->images[view], SHAPE_2D, (VkImageSubresourceRange){0});
        w->view_lives[view]++;
    } else if (choice < 80) {
        copy_slots(g, w, set);
    } else {
        uint32_t slot = below(w, SLOTS);
        write_view(g, w->sets[set], 0, slot, w->images[view]->view, w->samplers[sampler]);
        w->slots[set][slot] = (struct slot){true, view, w->view_lives[view], sampler, w->sampler_lives[sampler]};
    }
}

TRAP(tables_agree_with_a_model, .needs = BINDLESS, .no_validation = true)
{
    struct world w = {.seed = 1};
    for (uint32_t set = 0; set < SETS; set++)
        renew_set(g, &w, set);
    for (uint32_t view = 0; view < VIEWS; view++)
        w.images[view] = IMAGE(.value = view + 1);
    for (uint32_t sampler = 0; sampler < SAMPLERS; sampler++)
        w.samplers[sampler] = make_sampler(g, NULL);
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        g->inputs->words[slot] = slot;
    struct pipeline *pipeline = PIPELINE("sample_textures.comp", .sets = {w.sets[0]});

    for (uint32_t round = 0; round < 300; round++) {
        for (uint32_t step = 0; step < 40; step++)
            change_at_random(g, &w);
        pipeline->sets[1] = w.sets[round % SETS];
        run(g, pipeline, SLOTS);
        for (uint32_t slot = 0; slot < SLOTS; slot++)
            EXPECT_WORDS(g->results->words + slot, expected(&w, w.slots[round % SETS][slot]));
    }
    expect_report("descriptor-unwritten @access");
    expect_report("descriptor-destroyed @access");
}
