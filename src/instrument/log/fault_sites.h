/* How a check reports. A site only updates private state: a bit for each kind it can have, and its operands. The
 * routine in flush.c writes that state to the log at every way out of the shader. */
#pragma once

#include "instrument/log/call_paths.h"
#include "instrument/log/fault_state.h"
#include "sites/site.h"

/* The descriptor whose state and count the log is to read, so that the site need not keep them. */
struct fault_descriptor {
    uint32_t location; /* A SITE_LOCATION with the flags below; 0 if there is none. */
    uint32_t element;
};

enum {
    LOCATION_IN_TABLE = 1 << 30,
    LOCATION_MASK = LOCATION_IN_TABLE - 1,
};
#define ELEMENT_IS_LOGGED UINT32_MAX        /* In place of an element: it is the first logged operand. */
#define LOCATION_IS_LOGGED (UINT32_MAX - 1) /* Likewise, and the location is the second. */

struct fault {
    const struct ir_inst *inst;
    struct site site; /* The instruction and the operands' masks are filled in. */
    ir_id when;       /* A boolean. */
    /* For a site with several kinds: their list, and a value that has the bit of the one that it is. */
    const struct kind_list *kind_list;
    ir_id kinds;
    ir_id operands[SPVSAN_RECORD_OPERANDS]; /* 32-bit unsigned values, by enum site_operand; 0 where there is none. */
    struct fault_descriptor descriptor;
};

/* Does nothing if `when` is the constant false. */
void report_fault(struct pass *pass, struct ir_builder *b, const struct fault *fault);

/* ---- For the pass list and the log's routine ---- */

/* Sites share a few sets of operands, round robin by their numbers. A set belongs to a site if no other site of the set
 * has its bit on, so a site need not say that it wrote there. Numbers are given in this order:
 *
 *     [0, wide_end)              sites with several kinds, WIDE_BITS numbers each; the set is number / WIDE_BITS
 *     [wide_end, operands_end)   other sites with operands; the set is the number
 *     [operands_end, ...)        sites with none */
enum {
    MAX_SITES = SPVSAN_KEY_SITE_MASK / 2, /* Higher keys are the layer's own. */
    OPERAND_SETS = 8,
    WIDE_BITS = 4,
};

/* Sites from `first_site` up to the next run's read the same descriptor. */
struct descriptor_run {
    uint32_t first_site;
    struct fault_descriptor descriptor;
};

struct pending_fault {
    struct fault fault;
    uint32_t first_site;
    uint32_t set;
    const struct ir_function *function; /* That holds its marker. */
    struct call_paths paths;            /* It takes the next numbers and sets for those after the first. */
};

struct fault_sites {
    ARRAY(struct pending_fault) pending; /* The place of each is a marker with its number. */
    ARRAY(struct site) sites;
    ir_id before_flush; /* A function that may report more, or 0. */
    uint32_t instruction_count;
    uint32_t wide_end;
    uint32_t operands_end;
    struct fault_state state;
    struct state_row words;                         /* One bit for each site. */
    struct state_row lanes[SPVSAN_RECORD_OPERANDS]; /* Row N has the Nth logged operand of each set. */
    ARRAY(struct descriptor_run) runs;
    ARRAY(struct site_resource) resources;
};

struct fault_sites *pass_fault_sites(const struct pass *pass);

/* Once every check has run: numbers the sites. */
void fault_sites_finish(struct pass *pass);
/* Then emits their updates: fault_updates.c */
void fault_sites_emit_updates(struct pass *pass);
void fault_sites_clear(struct pass *pass, struct ir_builder *b);
