/* Memory that a device reads and writes while the host does. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

static inline uint32_t shared_load(const uint32_t *word)
{
    return atomic_load_explicit((_Atomic uint32_t *)word, memory_order_acquire);
}

static inline void shared_store(uint32_t *word, uint32_t value)
{
    atomic_store_explicit((_Atomic uint32_t *)word, value, memory_order_release);
}

/* The device sees the stores before this ahead of those after it. */
void shared_fence(void);
