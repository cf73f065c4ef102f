/* For cases that load the layer's variant from tests/layer, whose driver and allocator do as `plan` says. */
#ifndef SABOTAGING_H
#define SABOTAGING_H

#include "../layer/sabotage.h"
#include "harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define SABOTAGED .no_device = true, .no_validation = true, .lavapipe_only = true

static struct sabotage plan;

/* The runner asks for them, and one that cannot be written fails the run. */
static inline void skip_shader_dumps(void)
{
    unsetenv("VK_SPVSAN_SANITIZER_DUMP_SHADERS");
}

static inline struct gpu *open_sabotaged(const struct gpu *g)
{
    char text[2 * PATH_MAX];
    snprintf(text, sizeof(text), "%p", (void *)&plan);
    setenv(SABOTAGE_VARIABLE, text, 1);
    snprintf(text, sizeof(text), "%s/tests/layer", getenv("TEST_BUILD"));
    setenv("VK_LAYER_PATH", text, 1);
    unsetenv("XDG_DATA_DIRS"); /* It leads to the real layer, which the loader would prefer. */
    return open_gpu(g->test, g->faulty);
}

#endif
