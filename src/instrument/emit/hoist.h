/* Values that are the same throughout an invocation. Each is computed once, at entry, and so outside every loop. */
#pragma once

#include "instrument/emit/memory.h"

#include <spvsan/layout.h>

enum {
    HOIST_ARGUMENTS = 4
};

/* Emits the value at `b`, which is at entry. It may ask for other hoisted values. */
typedef ir_id (*hoist_function)(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]);

/* What `function` gives for these arguments, in one of the application's functions or at entry. */
#define hoisted(pass, b, type, function, ...)                                                                          \
    hoisted_value(pass, b, type, function, (const uint32_t[HOIST_ARGUMENTS]){__VA_ARGS__})
ir_id hoisted_value(struct pass *pass, struct ir_builder *b, ir_id type, hoist_function function,
                    const uint32_t arguments[HOIST_ARGUMENTS]);

/* A member, of `width` words, of the command record or of the context. */
#define hoisted_record(pass, b, member, width)                                                                         \
    hoisted_field(pass, b, false, MEMORY_INDEX(spvsan_command_record, member, width), width)
#define hoisted_context(pass, b, member, width)                                                                        \
    hoisted_field(pass, b, true, MEMORY_INDEX(spvsan_context, member, width), width)
ir_id hoisted_field(struct pass *pass, struct ir_builder *b, bool in_context, uint32_t index, uint32_t width);

/* The bits of a built-in input, as that many unsigned components. */
ir_id hoisted_built_in(struct pass *pass, struct ir_builder *b, SpvBuiltIn built_in, uint32_t components);

/* Has `action` run at entry, before any of the application's code, in every entry point that reaches `b`. */
void hoist_action(struct pass *pass, struct ir_builder *b,
                  void (*action)(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]),
                  const uint32_t arguments[HOIST_ARGUMENTS]);

/* The entry point whose prologue is being emitted; NULL at any other time. */
const struct ir_entry_point *hoist_entry_point(const struct pass *pass);

/* Between these two, `b` is at the entry point's start. The first emits all that its functions asked for. */
void hoist_begin_prologue(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry);
void hoist_end_prologue(struct pass *pass);

/* The same of the spvsan_command_details. */
#define hoisted_detail(pass, b, member, width)                                                                         \
    hoisted(pass, b, ir_type_uvec((b)->module, width), load_detail,                                                    \
            MEMORY_INDEX(spvsan_command_details, member, width), width)
ir_id load_detail(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]);
