#include "layer/state/resources/rings.h"

uint32_t rings_add_page(struct rings *rings, struct node *nodes, void *owner)
{
    size_t page = rings->first_free;
    if (page) {
        rings->first_free = rings->pages.items[page].next_free;
    } else {
        page = MAX(rings->pages.count, 1);
        if (page > UINT32_MAX / PAGE_LINKS || !array_reserve(&rings->pages, page + 1))
            return 0;
        rings->pages.count = page + 1;
    }
    rings->pages.items[page] = (struct ring_page){.nodes = nodes, .owner = owner};
    return (uint32_t)page * PAGE_LINKS;
}

void rings_remove_page(struct rings *rings, uint32_t first_id)
{
    rings->pages.items[first_id / PAGE_LINKS] = (struct ring_page){.next_free = rings->first_free};
    rings->first_free = first_id / PAGE_LINKS;
}

void rings_free(struct rings *rings)
{
    array_free(&rings->pages);
}

void ring_join(struct rings *rings, uint32_t id, uint32_t member)
{
    struct link *before = ring_link(rings, member);
    uint32_t next = before->next ? before->next : member;
    *ring_link(rings, id) = (struct link){member, next};
    before->next = id;
    ring_link(rings, next)->previous = id;
}

void ring_leave(struct rings *rings, struct link *link)
{
    if (link->next && link->next == link->previous) {
        *ring_link(rings, link->next) = (struct link){0};
    } else if (link->next) {
        ring_link(rings, link->previous)->next = link->next;
        ring_link(rings, link->next)->previous = link->previous;
    }
    *link = (struct link){0};
}
