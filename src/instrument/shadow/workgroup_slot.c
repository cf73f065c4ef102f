/* Getting a slot, clearing it, and giving it back. */
#include "instrument/shadow/workgroup_shadow.h"

#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"
#include "instrument/emit/workgroup.h"

enum {
    TICKET_BITS = 11,       /* A slot's number in its part plus one; 0 for none. */
    MAX_ATTEMPTS = 1 << 21, /* Bounded, since the holders might be waiting for this workgroup. */
    SWEEP_CHUNK = 16,
};

_Static_assert(SPVSAN_SHADOW_PART_SLOTS < 1 << TICKET_BITS, "a ticket must be able to name every slot");

void shadow_init(struct shadow *shadow)
{
    struct pass *pass = shadow->pass;
    ir_id *words[] = {&shadow->cells, &shadow->author, &shadow->step_unit, &shadow->time, &shadow->team_time};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *words[i] = counter_add(pass, ir_type_uint(pass->module));
    shadow->slot = counter_add(pass, ir_type_uvec(pass->module, 2));
    shadow->claim = counter_add(pass, ir_type_uvec(pass->module, 2));
    shadow->acquired = counter_add(pass, ir_type_bool(pass->module));
}

uint32_t shadow_cell_words(const struct shadow *shadow)
{
    if (!shadow->finds_races)
        return shadow->keeps_tags;
    return (shadow->has_atomic_writes ? CELL_WORDS : CELL_ATOMIC_WRITERS) + shadow->keeps_tags;
}

uint32_t shadow_first_cell_word(const struct shadow *shadow)
{
    return SLOT_TIMES + (shadow->has_teams || shadow->has_acquires ? MAX_TEAMS : 0);
}

static ir_id slot_words(const struct shadow *shadow, struct ir_builder *b)
{
    return ir_iadd_imm(b, ir_imul_imm(b, shadow->cell_count, shadow_cell_words(shadow)),
                       shadow_first_cell_word(shadow));
}

ir_id shadow_has_slot(const struct shadow *shadow, struct ir_builder *b)
{
    return ir_ine_imm(b, ir_load(b, shadow->cells), 0);
}

ir_id shadow_atomic(const struct shadow *shadow, struct ir_builder *b, SpvOp op, ir_id word, ir_id value)
{
    return memory_atomic(shadow->pass, b, op, ir_load(b, shadow->slot), word, value);
}

ir_id shadow_tag(const struct shadow *shadow, struct ir_builder *b, SpvOp op, ir_id cell, ir_id value)
{
    struct ir_if exists = ir_push_if(b, ir_ult(b, cell, ir_load(b, shadow->cells)));
    uint32_t words = shadow_cell_words(shadow);
    ir_id word = ir_iadd_imm(b, ir_imul_imm(b, cell, words), shadow_first_cell_word(shadow) + words - 1);
    ir_id held =
        op == SpvOpAtomicCompareExchange ? memory_claim_if_zero(shadow->pass, b, ir_load(b, shadow->slot), word, value)
        : op == SpvOpAtomicLoad
            ? memory_read_in_group(shadow->pass, b, ir_load(b, shadow->slot), invocation_vary(shadow->pass, b, word))
            : shadow_atomic(shadow, b, op, word, value);
    ir_id tag = ir_isub_imm(b, held, 1);
    ir_pop_if(b, &exists);
    return ir_if_phi(b, &exists, tag, ir_imm(b, 0));
}

static void fence(struct ir_builder *b, SpvScope scope)
{
    ir_emit(b, SpvOpMemoryBarrier, 0, ir_imm(b, scope),
            ir_imm(b, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsUniformMemoryMask));
}

void shadow_fence(struct ir_builder *b)
{
    fence(b, SpvScopeWorkgroup);
}

/* Between one holder of a slot and the next. */
static void handover_fence(const struct shadow *shadow, struct ir_builder *b)
{
    fence(b, has_vulkan_model(shadow->pass) ? SpvScopeQueueFamily : SpvScopeDevice);
}

static void meet(const struct shadow *shadow, struct ir_builder *b)
{
    shadow_fence(b);
    workgroup_barrier(shadow->pass, b);
    shadow_fence(b);
}

/* Invocations draw chunks of the work, so it is all done even if some have returned. */
void shadow_sweep(const struct shadow *shadow, struct ir_builder *b, bool erases)
{
    ir_id end = slot_words(shadow, b);
    ir_id position = ir_add_local_with(b, ir_imm(b, 0));
    struct ir_loop loop = ir_push_loop(b);
    struct ir_if draws = ir_push_if(b, ir_not(b, ir_has_bits(b, ir_load(b, position), SWEEP_CHUNK - 1)));
    ir_store(b, position, shadow_atomic(shadow, b, SpvOpAtomicIAdd, ir_imm(b, SLOT_CURSOR), ir_imm(b, SWEEP_CHUNK)));
    ir_pop_if(b, &draws);
    ir_id word = counter_advance(b, position, ir_imm(b, 1));
    ir_break_if(b, &loop, ir_uge(b, word, end));
    shadow_atomic(shadow, b, SpvOpAtomicUMin, word, ir_imm(b, !erases));
    ir_pop_loop(b, &loop);
    meet(shadow, b);
    shadow_atomic(shadow, b, SpvOpAtomicExchange, ir_imm(b, SLOT_CURSOR), ir_imm(b, 0));
}

/* What the claim needs of the built-ins. */
enum identity {
    IDENTITY_GROUP, /* A hash of the workgroup's id. */
    IDENTITY_INVOCATION,
    IDENTITY_TEAM,
    IDENTITY_LANE,
    IDENTITY_TEAM_SIZE,
    IDENTITY_COUNT
};

/* The part of the shadow memory whose slots are just large enough. */
struct part {
    ir_id claims;
    ir_id slots;
    ir_id slot_words;
    ir_id slot_count;
};

static struct part find_part(const struct shadow *shadow, struct ir_builder *b)
{
    struct pass *pass = shadow->pass;
    ir_id needed = slot_words(shadow, b);
    ir_id number = ir_imm(b, 0);
    struct part part = {.slot_words = ir_imm(b, UINT32_MAX)};
    for (uint32_t i = SPVSAN_SHADOW_PARTS; i-- > 0;) {
        ir_id words = ir_imm(b, SPVSAN_SHADOW_SMALLEST_SLOT / sizeof(uint32_t) << 2 * i);
        ir_id fits = ir_ule(b, needed, words);
        number = ir_select(b, fits, ir_imm(b, i), number);
        part.slot_words = ir_select(b, fits, words, part.slot_words);
    }
    ir_id context = memory_context(pass, b);
    ir_id size = memory_field(pass, b, context, spvsan_context, shadow_size, 1);
    ir_id part_words = ir_udiv_imm(b, size, SPVSAN_SHADOW_PARTS * sizeof(uint32_t));
    part.slot_count = ir_umin_imm(b, ir_udiv(b, part_words, part.slot_words), SPVSAN_SHADOW_PART_SLOTS);
    part.claims = memory_field(pass, b, context, spvsan_context, shadow_claims, 2);
    part.claims = memory_address(pass, b, part.claims, ir_imul_imm(b, number, SPVSAN_SHADOW_PART_SLOTS), 1);
    part.slots = memory_field(pass, b, context, spvsan_context, shadow, 2);
    part.slots = memory_address(pass, b, part.slots, ir_imul(b, number, part_words), 1);
    return part;
}

static ir_id draw_ticket(struct pass *pass, struct ir_builder *b, const struct part *part, ir_id first, ir_id is_leader)
{
    ir_id ticket = ir_add_local_with(b, ir_imm(b, 0));
    ir_id attempts = ir_add_local_with(b, ir_imm(b, 0));

    struct ir_if seeks = ir_push_if(b, ir_and(b, is_leader, ir_ine_imm(b, part->slot_count, 0)));
    struct ir_loop loop = ir_push_loop(b);
    ir_id attempt = counter_advance(b, attempts, ir_imm(b, 1));
    ir_id slot = ir_umod(b, ir_iadd(b, first, attempt), part->slot_count);
    ir_id is_ours = ir_ieq_imm(b, memory_claim_if_zero(pass, b, part->claims, slot, ir_imm(b, 1)), 0);
    ir_store(b, ticket, ir_select(b, is_ours, ir_iadd_imm(b, slot, 1), ir_imm(b, 0)));
    ir_break_if(b, &loop, ir_or(b, is_ours, ir_ieq_imm(b, attempt, MAX_ATTEMPTS)));
    ir_pop_loop(b, &loop);
    ir_pop_if(b, &seeks);
    return ir_load(b, ticket);
}

static void start_clock(const struct shadow *shadow, struct ir_builder *b, const ir_id *identity)
{
    ir_id step_unit = ir_imul_imm(b, identity[IDENTITY_TEAM_SIZE], 1 << NOTE_LANE_SHIFT);
    ir_id author = ir_imul(b, identity[IDENTITY_TEAM], ir_imul_imm(b, step_unit, NOTE_STEPS));
    author = ir_iadd(b, author, ir_imul_imm(b, identity[IDENTITY_LANE], 1 << NOTE_LANE_SHIFT));
    ir_store(b, shadow->author, ir_iand_imm(b, author, NOTE_AUTHOR_MASK));
    ir_store(b, shadow->step_unit, step_unit);
    ir_store(b, shadow->time, ir_imm(b, 1 << TIME_EPOCH_SHIFT));
}

static void emit_claim(const struct shadow *shadow, struct ir_builder *b, const struct mailbox *mailbox,
                       const ir_id *identity)
{
    struct pass *pass = shadow->pass;
    ir_id is_leader = ir_ieq_imm(b, identity[IDENTITY_INVOCATION], 0);
    start_clock(shadow, b, identity);
    struct part part = find_part(shadow, b);
    ir_id ticket = draw_ticket(pass, b, &part, identity[IDENTITY_GROUP], is_leader);
    ticket = workgroup_broadcast(pass, b, mailbox, is_leader, ticket, TICKET_BITS);

    struct ir_if has_slot = ir_push_if(b, ir_ine_imm(b, ticket, 0));
    ir_id slot = ir_isub_imm(b, ticket, 1);
    ir_store(b, shadow->slot, memory_address(pass, b, part.slots, ir_imul(b, slot, part.slot_words), 1));
    ir_store(b, shadow->claim, memory_address(pass, b, part.claims, slot, 1));
    ir_store(b, shadow->cells, shadow->cell_count);
    memory_atomic(pass, b, SpvOpAtomicIAdd, part.claims, slot, ir_select(b, is_leader, ir_imm(b, 0), ir_imm(b, 1)));
    handover_fence(shadow, b);
    shadow_atomic(shadow, b, SpvOpAtomicExchange, ir_imm(b, SLOT_CURSOR), ir_imm(b, 0));
    meet(shadow, b);
    shadow_sweep(shadow, b, true);
    ir_pop_if(b, &has_slot);
}

static void identify(const struct shadow *shadow, struct ir_builder *b, ir_id *identity)
{
    struct pass *pass = shadow->pass;
    ir_id group = hoisted_built_in(pass, b, SpvBuiltInWorkgroupId, 3);
    ir_id hash = ir_imm(b, 0);
    for (uint32_t axis = 3; axis-- > 0;) {
        hash = ir_imul_imm(b, hash, 0x9E3779B1);
        hash = ir_iadd(b, ir_component(b, group, axis), hash);
    }
    identity[IDENTITY_GROUP] = hash;
    identity[IDENTITY_INVOCATION] = hoisted_built_in(pass, b, SpvBuiltInLocalInvocationIndex, 1);
    identity[IDENTITY_TEAM] = identity[IDENTITY_INVOCATION];
    identity[IDENTITY_LANE] = ir_imm(b, 0);
    identity[IDENTITY_TEAM_SIZE] = ir_imm(b, 1);
    if (!shadow->has_teams)
        return;
    b->module->version = MAX(b->module->version, IR_VERSION(1, 3));
    ir_require_capability(b->module, SpvCapabilityGroupNonUniform);
    identity[IDENTITY_TEAM] = hoisted_built_in(pass, b, SpvBuiltInSubgroupId, 1);
    identity[IDENTITY_LANE] = hoisted_built_in(pass, b, SpvBuiltInSubgroupLocalInvocationId, 1);
    identity[IDENTITY_TEAM_SIZE] = hoisted_built_in(pass, b, SpvBuiltInSubgroupSize, 1);
}

/* In a function, since debug information wants the first block of the application's left whole. */
void shadow_claim(const struct shadow *shadow, struct ir_builder *b, const struct mailbox *mailbox)
{
    ir_id word = ir_type_uint(b->module);
    ir_id parameters[IDENTITY_COUNT];
    ir_id call[1 + IDENTITY_COUNT];
    struct ir_builder inside = {b->module};
    call[0] = ir_add_function(&inside, ir_type_void(b->module), (ir_id[]){word, word, word, word, word}, IDENTITY_COUNT,
                              parameters)
                  ->begin->id;
    emit_claim(shadow, &inside, mailbox, parameters);
    identify(shadow, b, call + 1);
    ir_emit_words(b, SpvOpFunctionCall, ir_type_void(b->module), call, COUNT_OF(call));
}

void shadow_release(const struct shadow *shadow, struct ir_builder *b)
{
    struct ir_if has_slot = ir_push_if(b, shadow_has_slot(shadow, b));
    handover_fence(shadow, b);
    memory_atomic(shadow->pass, b, SpvOpAtomicISub, ir_load(b, shadow->claim), ir_imm(b, 0), ir_imm(b, 1));
    ir_pop_if(b, &has_slot);
}
