/* Makes reports as <spvsan/report.h> does, but reads a module only once for all of its faults. */
#pragma once

#include "base/arena.h"
#include <spvsan/report.h>

enum {
    CACHED_MODULES = 8
};

struct cached_module {
    uint64_t hash; /* 0 if the place is empty. */
    struct arena arena;
    size_t first_total;             /* Of the arena, when the module had been read. */
    const struct ir_module *module; /* NULL if it cannot be read. */
    struct source_map *source;
};

/* The modules that were read last. Starts as all zeros; not thread-safe. */
struct module_cache {
    struct cached_module modules[CACHED_MODULES];
    size_t next;
};

void module_cache_free(struct module_cache *cache);

/* As spvsan_report_create(). If the entry needs a shader and that is NULL, SPVSAN_ERROR_MALFORMED. */
spvsan_status report_of_entry(struct module_cache *cache, const spvsan_shader *shader, const spvsan_log_entry *entry,
                              const spvsan_report_context *context, spvsan_report **report);
/* As spvsan_report_from_finding(), given the hash of the finding's module if the caller knows it, else 0. */
spvsan_status report_of_finding(struct module_cache *cache, const spvsan_finding *finding, uint64_t hash,
                                const spvsan_report_context *context, spvsan_report **report);
