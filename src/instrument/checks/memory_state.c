/* memory-uninitialized, image-layout, address-neighbor and memory-poisoned: what an access touches must be fit for it. Nothing is changed. */
#include "instrument/checks/checks.h"
#include "instrument/shadow/device_memory.h"
#include "instrument/shadow/tags.h"
#include "sites/tracking.h"

/* ---- memory-uninitialized ---- */

/* What all the leaves of one read share. */
struct reading {
    const struct tracked *use;
    ir_id matches[MAX_VALUE_LEAVES];
    ir_id words;         /* From unwritten_words(). */
    ir_id skipped;       /* Bytes of the first word. */
    ir_id result, value; /* The id that stands for what is read, and what that is so far. */
    ir_id store;         /* The call that notes an image atomic's store. */
};

static ir_id looks_unwritten(struct pass *pass, struct ir_builder *b, const struct access *access, uint32_t leaf)
{
    struct placed_type place = access->place;
    leaf_offset(&pass->leaves, &place, leaf);
    uint32_t bytes = ir_widest_scalar(b->module, place.type);
    ir_id bits = bytes ? leaf_bits(pass, b, access->inst->id, leaf, bytes) : 0, matches = ir_false(b);
    for (uint32_t at = 0; bits && at < sizeof(uint32_t); at += bytes)
        matches = ir_or(b, matches, ir_ieq_imm(b, bits, POISON_WORD >> 8 * at & first_leaves(8 * bytes)));
    return matches;
}

/* Only a value that looks like the pattern of new memory pays for a look at the memory around it. */
static void confirm(struct pass *pass, struct ir_builder *b, struct reading *reading)
{
    const struct access *access = reading->use->access;
    ir_id any = ir_false(b), zero = ir_imm(b, 0);
    for (uint32_t leaf = 0; leaf < leaf_count(&pass->leaves, access->place.type); leaf++)
        any = ir_or(b, any, reading->matches[leaf] = looks_unwritten(pass, b, access, leaf));
    struct ir_if is_suspect = ir_push_rare_if(b, any);
    struct buffer_place place = buffer_place_of(pass, b, reading->use);
    ir_id words = call_routine(pass, b, "unwritten_words", execution_address(pass, b), place.address, place.size,
                               ir_bool(b->module, access->writes));
    ir_id low = ir_component(b, place.address, 0);
    struct placed_type first = access->place;
    leaf_offset(&pass->leaves, &first, 0);
    if (place.range && ir_widest_scalar(b->module, first.type) >= sizeof(uint32_t) &&
        !(b->module->ids.items[access->place.type->id].traits & (IR_HOLDS_INT8 | IR_HOLDS_INT16 | IR_HOLDS_FLOAT16))) {
        /* A dynamic offset hides the address. */
        ir_id has_no_address = ir_ieq_imm(b, ir_ior(b, low, ir_component(b, place.address, 1)), 0);
        words = ir_select(b, ir_and(b, has_no_address, ir_ule_imm(b, place.range, POISON_LONE_BYTES)),
                          ir_imm(b, UINT32_MAX), words);
    }
    ir_pop_if(b, &is_suspect);
    reading->words = ir_if_phi(b, &is_suspect, words, zero);
    reading->skipped = ir_if_phi(b, &is_suspect, low, zero);
    reading->skipped = ir_iand_imm(b, reading->skipped, 3);
}

static ir_id zero_leaf_if(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf, ir_id when)
{
    struct ir_inst *whole = ir_type_of(b->module, value), *type = whole;
    uint32_t words[2 + MAX_VALUE_LEAVES] = {0, value}, count = 2;
    while (leaf_part_count(&pass->leaves, type) && count < COUNT_OF(words))
        words[count++] = leaf_descend(&pass->leaves, &type, &leaf);
    if (!ir_is_scalar_type(type) || ir_is_false(b->module, when))
        return value;
    ir_id old = count > 2 ? ir_emit_words(b, SpvOpCompositeExtract, type->id, words + 1, count - 1) : value;
    words[0] = ir_select(b, when, ir_null(b->module, type->id), old);
    return count > 2 ? ir_emit_words(b, SpvOpCompositeInsert, whole->id, words, count) : words[0];
}

/* A load gives zero in place of the pattern, as new memory mostly does, so a program that counts on that runs on. The
 * leaves come last to first. */
static struct birth test_buffer(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    struct reading *reading = (struct reading *)origin->data;
    struct placed_type place = reading->use->access->place;
    if (!reading->words) {
        reading->result = origin->inst->op == SpvOpLoad && !ir_is_storage_only(b->module, place.type)
                              ? ir_rename(b->module, origin->inst)
                              : 0;
        reading->value = origin->inst->id;
        confirm(pass, b, reading);
    }
    uint32_t offset = leaf_offset(&pass->leaves, &place, leaf);
    struct birth birth = {ir_false(b), .overrides = true};
    if (offset <= 31 * sizeof(uint32_t)) {
        ir_id word = ir_ushr_imm(b, ir_iadd_imm(b, reading->skipped, offset), 2);
        birth.when = ir_and(b, reading->matches[leaf], ir_has_bits(b, ir_ushr(b, reading->words, word), 1));
    }
    if (reading->result)
        reading->value = zero_leaf_if(pass, b, reading->value, leaf, birth.when);
    if (reading->result && leaf == 0)
        ir_define(b, reading->result, ir_emit(b, SpvOpCopyObject, origin->inst->type, reading->value));
    return birth;
}

static struct birth test_image(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    (void)leaf;
    struct reading *reading = (struct reading *)origin->data;
    if (reading->words)
        return (struct birth){reading->words};
    /* An atomic's own store comes after this. */
    struct ir_builder before =
        ir_before(b->module, reading->use->access->writes ? ir_def(b->module, reading->store) : origin->inst);
    ir_id target = image_target(pass, &before, reading->use), chosen = image_chosen(pass, &before, reading->use),
          head = execution_head(pass, &before);
    reading->words = call_routine(pass, &before, "is_unwritten_image", target, head, chosen);
    if (pass_checks(pass, SPVSAN_KIND_IMAGE_LAYOUT))
        reading->words =
            ir_and(&before, reading->words,
                   ir_ieq_imm(&before, call_routine(pass, &before, "wrong_layout", target, head, chosen), 0));
    return (struct birth){reading->words};
}

static void check_contents(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    const struct access *access = use->access;
    struct ir_inst *inst = access->inst;
    struct reading *reading = arena_copy(pass->arena, &(struct reading){use}, 1, sizeof *reading);
    if (use->is_image && access->writes)
        reading->store = call_routine(pass, b, "note_image_store", image_target(pass, b, use), execution_head(pass, b));
    if (!access->reads || !inst->type || inst->op == SpvOpImageQueryLod ||
        (use->is_image ? ir_def(b->module, inst->type)->op == SpvOpTypeStruct : inst->type != access->place.type->id))
        return;
    struct site site = {.kind = SPVSAN_KIND_MEMORY_UNINITIALIZED,
                        .flags = SITE_READS,
                        .message =
                            "this reads bytes through a pointer that nothing has written, and the value is used"};
    if (use->descriptor.location) {
        site = (struct site){.variable = use->descriptor.variable->id,
                             use->descriptor.set,
                             use->descriptor.binding,
                             site.kind,
                             .flags = SITE_READS | SITE_HAS_BINDING};
        site.message = use->is_image ? "this reads a level or layer of {name} that nothing has written since it was "
                                       "undefined, and the value is used"
                                     : "this reads bytes of {name} that nothing has written, and the value is used";
    }
    /* What an atomic makes of the pattern no longer looks like it, so the atomic itself is the use. */
    origin_add(pass, (struct origin){inst, site, use->is_image ? test_image : test_buffer, reading});
    if (access->atomic && access->writes && inst->op != SpvOpAtomicExchange)
        sink_add(pass, (struct sink){inst, inst->id, 1});
}

/* ---- The others ---- */

static void check_layout(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    if (!use->is_image || use->access->inst->op == SpvOpImageQueryLod)
        return;
    ir_id target = image_target(pass, b, use);
    ir_id layout = call_routine(pass, b, "wrong_layout", target, execution_head(pass, b), image_chosen(pass, b, use));
    struct fault fault = tracked_fault(pass, b, use, SPVSAN_KIND_IMAGE_LAYOUT, ir_ine_imm(b, layout, 0));
    fault.site.message = "{name} is accessed in {2:layout}, but its descriptor states {3:layout}";
    fault.operands[OPERAND_INDEX] = layout;
    fault.operands[OPERAND_LIMIT] = ir_iand_imm(b, ir_component(b, target, 0), 15);
    report_fault(pass, b, &fault);
}

static bool is_scaled_offset(const struct ir_inst *def)
{
    return def->op == SpvOpIMul || def->op == SpvOpShiftLeftLogical || def->op == SpvOpUConvert ||
           def->op == SpvOpSConvert;
}

/* GLSL moves a pointer by integer arithmetic. */
static ir_id find_base(const struct ir_module *module, const struct ir_inst *root)
{
    const struct ir_inst *sum = root->op == SpvOpConvertUToPtr ? ir_operand_def(module, root, 0) : root;
    for (uint32_t side = 0;
         sum->op == SpvOpIAdd && side < 2 && ir_widest_scalar(module, ir_def(module, sum->type)) == sizeof(uint64_t);
         side++) {
        if (is_scaled_offset(ir_operand_def(module, sum, !side)) &&
            !is_scaled_offset(ir_operand_def(module, sum, side)))
            return sum->operands[side];
    }
    return root->id;
}

static void check_neighbor(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    const struct access *access = use->access;
    ir_id base =
        access->pointer->origin == ORIGIN_ADDRESS ? find_base(b->module, access->pointer->root) : access->target;
    if (base == access->target)
        return;
    base = ir_as_uvec(b, base, 2);
    struct buffer_place place = buffer_place_of(pass, b, use);
    ir_id is_astray =
        call_routine(pass, b, "is_in_neighbor", execution_address(pass, b), base, place.address, place.size);
    struct fault fault = tracked_fault(pass, b, use, SPVSAN_KIND_ADDRESS_NEIGHBOR, is_astray);
    fault.site.message = "this access is at offset {2:i} from a pointer into one buffer, and lands in another";
    fault.operands[OPERAND_INDEX] = ir_isub(b, ir_component(b, place.address, 0), ir_component(b, base, 0));
    report_fault(pass, b, &fault);
}

static void check_poison(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    if (use->is_image)
        return;
    struct buffer_place place = buffer_place_of(pass, b, use);
    ir_id is_poisoned = call_routine(pass, b, "is_poisoned", execution_address(pass, b), place.address, place.size);
    struct fault fault = tracked_fault(pass, b, use, SPVSAN_KIND_MEMORY_POISONED, is_poisoned);
    fault.site.message = place.offset ? "the access at offset {2} of {name} touches bytes that the program has poisoned"
                                      : "this access through a pointer touches bytes that the program has poisoned";
    fault.operands[OPERAND_INDEX] = place.offset;
    report_fault(pass, b, &fault);
}

void check_memory_state(struct pass *pass)
{
    each_tracked_access(pass, SPVSAN_KIND_IMAGE_LAYOUT, check_layout);
    each_tracked_access(pass, SPVSAN_KIND_ADDRESS_NEIGHBOR, check_neighbor);
    each_tracked_access(pass, SPVSAN_KIND_MEMORY_POISONED, check_poison);
    each_tracked_access(pass, SPVSAN_KIND_MEMORY_UNINITIALIZED, check_contents);
}
