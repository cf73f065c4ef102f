#include "analysis/loop_effects.h"

#include "analysis/operations.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

enum {
    INVARIANCE_BUDGET = 48, /* Values visited for one question. */
};

inst_list instructions_called(struct ir_module *module, const struct ir_inst *inst, int *budget)
{
    struct arena *arena = module->arena;
    inst_list found = {0};
    struct map callees = {.arena = arena};
    for (size_t next = 0; inst; inst = next < found.count ? found.items[next++] : NULL) {
        if (inst->op != SpvOpFunctionCall || map_get(&callees, inst->operands[0]))
            continue;
        struct ir_function *callee = ir_function_of(module, inst->operands[0]);
        map_put(&callees, callee->begin->id, callee);
        ir_foreach_in_function(each, callee) {
            if (--*budget < 0)
                return found;
            arena_push(arena, &found, each);
        }
    }
    return found;
}

static void note_effects(const struct loops *loops, struct loop_effects *effects, const struct ir_inst *inst,
                         struct ir_inst *site)
{
    uint32_t group = inst->op == IR_OP_MARKER ? CLASS_MISCELLANEOUS : grammar_opcode(inst->op)->group;
    effects->has_fence |= group == CLASS_BARRIER || group == CLASS_ATOMIC;
    bool returns =
        inst == site && inst == inst->block->terminator && !flow_of(loops->flow, inst->block)->successors.count;
    if (returns || ends_invocation(inst->op))
        arena_push(loops->module->arena, &effects->exits, site);
    if (may_call(inst->op) && inst->op != SpvOpFunctionCall)
        effects->budget = -1;
    access_list accesses = loop_accesses_of(loops, inst);
    array_foreach(access, &accesses) {
        if (access->writes)
            arena_push(loops->module->arena, &effects->writes, (struct loop_access){access, site});
    }
}

static void scan_block(const struct loops *loops, struct loop_effects *effects, const struct ir_block *block)
{
    ir_foreach_in_block(inst, block) {
        if (--effects->budget < 0)
            return;
        if (inst->op == SpvOpFunctionCall)
            arena_push(loops->module->arena, &effects->calls, inst);
        note_effects(loops, effects, inst, inst);
        inst_list called = instructions_called(loops->module, inst, &effects->budget);
        array_foreach(each, &called)
            note_effects(loops, effects, *each, inst);
    }
}

static struct loop_effects *find_effects(const struct loops *loops, const struct loop *loop)
{
    struct arena *arena = loops->module->arena;
    if (loops->effects[loop->header->index])
        return loops->effects[loop->header->index];
    struct loop_effects *effects = loops->effects[loop->header->index] = arena_new(arena, struct loop_effects, 1);
    int budget = effects->budget = loop_budget(loops);

    block_list blocks = {0};
    struct map seen = {.arena = arena};
    arena_push(arena, &blocks, loop->header);
    map_put(&seen, loop->header->index, effects);
    for (size_t i = 0; i < blocks.count && effects->budget >= 0; i++) {
        const struct ir_block *block = blocks.items[i];
        scan_block(loops, effects, block);
        array_foreach(next, &flow_of(loops->flow, block)->successors) {
            if (!loop_contains(loops, loop, *next)) {
                arena_push(arena, &effects->exits, block->terminator);
            } else if (!map_get(&seen, (*next)->index)) {
                map_put(&seen, (*next)->index, effects);
                arena_push(arena, &blocks, *next);
            }
        }
    }
    *loops->steps_left -= budget - effects->budget;
    return effects;
}

const struct loop_effects *loop_effects_of(const struct loops *loops, const struct loop *loop)
{
    return find_effects(loops, loop);
}

/* ---- Memory that others can reach ---- */

static bool is_shared_with_writers(const struct ir_module *module, ir_id id, uint32_t member)
{
    return ir_decoration(module, id, member, SpvDecorationCoherent) ||
           ir_decoration(module, id, member, SpvDecorationVolatile);
}

/* Whether the read is declared to see writes from outside the invocation, as a flag that is waited for must be. */
static bool expects_changes(const struct ir_module *module, const struct access *read,
                            const struct ir_inst *declaration, int *budget)
{
    const uint32_t ordered = SpvImageOperandsNonPrivateTexelMask | SpvImageOperandsVolatileTexelMask;
    if ((read->inst->op == SpvOpLoad && !is_plain_load(read->inst)) || access_has_image_operand(read, ordered) ||
        is_shared_with_writers(module, declaration->id, IR_WHOLE))
        return true;
    const struct ir_inst *type = ir_pointee_type(module, declaration->id);
    if (type && ir_is_array_type(type))
        type = ir_operand_def(module, type, 0);
    for (uint32_t i = 0; type && type->op == SpvOpTypeStruct && i < type->count; i++) {
        if (--*budget < 0 || is_shared_with_writers(module, type->id, i))
            return true;
    }
    return false;
}

static bool is_leaf(const struct access *access)
{
    const struct ir_inst *type = access->place.type;
    return access->kind == ACCESS_VALUE && access->pointer->origin == ORIGIN_VARIABLE &&
           access->pointer->root->op == SpvOpVariable && type == access->pointer->place.type &&
           (ir_is_scalar_type(type) || type->op == SpvOpTypeVector);
}

static bool have_same(const struct ir_module *module, const struct ir_inst *a, const struct ir_inst *b, uint32_t kind)
{
    const struct ir_decoration *decoration = ir_decoration(module, a->id, IR_WHOLE, kind);
    return decoration && decoration->value_count &&
           decoration->values[0] == ir_decoration_value(module, b->id, IR_WHOLE, kind, ~decoration->values[0]);
}

/* NULL for memory that may be any: behind an address, in a heap, or declared as Aliased. */
static const struct ir_inst *unaliased_variable(const struct ir_module *module, const struct pointer *pointer)
{
    const struct ir_inst *variable = pointer->join && pointer->join->several ? NULL : pointer_variable(pointer);
    bool is_own = variable && variable->op == SpvOpVariable &&
                  !ir_decoration(module, variable->id, IR_WHOLE, SpvDecorationAliased);
    return is_own ? variable : NULL;
}

static bool may_overlap(const struct ir_module *module, const struct access *read, const struct access *write)
{
    if (is_invocation_memory(write->pointer))
        return false;
    const struct ir_inst *a = unaliased_variable(module, read->pointer);
    const struct ir_inst *b = unaliased_variable(module, write->pointer);
    if (!a || !b) {
        const struct pointer *vague = a ? write->pointer : read->pointer;
        return (!a && !b) || (vague->origin != ORIGIN_ADDRESS && vague->origin != ORIGIN_VARIABLE);
    }
    if (a == b) /* Different members. */
        return !is_leaf(read) || !is_leaf(write) || read->pointer->offset == write->pointer->offset;
    return have_same(module, a, b, SpvDecorationBinding) && have_same(module, a, b, SpvDecorationDescriptorSet);
}

/* Another invocation's write reaches a plain load only through a fence; otherwise the two race. A barrier in every
 * iteration keeps the rest of the workgroup inside the loop. Workgroup memory needs no Coherent decoration, so a load
 * from one place in it is taken for a wait. */
static bool sees_other_invocations(const struct loops *loops, const struct loop *loop, const struct access *read)
{
    if (loop_regular_barrier(loops, loop))
        return false;
    return find_effects(loops, loop)->has_fence ||
           (read->pointer->storage == SpvStorageClassWorkgroup && loop_keeps(loops, loop, read->target));
}

bool loop_read_may_change(const struct loops *loops, const struct loop *loop, const struct access *read)
{
    struct loop_effects *effects = find_effects(loops, loop);
    const struct pointer *pointer = read->pointer;
    const struct ir_inst *declaration = pointer->origin == ORIGIN_ADDRESS ? pointer->root : pointer_variable(pointer);
    bool is_known_storage =
        storage_has_descriptors(pointer->storage) || pointer->storage == SpvStorageClassPhysicalStorageBuffer ||
        pointer->storage == SpvStorageClassWorkgroup || pointer->storage == SpvStorageClassInput ||
        pointer->storage == SpvStorageClassPushConstant || pointer->storage == SpvStorageClassShaderRecordBufferKHR;
    if (!is_known_storage || !declaration || (pointer->join && pointer->join->several) ||
        expects_changes(loops->module, read, declaration, &effects->budget))
        return true;
    if (is_constant_memory(loops->module, pointer) || pointer->storage == SpvStorageClassInput)
        return false;
    if (--effects->budget < 0)
        return true;

    array_foreach(write, &effects->writes) {
        if (--effects->budget < 0 || may_overlap(loops->module, read, write->access))
            return true;
    }
    if (!sees_other_invocations(loops, loop, read))
        return false;
    array_foreach(access, loops->accesses) {
        if (--effects->budget < 0 || (access->writes && may_overlap(loops->module, read, access)))
            return true;
    }
    return false;
}

/* ---- Values ---- */

static bool keeps_memory(const struct loops *loops, const struct loop *loop, const struct ir_inst *load)
{
    const struct pointer *pointer = pointer_of(loops->pointers, load->operands[0]);
    if (!pointer)
        return false;
    if (is_invocation_memory(pointer))
        return (pointer->storage == SpvStorageClassFunction || !(loop->body.traits & HOLDS_CALL)) &&
               !loop_writes_variable(loops, loop, pointer->root->id);
    if (pointer->storage == SpvStorageClassInput || is_constant_memory(loops->module, pointer))
        return true;
    access_list accesses = loop_accesses_of(loops, load);
    return accesses.count && !loop_read_may_change(loops, loop, accesses.items);
}

static bool keeps(const struct loops *loops, const struct loop *loop, ir_id value, int *budget)
{
    const struct ir_inst *def = ir_def(loops->module, range_original(loops->ranges, value));
    if (!loop_contains(loops, loop, def->block))
        return true;
    if (--*budget < 0)
        return false;
    struct operand_span inputs = pure_inputs(loops->module, def);
    if (def->op == SpvOpLoad && keeps_memory(loops, loop, def))
        inputs = (struct operand_span){0, 1};
    for (uint32_t i = inputs.first; i < inputs.end; i++) {
        if (!keeps(loops, loop, def->operands[i], budget))
            return false;
    }
    return inputs.end != 0;
}

bool loop_keeps(const struct loops *loops, const struct loop *loop, ir_id value)
{
    return keeps(loops, loop, value, &(int){INVARIANCE_BUDGET});
}
