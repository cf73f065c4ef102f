/* Adds code to a module. A pass that inserts control flow ends with ir_repair_blocks(). */
#pragma once

#include "spirv/types.h"

#include <spirv/unified1/GLSL.std.450.h>

struct ir_builder {
    struct ir_module *module;
    struct ir_inst *cursor; /* Code goes before this instruction. */
};

struct ir_builder ir_before(struct ir_module *module, struct ir_inst *inst);
struct ir_builder ir_after(struct ir_module *module, struct ir_inst *inst);
/* After a block's phis or variables, and before its merge instruction and terminator. */
struct ir_builder ir_at_start(struct ir_module *module, const struct ir_block *block);
struct ir_builder ir_at_end(struct ir_module *module, const struct ir_block *block);

/* ---- The module ---- */

void ir_require_capability(struct ir_module *module, SpvCapability capability);
void ir_require_extension(struct ir_module *module, const char *name);
ir_id ir_import_glsl(struct ir_module *module);
/* The words are the decoration and its values. */
#define ir_decorate(module, id, ...) ir_decorate_words(module, id, IR_WHOLE, IR_WORDS(__VA_ARGS__))
#define ir_decorate_member(module, id, member, ...) ir_decorate_words(module, id, member, IR_WORDS(__VA_ARGS__))
void ir_decorate_words(struct ir_module *module, ir_id id, uint32_t member, const uint32_t *words, size_t count);
/* Gives `to` the decorations of `from`, or of one member of it, and no names. */
void ir_copy_decorations(struct ir_module *module, ir_id from, ir_id to, uint32_t member);
/* Removes the id's own names and decorations. */
void ir_remove_decorations(struct ir_module *module, ir_id id);
ir_id ir_add_variable(struct ir_module *module, SpvStorageClass storage, ir_id pointee);
/* Lists a new variable in an entry point's interface, if this version of SPIR-V wants it there. */
void ir_add_to_interface(struct ir_module *module, const struct ir_entry_point *entry, ir_id variable);

/* ---- Instructions ---- */

/* Returns the result, or 0 if the opcode has none. `type` is 0 if it has no type. */
#define ir_emit(b, op, type, ...) ir_emit_words(b, op, type, IR_WORDS(__VA_ARGS__))
ir_id ir_emit_words(struct ir_builder *b, SpvOp op, ir_id type, const uint32_t *operands, size_t count);
/* An instruction of GLSL.std.450. */
#define ir_glsl(b, number, type, ...) ir_emit(b, SpvOpExtInst, type, ir_import_glsl((b)->module), number, __VA_ARGS__)
/* Holds the cursor's place, for code that is added later. `number` is the marker's one operand. */
void ir_mark(struct ir_builder *b, uint32_t number);
/* Repeats `inst` at the cursor, with a new result that has the same decorations. */
struct ir_inst *ir_clone(struct ir_builder *b, const struct ir_inst *inst);
/* Gives `inst` a new result with the same decorations, and returns the old one for ir_define(). */
ir_id ir_rename(struct ir_module *module, struct ir_inst *inst);
/* Makes `id`, which nothing defines any more, stand for `value`. If that was just emitted, it loses its own id. */
void ir_define(struct ir_builder *b, ir_id id, ir_id value);

ir_id ir_load(struct ir_builder *b, ir_id pointer);
/* Above all that is ever added with ir_at_start(), so the value holds throughout the function. */
ir_id ir_load_at_entry(struct ir_module *module, const struct ir_function *function, ir_id pointer);
void ir_store(struct ir_builder *b, ir_id pointer, ir_id value);
/* One component of a vector; a scalar is its own component 0. */
ir_id ir_component(struct ir_builder *b, ir_id vector, uint32_t index);
/* Opaque types have none. Device addresses and storage-only types do, though they have no null constant. */
bool ir_has_zero(const struct ir_module *module, ir_id type);
ir_id ir_zero(struct ir_builder *b, ir_id type);

/* ---- Arithmetic. Unsigned 32-bit constants are folded. ---- */

static inline ir_id ir_imm(struct ir_builder *b, uint32_t value)
{
    return ir_uint(b->module, value);
}

/* A constant of the type of `like`, with these bits in every component. */
ir_id ir_imm_like(struct ir_builder *b, ir_id like, uint64_t bits);
#define ir_true(b) ir_bool((b)->module, true)
#define ir_false(b) ir_bool((b)->module, false)

/* For an opcode that is chosen at run time. The result has the type of `left`, or a boolean for each component. */
ir_id ir_binary(struct ir_builder *b, SpvOp op, ir_id left, ir_id right);
ir_id ir_compare(struct ir_builder *b, SpvOp op, ir_id left, ir_id right);
ir_id ir_glsl_binary(struct ir_builder *b, enum GLSLstd450 number, ir_id left, ir_id right);

/* Defines ir_NAME(b, left, right), and ir_NAME_imm(b, left, bits) whose right side is a constant. */
#define IR_OPERATION(name, emit, op)                                                                                   \
    static inline ir_id ir_##name(struct ir_builder *b, ir_id left, ir_id right)                                       \
    {                                                                                                                  \
        return emit(b, op, left, right);                                                                               \
    }                                                                                                                  \
    static inline ir_id ir_##name##_imm(struct ir_builder *b, ir_id left, uint64_t bits)                               \
    {                                                                                                                  \
        return emit(b, op, left, ir_imm_like(b, left, bits));                                                          \
    }
IR_OPERATION(iadd, ir_binary, SpvOpIAdd)
IR_OPERATION(isub, ir_binary, SpvOpISub)
IR_OPERATION(imul, ir_binary, SpvOpIMul)
IR_OPERATION(udiv, ir_binary, SpvOpUDiv)
IR_OPERATION(umod, ir_binary, SpvOpUMod)
IR_OPERATION(iand, ir_binary, SpvOpBitwiseAnd)
IR_OPERATION(ior, ir_binary, SpvOpBitwiseOr)
IR_OPERATION(ixor, ir_binary, SpvOpBitwiseXor)
IR_OPERATION(ishl, ir_binary, SpvOpShiftLeftLogical)
IR_OPERATION(ushr, ir_binary, SpvOpShiftRightLogical)
IR_OPERATION(ishr, ir_binary, SpvOpShiftRightArithmetic)
IR_OPERATION(ieq, ir_compare, SpvOpIEqual)
IR_OPERATION(ine, ir_compare, SpvOpINotEqual)
IR_OPERATION(ult, ir_compare, SpvOpULessThan)
IR_OPERATION(ule, ir_compare, SpvOpULessThanEqual)
IR_OPERATION(ugt, ir_compare, SpvOpUGreaterThan)
IR_OPERATION(uge, ir_compare, SpvOpUGreaterThanEqual)
IR_OPERATION(sle, ir_compare, SpvOpSLessThanEqual)
IR_OPERATION(feq, ir_compare, SpvOpFOrdEqual)
IR_OPERATION(flt, ir_compare, SpvOpFOrdLessThan)
IR_OPERATION(fle, ir_compare, SpvOpFOrdLessThanEqual)
IR_OPERATION(fge, ir_compare, SpvOpFOrdGreaterThanEqual)
IR_OPERATION(umin, ir_glsl_binary, GLSLstd450UMin)
IR_OPERATION(umax, ir_glsl_binary, GLSLstd450UMax)

/* An unsigned vector of these 32-bit scalars, and the bits of a value as one of `count` components. */
#define ir_uvec(b, ...) ir_uvec_of(b, IR_WORDS(__VA_ARGS__))
ir_id ir_uvec_of(struct ir_builder *b, const ir_id *components, size_t count);
ir_id ir_as_uvec(struct ir_builder *b, ir_id value, uint32_t count);
/* `bits` where the condition holds, and 0 elsewhere. */
ir_id ir_bits_if(struct ir_builder *b, ir_id condition, uint32_t bits);
/* Whether a 32-bit unsigned value has any bit of the mask. */
ir_id ir_has_bits(struct ir_builder *b, ir_id value, uint32_t mask);
/* ---- Logic ---- */

/* These fold constant conditions, so a check that is proven needless leaves no code. */
ir_id ir_not(struct ir_builder *b, ir_id condition);
ir_id ir_and(struct ir_builder *b, ir_id left, ir_id right);
ir_id ir_or(struct ir_builder *b, ir_id left, ir_id right);
ir_id ir_and_not(struct ir_builder *b, ir_id left, ir_id right);
ir_id ir_any(struct ir_builder *b, ir_id conditions);
/* Of scalars or vectors. */
ir_id ir_select(struct ir_builder *b, ir_id condition, ir_id if_true, ir_id if_false);
bool ir_is_true(const struct ir_module *module, ir_id condition);
bool ir_is_false(const struct ir_module *module, ir_id condition);
/* A scalar integer index of any width as 32 unsigned bits. One that does not fit becomes UINT32_MAX. */
ir_id ir_to_index(struct ir_builder *b, ir_id value);

/* ---- Control flow ---- */

struct ir_if {
    ir_id then_label;
    ir_id else_label; /* 0 unless ir_push_else() was called. */
    ir_id merge_label;
    ir_id *other_way; /* The branch's operand. */
};

struct ir_if ir_push_if(struct ir_builder *b, ir_id condition);
struct ir_if ir_push_unless(struct ir_builder *b, ir_id condition);
/* Asks the driver to jump over the branch rather than flatten it. */
struct ir_if ir_push_rare_if(struct ir_builder *b, ir_id condition);
void ir_push_else(struct ir_builder *b, struct ir_if *branch);
void ir_pop_if(struct ir_builder *b, const struct ir_if *branch);
/* Straight after ir_pop_if(). */
ir_id ir_if_phi(struct ir_builder *b, const struct ir_if *branch, ir_id then_value, ir_id else_value);

struct ir_loop {
    ir_id header_label;
    ir_id continue_label;
    ir_id merge_label;
};

/* A loop whose state is in variables: see ir_add_local(). It ends only through ir_break_if(). */
struct ir_loop ir_push_loop(struct ir_builder *b);
void ir_break_if(struct ir_builder *b, const struct ir_loop *loop, ir_id condition);
void ir_pop_loop(struct ir_builder *b, const struct ir_loop *loop);

/* Adds a function that is only its return, and leaves `b` inside it. The parameters' ids go to `parameters`. */
struct ir_function *ir_add_function(struct ir_builder *b, ir_id result_type, const ir_id *parameter_types,
                                    size_t parameter_count, ir_id *parameters);
/* Says what a function from ir_add_function() returns. */
void ir_set_return_value(struct ir_builder *b, const struct ir_function *function, ir_id value);
/* A variable of the function that holds the cursor. */
ir_id ir_add_local(struct ir_builder *b, ir_id type);
/* The same, given `value` at the cursor. */
ir_id ir_add_local_with(struct ir_builder *b, ir_id value);

/* The label that began an instruction's block before it was split. The body of an added branch is a block apart. */
ir_id ir_first_label(const struct ir_module *module, const struct ir_inst *inst);
/* After an added terminator: the rest of its block gets a label, which nothing branches to. */
void ir_continue_block(struct ir_builder *b);

/* Called once, last. Restores what splitting blocks breaks: phi parents, loop headers, and OpSampledImage's block. */
void ir_repair_blocks(struct ir_module *module);
