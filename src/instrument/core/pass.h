/* What the passes over one module share. */
#pragma once

#include "analysis/access.h"
#include "analysis/leaves.h"
#include "analysis/range.h"
#include "spirv/builder.h"

#include <spvsan/instrument.h>

struct pass {
    struct ir_module *module;
    struct arena *arena;
    spvsan_instrument_params params; /* With the defaults filled in. */

    /* Analyses of the module as it was before any check was added. */
    struct constants *constants;
    struct call_graph *calls;
    struct flow *flow;
    struct ranges *ranges;
    struct pointers *pointers;
    struct layouts layouts;
    struct leaves leaves;
    access_list accesses;
    struct uniformities *uniformities;

    uint32_t quirks;    /* The SPVSAN_QUIRK_* bits that apply to this module. */
    struct map *states; /* See PASS_STATE. */
    ir_ids variables;   /* New ones, for every entry point's interface. */
    ARRAY(spvsan_gap) gaps;
    spvsan_shader_info *info; /* The result, in which passes say what they need of the host. */
};

/* Gives a file its own `struct type` for each module, which type_of(pass) makes from the initializer when first asked. */
#define PASS_STATE(type, ...)                                                                                          \
    static struct type *type##_of(const struct pass *pass)                                                             \
    {                                                                                                                  \
        static const char key;                                                                                         \
        struct type *state = map_get(pass->states, (uintptr_t)&key);                                                   \
        return state ? state : pass_add_state(pass, &key, &(struct type){__VA_ARGS__}, sizeof *state);                 \
    }
void *pass_add_state(const struct pass *pass, const void *key, const void *initial, size_t size);

static inline bool pass_checks(const struct pass *pass, spvsan_kind kind)
{
    return pass->params.checks & SPVSAN_KIND_BIT(kind);
}

static inline bool pass_indexes_64_bits(const struct pass *pass)
{
    return pass->params.pipeline & SPVSAN_PIPELINE_64_BIT_INDEXING ||
           ir_has_capability(pass->module, SpvCapabilityShader64BitIndexingEXT);
}

/* STAGE_BITs of the entry points that can run `inst`; 0 if none can, or spvsan added it. */
uint32_t pass_stages(const struct pass *pass, const struct ir_inst *inst);

/* Calls `check` with a builder before each of the application's instructions that an entry point can run. */
void pass_each_instruction(struct pass *pass,
                           void (*check)(struct pass *pass, struct ir_builder *b, struct ir_inst *inst));

/* What is known of a 32-bit integer where `inst` runs. Only constants are, when optimisation is off. */
struct range pass_range(const struct pass *pass, ir_id value, const struct ir_inst *inst);

/* An integer as 32 unsigned bits, like ir_to_index(), but a literal if specialization decides it. */
ir_id pass_index(const struct pass *pass, struct ir_builder *b, ir_id value);
bool pass_is_signed(const struct pass *pass, ir_id value);
/* Whether the pointer picks its descriptor by an index that is known only at run time. */
bool pass_computes_element(const struct pass *pass, const struct pointer *pointer);

/* A variable of each invocation's own, with no initial value. */
ir_id pass_add_private(struct pass *pass, ir_id type);

/* Says that `inst` runs without some check. `reason` is a static string. */
void pass_note_gap(struct pass *pass, const struct ir_inst *inst, const char *reason);
void pass_note_blind_spot(struct pass *pass, const struct ir_inst *inst, const char *reason);
