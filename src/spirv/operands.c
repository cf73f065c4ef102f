#include "spirv/operands.h"

struct walk {
    const struct ir_module *module;
    const struct ir_inst *inst;
    void (*visit)(const struct ir_inst *inst, struct ir_operand operand, void *data);
    void *data;
    uint32_t next;
    bool lost; /* Past an enumerant that is newer than the grammar. */
};

static void walk_list(struct walk *walk, const struct grammar_operand *operands, uint32_t count);

/* Returns the operand's first word. */
static uint32_t take(struct walk *walk, enum grammar_kind kind, uint32_t words)
{
    uint32_t index = walk->next;
    if (index + words > walk->inst->count)
        ir_malformed(walk->module, walk->inst, "an operand is missing");
    walk->next += words;
    walk->visit(walk->inst, (struct ir_operand){kind, index, words}, walk->data);
    return walk->inst->operands[index];
}

static uint32_t case_literal_words(const struct walk *walk)
{
    const struct ir_inst *selector = ir_find(walk->module, walk->inst->operands[0]);
    const struct ir_inst *type = selector ? ir_find(walk->module, selector->type) : NULL;
    return type && type->op == SpvOpTypeInt && type->count && type->operands[0] > 32 ? 2 : 1;
}

static void walk_enumerant(struct walk *walk, enum grammar_kind kind, uint32_t value)
{
    const struct grammar_enumerant *enumerant = grammar_enumerant(kind, value);
    if (enumerant)
        walk_list(walk, enumerant->parameters, enumerant->parameter_count);
    else if (kind != KIND_STORAGE_CLASS && kind != KIND_EXECUTION_MODEL) /* These never have parameters. */
        walk->lost = true;
}

static void walk_spec_constant_op(struct walk *walk)
{
    const struct grammar_opcode *inner = grammar_opcode(take(walk, KIND_LITERAL_SPEC_CONSTANT_OP_INTEGER, 1));
    if (inner && inner != grammar_opcode(SpvOpSpecConstantOp))
        walk_list(walk, inner->operands, inner->operand_count);
    else
        walk->lost = true;
}

static void walk_operand(struct walk *walk, enum grammar_kind kind)
{
    switch (kind) {
    case KIND_LITERAL_STRING:
        take(walk, kind, ir_string_words(ir_string(walk->module, walk->inst, walk->next)));
        return;
    case KIND_LITERAL_CONTEXT_DEPENDENT_NUMBER:
        take(walk, kind, MAX(walk->inst->count - walk->next, 1));
        return;
    case KIND_LITERAL_SPEC_CONSTANT_OP_INTEGER:
        walk_spec_constant_op(walk);
        return;
    case KIND_PAIR_LITERAL_INTEGER_ID_REF:
        take(walk, KIND_LITERAL_INTEGER, case_literal_words(walk));
        take(walk, KIND_ID_REF, 1);
        return;
    case KIND_PAIR_ID_REF_LITERAL_INTEGER:
    case KIND_PAIR_ID_REF_ID_REF:
        take(walk, KIND_ID_REF, 1);
        take(walk, kind == KIND_PAIR_ID_REF_ID_REF ? KIND_ID_REF : KIND_LITERAL_INTEGER, 1);
        return;
    default:
        break;
    }
    uint32_t value = take(walk, kind, 1);
    if (grammar_kinds[kind].category == CATEGORY_VALUE_ENUM)
        walk_enumerant(walk, kind, value);
    if (grammar_kinds[kind].category == CATEGORY_BIT_ENUM) {
        for (; value; value &= value - 1)
            walk_enumerant(walk, kind, value & -value);
    }
}

static void walk_list(struct walk *walk, const struct grammar_operand *operands, uint32_t count)
{
    uint32_t least_end = 0; /* Once lost, each required operand still takes a word. */
    for (uint32_t i = 0; i < count; i++) {
        if (walk->lost) {
            least_end = MAX(least_end, walk->next) + (operands[i].quantifier == GRAMMAR_ONE);
            if (least_end > walk->inst->count)
                ir_malformed(walk->module, walk->inst, "an operand is missing");
            continue;
        }
        if (operands[i].quantifier != GRAMMAR_ONE && walk->next == walk->inst->count)
            continue;
        do
            walk_operand(walk, operands[i].kind);
        while (operands[i].quantifier == GRAMMAR_REPEATED && walk->next < walk->inst->count && !walk->lost);
    }
}

void ir_visit_operands(const struct ir_module *module, const struct ir_inst *inst,
                       void (*visit)(const struct ir_inst *inst, struct ir_operand operand, void *data), void *data)
{
    struct walk walk = {module, inst, visit, data};
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (info)
        walk_list(&walk, info->operands, ir_set_traits(module, inst) & IR_SET_HAS_LITERALS ? 2 : info->operand_count);
    while (walk.next < inst->count)
        take(&walk, KIND_LITERAL_INTEGER, 1);
}

struct id_visitor {
    struct ir_inst *inst;
    void (*visit)(struct ir_inst *inst, ir_id *id, void *data);
    void *data;
};

static void visit_if_id(const struct ir_inst *inst, struct ir_operand operand, void *data)
{
    const struct id_visitor *visitor = data;
    if (grammar_kinds[operand.kind].category == CATEGORY_ID)
        visitor->visit(visitor->inst, &inst->operands[operand.index], visitor->data);
}

/* True of most instructions. */
static bool has_only_ids(const struct ir_inst *inst)
{
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    return info && inst->count >= info->required_count && inst->count <= info->leading_ids;
}

void ir_visit_ids(const struct ir_module *module, struct ir_inst *inst,
                  void (*visit)(struct ir_inst *inst, ir_id *id, void *data), void *data)
{
    if (!has_only_ids(inst)) {
        ir_visit_operands(module, inst, visit_if_id, &(struct id_visitor){inst, visit, data});
        return;
    }
    for (uint32_t i = 0; i < inst->count; i++)
        visit(inst, &inst->operands[i], data);
}

static uint32_t parameter_words(enum grammar_kind kind, uint32_t mask)
{
    uint32_t words = 0;
    for (; mask; mask &= mask - 1) {
        const struct grammar_enumerant *enumerant = grammar_enumerant(kind, mask & -mask);
        words += enumerant ? enumerant->parameter_count : 0;
    }
    return words;
}

uint32_t ir_mask_parameter(const struct ir_module *module, const struct ir_inst *inst, uint32_t mask_index,
                           enum grammar_kind kind, uint32_t bit)
{
    if (mask_index >= inst->count || !(inst->operands[mask_index] & bit))
        return 0;
    uint32_t index = mask_index + 1 + parameter_words(kind, inst->operands[mask_index] & (bit - 1));
    ir_operand(module, inst, index);
    return index;
}

uint32_t ir_mask_end(const struct ir_inst *inst, uint32_t mask_index, enum grammar_kind kind)
{
    return mask_index < inst->count ? mask_index + 1 + parameter_words(kind, inst->operands[mask_index]) : mask_index;
}
