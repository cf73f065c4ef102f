/* The root: where a shader finds the address of its command record. An entry point may use only one block of push
 * constants, so the address joins the application's block or, where that leaves no room, takes its place. */
#pragma once

#include "instrument/core/pass.h"

/* Finds each entry point's push constants, and sets pass->info->moved_push_bytes. */
void root_plan(struct pass *pass);

/* Rewrites the uses of the application's push constants. It comes after the checks, which treat them as they were. */
void root_make_room(struct pass *pass);

/* `width` words of the application's push data, from the copy in the command record. */
ir_id root_read_push_data(struct pass *pass, struct ir_builder *b, uint32_t offset, uint32_t width);

/* At the start of an entry point: the address. */
ir_id root_load(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry);
