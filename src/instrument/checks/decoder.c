/* buffer-bounds in a tensor's decode function. Its pointer is into a descriptor's buffer, which need have no address
 * of its own, so the load leaves the function what it takes to find the block's offset in that buffer. */
#include "instrument/byte_range.h"
#include "instrument/checks/checks.h"
#include "instrument/tensor.h"

enum {
    MAX_CASTS = 16
};

/* Private variables. */
struct decoding {
    ir_id start;
    ir_id range;
    ir_id strides[TENSOR_MAX_RANK];
};

static const struct decoding *decoding_of(struct pass *pass)
{
    if (pass->decoding)
        return pass->decoding;
    struct decoding *decoding = pass->decoding = arena_new(pass->arena, struct decoding, 1);
    ir_id uint = ir_type_uint(pass->module);
    decoding->start = pass_add_private(pass, uint);
    decoding->range = pass_add_private(pass, uint);
    for (uint32_t axis = 0; axis < TENSOR_MAX_RANK; axis++)
        decoding->strides[axis] = pass_add_private(pass, uint);
    return decoding;
}

void prepare_decoder(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    if (!pass_checks(pass, SPVSAN_KIND_BUFFER_BOUNDS))
        return;
    const struct decoding *decoding = decoding_of(pass);
    const struct tensor_state *layout = tensor_layout_of(pass, check->access);
    if (!layout || !check->descriptor || !descriptor_has_size(pass, check->descriptor)) {
        pass_note_blind_spot(pass, check->access->inst, "a tensor's decode function is checked only in a bound range");
        ir_store(b, decoding->range, ir_uint(pass->module, UINT32_MAX));
        return;
    }
    ir_id range = descriptor_size(pass, b, check->descriptor);
    if (!check->descriptor->location) /* The driver counts only whole words. */
        range = ir_binary(b, SpvOpBitwiseOr, range, ir_uint(pass->module, 3));
    ir_store(b, decoding->range, range);
    ir_store(b, decoding->start, byte_total_of(pass, b, check->access->pointer));
    for (uint32_t axis = 0; axis < layout->rank; axis++)
        ir_store(b, decoding->strides[axis], layout->fields[TENSOR_STRIDE][axis]);
}

static const struct ir_inst *next_parameter(const struct ir_inst *inst)
{
    do
        inst = inst->next;
    while (inst->op == SpvOpLine || inst->op == SpvOpNoLine || inst->op == SpvOpExtInst);
    return inst->op == SpvOpFunctionParameter ? inst : NULL;
}

/* Through access chains, casts and variables that are stored once. */
static bool comes_from(const struct pass *pass, const struct pointer *pointer, const struct ir_inst *parameter)
{
    for (int casts = 0; pointer && casts < MAX_CASTS; casts++) {
        const struct ir_inst *root = pointer->root;
        if (root == parameter)
            return true;
        ir_id source = root->op == SpvOpBitcast ? root->operands[0] : range_original(pass->ranges, root->id);
        pointer = pointer_of(pass->pointers, source);
    }
    return false;
}

static ir_id low_word(struct ir_builder *b, ir_id pointer)
{
    return ir_component(b, ir_emit(b, SpvOpBitcast, ir_type_uvec(b->module, 2), pointer), 0);
}

/* Blocks lie at least this far apart. */
static uint32_t block_size(struct pass *pass, const struct ir_inst *block)
{
    struct ir_inst *type = ir_pointee_type(pass->module, block->id);
    uint64_t extent = type ? layout_extent(&pass->layouts, (struct placed_type){type}).bytes : 0;
    return (uint32_t)extent;
}

static ir_id offset_in_buffer(struct access_check *check, const struct ir_inst *block, ir_id coordinates, uint32_t rank)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct decoding *decoding = decoding_of(pass);
    ir_id component = ir_type_of(pass->module, coordinates)->operands[0];
    /* In 32 bits, as the load computes it. */
    ir_id index = ir_uint(pass->module, 0);
    for (uint32_t axis = 0; axis < rank; axis++) {
        ir_id coordinate = ir_to_index(b, ir_emit(b, SpvOpCompositeExtract, component, coordinates, axis));
        index =
            ir_binary(b, SpvOpIAdd, ir_binary(b, SpvOpIMul, coordinate, ir_load(b, decoding->strides[axis])), index);
    }
    ir_id start = byte_advance(b, ir_load(b, decoding->start), index, ir_uint(pass->module, block_size(pass, block)));
    ir_id from = low_word(b, block->id);
    ir_id within = ir_binary(b, SpvOpISub, low_word(b, check->access->target), from);
    ir_id is_huge = ir_compare(b, SpvOpIEqual, start, ir_uint(pass->module, UINT32_MAX));
    return ir_select(b, is_huge, start, ir_binary(b, SpvOpIAdd, start, within));
}

void check_in_decoder(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_module *module = pass->module;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    if (!pass_checks(pass, SPVSAN_KIND_BUFFER_BOUNDS))
        return;
    const struct ir_function *function = access->inst->block->function;
    const struct ir_inst *block = next_parameter(function->begin);
    const struct ir_inst *coordinates = block ? next_parameter(block) : NULL;
    const struct ir_inst *array = coordinates ? ir_def(module, coordinates->type) : NULL;
    uint64_t rank;
    if (!array || array->op != SpvOpTypeArray || !constant_value(pass->constants, array->operands[1], &rank) ||
        rank > TENSOR_MAX_RANK || pass->calls->nodes[function->index].call_sites.count ||
        !comes_from(pass, access->pointer, block)) {
        pass_note_blind_spot(pass, access->inst,
                             "of the pointers that a tensor's decode function uses, only its own block's is checked");
        return;
    }

    ir_id offset = offset_in_buffer(check, block, coordinates->id, (uint32_t)rank);
    ir_id size = byte_size_of(pass, b, access);
    ir_id range = ir_load(b, decoding_of(pass)->range);
    ir_id is_outside = ir_compare(b, SpvOpUGreaterThan, byte_advance(b, offset, size, ir_uint(module, 1)), range);
    struct fault fault = access_fault(check, SPVSAN_KIND_BUFFER_BOUNDS, RULE_BUFFER, is_outside);
    uint64_t bytes = 0;
    ir_literal_value(module, size, &bytes);
    fault.site.size = (uint32_t)bytes;
    fault.site.scale = 1;
    fault.site.variable = block->id;
    fault.operands[OPERAND_INDEX] = offset;
    fault.operands[OPERAND_LIMIT] = range;
    access_stop(check, &fault, is_outside);
}
