#include "instrument/emit/small_types.h"

static const struct {
    uint8_t trait;
    uint32_t lacking;
    SpvCapability capability;
    const char *feature;
} small_types[] = {
    {IR_HOLDS_INT8, SPVSAN_LACKS_INT8, SpvCapabilityInt8, "shaderInt8"},
    {IR_HOLDS_INT16, SPVSAN_LACKS_INT16, SpvCapabilityInt16, "shaderInt16"},
    {IR_HOLDS_FLOAT16, SPVSAN_LACKS_FLOAT16, SpvCapabilityFloat16, "shaderFloat16"},
};

static uint8_t traits_of(const struct ir_module *module, const struct ir_inst *type)
{
    return module->ids.items[type->id].traits;
}

/* A pointer to a storage-only type cannot be cast to or from an address. */
static uint8_t traits_behind_addresses(const struct pass *pass)
{
    uint8_t traits = 0;
    ir_foreach_in_section(type, pass->module, IR_GLOBALS) {
        if (type->op == SpvOpTypePointer &&
            (type->operands[0] == SpvStorageClassPhysicalStorageBuffer ||
             (type->operands[0] == SpvStorageClassPushConstant && pass->info->moved_push_bytes)))
            traits |= traits_of(pass->module, ir_operand_def(pass->module, type, 1));
    }
    return traits;
}

/* A guard takes a storage-only value through 32 bits, which a copied NaN or denormal need not survive. */
static bool copies_halves(const struct pass *pass)
{
    array_foreach(access, &pass->accesses) {
        if (access->inst->op == SpvOpStore && (traits_of(pass->module, access->place.type) & IR_HOLDS_FLOAT16) &&
            ir_def(pass->module, range_original(pass->ranges, access->inst->operands[1]))->op == SpvOpLoad)
            return true;
    }
    return false;
}

void allow_small_types(struct pass *pass)
{
    uint8_t needed = traits_behind_addresses(pass) | (copies_halves(pass) ? IR_HOLDS_FLOAT16 : 0);
    for (size_t i = 0; i < COUNT_OF(small_types); i++) {
        if (!(needed & small_types[i].trait) || ir_has_capability(pass->module, small_types[i].capability))
            continue;
        if (pass->params.lacking & small_types[i].lacking)
            ir_unsupported(pass->module, NULL, "checking its use of small types needs the %s feature",
                           small_types[i].feature);
        ir_require_capability(pass->module, small_types[i].capability);
    }
}
