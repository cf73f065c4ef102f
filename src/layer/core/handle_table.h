/* Finds the layer's object for a Vulkan handle. Thread-safe, and a lookup takes no lock and writes nothing, unless a
 * removal happens at that very moment. It does not keep objects alive: Vulkan's own lifetime rules do. */
#pragma once

#include "base/map.h"
#include "base/platform.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A handle of any type as a key. */
#define HANDLE_KEY(handle) ((uint64_t)(handle))

/* Starts as all zeros. */
struct handle_table {
    _Atomic(struct handle_slots *) slots;
    atomic_uint removals; /* Odd during one. */
    size_t count;
    struct map repeats; /* For a key that was added several times, how many more than once. */
    struct mutex lock;
};

/* NULL if the key is absent. */
void *handle_get(struct handle_table *table, uint64_t key);

/* Adds or replaces; `object` is not NULL. False, with the table as it was, if there is no memory. */
bool handle_put(struct handle_table *table, uint64_t key, void *object);

/* For immutable objects, where a driver may give equal ones one handle. Returns what the key then has, which is an
 * earlier object if there was one, or NULL if there is no memory. Each success is undone by one removal. */
void *handle_add(struct handle_table *table, uint64_t key, void *object);

/* Returns what the key had, or NULL, as it does for all but the last removal. Call it before the driver destroys the handle and may give it out again. */
void *handle_remove(struct handle_table *table, uint64_t key);

/* Calls `visit` for each object, with the table locked against changes. */
void handle_table_visit(struct handle_table *table, void (*visit)(void *data, void *object), void *data);

/* Leaves the objects alone. No other thread may be using the table. */
void handle_table_free(struct handle_table *table);
/* Gives each to `release` first, or to free() if that is NULL. */
void handle_table_destroy(struct handle_table *table, void (*release)(void *data, void *object), void *data);
