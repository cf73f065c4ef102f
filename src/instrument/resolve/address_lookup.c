#include "instrument/resolve/address_lookup.h"

#include "instrument/emit/hoist.h"
#include "sites/kinds.h"

enum {
    WINDOWS = 4,
    MAX_BASE_STEPS = 12,
};

/* A window is a uvec3: the low and high word of an address, and a length. It is part of a live buffer, and lies
 * within one value of the high word, so testing against it takes no carries. */
struct address_lookup {
    ir_id search;
    ir_id windows[WINDOWS];
    struct map by_base;
};
PASS_STATE(address_lookup, .by_base.arena = pass->arena)

struct wide {
    ir_id low;
    ir_id high;
};

static struct wide halves(struct ir_builder *b, ir_id vector, uint32_t first)
{
    ir_id low = ir_component(b, vector, first);
    return (struct wide){low, ir_component(b, vector, first + 1)};
}

static ir_id is_below(struct ir_builder *b, struct wide x, struct wide y)
{
    ir_id by_low = ir_ult(b, x.low, y.low);
    ir_id by_high = ir_ult(b, x.high, y.high);
    return ir_select(b, ir_ieq(b, x.high, y.high), by_low, by_high);
}

static struct wide subtract(struct ir_builder *b, struct wide x, struct wide y)
{
    ir_id one = ir_imm(b, 1);
    ir_id borrow = ir_select(b, ir_ult(b, x.low, y.low), one, ir_imm(b, 0));
    ir_id high = ir_isub(b, ir_isub(b, x.high, y.high), borrow);
    return (struct wide){ir_isub(b, x.low, y.low), high};
}

static ir_id read_leaf(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address)
{
    ir_id region = ir_ushr_imm(b, address.low, SPVSAN_REGION_BITS);
    region = ir_ior(b, region, ir_ishl_imm(b, address.high, 32 - SPVSAN_REGION_BITS));
    return memory_read(pass, b, table, ir_iand_imm(b, region, SPVSAN_REGION_COUNT - 1), 1);
}

static ir_id page_in_leaf(struct ir_builder *b, struct wide address)
{
    ir_id page = ir_ushr_imm(b, address.low, SPVSAN_PAGE_BITS);
    return ir_iand_imm(b, page, SPVSAN_LEAF_PAGES - 1);
}

static ir_id read_run(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address)
{
    ir_id leaf = read_leaf(pass, b, table, address);
    return memory_read(pass, b, table, ir_iadd(b, leaf, page_in_leaf(b, address)), 1);
}

static ir_id read_hint(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address)
{
    ir_id pair = ir_ushr_imm(b, read_leaf(pass, b, table, address), 1);
    ir_id place = ir_iadd_imm(b, page_in_leaf(b, address), SPVSAN_LEAF_PAGES / 2);
    return memory_read(pass, b, table, ir_iadd(b, pair, place), 2);
}

static ir_id is_outside_window(struct ir_builder *b, ir_id window, struct wide address, ir_id size)
{
    ir_id offset = ir_isub(b, address.low, ir_component(b, window, 0));
    ir_id length = ir_component(b, window, 2);
    ir_id is_outside = ir_ine(b, address.high, ir_component(b, window, 1));
    is_outside = ir_or(b, is_outside, ir_uge(b, offset, length));
    return ir_or(b, is_outside, ir_ugt(b, size, ir_isub(b, length, offset)));
}

static ir_id make_window(struct ir_builder *b, struct wide start, ir_id length, ir_id verdict)
{
    return ir_uvec(b, start.low, start.high, length, verdict);
}

/* Around an address, as far as its high word stays the same; empty unless `is_live`. */
static ir_id window_around(struct ir_builder *b, struct wide address, ir_id behind, ir_id ahead, ir_id is_live,
                           ir_id verdict)
{
    ir_id uint = ir_type_uint(b->module);
    behind = ir_umin(b, behind, address.low);
    ahead = ir_umin(b, ahead, ir_emit(b, SpvOpNot, uint, address.low));
    ir_id length = ir_select(b, is_live, ir_iadd(b, behind, ahead), ir_imm(b, 0));
    return make_window(b, (struct wide){ir_isub(b, address.low, behind), address.high}, length, verdict);
}

static ir_id saturate(struct ir_builder *b, struct wide value)
{
    return ir_select(b, ir_ieq_imm(b, value.high, 0), value.low, ir_imm(b, UINT32_MAX));
}

/* The verdict in full 64 bits, by the run's last range that starts at or before the address. */
static ir_id test_range(struct ir_builder *b, ir_id range, ir_id count, struct wide address, ir_id size)
{
    ir_id zero = ir_imm(b, 0);
    struct wide start = halves(b, range, 0);
    struct wide length = halves(b, range, 2);
    ir_id is_destroyed = ir_has_bits(b, length.high, (uint32_t)(SPVSAN_RANGE_DESTROYED >> 32));
    length.high = ir_iand_imm(b, length.high, INT32_MAX);

    struct wide offset = subtract(b, address, start);
    ir_id has_ranges = ir_ine(b, count, zero);
    ir_id is_inside = ir_and(b, has_ranges, is_below(b, offset, length));
    ir_id room = saturate(b, subtract(b, length, offset));
    ir_id is_live = ir_and_not(b, is_inside, is_destroyed);
    ir_id fits = ir_and(b, is_live, ir_ule(b, size, room));
    ir_id freed = ir_imm(b, ADDRESS_FREED);
    ir_id fault = ir_select(b, ir_and(b, is_inside, is_destroyed), freed, ir_imm(b, ADDRESS_OUTSIDE));

    return window_around(b, address, saturate(b, offset), room, is_live, ir_select(b, fits, zero, fault));
}

/* The window at the start of a range; empty if the range is destroyed, or 4 GiB or longer. */
static ir_id first_window(struct ir_builder *b, ir_id range)
{
    ir_id uint = ir_type_uint(b->module);
    ir_id zero = ir_imm(b, 0);
    struct wide start = halves(b, range, 0);
    struct wide length = halves(b, range, 2);
    ir_id unwrapped = ir_umin(b, length.low, ir_emit(b, SpvOpNot, uint, start.low));
    return make_window(b, start, ir_select(b, ir_ieq(b, length.high, zero), unwrapped, zero), zero);
}

/* Small buffers that share a page tend to be of one size, so an address's place in the page says which it is in. */
static ir_id likeliest_of(struct ir_builder *b, ir_id count, struct wide address)
{
    ir_id place = ir_iand_imm(b, address.low, (1 << SPVSAN_PAGE_BITS) - 1);
    return ir_ushr_imm(b, ir_imul(b, place, count), SPVSAN_PAGE_BITS);
}

/* Of the page's run. Returns the window around the address, empty if there is none, and then the verdict. */
static ir_id bisect(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address, ir_id size)
{
    ir_id run = read_run(pass, b, table, address);
    ir_id count = ir_iand_imm(b, run, (1 << SPVSAN_RUN_COUNT_BITS) - 1);
    ir_id first_variable = ir_add_local_with(b, ir_ushr_imm(b, run, SPVSAN_RUN_COUNT_BITS));
    ir_id count_variable = ir_add_local_with(b, count);
    ir_id skip_variable = ir_add_local_with(b, likeliest_of(b, count, address));
    ir_id result = ir_add_local(b, ir_type_uvec(b->module, 4));

    struct ir_loop loop = ir_push_loop(b);
    ir_id first = ir_load(b, first_variable);
    ir_id skip = ir_load(b, skip_variable);
    count = ir_load(b, count_variable);
    ir_id tried = ir_iadd(b, first, skip);
    /* An empty run leads to the table's first words, which are not zero and so make an empty window. */
    ir_id range = memory_read(pass, b, table, tried, 4);
    ir_id window = first_window(b, range);
    ir_store(b, result, window);
    ir_break_if(b, &loop, ir_not(b, is_outside_window(b, window, address, size)));

    ir_id is_last = ir_ule_imm(b, count, 1);
    struct ir_if last = ir_push_if(b, is_last);
    ir_store(b, result, test_range(b, range, count, address, size));
    ir_pop_if(b, &last);
    ir_break_if(b, &loop, is_last);
    ir_id is_earlier = is_below(b, address, halves(b, range, 0));
    count = ir_select(b, is_earlier, skip, ir_isub(b, count, skip));
    ir_store(b, first_variable, ir_select(b, is_earlier, first, tried));
    ir_store(b, count_variable, count);
    ir_store(b, skip_variable, ir_ushr_imm(b, count, 1));
    ir_pop_loop(b, &loop);
    return ir_load(b, result);
}

struct hint {
    struct wide address;
    ir_id offset;
    ir_id room;
    ir_id is_inside;
    ir_id holds; /* All of the access. */
};

static struct hint try_hint(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address, ir_id size)
{
    ir_id words = read_hint(pass, b, table, address);
    ir_id packed = ir_component(b, words, 1);
    ir_id length = ir_ishl_imm(b, packed, SPVSAN_GUESS_TAG_BITS);
    length = ir_ushr(b, length, ir_iand_imm(b, packed, 31));
    ir_id tag = ir_ishr_imm(b, packed, 32 - SPVSAN_GUESS_TAG_BITS);
    ir_id own_tag = ir_ishr_imm(b, address.high, SPVSAN_GUESS_TAG_START - 32);

    struct hint hint = {address, ir_isub(b, address.low, ir_component(b, words, 0))};
    hint.room = ir_isub(b, length, hint.offset);
    hint.is_inside = ir_ieq(b, tag, own_tag);
    hint.is_inside = ir_and(b, hint.is_inside, ir_ult(b, hint.offset, length));
    hint.holds = ir_and(b, hint.is_inside, ir_ule(b, size, hint.room));
    return hint;
}

static ir_id hint_window(struct ir_builder *b, const struct hint *hint)
{
    return window_around(b, hint->address, hint->offset, hint->room, hint->is_inside, ir_imm(b, 0));
}

static ir_id search(struct pass *pass, struct ir_builder *b, ir_id table, struct wide address, ir_id size)
{
    if (pass->params.unoptimized)
        return bisect(pass, b, table, address, size);
    struct hint hint = try_hint(pass, b, table, address, size);
    ir_id hinted = hint_window(b, &hint);
    struct ir_if misses = ir_push_unless(b, hint.holds);
    ir_id found = bisect(pass, b, table, address, size);
    ir_pop_if(b, &misses);
    return ir_if_phi(b, &misses, found, hinted);
}

static ir_id search_function(struct pass *pass)
{
    struct address_lookup *lookup = address_lookup_of(pass);
    if (lookup->search)
        return lookup->search;
    struct ir_module *module = pass->module;
    ir_id address_type = ir_type_uvec(module, 2);
    ir_id types[] = {address_type, address_type, ir_type_uint(module)};
    ir_id parameters[COUNT_OF(types)];
    struct ir_builder b = {module};
    const struct ir_function *function =
        ir_add_function(&b, ir_type_uvec(module, 4), types, COUNT_OF(types), parameters);
    ir_set_return_value(&b, function, search(pass, &b, parameters[0], halves(&b, parameters[1], 0), parameters[2]));
    return lookup->search = function->begin->id;
}

static bool is_offset(const struct pass *pass, ir_id value)
{
    uint32_t op = ir_def(pass->module, value)->op;
    return op == SpvOpIMul || op == SpvOpShiftLeftLogical || op == SpvOpUConvert || op == SpvOpSConvert ||
           op == SpvOpConstant;
}

/* Addresses that are made by adding to one base are likely to be in one buffer. */
static const struct ir_inst *base_of(const struct pass *pass, const struct ir_inst *def)
{
    for (int i = 0; i < MAX_BASE_STEPS; i++) {
        bool is_cast = def->op == SpvOpConvertUToPtr || def->op == SpvOpConvertPtrToU || def->op == SpvOpBitcast;
        ir_id source = range_original(pass->ranges, def->id);
        if (source == def->id && (is_cast || def->op == SpvOpIAdd))
            source = def->operands[!is_cast && is_offset(pass, def->operands[0])];
        if (source == def->id)
            break;
        const struct pointer *pointer = pointer_of(pass->pointers, source);
        def = pointer ? pointer->root : ir_def(pass->module, source);
    }
    return def;
}

/* Unoptimised code loads a base again for each access, so a loaded base is known by where it was loaded from. */
static uint64_t base_key(const struct pass *pass, const struct pointer *pointer)
{
    const struct ir_inst *base = base_of(pass, pointer->root);
    const struct pointer *holder = base->op == SpvOpLoad ? pointer_of(pass->pointers, base->operands[0]) : NULL;
    if (holder && holder->origin == ORIGIN_VARIABLE)
        return (holder->offset + 1) << 32 | holder->root->id;
    return base->offset ? base->offset : base->id;
}

static void empty_window(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_store(b, arguments[0], ir_null(pass->module, ir_type_uvec(pass->module, 3)));
}

static ir_id window_for(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct address_lookup *lookup = address_lookup_of(pass);
    uint64_t key = base_key(pass, pointer);
    ir_id *window = map_get(&lookup->by_base, key);
    if (!window) {
        window = &lookup->windows[lookup->by_base.count % WINDOWS];
        map_put(&lookup->by_base, key, window);
    }
    if (!*window)
        *window = pass_add_private(pass, ir_type_uvec(pass->module, 3));
    hoist_action(pass, b, empty_window, (const uint32_t[HOIST_ARGUMENTS]){*window});
    return *window;
}

static void remember(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id window)
{
    ir_id variable = window_for(pass, b, pointer);
    ir_store(b, variable, ir_emit(b, SpvOpVectorShuffle, ir_type_uvec(b->module, 3), window, window, 0, 1, 2));
}

ir_id address_misses_window(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address,
                            ir_id size)
{
    if (pass->params.unoptimized)
        return ir_true(b);
    struct wide wide = halves(b, address, 0);
    return is_outside_window(b, ir_load(b, window_for(pass, b, pointer)), wide, size);
}

ir_id address_misses_hint(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address,
                          ir_id size, bool remembers)
{
    struct hint hint = try_hint(pass, b, hoisted_context(pass, b, addresses, 2), halves(b, address, 0), size);
    remember(pass, b, pointer, remembers ? hint_window(b, &hint) : ir_null(b->module, ir_type_uvec(b->module, 4)));
    return ir_not(b, hint.holds);
}

ir_id address_look_up(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, ir_id address, ir_id size)
{
    ir_id table = hoisted_context(pass, b, addresses, 2);
    ir_id found =
        ir_emit(b, SpvOpFunctionCall, ir_type_uvec(b->module, 4), search_function(pass), table, address, size);
    remember(pass, b, pointer, found);
    return ir_component(b, found, 3);
}

uint32_t address_checks(const struct pass *pass)
{
    return kind_list_bits(&address_kinds, pass->params.checks);
}

ir_id address_is_misaligned(const struct pass *pass, struct ir_builder *b, const struct access *access, ir_id address)
{
    uint32_t low_bits = (address_checks(pass) & ADDRESS_MISALIGNED) && access->alignment ? access->alignment - 1 : 0;
    return ir_has_bits(b, ir_component(b, address, 0), low_bits);
}

ir_id address_is_lost(struct pass *pass, struct ir_builder *b, const struct ir_inst *base, ir_id address, ir_id size)
{
    const struct pointer pointer = {.root = (struct ir_inst *)base};
    ir_id zero = ir_imm(b, 0);
    struct ir_if searches = ir_push_if(b, address_misses_window(pass, b, &pointer, address, size));
    ir_id verdict = address_look_up(pass, b, &pointer, address, size);
    ir_pop_if(b, &searches);
    return ir_ine(b, ir_if_phi(b, &searches, verdict, zero), zero);
}
