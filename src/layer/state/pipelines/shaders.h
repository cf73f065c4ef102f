/* A device's instrumented shaders, each kept once and found by its id in the log. Thread-safe. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/report.h>

struct shader {
    uint32_t id;
    spvsan_shader *checked; /* Trimmed. */
    size_t word_count;

    /* Under the registry's lock. */
    uint64_t key; /* Of everything that the result depends on. */
    uint32_t *words;
    size_t references;
    struct shared_module *module;
    struct block *sites;
    bool reused;  /* Asked for more than once, so its words are worth their memory. */
    bool faulted; /* The log has its id for good, so it stays. */
};

bool shaders_create(struct device *device);
void shaders_destroy(struct device *device);

/* Returns a new reference, or NULL and the cause. *words stays valid until shader_compiled() or the release. */
struct shader *shader_acquire(struct device *device, const spvsan_instrument_params *params,
                              const spvsan_report_context *context, const uint32_t **words, spvsan_error *error);

/* Says that the driver has the words. */
void shader_compiled(struct device *device, struct shader *shader);

void shader_retain(struct device *device, struct shader *shader);
void shader_release(struct device *device, struct shader *shader);

/* The shader that a log record names, valid as long as the device. NULL if there is none. */
const spvsan_shader *shader_at_fault(struct device *device, uint32_t id);
