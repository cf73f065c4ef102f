/* Finds and replaces instructions that are illegal in their stage, such as a derivative in a vertex shader.
 *
 * A result becomes the 0xDEADBEEF pattern in its own type, an instruction that ends the invocation becomes a return,
 * and anything else is removed. A function that is also reached from a stage where it is legal is copied first. */
#ifndef SPVSAN_LEGALIZE_H
#define SPVSAN_LEGALIZE_H

#include <spvsan/location.h>

/* Zero is the default for every member but the first two. Pointers are read only during the call. */
typedef struct spvsan_legalize_params {
    const uint32_t *words; /* In either byte order. */
    size_t word_count;

    /* The one entry point to look at; NULL for all. The stage is needed only where entry points share a name. */
    const char *entry_point;
    spvsan_stage stage;

    /* Replace nothing. A module with no suspect opcode then costs one pass over its opcodes and is not parsed, so
     * damage elsewhere in it goes unnoticed. */
    bool find_only;
} spvsan_legalize_params;

typedef struct spvsan_illegal_instruction {
    spvsan_location location; /* In the original module. */
    spvsan_stage stage;       /* Where it is illegal. */
    const char *rule;         /* Completes a sentence about the opcode: "needs the fragment stage". */
    const char *replacement;  /* "replaced with 0xDEADBEEF", "replaced with a return", "removed", and so on. */
    const char *vuid;         /* NULL where the rule is SPIR-V's own. */
} spvsan_illegal_instruction;

typedef struct spvsan_legalized {
    const uint32_t *words; /* The new module, in the host's byte order; NULL if nothing was replaced. */
    size_t word_count;
    const spvsan_illegal_instruction *instructions; /* In the module's order. */
    uint32_t instruction_count;
    const char *skipped; /* For a Kernel or Linkage module, why it was left alone; otherwise NULL. */
} spvsan_legalized;

/* On success the caller owns *result; on failure it is NULL. Thread-safe. */
SPVSAN_API spvsan_status spvsan_legalize(const spvsan_legalize_params *params, spvsan_legalized **result,
                                         spvsan_error *error);

/* NULL is allowed. */
SPVSAN_API void spvsan_legalized_destroy(spvsan_legalized *result);

#endif
