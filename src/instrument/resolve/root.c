#include "instrument/resolve/root.h"

#include "instrument/emit/hoist.h"
#include "instrument/resolve/mappings.h"

/* One of the application's push-constant variables, or a uniform buffer that is mapped to push data. */
struct push_block {
    struct ir_inst *variable;
    struct ir_inst *type;
    uint32_t offset; /* Of a mapped one. */
    bool moved;      /* It is read from the command record. */
    ir_id extended;  /* Otherwise: the variable that has its members and then the root. */
};

struct root {
    struct map blocks;               /* By the id of the variable, and of each pointer that is derived from it. */
    struct push_block **by_function; /* The push constants that a function uses, if any. */
    struct push_block **by_entry;
    bool moves_constants;
    ir_id bare_type; /* A struct that holds only the root. */
    ir_id bare_variable;
};
PASS_STATE(root, .blocks.arena = pass->arena)

static void copy_push_data(struct pass *pass, uint64_t end)
{
    pass->info->moved_push_bytes = MAX(pass->info->moved_push_bytes, (uint32_t)MIN(ALIGN_UP(end, 4), UINT32_MAX));
}

/* In bytes, under the strictest layout that push constants can have. */
static uint32_t base_alignment(const struct ir_module *module, const struct ir_inst *type)
{
    if (ir_is_array_type(type))
        return base_alignment(module, ir_operand_def(module, type, 0));
    uint32_t scalar = MAX(ir_widest_scalar(module, type), 1);
    if (type->op != SpvOpTypeStruct)
        return scalar * (ir_is_scalar_type(type) || ir_is_pointer_type(type)     ? 1
                         : type->op == SpvOpTypeVector && type->operands[1] == 2 ? 2
                                                                                 : 4);
    return module->ids.items[type->id].traits & IR_HOLDS_VECTOR ? 4 * scalar : scalar;
}

/* No member may lie in the padding behind a struct, an array or a matrix. */
static uint64_t padded_end(struct pass *pass, const struct ir_inst *block)
{
    uint64_t end = 0;
    for (uint32_t i = 0; i < block->count; i++) {
        struct placed_type member = {(struct ir_inst *)block};
        uint64_t offset = layout_enter_member(pass->module, &member, i);
        uint64_t own = offset + layout_extent(&pass->layouts, member).bytes;
        bool is_padded =
            member.type->op == SpvOpTypeStruct || member.type->op == SpvOpTypeMatrix || ir_is_array_type(member.type);
        end = MAX(end, is_padded ? ALIGN_UP(own, base_alignment(pass->module, member.type)) : own);
    }
    return end;
}

static struct push_block *block_of(struct pass *pass, struct ir_inst *variable, uint32_t offset)
{
    struct push_block *block = map_get(&root_of(pass)->blocks, variable->id);
    if (block)
        return block;
    block = arena_new(pass->arena, struct push_block, 1);
    *block = (struct push_block){variable, ir_pointee_type(pass->module, variable->id), offset};
    map_put(&root_of(pass)->blocks, variable->id, block);
    if (!block->type || block->type->op != SpvOpTypeStruct)
        ir_malformed(pass->module, variable, "the push constants are not a struct");

    struct extent extent = layout_extent(&pass->layouts, (struct placed_type){block->type});
    uint64_t end = offset + extent.bytes;
    if (extent.open_arrays.count)
        end = MAX(end, pass->params.root_offset + sizeof(uint64_t));
    block->moved = MAX(end, offset ? 0 : padded_end(pass, block->type)) > pass->params.root_offset;
    if (block->moved)
        copy_push_data(pass, end);
    return block;
}

static void note_use(struct pass *pass, const struct ir_inst *inst)
{
    ir_id used = inst->op == SpvOpLoad ? inst->operands[0] : inst->id;
    if (inst->op == SpvOpCopyMemorySized)
        used = ir_operand(pass->module, inst, 1);
    const struct pointer *pointer = pointer_of(pass->pointers, used);
    if (!pointer || pointer->origin != ORIGIN_VARIABLE)
        return;
    if (pointer->storage == SpvStorageClassPushConstant) {
        struct push_block *block = block_of(pass, pointer->root, 0);
        root_of(pass)->by_function[inst->block->function->index] = block;
        root_of(pass)->moves_constants |= block->moved;
    } else if (pointer->storage == SpvStorageClassUniform) {
        const spvsan_mapping *mapping = mapping_of(pass, pointer->root);
        if (mapping && mapping->source == SPVSAN_SOURCE_PUSH_DATA)
            block_of(pass, pointer->root, mapping->route.data_offset);
    }
}

void root_plan(struct pass *pass)
{
    struct root *root = root_of(pass);
    root->by_function = arena_new(pass->arena, struct push_block *, pass->calls->count);
    root->by_entry = arena_new(pass->arena, struct push_block *, pass->module->entry_points.count);
    if (pass->params.root != SPVSAN_ROOT_PUSH_CONSTANT)
        return;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (inst->block && inst->offset && pass->calls->nodes[inst->block->function->index].stages)
            note_use(pass, inst);
    }
    for (size_t i = 0; i < pass->module->entry_points.count; i++) {
        function_list reached = call_graph_reach(pass->calls, pass->module->entry_points.items[i].function);
        array_foreach(function, &reached) {
            if (root->by_function[(*function)->index])
                root->by_entry[i] = root->by_function[(*function)->index];
        }
    }
}

/* A block with the members of `original`, if any, and then the root. */
static ir_id add_block_type(struct ir_module *module, const struct ir_inst *original, uint32_t root_offset)
{
    uint32_t count = original ? original->count : 0;
    ir_id *members = arena_new(module->arena, ir_id, count + 1);
    for (uint32_t i = 0; i < count; i++)
        members[i] = original->operands[i];
    members[count] = ir_type_uvec(module, 2);
    ir_id type = ir_add_global(module, SpvOpTypeStruct, 0, members, count + 1);
    ir_decorate(module, type, SpvDecorationBlock);
    for (uint32_t i = 0; i < count; i++)
        ir_copy_decorations(module, original->id, type, i);
    ir_decorate_member(module, type, count, SpvDecorationOffset, root_offset);
    return type;
}

static ir_id extended_variable(struct pass *pass, struct push_block *block)
{
    if (!block->extended) {
        ir_id type = add_block_type(pass->module, block->type, pass->params.root_offset);
        block->extended = ir_add_variable(pass->module, SpvStorageClassPushConstant, type);
    }
    return block->extended;
}

static void use_extended(struct pass *pass, struct ir_builder *b, struct ir_inst *inst, ir_id *base,
                         struct push_block *block)
{
    struct ir_module *module = pass->module;
    *base = extended_variable(pass, block);
    if (inst->op == SpvOpLoad) {
        ir_id whole = ir_load(b, block->extended);
        ir_id *members = arena_new(pass->arena, ir_id, block->type->count);
        for (uint32_t i = 0; i < block->type->count; i++)
            members[i] = ir_emit(b, SpvOpCompositeExtract, block->type->operands[i], whole, i);
        inst->op = SpvOpCompositeConstruct;
        inst->operands = members;
        inst->count = block->type->count;
    } else if (inst->count == 1) { /* Another name for the whole block. */
        inst->type = ir_type_of(module, block->extended)->id;
        map_put(&root_of(pass)->blocks, inst->id, block);
    }
}

/* The argument is a word's number. */
static ir_id load_moved_address(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id record = memory_command_record(pass, b);
    ir_id start = memory_field(pass, b, record, spvsan_command_record, push_constants, 2);
    return arguments[0] ? memory_address(pass, b, start, ir_imm(b, arguments[0]), 1) : start;
}

static ir_id load_push_data(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id start = hoisted(pass, b, ir_type_uvec(pass->module, 2), load_moved_address, 0);
    return memory_read(pass, b, start, ir_imm(b, arguments[0] / 4 / arguments[1]), arguments[1]);
}

ir_id root_read_push_data(struct pass *pass, struct ir_builder *b, uint32_t offset, uint32_t width)
{
    copy_push_data(pass, offset + (uint64_t)width * sizeof(uint32_t));
    return hoisted(pass, b, ir_type_uvec(pass->module, width), load_push_data, offset, width);
}

static ir_id moved_type(struct ir_module *module, ir_id pointer)
{
    if (ir_type_of(module, pointer)->op == SpvOpTypeUntypedPointerKHR)
        return ir_intern(module, SpvOpTypeUntypedPointerKHR, 0, IR_WORDS(SpvStorageClassPhysicalStorageBuffer));
    return ir_type_pointer(module, SpvStorageClassPhysicalStorageBuffer, ir_pointee_type(module, pointer)->id);
}

static void use_moved(struct pass *pass, struct ir_builder *b, struct ir_inst *inst, ir_id *base,
                      struct push_block *block)
{
    struct ir_module *module = pass->module;
    if (*base == block->variable->id) {
        ir_id address = hoisted(pass, b, ir_type_uvec(module, 2), load_moved_address, block->offset / 4);
        *base = ir_emit(b, SpvOpBitcast, moved_type(module, *base), address);
    }
    if (inst->op == SpvOpLoad) {
        uint32_t alignment = MAX(ir_widest_scalar(module, ir_def(module, inst->type)), 1);
        inst->count = 1;
        ir_append_operands(module, inst, IR_WORDS(SpvMemoryAccessAlignedMask, alignment));
    } else {
        inst->type = moved_type(module, inst->id);
        map_put(&root_of(pass)->blocks, inst->id, block);
    }
}

/* The pointer that an instruction reads through or derives another from; NULL if it does neither. */
static ir_id *base_of(struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpLoad:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCopyObject:
        return &inst->operands[0];
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
        return &inst->operands[1];
    default:
        return NULL;
    }
}

static void refuse_moved_source(const struct pass *pass, const struct ir_inst *copy)
{
    const struct push_block *block = map_get(&root_of(pass)->blocks, ir_operand(pass->module, copy, 1));
    if (block && block->moved)
        ir_unsupported(pass->module, copy, "it copies from push constants that leave no room for spvsan's 8 bytes");
}

void root_make_room(struct pass *pass)
{
    struct ir_module *module = pass->module;
    if (root_of(pass)->moves_constants && ir_has_capability(module, SpvCapabilityStoragePushConstant16))
        ir_require_capability(module, SpvCapabilityStorageBuffer16BitAccess);
    if (root_of(pass)->moves_constants && ir_has_capability(module, SpvCapabilityStoragePushConstant8))
        ir_require_capability(module, SpvCapabilityStorageBuffer8BitAccess);

    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        ir_id *base = inst->block && inst->offset ? base_of(inst) : NULL;
        struct push_block *block = base ? map_get(&root_of(pass)->blocks, *base) : NULL;
        if (inst->op == SpvOpCopyMemorySized)
            refuse_moved_source(pass, inst);
        if (!block)
            continue;
        struct ir_builder b = ir_before(module, inst);
        if (block->moved)
            use_moved(pass, &b, inst, base, block);
        else if (block->variable->op == SpvOpVariable &&
                 ir_storage_class(module, block->variable->id) == SpvStorageClassPushConstant)
            use_extended(pass, &b, inst, base, block);
    }
}

static ir_id bare_type(struct pass *pass)
{
    bool is_pushed = pass->params.root == SPVSAN_ROOT_PUSH_CONSTANT;
    if (!root_of(pass)->bare_type)
        root_of(pass)->bare_type = add_block_type(pass->module, NULL, is_pushed ? pass->params.root_offset : 0);
    return root_of(pass)->bare_type;
}

static ir_id bare_variable(struct pass *pass, SpvStorageClass storage)
{
    struct root *root = root_of(pass);
    if (root->bare_variable)
        return root->bare_variable;
    root->bare_variable = ir_add_variable(pass->module, storage, bare_type(pass));
    if (storage == SpvStorageClassUniform) {
        ir_decorate(pass->module, root->bare_variable, SpvDecorationDescriptorSet, pass->params.root_set);
        ir_decorate(pass->module, root->bare_variable, SpvDecorationBinding, pass->params.root_binding);
    }
    return root->bare_variable;
}

static void remove_push_constants_from_interface(const struct ir_module *module, const struct ir_entry_point *entry)
{
    struct ir_inst *inst = entry->inst;
    uint16_t kept = (uint16_t)ir_interface_start(entry);
    for (uint32_t i = kept; i < inst->count; i++) {
        if (ir_storage_class(module, inst->operands[i]) != SpvStorageClassPushConstant)
            inst->operands[kept++] = inst->operands[i];
    }
    inst->count = kept;
}

ir_id root_load(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    struct ir_module *module = pass->module;
    struct push_block *block = root_of(pass)->by_entry[entry - module->entry_points.items];
    ir_id address_type = ir_type_uvec(module, 2);
    if (block && !block->moved && block->variable->op == SpvOpUntypedVariableKHR) {
        ir_id type = bare_type(pass);
        ir_id pointer =
            ir_emit(b, SpvOpUntypedAccessChainKHR, block->variable->type, type, block->variable->id, ir_imm(b, 0));
        return ir_emit(b, SpvOpLoad, address_type, pointer);
    }

    bool is_pushed = pass->params.root == SPVSAN_ROOT_PUSH_CONSTANT;
    SpvStorageClass storage = is_pushed ? SpvStorageClassPushConstant : SpvStorageClassUniform;
    bool is_extended = block && !block->moved;
    ir_id variable = is_extended ? extended_variable(pass, block) : bare_variable(pass, storage);
    if (is_pushed)
        remove_push_constants_from_interface(module, entry);
    ir_add_to_interface(module, entry, variable);
    ir_id member = ir_imm(b, is_extended ? block->type->count : 0);
    return ir_load(b, ir_emit(b, SpvOpAccessChain, ir_type_pointer(module, storage, address_type), variable, member));
}
