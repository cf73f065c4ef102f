/* local-uninitialized: a variable or push constant must be written before its value is used. */
#include "analysis/operations.h"
#include "instrument/checks/checks.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/memory.h"
#include "instrument/emit/placement.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/shadow/tags.h"

/* Of a variable or parameter: its first few stores of all of it. */
enum {
    KEPT_STORES = 4
};

struct writes {
    const struct ir_inst *stores[KEPT_STORES];
    uint32_t count;
};

static bool is_written_at(const struct pass *pass, const struct map *writes, const struct pointer *pointer,
                          const struct ir_inst *inst, int depth);

/* Compilers copy each argument into a variable just before the call. */
static bool are_sources_written(const struct pass *pass, const struct map *writes, const struct join *join, int depth)
{
    if (depth == 0 || join->unknown || join->sources.count > KEPT_STORES * KEPT_STORES)
        return false;
    array_foreach(source, &join->sources) {
        const struct pointer *from = pointer_of(pass->pointers, source->value);
        if (!from || !from->root || !source->before->block ||
            !is_written_at(pass, writes, from, source->before, depth - 1))
            return false;
    }
    return true;
}

static bool is_written_at(const struct pass *pass, const struct map *writes, const struct pointer *pointer,
                          const struct ir_inst *inst, int depth)
{
    if (pointer->root->op == SpvOpVariable && pointer->root->count > 1)
        return true;
    const struct writes *known = map_get(writes, pointer->root->id);
    for (uint32_t i = 0; known && i < MIN(known->count, KEPT_STORES); i++) {
        if (place_serves(pass, known->stores[i], inst))
            return true;
    }
    return pointer->origin == ORIGIN_JOIN && are_sources_written(pass, writes, pointer->join, depth);
}

static struct map find_whole_stores(struct pass *pass)
{
    struct map writes = {pass->arena};
    array_foreach(access, &pass->accesses) {
        if (access->inst->op != SpvOpStore || !is_invocation_memory(access->pointer) || !access->pointer->root ||
            access->pointer->root->id != access->target)
            continue;
        struct writes *known = map_get(&writes, access->target);
        if (!known)
            map_put(&writes, access->target, known = arena_new(pass->arena, struct writes, 1));
        if (known->count < KEPT_STORES)
            known->stores[known->count++] = access->inst;
    }
    return writes;
}

static struct birth test_pushed(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    const struct access *access = origin->data;
    struct placed_type place = access->place;
    uint32_t offset = leaf_offset(&pass->leaves, &place, leaf);
    ir_id word = ir_udiv_imm(
        b, byte_advance(b, byte_total_of(pass, b, access->pointer), ir_imm(b, offset), ir_imm(b, 1)), sizeof(uint32_t));
    ir_id unpushed = hoisted_detail(pass, b, unpushed_words, 2);
    ir_id half = ir_select(b, ir_ult_imm(b, word, 32), ir_component(b, unpushed, 0), ir_component(b, unpushed, 1));
    /* A read past the block is another check's fault. */
    struct placed_type block = {ir_pointee_type(b->module, pointer_variable(access->pointer)->id)};
    uint64_t bytes = block.type ? layout_extent(&pass->layouts, block).bytes : 0;
    uint32_t words = (uint32_t)MIN(bytes / sizeof(uint32_t), 64);
    return (struct birth){
        ir_and(b, ir_ult_imm(b, word, words), ir_has_bits(b, ir_ushr(b, half, ir_iand_imm(b, word, 31)), 1))};
}

void check_local_variables(struct pass *pass)
{
    if (!pass_checks(pass, SPVSAN_KIND_LOCAL_UNINITIALIZED))
        return;
    struct map writes = find_whole_stores(pass);
    array_foreach(access, &pass->accesses) {
        const struct pointer *pointer = access->pointer;
        if (access->inst->op != SpvOpLoad || !pointer_variable(pointer))
            continue;
        struct origin origin = {
            access->inst,
            {.kind = SPVSAN_KIND_LOCAL_UNINITIALIZED, .variable = pointer->root->id, .flags = SITE_READS},
            .data = access};
        if (pointer->storage == SpvStorageClassPushConstant && pass->params.has_command_details &&
            !pass->params.heaps) {
            origin.site.message = "this reads {name}, a push constant that was never pushed, and the value is used";
            origin.test = test_pushed;
            origin_add(pass, origin);
        } else if ((is_invocation_memory(pointer) || pointer->storage == SpvStorageClassOutput) &&
                   !is_written_at(pass, &writes, pointer, access->inst, 2)) {
            origin.site.message = "this reads a part of {name} that nothing has written, and the value is used";
            origin_add(pass, origin);
        }
    }
}
