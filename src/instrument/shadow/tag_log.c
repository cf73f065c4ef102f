/* From a tag that reaches a sink to a report at its birth. An invocation keeps a bit for each birth that it has used. */
#include "instrument/emit/counter.h"
#include "instrument/shadow/tag_state.h"

/* Births share these by their numbers. Each has the use, then the birth that last left values there, then those two. */
enum {
    NOTES = 32,
    NOTE_USE = 0,
    NOTE_OWNER,
    NOTE_SHOWN,
    NOTE_WORDS = NOTE_SHOWN + 2,
    QUIET_NAN = 0x7FC00000,
};

static ir_id word_at(struct ir_builder *b, ir_id array, ir_id index)
{
    return ir_emit(b, SpvOpAccessChain, ir_type_pointer(b->module, SpvStorageClassPrivate, ir_type_uint(b->module)),
                   array, index);
}

static ir_id add_words(struct pass *pass, uint32_t count)
{
    return ir_add_global(pass->module, SpvOpTypeArray, 0,
                         IR_WORDS(ir_type_uint(pass->module), ir_uint(pass->module, count)));
}

/* Only rare branches touch it, and no word is read before it is written. */
static ir_id note_word(struct tagging *all, struct ir_builder *b, ir_id number, uint32_t word)
{
    if (!all->birth_notes)
        all->birth_notes = pass_add_private(all->pass, add_words(all->pass, NOTES * NOTE_WORDS));
    return word_at(b, all->birth_notes,
                   ir_iadd_imm(b, ir_imul_imm(b, ir_iand_imm(b, number, NOTES - 1), NOTE_WORDS), word));
}

/* ---- Births ---- */

static void keep_shown(struct tagging *all, struct ir_builder *b, struct origin *origin, const struct birth *birth)
{
    ir_id tag = ir_imm(b, origin->tag), zero = ir_imm(b, 0);
    const ir_id words[] = {tag, birth->shown[0],
                           birth->shown[1]     ? birth->shown[1]
                           : origin->makes_nan ? ir_imm(b, QUIET_NAN)
                                               : zero};
    if (origin->makes_nan) {
        if (!all->latest_nan)
            all->latest_nan = counter_add(all->pass, ir_type_uvec(b->module, 3));
        ir_store(b, all->latest_nan, ir_select(b, birth->when, ir_uvec_of(b, words, 3), ir_load(b, all->latest_nan)));
        return;
    }
    origin->site.flags |= SITE_HAS_INDEX; /* Until the site is made: it has values. */
    struct ir_if is_born = ir_push_rare_if(b, birth->when);
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        ir_store(b, note_word(all, b, tag, NOTE_OWNER + i), words[i]);
    ir_pop_if(b, &is_born);
}

/* What is computed from an undefined value is no new birth. */
void tags_give_birth(struct tagging *all, struct ir_builder *b, struct origin *origin, ir_id *tags, uint32_t count)
{
    origin->tag = origin->makes_nan ? origin->inst->offset : TAG_FIRST_UNDEFINED + (uint32_t)all->births.count;
    struct birth first = {ir_false(b)};
    for (uint32_t leaf = count; leaf-- > 0;) {
        struct birth birth = origin->test ? origin->test(all->pass, b, origin, leaf)
                                          : (struct birth){ir_ieq_imm(b, tags[leaf], TAG_UNWRITTEN)};
        tags[leaf] = birth.inherited ? birth.inherited : tags[leaf];
        if (origin->test && !birth.inherited && !birth.overrides && !ir_is_false(b->module, birth.when) &&
            all->nodes[origin->inst->id].carries != CARRIES_NAN)
            birth.when = ir_and(b, birth.when, ir_ult_imm(b, tags[leaf], TAG_FIRST_UNDEFINED));
        tags[leaf] = ir_select(b, birth.when, ir_imm(b, origin->tag), tags[leaf]);
        first.when = ir_or(b, first.when, birth.when);
        for (size_t i = 0; i < COUNT_OF(birth.shown) && birth.shown[i]; i++)
            first.shown[i] = first.shown[i] ? ir_select(b, birth.when, birth.shown[i], first.shown[i]) : birth.shown[i];
    }
    if (ir_is_false(b->module, first.when))
        return;
    if (!origin->makes_nan)
        arena_push(all->pass->arena, &all->births, origin);
    if (first.shown[0])
        keep_shown(all, b, origin, &first);
}

void tag_nan_operands(struct pass *pass, struct ir_builder *b, ir_id tag, ir_id operands[2])
{
    struct tagging *all = tagging_of_pass(pass);
    if (!all->latest_nan)
        all->latest_nan = counter_add(pass, ir_type_uvec(b->module, 3));
    ir_id latest = ir_load(b, all->latest_nan);
    for (uint32_t i = 0; i < 2; i++)
        operands[i] = ir_select(b, ir_ieq(b, ir_component(b, latest, 0), tag), ir_component(b, latest, 1 + i),
                                ir_imm(b, QUIET_NAN));
}

/* ---- Uses ---- */

void tags_report_use(struct tagging *all, struct ir_builder *b, const struct sink *sink, const ir_id *tags,
                     uint32_t count, uint8_t carries)
{
    struct pass *pass = all->pass;
    ir_id born = ir_imm(b, 0), is_unwritten = ir_false(b);
    for (uint32_t leaf = 0; leaf < count; leaf++) {
        if (!(sink->leaves >> leaf & 1))
            continue;
        ir_id is_raw = carries & CARRIES_UNWRITTEN ? ir_ieq_imm(b, tags[leaf], TAG_UNWRITTEN) : ir_false(b);
        is_unwritten = ir_or(b, is_unwritten, is_raw);
        born = tag_merge(b, born, ir_select(b, is_raw, ir_imm(b, 0), tags[leaf]));
    }
    bool is_output = ir_def(b->module, sink->value)->op == SpvOpVariable;
    struct site site = {.kind = SPVSAN_KIND_LOCAL_UNINITIALIZED,
                        .variable = is_output ? sink->value : 0,
                        .message = is_output ? "nothing has written all of {name}, an output that is used later"
                                             : "this uses a value that nothing has set"};
    report_fault(pass, b, &(struct fault){sink->inst, site, is_unwritten});

    ir_id is_undefined = carries & CARRIES_UNDEFINED ? ir_uge_imm(b, born, TAG_FIRST_UNDEFINED) : ir_false(b);
    if (ir_is_false(b->module, is_undefined))
        return;
    if (!all->note_use) {
        ir_id word = ir_type_uint(b->module);
        all->note_use = ir_add_function(&(struct ir_builder){b->module}, ir_type_void(b->module), (ir_id[]){word, word},
                                        2, (ir_id[2]){0})
                            ->begin->id;
    }
    struct ir_if is_used = ir_push_rare_if(b, is_undefined);
    ir_emit(b, SpvOpFunctionCall, ir_type_void(b->module), all->note_use, born, ir_imm(b, sink->inst->offset));
    ir_pop_if(b, &is_used);
}

/* A tag from a lane that is inactive may be anything. */
static void emit_note_use(struct tagging *all)
{
    const struct ir_function *function = ir_function_of(all->pass->module, all->note_use);
    struct ir_builder builder = ir_at_end(all->pass->module, function->blocks.items[0]), *b = &builder;
    const struct ir_inst *tag = ir_next_parameter(function->begin);
    ir_id number = ir_isub_imm(b, tag->id, TAG_FIRST_UNDEFINED);
    ir_id is_known = ir_ult_imm(b, number, all->births.count);
    ir_id word = word_at(b, all->births_used, ir_select(b, is_known, ir_ushr_imm(b, number, 5), ir_imm(b, 0)));
    ir_id bit = ir_ishl(b, ir_bits_if(b, is_known, 1), ir_iand_imm(b, number, 31)), bits = ir_load(b, word);
    ir_store(b, word, ir_ior(b, bits, bit));
    struct ir_if is_first = ir_push_if(b, ir_ine(b, ir_ior(b, bits, bit), bits));
    ir_store(b, note_word(all, b, number, NOTE_USE), ir_next_parameter(tag)->id);
    ir_pop_if(b, &is_first);
}

static void report_birth(struct tagging *all, struct ir_builder *b, const struct origin *origin, ir_id is_used)
{
    ir_id tag = ir_imm(b, origin->tag);
    struct fault fault = {origin->inst, origin->site, is_used};
    fault.site.flags = (fault.site.flags & ~SITE_HAS_INDEX) | SITE_DETAIL_IS_USE;
    fault.operands[OPERAND_DETAIL] = ir_load(b, note_word(all, b, tag, NOTE_USE));
    if (origin->site.flags & SITE_HAS_INDEX) {
        ir_id is_own =
            all->births.count > NOTES ? ir_ieq(b, ir_load(b, note_word(all, b, tag, NOTE_OWNER)), tag) : ir_true(b);
        struct fault shown = fault;
        shown.when = ir_and(b, is_used, is_own);
        for (uint32_t i = 0; i < 2; i++)
            shown.operands[OPERAND_INDEX + i] = ir_load(b, note_word(all, b, tag, NOTE_SHOWN + i));
        report_fault(all->pass, b, &shown);
        fault.when = ir_and_not(b, is_used, is_own);
    }
    report_fault(all->pass, b, &fault);
}

/* The births that were used become ordinary faults just before the log is written. */
void tags_finish_log(struct tagging *all)
{
    struct pass *pass = all->pass;
    if (!all->note_use)
        return;
    uint32_t words = (uint32_t)all->births.count / 32 + 1;
    all->births_used = counter_add(pass, add_words(pass, words));
    emit_note_use(all);

    struct ir_builder builder = {pass->module}, *b = &builder;
    pass_fault_sites(pass)->before_flush = ir_add_function(b, ir_type_void(b->module), NULL, 0, NULL)->begin->id;
    for (uint32_t word = 0; word < words; word++) {
        ir_id pointer = word_at(b, all->births_used, ir_imm(b, word)), bits = ir_load(b, pointer);
        struct ir_if has_uses = ir_push_rare_if(b, ir_ine_imm(b, bits, 0));
        for (uint32_t number = 32 * word; number < MIN(32 * word + 32, all->births.count); number++)
            report_birth(all, b, all->births.items[number], ir_has_bits(b, bits, 1U << number % 32));
        ir_store(b, pointer, ir_imm(b, 0));
        ir_pop_if(b, &has_uses);
    }
}
