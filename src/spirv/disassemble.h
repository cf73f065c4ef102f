/* One instruction as SPIR-V assembly. */
#pragma once

#include "spirv/ir.h"

enum ir_id_style {
    IR_IDS_RAW,      /* %31 = OpAccessChain %12 %9 %30 */
    IR_IDS_FRIENDLY, /* %31 = OpAccessChain %_ptr_Uniform_float %lights %int_0 */
};

/* In the module's arena, with no final newline. A string operand keeps its own bytes, line breaks included. */
const char *ir_disassemble(const struct ir_module *module, const struct ir_inst *inst, enum ir_id_style style);

/* A number of an integer or float type, as assembly spells it. In the module's arena. */
const char *ir_number_text(const struct ir_module *module, const struct ir_inst *type, uint64_t bits);

/* The grammar's name for an enumerant, or else its number. In the module's arena. */
const char *ir_enumerant_text(const struct ir_module *module, enum grammar_kind kind, uint32_t value);

/* Whether an import's name is that of NonSemantic.Shader.DebugInfo, whose later versions only add to version 100. */
bool ir_is_debug_info_set(const char *name);
