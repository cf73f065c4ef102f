#include "instrument/emit/memory.h"

#include <spvsan/layout.h>

struct memory {
    ir_id record;      /* The variable that holds the command record's address. */
    ir_id views[2][5]; /* Pointer types, by whether they are writable and by width. */
    bool is_written;
};
PASS_STATE(memory, 0)

static void allow_addresses(struct ir_module *module)
{
    ir_require_capability(module, SpvCapabilityPhysicalStorageBufferAddresses);
    if (module->version < IR_VERSION(1, 5))
        ir_require_extension(module, "SPV_KHR_physical_storage_buffer");
    module->memory_model->operands[0] = SpvAddressingModelPhysicalStorageBuffer64;
}

static ir_id view_type(struct pass *pass, uint32_t width, bool writable)
{
    struct ir_module *module = pass->module;
    ir_id *view = &memory_of(pass)->views[writable][width];
    if (*view)
        return *view;
    allow_addresses(module);
    ir_id array = ir_add_global(module, SpvOpTypeRuntimeArray, 0, IR_WORDS(ir_type_uvec(module, width)));
    ir_decorate(module, array, SpvDecorationArrayStride, width * 4);
    ir_id block = ir_add_global(module, SpvOpTypeStruct, 0, &array, 1);
    ir_decorate(module, block, SpvDecorationBlock);
    ir_decorate_member(module, block, 0, SpvDecorationOffset, 0);
    if (!writable)
        ir_decorate_member(module, block, 0, SpvDecorationNonWritable);
    *view = ir_type_pointer(module, SpvStorageClassPhysicalStorageBuffer, block);
    return *view;
}

static ir_id element(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width, bool writable)
{
    struct ir_module *module = pass->module;
    ir_id view = ir_emit(b, SpvOpBitcast, view_type(pass, width, writable), address);
    ir_id type = ir_type_pointer(module, SpvStorageClassPhysicalStorageBuffer, ir_type_uvec(module, width));
    return ir_emit(b, SpvOpAccessChain, type, view, ir_imm(b, 0), index);
}

ir_id memory_read(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width)
{
    ir_id pointer = element(pass, b, address, index, width, false);
    return ir_emit(b, SpvOpLoad, ir_type_uvec(pass->module, width), pointer, SpvMemoryAccessAlignedMask, width * 4);
}

ir_id memory_read_live(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width)
{
    ir_id pointer = element(pass, b, address, index, width, true);
    return ir_emit(b, SpvOpLoad, ir_type_uvec(pass->module, width), pointer,
                   SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask, width * 4);
}

void memory_write(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, ir_id value)
{
    uint32_t width = ir_component_count(pass->module, ir_type_of(pass->module, value));
    ir_id pointer = element(pass, b, address, index, width, true);
    memory_of(pass)->is_written = true;
    ir_emit(b, SpvOpStore, 0, pointer, value, SpvMemoryAccessAlignedMask, width * 4);
}

ir_id memory_address(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, uint32_t width)
{
    ir_id pointer = element(pass, b, address, index, width, false);
    return ir_as_uvec(b, pointer, 2);
}

/* Under the Vulkan memory model, device scope would need a feature of its own. */
static ir_id atomic_scope(struct ir_module *module)
{
    return ir_uint(module,
                   module->memory_model->operands[1] == SpvMemoryModelVulkan ? SpvScopeQueueFamily : SpvScopeDevice);
}

ir_id memory_read_in_group(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index)
{
    ir_id scope = ir_imm(b, SpvScopeWorkgroup), relaxed = ir_imm(b, 0);
    return ir_emit(b, SpvOpAtomicLoad, ir_type_uint(pass->module), element(pass, b, address, index, 1, true), scope,
                   relaxed);
}

ir_id memory_atomic(struct pass *pass, struct ir_builder *b, SpvOp op, ir_id address, ir_id index, ir_id value)
{
    ir_id relaxed = ir_imm(b, 0);
    ir_id scope = atomic_scope(pass->module);
    ir_id pointer = element(pass, b, address, index, 1, true);
    memory_of(pass)->is_written = true;
    return ir_emit(b, op, ir_type_uint(pass->module), pointer, scope, relaxed, value);
}

ir_id memory_claim_if_zero(struct pass *pass, struct ir_builder *b, ir_id address, ir_id index, ir_id value)
{
    ir_id zero = ir_imm(b, 0);
    ir_id scope = atomic_scope(pass->module);
    ir_id pointer = element(pass, b, address, index, 1, true);
    memory_of(pass)->is_written = true;
    return ir_emit(b, SpvOpAtomicCompareExchange, ir_type_uint(pass->module), pointer, scope, zero, zero, value, zero);
}

static ir_id record_variable(struct pass *pass)
{
    if (!memory_of(pass)->record)
        memory_of(pass)->record = pass_add_private(pass, ir_type_uvec(pass->module, 2));
    return memory_of(pass)->record;
}

ir_id memory_command_record(struct pass *pass, struct ir_builder *b)
{
    return ir_load(b, record_variable(pass));
}

static ir_id address_in_record(struct pass *pass, struct ir_builder *b, uint32_t index)
{
    ir_id record = memory_command_record(pass, b);
    return memory_read(pass, b, record, ir_imm(b, index), 2);
}

ir_id memory_context(struct pass *pass, struct ir_builder *b)
{
    return address_in_record(pass, b, MEMORY_INDEX(spvsan_command_record, context, 2));
}

ir_id memory_set_table(struct pass *pass, struct ir_builder *b, uint32_t set)
{
    pass->info->tracked_sets |= (uint64_t)1 << set;
    return address_in_record(pass, b, sizeof(spvsan_command_record) / sizeof(uint64_t) + set);
}

bool memory_is_written(const struct pass *pass)
{
    return memory_of(pass)->is_written;
}

bool memory_is_used(const struct pass *pass)
{
    return memory_of(pass)->record != 0;
}

void memory_set_command_record(struct pass *pass, struct ir_builder *b, ir_id address)
{
    ir_store(b, record_variable(pass), address);
}

ir_id memory_below(struct ir_builder *b, ir_id address, ir_id bytes)
{
    ir_id low = ir_component(b, address, 0);
    ir_id high = ir_isub(b, ir_component(b, address, 1), ir_bits_if(b, ir_ult(b, low, bytes), 1));
    return ir_uvec(b, ir_isub(b, low, bytes), high);
}

ir_id memory_above(struct ir_builder *b, ir_id address, ir_id bytes)
{
    ir_id low = ir_iadd(b, ir_component(b, address, 0), bytes);
    ir_id one = ir_imm(b, 1);
    ir_id carry = ir_select(b, ir_ult(b, low, bytes), one, ir_imm(b, 0));
    ir_id high = ir_iadd(b, ir_component(b, address, 1), carry);
    return ir_uvec(b, low, high);
}
