/* pNext chains. The application's own are never written to. */
#pragma once

#include "base/arena.h"
#include "layer/core/registry.h"

/* The first structure of a type from `chain` on, or NULL. */
const void *chain_find(const void *chain, VkStructureType type);

/* Makes the chain after `head`, a structure of ours, a copy up to the first structure of a type, and returns that
 * one to be changed; NULL if there is none. Only inside arena_try(). */
void *chain_edit(struct arena *arena, void *head, VkStructureType type);

/* Leaves a structure out of the chain after `head`, on the terms of chain_edit(). */
void chain_remove(struct arena *arena, void *head, VkStructureType type);

/* Links `structure` in right after `head`. Both are ours. */
void chain_insert(void *head, void *structure);
