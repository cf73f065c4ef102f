#include "layer/checks/shadow_memory.h"

#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"

#include <string.h>

enum {
    MOST_BYTES = SPVSAN_SHADOW_PARTS << 25,
    FEWEST_BYTES = SPVSAN_SHADOW_PARTS << 21, /* One slot of the largest size. */
};

bool shadow_memory_create(struct device *device)
{
    const spvsan_kinds users =
        SPVSAN_KIND_BIT(SPVSAN_KIND_SHARED_RACE) | SPVSAN_KIND_BIT(SPVSAN_KIND_SHARED_UNINITIALIZED);
    spvsan_context *context = context_of(device);
    struct gpu_allocation claims;
    if (!(reporter_settings(device_reporter(device))->checks & users) ||
        !gpu_allocate(device, GPU_UPLOAD, SPVSAN_SHADOW_CLAIMS * sizeof(uint32_t), &claims))
        return true;
    memset(claims.mapped, 0, claims.size);
    context->shadow_claims = claims.address;

    struct gpu_allocation slots = {0};
    for (uint32_t size = MOST_BYTES; size >= FEWEST_BYTES && !slots.block; size /= 4) {
        if (gpu_allocate(device, GPU_SCRATCH, size, &slots)) {
            context->shadow = slots.address;
            context->shadow_size = size;
        }
    }
    return true;
}
