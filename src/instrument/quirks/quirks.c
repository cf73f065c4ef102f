#include "instrument/quirks/quirks.h"

#include <string.h>

enum {
    CPU_QUIRKS = SPVSAN_QUIRK_RUNS_SKIPPED_LOADS | SPVSAN_QUIRK_SLOW_REGISTERS | SPVSAN_QUIRK_SLOW_STORES |
                 SPVSAN_QUIRK_SLOW_SELECTS | SPVSAN_QUIRK_SINKS_CODE | SPVSAN_QUIRK_OBEYS_UNROLL,
    LAVAPIPE_QUIRKS = CPU_QUIRKS | SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS | SPVSAN_QUIRK_QUERIES_NEED_NONUNIFORM |
                      SPVSAN_QUIRK_CUTS_HELPER_LOOPS | SPVSAN_QUIRK_FOLLOWS_MAPPINGS_EARLY | SPVSAN_QUIRK_ALWAYS_ROBUST,
    SWIFTSHADER_QUIRKS = CPU_QUIRKS | SPVSAN_QUIRK_NEEDS_ROBUST_DEVICE | SPVSAN_QUIRK_TRIPS_ON_DEBUG_INFO,
};

uint32_t spvsan_driver_quirks(uint32_t driver_id)
{
    return driver_id == SPVSAN_DRIVER_LAVAPIPE      ? LAVAPIPE_QUIRKS
           : driver_id == SPVSAN_DRIVER_SWIFTSHADER ? SWIFTSHADER_QUIRKS
           : driver_id == SPVSAN_DRIVER_NVIDIA      ? SPVSAN_QUIRK_BALLOTS_HAVE_HELPERS
           : driver_id == SPVSAN_DRIVER_INTEL_MESA  ? SPVSAN_QUIRK_LIMITS_CODE_SIZE
                                                    : 0;
}

void quirks_choose(struct pass *pass)
{
    const spvsan_instrument_params *params = &pass->params;
    pass->quirks = params->quirks | (params->shares_array_lengths ? SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS : 0) |
                   (params->runs_skipped_loads ? LAVAPIPE_QUIRKS & ~SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS : 0);
    if (!params->heaps)
        pass->quirks &= ~(uint32_t)SPVSAN_QUIRK_FOLLOWS_MAPPINGS_EARLY;
    if (has_quirk(pass, SPVSAN_QUIRK_FOLLOWS_MAPPINGS_EARLY)) /* The others put stores or branches above a guard. */
        pass->quirks &= SPVSAN_QUIRKS_FOR_CORRECTNESS | SPVSAN_QUIRK_OBEYS_UNROLL;
    if (params->unoptimized)
        pass->quirks &= SPVSAN_QUIRKS_FOR_CORRECTNESS;
}

bool query_needs_mark(const struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    bool is_computed = pointer->element ? pass_computes_element(pass, pointer)
                                        : pointer->origin == ORIGIN_JOIN && pointer->join->has_element;
    return is_computed && has_quirk(pass, SPVSAN_QUIRK_QUERIES_NEED_NONUNIFORM) &&
           access->place.type->operands[IMAGE_SAMPLED] == 2;
}

static bool involves_neighbours(uint32_t op)
{
    uint32_t group = grammar_opcode(op)->group;
    return group == CLASS_DERIVATIVE || group == CLASS_NON_UNIFORM || group == CLASS_GROUP ||
           op == SpvOpImageQueryLod || strstr(ir_opcode_name(op), "ImplicitLod");
}

/* After a loop, the driver may take a uniform value from a helper that left it early. Checks make more such values, so
 * helpers do not run a shader that has no use for them. */
bool skips_helpers(const struct pass *pass, const struct ir_entry_point *entry)
{
    return has_quirk(pass, SPVSAN_QUIRK_CUTS_HELPER_LOOPS) && entry->stage == SPVSAN_STAGE_FRAGMENT &&
           !ir_has_opcode(pass->module, involves_neighbours);
}

void drop_debug_info(struct pass *pass)
{
    if (!has_quirk(pass, SPVSAN_QUIRK_TRIPS_ON_DEBUG_INFO))
        return;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (ir_is_debug_note(pass->module, inst))
            ir_unlink(inst);
    }
}
