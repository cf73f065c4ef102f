/* Follows undefined values and NaNs from where they are born to where they are used, as MemorySanitizer does. Each leaf
 * of a value has a 32-bit tag that names its birth, and an operation gives its result the greatest of its operands' tags.
 * Checks name the origins and the sinks. Only the values on a way from one to the other get any code. */
#pragma once

#include "instrument/core/pass.h"
#include "instrument/log/fault_sites.h"

/* 0 is a defined value. A NaN's tag is the word offset of the instruction that made it. */
enum {
    TAG_FIRST_NAN = IR_HEADER_WORDS,
    TAG_FIRST_UNDEFINED = IR_MAX_WORDS,
};
#define TAG_UNWRITTEN UINT32_MAX /* In a variable, or from OpUndef: it has no birth yet. */

/* What a value may carry. */
enum {
    CARRIES_NAN = 1 << 0,
    CARRIES_UNDEFINED = 1 << 1,
    CARRIES_UNWRITTEN = 1 << 2,
};

/* Of one leaf of an origin's result. */
struct birth {
    ir_id when;
    ir_id shown[2];  /* The message's {2} and {3}, or 0. */
    ir_id inherited; /* A tag that it has from memory, or 0. */
    bool overrides;  /* It is a birth even if the leaf has the tag of an earlier one. */
};

struct origin {
    struct ir_inst *inst;
    struct site site; /* Unused for a NaN. */
    /* Emits code after the instruction. NULL for a load that is a birth where its variable is TAG_UNWRITTEN. */
    struct birth (*test)(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf);
    const void *data;
    bool makes_nan;
    bool is_forced; /* The test runs even if the result reaches no sink. */

    uint32_t tag; /* Set before the test runs. */
    struct origin *next;
};

struct sink {
    struct ir_inst *inst;
    ir_id
        value; /* It may be the instruction's own result. Or an output variable, for what it holds, which is then unwritten again. */
    uint64_t leaves;
    uint8_t wants; /* CARRIES_* bits; by default, those but CARRIES_NAN. */
    /* Emits code before the instruction, whatever the value carries. NULL reports an undefined leaf at its birth. */
    void (*emit)(struct pass *pass, struct ir_builder *b, const struct sink *sink, const ir_id *tags);
    const void *data;

    struct sink *next;
};

void origin_add(struct pass *pass, struct origin origin);
void sink_add(struct pass *pass, struct sink sink);
/* The pass that adds the code. It comes before any guard, so it sees the indices that the application computed. */
void tags_follow(struct pass *pass);

/* The greater, with no code if one is 0. */
ir_id tag_merge(struct ir_builder *b, ir_id left, ir_id right);
/* The bits of the operands that made a NaN, or those of a NaN if they are no longer known. */
void tag_nan_operands(struct pass *pass, struct ir_builder *b, ir_id tag, ir_id operands[2]);
/* One leaf of a value. A storage-only one is widened. */
ir_id leaf_value(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf);
