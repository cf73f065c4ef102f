/* A report that is being made, and whose strings live in its module's arena. */
#pragma once

#include "report/message.h"
#include "report/module_cache.h"

enum {
    MAX_STACK = 32
};

struct draft {
    spvsan_report report;
    ir_id variable;

    struct cached_module *module; /* NULL if there is none. */
    struct evidence evidence;
    struct explanation explanation;
    void *source_file;
    spvsan_place related[2];
    spvsan_place stack[MAX_STACK];
    struct text birth, excerpt;
};

/* ---- places.c. The first belongs inside the arena_try() of the module. ---- */

/* The stack, the related place and the excerpt. */
void draft_find_places(struct draft *draft, const struct ir_inst *inst);
/* For a module that names its source file, and does not hold it. */
void draft_read_source(struct draft *draft);
