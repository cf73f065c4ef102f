/* What a fault means, in words. Each message must read well even when the record kept no operands. */
#pragma once

#include "base/text.h"
#include "report/fault.h"
#include "spirv/source.h"

struct explanation {
    struct text message;
    struct text note;
    struct text vuid;
};

/* What is known of a fault before it has words. */
struct evidence {
    const struct site_hit *hit;
    const spvsan_log_record *record;
    const spvsan_report *report; /* With its fault, variable and context. */
    const spvsan_shader *shader;
    const struct source_map *source; /* NULL if the module could not be read. */
    bool is_null;                    /* The address is taken for a null pointer plus an offset. */
};

/* Belongs inside the arena_try() of the source map. */
void explain(const struct evidence *evidence, struct explanation *explanation);

/* ---- Its parts ---- */

/* Such as "'textures[3]' (set 0, binding 1)". */
void add_subject(struct text *text, const struct evidence *evidence, bool with_element);

void explain_mismatch(const struct evidence *evidence, struct explanation *explanation);
void explain_race(const struct evidence *evidence, struct explanation *explanation);
void explain_template(const struct evidence *evidence, struct text *message);

/* Adds a VUID with the command in place of a '*', or nothing if that is needed and unknown. Both may be NULL. */
void add_vuid(struct text *text, const char *vuid, const char *command);
