/* Which accesses are ordered. Barriers are followed exactly. Atomics are followed generously: an access is taken to
 * come before another if its team made any atomic write after it, and the other's invocation had first used the result
 * of any atomic. */
#include "instrument/shadow/workgroup_shadow.h"

enum {
    TIME_STEP_MASK = (1 << TIME_EPOCH_SHIFT) - 1
};

static ir_id least(struct ir_builder *b, ir_id left, ir_id right)
{
    return ir_umin(b, left, right);
}

static ir_id masked(struct ir_builder *b, ir_id value, uint32_t mask)
{
    return ir_iand_imm(b, value, mask);
}

/* ---- The parts of a note ---- */

static ir_id steps_in(const struct shadow *shadow, struct ir_builder *b, ir_id note)
{
    return ir_udiv(b, masked(b, note, NOTE_AUTHOR_MASK), ir_load(b, shadow->step_unit));
}

static ir_id team_of(const struct shadow *shadow, struct ir_builder *b, ir_id note)
{
    return ir_udiv_imm(b, steps_in(shadow, b, note), NOTE_STEPS);
}

static ir_id time_of(const struct shadow *shadow, struct ir_builder *b, ir_id note)
{
    ir_id epoch = ir_ushr_imm(b, note, NOTE_EPOCH_SHIFT);
    return ir_ior(b, ir_ishl_imm(b, epoch, TIME_EPOCH_SHIFT), masked(b, steps_in(shadow, b, note), NOTE_STEPS - 1));
}

/* The bits of the lane and the team. */
static ir_id identity_mask(const struct shadow *shadow, struct ir_builder *b)
{
    ir_id steps = ir_imul_imm(b, ir_load(b, shadow->step_unit), NOTE_STEPS - 1);
    return ir_ixor_imm(b, steps, NOTE_AUTHOR_MASK);
}

ir_id shadow_author_of(const struct shadow *shadow, struct ir_builder *b, ir_id note)
{
    ir_id unit = ir_load(b, shadow->step_unit);
    ir_id place = ir_iadd(b, ir_imul(b, team_of(shadow, b, note), unit), ir_umod(b, note, unit));
    return ir_ushr_imm(b, place, NOTE_LANE_SHIFT);
}

static ir_id own_note(const struct shadow *shadow, struct ir_builder *b, ir_id tag)
{
    ir_id time = ir_load(b, shadow->time);
    ir_id epoch = ir_ushr_imm(b, time, TIME_EPOCH_SHIFT);
    ir_id step = least(b, masked(b, time, TIME_STEP_MASK), ir_imm(b, NOTE_STEPS - 1));
    ir_id note = ir_ior(b, tag, ir_load(b, shadow->author));
    note = ir_ior(b, note, ir_imul(b, step, ir_load(b, shadow->step_unit)));
    return ir_ior(b, note, ir_ishl_imm(b, epoch, NOTE_EPOCH_SHIFT));
}

/* ---- Barriers and atomics ---- */

static ir_id time_word(const struct shadow *shadow, struct ir_builder *b, ir_id note)
{
    return ir_iadd_imm(b, team_of(shadow, b, note), SLOT_TIMES);
}

/* Takes a step, and lets others see that this invocation's notes so far are behind it. */
static void publish_time(const struct shadow *shadow, struct ir_builder *b)
{
    struct ir_if has_slot = ir_push_if(b, shadow_has_slot(shadow, b));
    ir_id time = ir_load(b, shadow->time);
    time = ir_select(b, ir_has_bits(b, time, NOTE_STEPS), time, ir_iadd_imm(b, time, 1));
    ir_store(b, shadow->time, time);
    shadow_atomic(shadow, b, SpvOpAtomicUMax, time_word(shadow, b, ir_load(b, shadow->author)), time);
    ir_pop_if(b, &has_slot);
}

/* Epochs are few, so when they run out all notes are made old and the count starts again. */
static ir_id epoch_function(struct shadow *shadow)
{
    if (shadow->epoch_function)
        return shadow->epoch_function;
    struct ir_builder builder = {shadow->pass->module};
    struct ir_builder *b = &builder;
    shadow->epoch_function = ir_add_function(b, ir_type_void(b->module), NULL, 0, NULL)->begin->id;
    ir_id time = ir_ior_imm(b, ir_load(b, shadow->time), TIME_STEP_MASK);
    time = ir_iadd_imm(b, time, 1);
    ir_id is_last = ir_ieq_imm(b, time, NOTE_EPOCHS << TIME_EPOCH_SHIFT);
    ir_store(b, shadow->time, ir_select(b, is_last, ir_imm(b, 1 << TIME_EPOCH_SHIFT), time));
    ir_store(b, shadow->team_time, ir_imm(b, 0));
    ir_store(b, shadow->acquired, ir_false(b));
    struct ir_if sweeps = ir_push_if(b, ir_and(b, is_last, shadow_has_slot(shadow, b)));
    shadow_sweep(shadow, b, false);
    ir_pop_if(b, &sweeps);
    return shadow->epoch_function;
}

struct ir_builder shadow_fence_around(const struct shadow *shadow, struct ir_inst *inst)
{
    struct ir_builder b = ir_before(shadow->pass->module, inst);
    shadow_fence(&b);
    b = ir_after(b.module, inst);
    shadow_fence(&b);
    return b;
}

void shadow_pass_workgroup_barrier(struct shadow *shadow, struct ir_inst *barrier)
{
    struct ir_builder b = shadow_fence_around(shadow, barrier);
    if (shadow->finds_races)
        ir_emit(&b, SpvOpFunctionCall, ir_type_void(b.module), epoch_function(shadow));
}

/* Lanes that have diverged have taken different numbers of steps, so all go on from the highest. */
void shadow_pass_subgroup_barrier(const struct shadow *shadow, struct ir_inst *barrier)
{
    struct ir_builder builder = ir_before(shadow->pass->module, barrier);
    struct ir_builder *b = &builder;
    if (shadow->finds_races)
        publish_time(shadow, b);
    builder = shadow_fence_around(shadow, barrier);
    if (!shadow->finds_races)
        return;
    struct ir_if has_slot = ir_push_if(b, shadow_has_slot(shadow, b));
    ir_id time =
        shadow_atomic(shadow, b, SpvOpAtomicOr, time_word(shadow, b, ir_load(b, shadow->author)), ir_imm(b, 0));
    ir_store(b, shadow->time, time);
    ir_store(b, shadow->team_time, time);
    ir_store(b, shadow->acquired, ir_bool(b->module, shadow->has_acquires)); /* Another lane may have. */
    ir_pop_if(b, &has_slot);
}

void shadow_pass_atomic(const struct shadow *shadow, const struct access *access, bool acquires)
{
    struct ir_builder b = ir_before(shadow->pass->module, access->inst);
    if (access->writes && shadow->finds_races)
        publish_time(shadow, &b);
    b = shadow_fence_around(shadow, access->inst);
    if (acquires)
        ir_store(&b, shadow->acquired, ir_bool(b.module, true));
}

/* ---- Notes ---- */

struct visit {
    const struct shadow *shadow;
    ir_id cell; /* Its first word. */
    ir_id note;
    ir_id identity;
    ir_id conflict; /* The note, so far, that this one races with. */
};

static ir_id cell_atomic(const struct visit *visit, struct ir_builder *b, SpvOp op, uint32_t word, ir_id value)
{
    return shadow_atomic(visit->shadow, b, op, ir_iadd_imm(b, visit->cell, word), value);
}

static void compare_with(struct visit *visit, struct ir_builder *b, ir_id other)
{
    const struct shadow *shadow = visit->shadow;
    ir_id difference = ir_ixor(b, other, visit->note);
    ir_id races = ir_ult_imm(b, difference, 1 << NOTE_EPOCH_SHIFT);
    races = ir_and(b, races, ir_has_bits(b, ir_iand(b, difference, visit->identity), UINT32_MAX));
    races = ir_and_not(b, races, ir_has_bits(b, ir_iand(b, other, visit->note), NOTE_ATOMIC));
    if (shadow->has_teams) {
        ir_id is_ordered = ir_or(b, ir_has_bits(b, ir_ior(b, other, visit->note), NOTE_BY_TEAM),
                                 ir_ult(b, time_of(shadow, b, other), ir_load(b, shadow->team_time)));
        ir_id is_teammate = ir_ieq_imm(b, team_of(shadow, b, difference), 0);
        races = ir_and_not(b, races, ir_and(b, is_teammate, is_ordered));
    }
    visit->conflict = ir_select(b, races, other, visit->conflict);
}

/* Returns what the first word held. The second has its authors reversed, so the greatest there is the lowest. */
static ir_id join_sharers(const struct visit *visit, struct ir_builder *b, uint32_t word)
{
    cell_atomic(visit, b, SpvOpAtomicUMax, word + 1, ir_ixor(b, visit->note, visit->identity));
    return cell_atomic(visit, b, SpvOpAtomicUMax, word, visit->note);
}

static void compare_with_sharers(struct visit *visit, struct ir_builder *b, uint32_t word)
{
    ir_id lowest = cell_atomic(visit, b, SpvOpAtomicOr, word + 1, ir_imm(b, 0));
    compare_with(visit, b, ir_ixor(b, lowest, visit->identity));
    ir_id highest = cell_atomic(visit, b, SpvOpAtomicOr, word, ir_imm(b, 0));
    compare_with(visit, b, highest);
}

static void excuse_by_atomics(struct visit *visit, struct ir_builder *b)
{
    const struct shadow *shadow = visit->shadow;
    struct ir_if asks =
        ir_push_if(b, ir_and(b, ir_load(b, shadow->acquired), ir_has_bits(b, visit->conflict, UINT32_MAX)));
    ir_id published = shadow_atomic(shadow, b, SpvOpAtomicOr, time_word(shadow, b, visit->conflict), ir_imm(b, 0));
    ir_id is_behind = ir_ult(b, time_of(shadow, b, visit->conflict), published);
    ir_id conflict = ir_select(b, is_behind, ir_imm(b, 0), visit->conflict);
    ir_pop_if(b, &asks);
    visit->conflict = ir_if_phi(b, &asks, conflict, visit->conflict);
}

/* Writes before it reads, so two invocations that come at once cannot both miss the other.  */
static void find_conflict(struct visit *visit, struct ir_builder *b, bool writes, bool is_atomic, bool meets_sharers)
{
    const struct shadow *shadow = visit->shadow;
    bool is_plain_write = writes && !is_atomic;
    ir_id earlier = is_plain_write ? cell_atomic(visit, b, SpvOpAtomicExchange, CELL_WRITER, visit->note)
                                   : join_sharers(visit, b, writes ? CELL_ATOMIC_WRITERS : CELL_READERS);
    if (meets_sharers || !is_plain_write)
        shadow_fence(b);
    ir_id writer = is_plain_write ? earlier : cell_atomic(visit, b, SpvOpAtomicOr, CELL_WRITER, ir_imm(b, 0));

    if (writes && meets_sharers)
        compare_with_sharers(visit, b, CELL_READERS);
    if (meets_sharers && shadow->has_atomic_writes && !(writes && is_atomic))
        compare_with_sharers(visit, b, CELL_ATOMIC_WRITERS);
    compare_with(visit, b, writer);
    if (shadow->has_acquires)
        excuse_by_atomics(visit, b);
}

static ir_id emit_note(const struct shadow *shadow, struct ir_builder *b, const struct access *access,
                       bool meets_sharers, ir_id cell, ir_id tag)
{
    struct ir_if exists = ir_push_if(b, ir_ult(b, cell, ir_load(b, shadow->cells)));
    struct visit visit = {shadow, .conflict = ir_imm(b, 0)};
    visit.cell = ir_iadd_imm(b, ir_imul_imm(b, cell, shadow_cell_words(shadow)), shadow_first_cell_word(shadow));
    visit.note = own_note(shadow, b, tag);
    visit.identity = identity_mask(shadow, b);
    find_conflict(&visit, b, access->writes, access->atomic, meets_sharers);
    ir_pop_if(b, &exists);
    return ir_if_phi(b, &exists, visit.conflict, ir_imm(b, 0));
}

ir_id shadow_note(struct shadow *shadow, struct ir_builder *b, const struct access *access, struct rivals rivals,
                  ir_id cell, ir_id tag)
{
    ir_id word = ir_type_uint(b->module);
    ir_id *id = &shadow->note_functions[access->writes][access->atomic][rivals.sharers];
    if (!*id) {
        struct ir_builder inside = {b->module};
        ir_id parameters[2];
        const struct ir_function *function = ir_add_function(&inside, word, (ir_id[]){word, word}, 2, parameters);
        ir_set_return_value(&inside, function,
                            emit_note(shadow, &inside, access, rivals.sharers, parameters[0], parameters[1]));
        *id = function->begin->id;
    }
    return ir_emit(b, SpvOpFunctionCall, word, *id, cell, tag);
}
