/* The walk over all accesses. The order of the checks is the order in which their faults take precedence. */
#include "instrument/checks/checks.h"

static void note_lost_pointer(struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    if (pointer->origin == ORIGIN_ADDRESS && pointer->storage == SpvStorageClassUniformConstant)
        pass_note_blind_spot(pass, access->inst,
                             "an acceleration structure that is given by its address is not checked");
    else if (pointer->origin == ORIGIN_ADDRESS)
        return;
    else if (!pointer_variable(pointer) && (pointer->origin != ORIGIN_JOIN || pointer->join->unknown))
        pass_note_gap(pass, access->inst, "its pointer or handle cannot be traced to a variable");
    else if (storage_has_descriptors(pointer->storage) && pass->params.heaps)
        pass_note_gap(pass, access->inst, "its variable is not mapped to a heap");
    else if (storage_has_descriptors(pointer->storage))
        pass_note_gap(pass, access->inst, "its variable has no binding in the pipeline's layout");
}

void check_access(struct access_check *check)
{
    const struct access *access = check->access;
    SpvStorageClass storage = access->pointer->storage;
    bool is_memory = access->kind <= ACCESS_UNMEASURED;
    if (check->descriptor && !(is_memory && buffer_check_covers_descriptor(check)))
        check_descriptor(check);
    if (check->descriptor) {
        check_buffer_contents(check);
        check_scene(check);
    }
    bool has_range = check->descriptor && (!check->pass->params.heaps || check_heap(check));
    if (access->kind == ACCESS_TEXEL || access->kind == ACCESS_QUERY)
        check_texel(check);
    if (!is_memory)
        return;
    /* Robustness does not cover a declared length, so that fault comes before an overrun that it defines. */
    bool is_robust = has_range && buffer_overrun_is_defined(check);
    if (has_range && !is_robust)
        check_buffer(check);
    bool is_in_decoder = check->pass->calls->nodes[access->inst->block->function->index].decodes_tensor;
    if (storage == SpvStorageClassPhysicalStorageBuffer && !check->finds_fault)
        (is_in_decoder ? check_in_decoder : check_address)(check);
    check_array(check);
    if (is_robust)
        check_buffer(check);
    if (access->kind == ACCESS_MATRIX)
        check_matrix_alignment(check);
}

void check_accesses(struct pass *pass)
{
    struct access_check check = {0};
    for (size_t i = 0; i < pass->accesses.count; i++) {
        const struct access *access = &pass->accesses.items[i];
        struct verdict earlier = check.verdict;
        struct descriptor descriptor;
        check = access_begin(pass, ir_before(pass->module, access->inst), access, &descriptor);
        if (i && access[-1].inst == access->inst)
            check.verdict = earlier;
        if (!check.descriptor)
            note_lost_pointer(pass, access);
        check_access(&check);
        if (i + 1 == pass->accesses.count || access[1].inst != access->inst) {
            access_guard(&check);
            guard_mapping(&check);
        }
    }
}
