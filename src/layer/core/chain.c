#include "layer/core/chain.h"

#include "base/platform.h"

#include <string.h>

enum {
    UNKNOWN_SIZE = 4096 /* Copied of a structure that is newer than the layer: far more than any input structure has. */
};

/* Read and written as bytes, since C does not let one structure type stand in for another. */
static VkBaseOutStructure header_of(const void *structure)
{
    VkBaseOutStructure header;
    memcpy(&header, structure, sizeof header);
    return header;
}

static void set_next(void *structure, const void *next)
{
    memcpy((char *)structure + offsetof(VkBaseOutStructure, pNext), (const void *)&next, sizeof next);
}

const void *chain_find(const void *chain, VkStructureType type)
{
    while (chain && header_of(chain).sType != type)
        chain = header_of(chain).pNext;
    return chain;
}

static void *copy_next(struct arena *arena, void *structure)
{
    const void *next = header_of(structure).pNext;
    VkStructureType type = header_of(next).sType;
    size_t size = structure_size(type);
    void *copy = size ? arena_copy(arena, next, 1, size) : arena_alloc(arena, 1, UNKNOWN_SIZE);
    if (!size && !platform_copy_readable(copy, next, UNKNOWN_SIZE))
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "a pNext chain has a structure of the unknown type %d", type);
    set_next(structure, copy);
    return copy;
}

/* Returns the structure before the first of a type, or NULL. */
static void *copy_until(struct arena *arena, void *head, VkStructureType type)
{
    const void *target = chain_find(header_of(head).pNext, type);
    if (!target)
        return NULL;
    while (header_of(head).pNext != target)
        head = copy_next(arena, head);
    return head;
}

void *chain_edit(struct arena *arena, void *head, VkStructureType type)
{
    void *previous = copy_until(arena, head, type);
    return previous ? copy_next(arena, previous) : NULL;
}

void chain_remove(struct arena *arena, void *head, VkStructureType type)
{
    void *previous = copy_until(arena, head, type);
    if (previous)
        set_next(previous, header_of(header_of(previous).pNext).pNext);
}

void chain_insert(void *head, void *structure)
{
    set_next(structure, header_of(head).pNext);
    set_next(head, structure);
}
