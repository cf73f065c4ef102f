/* Circular lists that join a resource to all that uses it. There can be millions of descriptors, so links are 32-bit
 * ids, which a directory of small pages turns into nodes. Not thread-safe. */
#pragma once

#include "base/array.h"

enum {
    NODE_LINKS = 2,
    PAGE_NODES = 32,
    PAGE_LINKS = PAGE_NODES * NODE_LINKS,
};

/* In no ring while `next` is 0, which is no link's id. `previous` is then its owner's to use. */
struct link {
    uint32_t previous, next;
};

struct node {
    struct link links[NODE_LINKS];
    uint32_t state; /* Its owner's. */
};

struct ring_page {
    struct node *nodes;
    union {
        void *owner;
        uint32_t next_free;
    };
};

/* Starts as all zeros. */
struct rings {
    ARRAY(struct ring_page) pages;
    uint32_t first_free;
};

/* Gives ids to up to PAGE_NODES nodes and returns the first; their links count up from it. 0 if there is no memory. */
uint32_t rings_add_page(struct rings *rings, struct node *nodes, void *owner);
/* Its links must be in no ring. */
void rings_remove_page(struct rings *rings, uint32_t first_id);

void rings_free(struct rings *rings);

static inline void *ring_owner(const struct rings *rings, uint32_t id)
{
    return rings->pages.items[id / PAGE_LINKS].owner;
}

static inline struct node *ring_node(const struct rings *rings, uint32_t id)
{
    return &rings->pages.items[id / PAGE_LINKS].nodes[id % PAGE_LINKS / NODE_LINKS];
}

static inline struct link *ring_link(const struct rings *rings, uint32_t id)
{
    return &ring_node(rings, id)->links[id % NODE_LINKS];
}

/* Puts a link that is in no ring beside another, which may be alone too. */
void ring_join(struct rings *rings, uint32_t id, uint32_t member);

/* Leaves the link all zeros, whether or not it was in a ring. */
void ring_leave(struct rings *rings, struct link *link);
