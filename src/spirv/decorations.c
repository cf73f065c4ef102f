#include "spirv/builder.h"

#include <string.h>

enum {
    MAX_DECORATIONS = 1024 /* On one id or member, so that looking one up takes constant time. */
};

static uint64_t member_key(ir_id id, uint32_t member)
{
    return (uint64_t)id << 32 | member;
}

struct ir_decoration *ir_decorations(const struct ir_module *module, ir_id id, uint32_t member)
{
    if (member != IR_WHOLE)
        return map_get(&module->member_decorations, member_key(id, member));
    return id < module->ids.count ? module->ids.items[id].decorations : NULL;
}

const struct ir_decoration *ir_decoration(const struct ir_module *module, ir_id id, uint32_t member, uint32_t kind)
{
    const struct ir_decoration *decoration = ir_decorations(module, id, member);
    while (decoration && decoration->kind != kind)
        decoration = decoration->next;
    return decoration;
}

uint32_t ir_decoration_value(const struct ir_module *module, ir_id id, uint32_t member, uint32_t kind, uint32_t absent)
{
    const struct ir_decoration *decoration = ir_decoration(module, id, member, kind);
    return decoration && decoration->value_count ? decoration->values[0] : absent;
}

const char *ir_name(const struct ir_module *module, ir_id id, uint32_t member)
{
    const struct ir_decoration *name = ir_decoration(module, id, member, IR_DECORATION_NAME);
    if (!name)
        return NULL;
    const char *string = ir_string(module, name->inst, (uint32_t)(name->values - name->inst->operands));
    return string[0] ? string : NULL;
}

static void link_decoration(struct ir_module *module, ir_id id, struct ir_decoration decoration)
{
    if (id >= module->ids.count)
        ir_malformed(module, decoration.inst, "%%%u is not below the id bound", id);
    decoration.next = ir_decorations(module, id, decoration.member);
    decoration.position = decoration.next ? decoration.next->position + 1 : 0;
    if (decoration.position == MAX_DECORATIONS)
        ir_unsupported(module, decoration.inst, "%%%u has more than %d decorations", id, MAX_DECORATIONS);
    struct ir_decoration *head = arena_copy(module->arena, &decoration, 1, sizeof decoration);
    if (decoration.member == IR_WHOLE)
        module->ids.items[id].decorations = head;
    else
        map_put(&module->member_decorations, member_key(id, decoration.member), head);
}

static void index_group(struct ir_module *module, const struct ir_inst *inst)
{
    bool of_members = inst->op == SpvOpGroupMemberDecorate;
    for (uint32_t i = 1; i < inst->count; i += 1 + of_members) {
        ir_foreach_decoration(decoration, module, inst->operands[0]) {
            if (++module->grouped_decorations > IR_MAX_ID_BOUND)
                ir_unsupported(module, inst, "groups give more than %d decorations", IR_MAX_ID_BOUND);
            struct ir_decoration copy = *decoration;
            copy.member = of_members ? ir_operand(module, inst, i + 1) : IR_WHOLE;
            if (copy.kind != IR_DECORATION_NAME)
                link_decoration(module, inst->operands[i], copy);
        }
    }
}

static bool is_of_member(uint32_t op)
{
    return op == SpvOpMemberName || op == SpvOpMemberDecorate || op == SpvOpMemberDecorateString ||
           op == SpvOpMemberDecorateIdEXT;
}

void ir_index_decoration(struct ir_module *module, struct ir_inst *inst)
{
    if (inst->op == SpvOpDecorationGroup)
        return;
    if (inst->op == SpvOpGroupDecorate || inst->op == SpvOpGroupMemberDecorate) {
        index_group(module, inst);
        return;
    }
    uint32_t next = 1;
    struct ir_decoration decoration = {.inst = inst, .member = IR_WHOLE, .kind = IR_DECORATION_NAME};
    if (is_of_member(inst->op))
        decoration.member = ir_operand(module, inst, next++);
    if (inst->op != SpvOpName && inst->op != SpvOpMemberName)
        decoration.kind = ir_operand(module, inst, next++);
    ir_id target = ir_operand(module, inst, 0);
    decoration.values = inst->operands + next;
    decoration.value_count = inst->count - next;
    link_decoration(module, target, decoration);
}

static void add_decoration(struct ir_module *module, SpvOp op, ir_id id, uint32_t member, const uint32_t *words,
                           size_t count)
{
    uint32_t *operands = arena_new(module->arena, uint32_t, count + 2);
    size_t used = 0;
    operands[used++] = id;
    if (member != IR_WHOLE)
        operands[used++] = member;
    memcpy(operands + used, words, count * sizeof *words);
    struct ir_inst *inst = ir_new_inst(module, op, 0, 0, operands, used + count);
    ir_insert_before(&module->markers[IR_ANNOTATIONS + 1], inst);
    ir_index_decoration(module, inst);
}

void ir_decorate_words(struct ir_module *module, ir_id id, uint32_t member, const uint32_t *words, size_t count)
{
    add_decoration(module, member == IR_WHOLE ? SpvOpDecorate : SpvOpMemberDecorate, id, member, words, count);
}

void ir_copy_decorations(struct ir_module *module, ir_id from, ir_id to, uint32_t member)
{
    for (const struct ir_decoration *source = ir_decorations(module, from, member); source; source = source->next) {
        if (source->kind == IR_DECORATION_NAME)
            continue;
        /* A group's decoration of a member is written as a plain OpDecorate. */
        SpvOp op = member == IR_WHOLE || is_of_member(source->inst->op) ? source->inst->op : SpvOpMemberDecorate;
        add_decoration(module, op, to, member, source->values - 1, source->value_count + 1);
    }
}

static void remove_from_groups(struct ir_module *module, ir_id id)
{
    ir_foreach_in_section(inst, module, IR_ANNOTATIONS) {
        if (inst->op != SpvOpGroupDecorate)
            continue;
        uint16_t kept = 1;
        for (uint32_t i = 1; i < inst->count; i++) {
            if (inst->operands[i] != id)
                inst->operands[kept++] = inst->operands[i];
        }
        inst->count = kept;
    }
}

void ir_remove_decorations(struct ir_module *module, ir_id id)
{
    bool in_group = false;
    ir_foreach_decoration(decoration, module, id) {
        if (decoration->inst->operands[0] == id)
            ir_unlink(decoration->inst);
        else
            in_group = true;
    }
    if (in_group)
        remove_from_groups(module, id);
    module->ids.items[id].decorations = NULL;
}
