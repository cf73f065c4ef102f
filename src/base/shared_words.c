#include "base/shared_words.h"

#include "base/compiler.h"

void shared_fence(void)
{
    /* On x86, only a locked instruction or a full barrier orders stores to write-combined memory. */
    static atomic_uint barrier;
    atomic_fetch_add(&barrier, 1);
    DEVICE_BARRIER();
}
