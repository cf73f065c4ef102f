/* A tensor's decode function gets a pointer into a descriptor's buffer, which need have no address of its own. Its
 * blocks are checked once, at the load: a driver copies the function for every element, and any check with it. */
#include "instrument/checks/checks.h"

#include "instrument/resolve/tensor.h"

enum {
    MAX_CASTS = 16
};

/* Through access chains, casts and variables that are stored once. */
static bool comes_from(const struct pass *pass, const struct pointer *pointer, const struct ir_inst *parameter)
{
    for (int casts = 0; pointer && casts < MAX_CASTS; casts++) {
        const struct ir_inst *root = pointer->root;
        if (root == parameter)
            return true;
        ir_id source = root->op == SpvOpBitcast ? root->operands[0] : range_original(pass->ranges, root->id);
        pointer = pointer_of(pass->pointers, source);
    }
    return false;
}

void check_in_decoder(struct access_check *check)
{
    struct pass *pass = check->pass;
    const struct ir_function *function = check->access->inst->block->function;
    if (pass->calls->nodes[function->index].call_sites.count ||
        !comes_from(pass, check->access->pointer, tensor_block_parameter(function)))
        pass_note_blind_spot(pass, check->access->inst,
                             "of the pointers that a tensor's decode function uses, only its own block's is checked");
}
