#include "instrument/emit/hoist.h"

#include "base/hash.h"

#include <string.h>

struct item_key {
    hoist_function function;
    void (*action)(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]);
    uint32_t arguments[HOIST_ARGUMENTS];
};

struct item {
    struct item_key key;
    uint32_t number;
    ir_id variable; /* Takes the value from the prologue to its users. */
    const struct ir_entry_point *emitted_for;
    const struct ir_entry_point *stored_for;
    ir_id value;
};

typedef ARRAY(struct item *) item_list;

struct hoisting {
    struct map items;
    struct map uses;        /* By item and function: the value there. */
    item_list *by_function; /* Of the application's functions. */
    const struct ir_entry_point *entry;
};
PASS_STATE(hoisting, .items.arena = pass->arena, .uses.arena = pass->arena,
           .by_function = arena_new(pass->arena, item_list, pass->calls->count))

const struct ir_entry_point *hoist_entry_point(const struct pass *pass)
{
    return hoisting_of(pass)->entry;
}

static struct item *find_item(struct pass *pass, struct item_key key, const uint32_t arguments[HOIST_ARGUMENTS])
{
    struct map *items = &hoisting_of(pass)->items;
    memcpy(key.arguments, arguments, sizeof key.arguments);
    for (uint64_t hash = hash_bytes(&key, sizeof key, 0);; hash++) {
        struct item *item = map_get(items, hash);
        if (!item) {
            item = arena_copy(pass->arena, &(struct item){key, (uint32_t)items->count}, 1, sizeof *item);
            map_put(items, hash, item);
        }
        if (memcmp(&item->key, &key, sizeof key) == 0)
            return item;
    }
}

static void emit_once(struct pass *pass, struct ir_builder *b, struct item *item)
{
    if (item->emitted_for == hoisting_of(pass)->entry)
        return;
    item->emitted_for = hoisting_of(pass)->entry;
    if (item->key.function)
        item->value = item->key.function(pass, b, item->key.arguments);
    else
        item->key.action(pass, b, item->key.arguments);
}

/* In one of the application's functions. Returns the value, if the item has a variable. */
static ir_id use(struct pass *pass, const struct ir_function *function, struct item *item)
{
    struct hoisting *hoisting = hoisting_of(pass);
    uint64_t key = (uint64_t)item->number << 32 | function->index;
    ir_id *value = map_get(&hoisting->uses, key);
    if (!value) {
        value = arena_new(pass->arena, ir_id, 1);
        *value = item->variable ? ir_load_at_entry(pass->module, function, item->variable) : 0;
        map_put(&hoisting->uses, key, value);
        arena_push(pass->arena, &hoisting->by_function[function->index], item);
    }
    return *value;
}

static ir_id request(struct pass *pass, struct ir_builder *b, struct item *item, ir_id type)
{
    if (hoisting_of(pass)->entry) {
        emit_once(pass, b, item);
        return item->value;
    }
    if (type && !item->variable)
        item->variable = pass_add_private(pass, type);
    return use(pass, b->cursor->block->function, item);
}

ir_id hoisted_value(struct pass *pass, struct ir_builder *b, ir_id type, hoist_function function,
                    const uint32_t arguments[HOIST_ARGUMENTS])
{
    return request(pass, b, find_item(pass, (struct item_key){.function = function}, arguments), type);
}

void hoist_action(struct pass *pass, struct ir_builder *b,
                  void (*action)(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS]),
                  const uint32_t arguments[HOIST_ARGUMENTS])
{
    request(pass, b, find_item(pass, (struct item_key){.action = action}, arguments), 0);
}

void hoist_begin_prologue(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    hoisting_of(pass)->entry = entry;
    function_list reached = call_graph_reach(pass->calls, entry->function);
    array_foreach(function, &reached) {
        array_foreach(used, &hoisting_of(pass)->by_function[(*function)->index]) {
            struct item *item = *used;
            emit_once(pass, b, item);
            if (item->variable && item->stored_for != entry)
                ir_store(b, item->variable, item->value);
            item->stored_for = entry;
        }
    }
}

void hoist_end_prologue(struct pass *pass)
{
    hoisting_of(pass)->entry = NULL;
}

/* An entry point may declare a built-in only once, as a variable or as a member of one. Returns a pointer, or 0. */
static ir_id find_built_in(struct ir_builder *b, const struct ir_entry_point *entry, SpvBuiltIn built_in)
{
    struct ir_module *module = b->module;
    for (uint32_t i = ir_interface_start(entry); i < entry->inst->count; i++) {
        ir_id variable = entry->inst->operands[i];
        if (ir_storage_class(module, variable) != SpvStorageClassInput)
            continue;
        if (ir_decoration_value(module, variable, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax) == built_in)
            return variable;
        const struct ir_inst *type = ir_pointee_type(module, variable);
        for (uint32_t member = 0; type && type->op == SpvOpTypeStruct && member < type->count; member++) {
            if (ir_decoration_value(module, type->id, member, SpvDecorationBuiltIn, SpvBuiltInMax) == built_in)
                return ir_emit(b, SpvOpAccessChain,
                               ir_type_pointer(module, SpvStorageClassInput, type->operands[member]), variable,
                               ir_imm(b, member));
        }
    }
    return 0;
}

static ir_id load_built_in(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    struct ir_module *module = pass->module;
    SpvBuiltIn built_in = arguments[0];
    ir_id bits = ir_type_uvec(module, arguments[1]);
    ir_id pointer = find_built_in(b, hoisting_of(pass)->entry, built_in);
    if (!pointer) {
        bool is_float = built_in == SpvBuiltInFragCoord || built_in == SpvBuiltInTessCoord;
        ir_id type = is_float ? ir_type_vector(module, ir_type_float(module), arguments[1]) : bits;
        pointer = ir_add_variable(module, SpvStorageClassInput, type);
        ir_decorate(module, pointer, SpvDecorationBuiltIn, built_in);
        if (!is_float && hoisting_of(pass)->entry->stage == SPVSAN_STAGE_FRAGMENT)
            ir_decorate(module, pointer, SpvDecorationFlat);
        ir_add_to_interface(module, hoisting_of(pass)->entry, pointer);
    }
    ir_id value = ir_load(b, pointer);
    return ir_type_of(module, value)->id == bits ? value : ir_emit(b, SpvOpBitcast, bits, value);
}

ir_id hoisted_built_in(struct pass *pass, struct ir_builder *b, SpvBuiltIn built_in, uint32_t components)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, components), load_built_in, built_in, components);
}

static ir_id load_field(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id address = arguments[0] ? memory_context(pass, b) : memory_command_record(pass, b);
    return memory_read(pass, b, address, ir_imm(b, arguments[1]), arguments[2]);
}

ir_id hoisted_field(struct pass *pass, struct ir_builder *b, bool in_context, uint32_t index, uint32_t width)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, width), load_field, in_context, index, width);
}

ir_id load_detail(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id details = memory_below(b, memory_command_record(pass, b), ir_imm(b, sizeof(spvsan_command_details)));
    return memory_read(pass, b, details, ir_imm(b, arguments[0]), arguments[1]);
}
