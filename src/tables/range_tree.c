#include "tables/range_tree.h"

#include "base/hash.h"
#include "base/macros.h"

#include <stdlib.h>

static int compare(const struct range *a, const struct range *b)
{
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->last != b->last)
        return a->last > b->last ? -1 : 1;
    if (a->buffer.tag != b->buffer.tag)
        return (uintptr_t)a->buffer.tag < (uintptr_t)b->buffer.tag ? -1 : 1;
    return a->destroyed - b->destroyed;
}

static struct range *update_reach(struct range *node)
{
    node->reach = node->last;
    if (node->left)
        node->reach = MAX(node->reach, node->left->reach);
    if (node->right)
        node->reach = MAX(node->reach, node->right->reach);
    return node;
}

static void split(struct range *node, const struct range *at, struct range **before, struct range **after)
{
    if (!node) {
        *before = *after = NULL;
        return;
    }
    if (compare(node, at) < 0) {
        *before = node;
        split(node->right, at, &node->right, after);
    } else {
        *after = node;
        split(node->left, at, before, &node->left);
    }
    update_reach(node);
}

static struct range *join(struct range *before, struct range *after)
{
    if (!before || !after)
        return before ? before : after;
    if (before->priority > after->priority) {
        before->right = join(before->right, after);
        return update_reach(before);
    }
    after->left = join(before, after->left);
    return update_reach(after);
}

void range_tree_insert(struct range_tree *tree, struct range *range)
{
    tree->insertions++;
    range->priority = (uint32_t)hash_bytes(&tree->insertions, sizeof(tree->insertions), 0);

    struct range **place = &tree->root;
    for (struct range *node = *place; node && node->priority > range->priority; node = *place) {
        node->reach = MAX(node->reach, range->last);
        place = compare(node, range) < 0 ? &node->right : &node->left;
    }
    split(*place, range, &range->left, &range->right);
    *place = update_reach(range);
}

static struct range *remove_below(struct range **place, const struct range *like)
{
    struct range *node = *place;
    if (!node)
        return NULL;
    int order = compare(node, like);
    if (order == 0) {
        *place = join(node->left, node->right);
        return node;
    }
    struct range *found = remove_below(order < 0 ? &node->right : &node->left, like);
    update_reach(node);
    return found;
}

struct range *range_tree_remove(struct range_tree *tree, const struct range *like)
{
    return remove_below(&tree->root, like);
}

struct range *range_tree_first_reaching(const struct range_tree *tree, uint64_t address)
{
    for (struct range *node = tree->root; node && node->reach >= address;) {
        if (node->left && node->left->reach >= address)
            node = node->left;
        else if (node->last >= address)
            return node;
        else
            node = node->right;
    }
    return NULL;
}

struct range *range_tree_next_outer(const struct range_tree *tree, const struct range *range)
{
    return range_tree_first_reaching(tree, range->last + 1);
}

struct range *range_tree_furthest_from(const struct range_tree *tree, uint64_t address)
{
    bool found = false;
    uint64_t reach = 0;
    for (const struct range *node = tree->root; node;) {
        if (node->start > address) {
            node = node->left;
            continue;
        }
        found = true;
        reach = MAX(reach, node->last);
        if (node->left)
            reach = MAX(reach, node->left->reach);
        node = node->right;
    }
    return found ? range_tree_first_reaching(tree, reach) : NULL;
}

static void free_below(struct range *node)
{
    if (!node)
        return;
    free_below(node->left);
    free_below(node->right);
    free(node);
}

void range_tree_free(struct range_tree *tree)
{
    free_below(tree->root);
    tree->root = NULL;
}
