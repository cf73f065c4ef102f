/* address-alignment: a cooperative matrix's pointer and stride must be aligned to a line of it, or to 16 bytes. */
#include "instrument/checks/checks.h"

#include "analysis/multiples.h"
#include "instrument/resolve/byte_range.h"

static bool is_surely_aligned(const struct pass *pass, ir_id count, uint32_t unit)
{
    const int bits_of_16 = 4;
    return is_surely_multiple(pass->module, pass->constants, pass->ranges, count, unit, bits_of_16);
}

/* A descriptor's own offset, and a shared variable's place, are taken to be aligned. */
static ir_id offset_of(struct access_check *check, uint32_t unit)
{
    const struct pointer *pointer = check->access->pointer;
    struct ir_builder *b = &check->b;
    if (pointer->storage == SpvStorageClassPhysicalStorageBuffer)
        return ir_component(b, ir_as_uvec(b, check->access->target, 2), 0);
    if (check->descriptor)
        return byte_total_of(check->pass, b, pointer);
    const struct index_step *step = pointer->steps;
    bool is_plain_array = pointer->origin == ORIGIN_VARIABLE && step && !step->outer &&
                          ir_is_array_type(ir_pointee_type(b->module, pointer->root->id)) &&
                          ir_pointee_type(b->module, pointer->root->id)->operands[0] ==
                              ir_pointee_type(b->module, check->access->target)->id;
    return is_plain_array && !is_surely_aligned(check->pass, step->index, unit)
               ? ir_imul_imm(b, pass_index(check->pass, b, step->index), unit)
               : ir_imm(b, 0);
}

void check_matrix_alignment(struct access_check *check)
{
    struct ir_builder *b = &check->b;
    struct matrix_lines lines;
    if (!pass_checks(check->pass, SPVSAN_KIND_ADDRESS_ALIGNMENT) ||
        check->access->place.type->op != SpvOpTypeCooperativeMatrixKHR ||
        ir_type_of(b->module, check->access->target)->op != SpvOpTypePointer ||
        !matrix_lines_of(check->pass, b, check->access, &lines))
        return;
    ir_id alignment = ir_umin(b, ir_imul_imm(b, lines.length, lines.component_size), ir_imm(b, 16));
    ir_id offset = offset_of(check, lines.unit), stride = ir_imul_imm(b, lines.stride, lines.unit);
    bool has_good_stride = is_surely_aligned(check->pass, lines.stride, lines.unit);
    if (has_good_stride && offset == ir_imm(b, 0))
        return;
    ir_id is_misaligned = ir_ine_imm(b, ir_ior(b, ir_umod(b, offset, alignment), ir_umod(b, stride, alignment)), 0);
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_ALIGNMENT, RULE_MESSAGE, is_misaligned);
    fault.site.message =
        "a cooperative matrix is at byte {2} with a stride of {1} bytes, and both must be multiples of {3}";
    fault.site.vuid = "VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986";
    fault.operands[OPERAND_DETAIL] = stride;
    fault.operands[OPERAND_INDEX] = offset;
    fault.operands[OPERAND_LIMIT] = alignment;
    access_stop(check, &fault);
}
