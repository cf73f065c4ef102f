/* The specification's rules on which descriptor an instruction may use, as the NOT bits of <spvsan/layout.h>. */
#pragma once

#include "instrument/core/pass.h"

uint32_t descriptor_need(const struct pass *pass, const struct access *access);
uint32_t descriptor_buffer_need(const struct ir_module *module, const struct ir_inst *variable);
/* Of a variable or an array of them: the type of one. NULL if it is untyped. */
const struct ir_inst *descriptor_type_of(const struct ir_module *module, const struct ir_inst *variable);
bool descriptor_has_read_only_members(const struct ir_module *module, const struct ir_inst *variable);
bool descriptor_has_implicit_lod(const struct access *access);

/* A struct whose one member is `words`, a new array of them. */
ir_id descriptor_add_word_block(struct ir_module *module, ir_id words, SpvDecoration decoration);

/* The NOT bits that are reported, while the access still runs. */
uint32_t descriptor_preference(const struct access *access);
/* The SpvImageFormat that a storage image must have, or 0. */
uint32_t descriptor_format(const struct access *access);
