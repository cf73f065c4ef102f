#include "layer/core/handle_table.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 64
};

struct handle_slot {
    _Atomic uint64_t key;
    _Atomic(void *) object; /* NULL in an empty slot. */
};

struct handle_slots {
    struct handle_slots *outgrown; /* Kept, since a lookup may still be reading it. */
    size_t mask;
    struct handle_slot items[];
};

static size_t home_of(const struct handle_slots *slots, uint64_t key)
{
    return (size_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15U >> 32) & slots->mask;
}

/* The key's slot, or the empty one where it would go, with what it held when it was looked at. */
static inline struct handle_slot *find(struct handle_slots *slots, uint64_t key, void **object)
{
    for (size_t index = home_of(slots, key);; index = (index + 1) & slots->mask) {
        struct handle_slot *slot = &slots->items[index];
        *object = slot->object;
        if (!*object || slot->key == key)
            return slot;
    }
}

static void fill(struct handle_slot *slot, uint64_t key, void *object)
{
    atomic_store_explicit(&slot->key, key, memory_order_release);
    atomic_store_explicit(&slot->object, object, memory_order_release);
}

static inline void *look_up(struct handle_table *table, uint64_t key)
{
    struct handle_slots *slots = table->slots;
    void *object = NULL;
    if (slots)
        find(slots, key, &object);
    return object;
}

void *handle_get(struct handle_table *table, uint64_t key)
{
    unsigned removals = table->removals;
    void *object = look_up(table, key);
    if (removals % 2 == 0 && removals == table->removals)
        return object;

    mutex_lock(&table->lock);
    object = look_up(table, key);
    mutex_unlock(&table->lock);
    return object;
}

static bool make_room(struct handle_table *table)
{
    struct handle_slots *old = table->slots;
    size_t old_capacity = old ? old->mask + 1 : 0;
    if (table->count < old_capacity / 2)
        return true;

    size_t capacity = old ? old_capacity * 2 : FIRST_CAPACITY;
    struct handle_slots *slots = calloc(1, sizeof *slots + capacity * sizeof(struct handle_slot));
    if (!slots)
        return false;
    slots->outgrown = old;
    slots->mask = capacity - 1;
    for (size_t index = 0; index < old_capacity; index++) {
        struct handle_slot *slot = &old->items[index];
        void *absent;
        if (slot->object)
            fill(find(slots, slot->key, &absent), slot->key, slot->object);
    }
    table->slots = slots;
    return true;
}

static bool put(struct handle_table *table, uint64_t key, void *object)
{
    void *previous = look_up(table, key);
    if (!previous && !make_room(table))
        return false;
    fill(find(table->slots, key, &previous), key, object);
    table->count += !previous;
    return true;
}

bool handle_put(struct handle_table *table, uint64_t key, void *object)
{
    mutex_lock(&table->lock);
    bool fits = put(table, key, object);
    mutex_unlock(&table->lock);
    return fits;
}

static uintptr_t repeats_of(const struct handle_table *table, uint64_t key)
{
    return (uintptr_t)map_get(&table->repeats, key);
}

/* Lowering a count needs no memory. */
static bool set_repeats(struct handle_table *table, uint64_t key, uintptr_t count)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return count ? map_put(&table->repeats, key, (void *)count) : map_remove(&table->repeats, key) != NULL;
}

void *handle_add(struct handle_table *table, uint64_t key, void *object)
{
    mutex_lock(&table->lock);
    void *earlier = look_up(table, key);
    bool fits = earlier ? set_repeats(table, key, repeats_of(table, key) + 1) : put(table, key, object);
    mutex_unlock(&table->lock);
    if (!fits)
        return NULL;
    return earlier ? earlier : object;
}

/* Later slots of the same probe run move back, so no tombstones pile up. */
static void close_hole(struct handle_slots *slots, size_t hole)
{
    size_t mask = slots->mask;
    for (size_t index = (hole + 1) & mask; slots->items[index].object; index = (index + 1) & mask) {
        struct handle_slot *slot = &slots->items[index];
        if (((index - home_of(slots, slot->key)) & mask) >= ((index - hole) & mask)) {
            fill(&slots->items[hole], slot->key, slot->object);
            hole = index;
        }
    }
    atomic_store_explicit(&slots->items[hole].object, NULL, memory_order_release);
}

void *handle_remove(struct handle_table *table, uint64_t key)
{
    mutex_lock(&table->lock);
    struct handle_slots *slots = table->slots;
    void *object = NULL;
    struct handle_slot *slot = slots ? find(slots, key, &object) : NULL;
    if (repeats_of(table, key)) {
        set_repeats(table, key, repeats_of(table, key) - 1);
        object = NULL;
    } else if (object) {
        table->removals++;
        close_hole(slots, (size_t)(slot - slots->items));
        table->removals++;
        table->count--;
    }
    mutex_unlock(&table->lock);
    return object;
}

void handle_table_visit(struct handle_table *table, void (*visit)(void *data, void *object), void *data)
{
    mutex_lock(&table->lock);
    struct handle_slots *slots = table->slots;
    for (size_t index = 0; slots && index <= slots->mask; index++) {
        if (slots->items[index].object)
            visit(data, slots->items[index].object);
    }
    mutex_unlock(&table->lock);
}

void handle_table_free(struct handle_table *table)
{
    while (table->slots) {
        struct handle_slots *slots = table->slots;
        table->slots = slots->outgrown;
        free(slots);
    }
    table->count = 0;
    map_free(&table->repeats);
}

static void free_object(void *data, void *object)
{
    (void)data;
    free(object);
}

void handle_table_destroy(struct handle_table *table, void (*release)(void *data, void *object), void *data)
{
    handle_table_visit(table, release ? release : free_object, data);
    handle_table_free(table);
}
