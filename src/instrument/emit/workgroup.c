#include "instrument/emit/workgroup.h"

/* ---- Finding a mailbox ---- */

static uint32_t exact_bits(const struct ir_inst *type)
{
    if (type->op == SpvOpTypeInt)
        return MIN(type->operands[0], 32) - 1;
    if (type->op != SpvOpTypeFloat)
        return type->op == SpvOpTypeBool;
    bool has_own_encoding = type->count > 1;
    return has_own_encoding ? 2 : type->operands[0] == 16 ? 11 : 24;
}

static bool has_parts(const struct ir_module *module, struct ir_inst *type)
{
    return ir_is_array_type(type) || (type->op == SpvOpTypeStruct && type->count) ||
           ir_scalar_type(module, type) != type;
}

static struct mailbox mailbox_in(struct ir_module *module, const struct ir_inst *variable)
{
    struct ir_inst *type = ir_pointee_type(module, variable->id);
    struct mailbox mailbox = {variable->id};
    while (type && has_parts(module, type)) {
        type = ir_operand_def(module, type, 0);
        mailbox.depth++;
    }
    if (type) {
        mailbox.type = type->id;
        mailbox.bits = exact_bits(type);
    }
    return mailbox;
}

struct mailbox mailbox_borrow(struct pass *pass, struct ir_function *root)
{
    call_graph_reach(pass->calls, root);
    struct mailbox best = {0};
    array_foreach(access, &pass->accesses) {
        const struct ir_inst *variable = pointer_variable(access->pointer);
        if (access->pointer->storage != SpvStorageClassWorkgroup || !variable ||
            pass->calls->nodes[access->inst->block->function->index].visit != pass->calls->visit)
            continue;
        struct mailbox mailbox = mailbox_in(pass->module, variable);
        if (mailbox.bits > best.bits)
            best = mailbox;
    }
    return best;
}

struct mailbox mailbox_add(struct pass *pass, const struct ir_function *user)
{
    struct ir_module *module = pass->module;
    if (ir_has_capability(module, SpvCapabilityWorkgroupMemoryExplicitLayoutKHR))
        return (struct mailbox){0};
    ir_id variable = ir_add_variable(module, SpvStorageClassWorkgroup, ir_type_uint(module));
    array_foreach(entry, &module->entry_points) {
        call_graph_reach(pass->calls, entry->function);
        if (pass->calls->nodes[user->index].visit == pass->calls->visit)
            ir_add_to_interface(module, entry, variable);
    }
    return mailbox_in(module, ir_def(module, variable));
}

/* ---- Using it ---- */

static ir_id mailbox_pointer(struct ir_builder *b, const struct mailbox *mailbox)
{
    struct ir_module *module = b->module;
    const struct ir_inst *variable = ir_def(module, mailbox->variable);
    bool is_untyped = variable->op == SpvOpUntypedVariableKHR;
    ir_ids operands = {0};
    if (is_untyped)
        arena_push(module->arena, &operands, variable->operands[1]);
    arena_push(module->arena, &operands, variable->id);
    ir_id zero = ir_imm(b, 0);
    for (uint32_t i = 0; i < mailbox->depth; i++)
        arena_push(module->arena, &operands, zero);
    ir_id type = is_untyped ? variable->type : ir_type_pointer(module, SpvStorageClassWorkgroup, mailbox->type);
    return ir_emit_words(b, is_untyped ? SpvOpUntypedAccessChainKHR : SpvOpAccessChain, type, operands.items,
                         operands.count);
}

bool has_vulkan_model(const struct pass *pass)
{
    return ir_has_capability(pass->module, SpvCapabilityVulkanMemoryModel);
}

static uint32_t sharing(const struct pass *pass)
{
    return has_vulkan_model(pass) ? SpvMemoryAccessNonPrivatePointerMask : SpvMemoryAccessMaskNone;
}

static ir_id take(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox)
{
    return ir_emit(b, SpvOpLoad, mailbox->type, mailbox_pointer(b, mailbox), sharing(pass));
}

static void put_if(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox, ir_id condition, ir_id value)
{
    struct ir_if puts = ir_push_if(b, condition);
    ir_emit(b, SpvOpStore, 0, mailbox_pointer(b, mailbox), value, sharing(pass));
    ir_pop_if(b, &puts);
}

/* Between integers, or between floats, of any widths. */
static ir_id resize(struct ir_builder *b, ir_id value, ir_id type)
{
    const struct ir_inst *from = ir_type_of(b->module, value);
    if (from->id == type)
        return value;
    SpvOp op = from->operands[0] == ir_def(b->module, type)->operands[0] ? SpvOpBitcast : SpvOpSConvert;
    return ir_emit(b, from->op == SpvOpTypeFloat ? SpvOpFConvert : op, type, value);
}

static ir_id encode(struct ir_builder *b, const struct mailbox *mailbox, ir_id number)
{
    uint32_t op = ir_def(b->module, mailbox->type)->op;
    if (op == SpvOpTypeBool)
        return ir_has_bits(b, number, 1);
    if (op == SpvOpTypeFloat)
        number = ir_emit(b, SpvOpConvertUToF, ir_type_float(b->module), number);
    return resize(b, number, mailbox->type);
}

static ir_id decode(struct ir_builder *b, ir_id value)
{
    struct ir_module *module = b->module;
    uint32_t op = ir_type_of(module, value)->op;
    if (op == SpvOpTypeBool)
        return ir_bits_if(b, value, 1);
    if (op == SpvOpTypeFloat)
        return ir_emit(b, SpvOpConvertFToU, ir_type_uint(module), resize(b, value, ir_type_float(module)));
    return resize(b, value, ir_type_uint(module));
}

/* Unlike decode(), defined for whatever the application left there. */
static ir_id is_blank(struct ir_builder *b, ir_id value)
{
    struct ir_module *module = b->module;
    ir_id bits = ir_type_of(module, value)->op == SpvOpTypeFloat
                     ? ir_as_uvec(b, resize(b, value, ir_type_float(module)), 1)
                     : decode(b, value);
    return ir_ieq_imm(b, bits, 0);
}

void workgroup_barrier(struct pass *pass, struct ir_builder *b)
{
    ir_id scope = ir_imm(b, SpvScopeWorkgroup);
    uint32_t semantics = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask;
    if (has_vulkan_model(pass))
        semantics |= SpvMemorySemanticsMakeAvailableMask | SpvMemorySemanticsMakeVisibleMask;
    ir_emit(b, SpvOpControlBarrier, 0, scope, scope, ir_imm(b, semantics));
}

/* No invocation has a special part, since real shaders let some return before a barrier. */
ir_id workgroup_any(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox, ir_id condition)
{
    workgroup_barrier(pass, b);
    ir_id saved = take(pass, b, mailbox);
    ir_id was_blank = is_blank(b, saved);
    ir_id opposite = ir_bits_if(b, was_blank, 1);
    workgroup_barrier(pass, b);
    put_if(pass, b, mailbox, condition, encode(b, mailbox, opposite));
    workgroup_barrier(pass, b);
    ir_id changed = ir_binary(b, SpvOpLogicalNotEqual, is_blank(b, take(pass, b, mailbox)), was_blank);
    workgroup_barrier(pass, b);
    put_if(pass, b, mailbox, condition, saved);
    workgroup_barrier(pass, b);
    return changed;
}

ir_id workgroup_broadcast(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox, ir_id is_sender,
                          ir_id value, uint32_t bits)
{
    ir_id saved = take(pass, b, mailbox);
    ir_id received = ir_imm(b, 0);
    for (uint32_t sent = 0; sent < bits; sent += mailbox->bits) {
        ir_id part = ir_ushr_imm(b, value, sent);
        part = ir_iand_imm(b, part, (1U << MIN(mailbox->bits, bits - sent)) - 1);
        put_if(pass, b, mailbox, is_sender, encode(b, mailbox, part));
        workgroup_barrier(pass, b);
        part = ir_ishl_imm(b, decode(b, take(pass, b, mailbox)), sent);
        received = ir_ior(b, part, received);
        workgroup_barrier(pass, b);
    }
    put_if(pass, b, mailbox, is_sender, saved);
    workgroup_barrier(pass, b);
    return received;
}
