/* Questions about types, and the types and constants that passes add. Equal ones are shared. */
#pragma once

#include "spirv/ir.h"

/* Spreads a list of words into a pointer and a count. */
#define IR_WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

/* Operands of OpTypeImage. */
enum ir_image_operand {
    IMAGE_SAMPLED_TYPE,
    IMAGE_DIM,
    IMAGE_DEPTH,
    IMAGE_ARRAYED,
    IMAGE_MULTISAMPLED,
    IMAGE_SAMPLED,
    IMAGE_FORMAT,
};

bool ir_is_array_type(const struct ir_inst *type);
bool ir_is_pointer_type(const struct ir_inst *type);
bool ir_is_scalar_type(const struct ir_inst *type);
/* Images, samplers, sampled images, acceleration structures and tensors. */
bool ir_is_handle_type(const struct ir_inst *type);
/* The component of a vector, matrix or cooperative matrix; any other type itself. */
struct ir_inst *ir_scalar_type(const struct ir_module *module, struct ir_inst *type);
/* 1 for anything but a vector. */
uint32_t ir_component_count(const struct ir_module *module, const struct ir_inst *type);
/* In bytes, of the numbers and device addresses that the type holds; 0 if it holds none. */
uint32_t ir_widest_scalar(const struct ir_module *module, const struct ir_inst *type);
/* What a pointer points at; NULL for an untyped one, unless it is a variable that names its type. */
struct ir_inst *ir_pointee_type(const struct ir_module *module, ir_id pointer);
SpvStorageClass ir_storage_class(const struct ir_module *module, ir_id pointer);
/* The value of an integer OpConstant or OpConstantNull, zero-extended. */
bool ir_literal_value(const struct ir_module *module, ir_id id, uint64_t *value);

/* Finds or adds an undecorated type or constant. `type` is 0 for a type. */
ir_id ir_intern(struct ir_module *module, SpvOp op, ir_id type, const uint32_t *operands, size_t count);
/* Adds a global of its own, such as a struct that is about to be decorated. */
ir_id ir_add_global(struct ir_module *module, SpvOp op, ir_id type, const uint32_t *operands, size_t count);

ir_id ir_type_void(struct ir_module *module);
ir_id ir_type_bool(struct ir_module *module);
ir_id ir_type_uint(struct ir_module *module);
ir_id ir_type_float(struct ir_module *module);
/* For a count of 1, the component itself. */
ir_id ir_type_vector(struct ir_module *module, ir_id component, uint32_t count);
ir_id ir_type_uvec(struct ir_module *module, uint32_t count);
ir_id ir_type_pointer(struct ir_module *module, SpvStorageClass storage, ir_id pointee);

ir_id ir_uint(struct ir_module *module, uint32_t value);
ir_id ir_bool(struct ir_module *module, bool value);
ir_id ir_null(struct ir_module *module, ir_id type);
/* A scalar with these bits, or a vector with them in every component. */
ir_id ir_constant(struct ir_module *module, ir_id type, uint64_t bits);

/* Whether the type's 8-bit or 16-bit components may only be loaded, stored and converted: no constant, select or
 * phi can have it. */
bool ir_is_storage_only(const struct ir_module *module, struct ir_inst *type);

/* For the reader, once every type is indexed. Passes can then trust that result types, pointees, elements and members
 * are types, and that integer arithmetic has integer operands. */
void ir_check_types(const struct ir_module *module, const struct ir_inst *inst);
/* For the reader: makes a type or constant findable by ir_intern(). */
void ir_index_global(struct ir_module *module, struct ir_inst *inst);
