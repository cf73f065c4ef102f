/* Leads from a module's instructions and variables back to the shader's source, through OpLine and
 * NonSemantic.Shader.DebugInfo.100. Debug information that makes no sense counts as absent. Everything lives in the
 * module's arena, and every call belongs inside arena_try(). */
#pragma once

#include "spirv/ir.h"

#include <spvsan/location.h>

struct source_map;

struct source_position {
    const char *file; /* NULL if unknown. */
    uint32_t line;    /* From 1; 0 if unknown. */
    uint32_t column;  /* From 1; 0 if unknown. */
    /* As the source spells it, and for inlined code the function that it was written in. NULL if unknown. */
    const char *function;
    ir_id inlined_at; /* For source_inliner(); 0 if the code was written where it is. */
};

/* Takes linear time. Build it before changing the module: it describes the instructions as they were read. */
struct source_map *source_map_build(const struct ir_module *module);

/* The instruction that starts at this word offset, or NULL. */
const struct ir_inst *source_instruction_at(const struct source_map *map, uint32_t word_offset);

struct source_position source_locate(const struct source_map *map, uint32_t word_offset);

/* The call that was replaced by the code at a position with `inlined_at`. */
struct source_position source_inliner(const struct source_map *map, struct source_position position);

/* The position with the instruction's text. Fails the attempt if no instruction starts there. */
spvsan_location source_describe(const struct source_map *map, uint32_t word_offset);

/* The instruction's line without its line end, if the module embeds that source; otherwise NULL. */
const char *source_line_text(struct source_map *map, uint32_t word_offset);

const char *source_text_at(struct source_map *map, const char *file, uint32_t line);

/* What a reader of the source would call a variable: its own name, or for an anonymous block the block's. NULL if
 * the module has neither. */
const char *source_variable_name(const struct source_map *map, ir_id variable);
