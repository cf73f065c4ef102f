/* Address ranges that may overlap, in order of rising start and then of falling end: a treap. */
#pragma once

#include <spvsan/tables.h>

struct range {
    uint64_t start;
    uint64_t last; /* The address of the last byte, below UINT64_MAX. */
    bool destroyed;
    spvsan_buffer buffer; /* A destroyed range may be only a part of it. */
    struct range *older, *newer;

    /* The tree's own. */
    struct range *left, *right;
    uint64_t reach; /* The highest `last` here and below. */
    uint32_t priority;
};

/* Starts as all zeros. Its ranges come from malloc(). */
struct range_tree {
    struct range *root;
    uint64_t insertions;
};

void range_tree_insert(struct range_tree *tree, struct range *range);

/* Takes out and returns a range with the start, end, state and tag of `like`, or NULL. */
struct range *range_tree_remove(struct range_tree *tree, const struct range *like);

/* The first range that ends at or after an address, or NULL. No earlier range holds it. */
struct range *range_tree_first_reaching(const struct range_tree *tree, uint64_t address);

/* The next range that ends later, or NULL. Those it skips lie inside `range`. */
struct range *range_tree_next_outer(const struct range_tree *tree, const struct range *range);

/* Of the ranges that start at or before an address, the one that ends last, or NULL. */
struct range *range_tree_furthest_from(const struct range_tree *tree, uint64_t address);

/* With its ranges. */
void range_tree_free(struct range_tree *tree);
