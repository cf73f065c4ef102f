/* Descriptor heaps. descriptor-index: a descriptor must lie, aligned, in the application's part of the bound heap.
 * buffer-bounds: so must data. address-bounds: an address that a mapping follows must be in a live buffer. */
#include "instrument/checks/checks.h"

#include "instrument/emit/sums.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/resolve/heap.h"
#include "instrument/resolve/mappings.h"

#define FOR_EACH_HEAP(before, after)                                                                                   \
    {                                                                                                                  \
        before " resource heap" after, before " sampler heap" after                                                    \
    }

static void stop(struct access_check *check, struct fault *fault)
{
    if (!pass_checks(check->pass, fault->site.kind) || ir_is_false(check->pass->module, fault->when))
        return;
    descriptor_describe(check->pass, &check->b, check->descriptor, false, fault);
    access_stop(check, fault);
}

static void stop_if_lost(struct access_check *check, ir_id is_lost, const char *vuid)
{
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_BOUNDS, RULE_MESSAGE, is_lost);
    fault.site.message = "the mapping of {name} follows an address in push data to outside every live buffer";
    fault.site.vuid = vuid;
    stop(check, &fault);
}

static spvsan_descriptor_class class_of(const struct access *access, enum heap heap)
{
    if (heap == HEAP_SAMPLERS)
        return SPVSAN_CLASS_SAMPLER;
    return access->place.type && access->place.type->op == SpvOpTypeImage ? SPVSAN_CLASS_IMAGE : SPVSAN_CLASS_BUFFER;
}

/* Vulkan has the sizes of descriptors, and a mapping's own numbers but for its index stride, aligned. */
static bool is_surely_aligned(const struct access_check *check, enum heap heap, uint32_t alignment)
{
    const struct pass *pass = check->pass;
    const struct pointer *pointer = pointer_to_descriptor(pass->pointers, check->access->pointer);
    const spvsan_mapping *mapping = check->descriptor->mapping;
    if (alignment <= 1 || pointer->origin != ORIGIN_VARIABLE)
        return alignment <= 1;
    if (mapping)
        return mapping->route.index_stride % alignment == 0 &&
               (heap == HEAP_RESOURCES || mapping->sampler_route.index_stride % alignment == 0);
    const struct index_step *step = pointer->steps;
    const struct ir_inst *stride = step && !step->outer ? ir_find(pass->module, step->stride_id) : NULL;
    return pointer->offset % alignment == 0 && stride && stride->op == SpvOpConstantSizeOfEXT &&
           ir_operand_def(pass->module, stride, 0) == pointer->place.type;
}

static void check_slot(struct access_check *check, enum heap heap)
{
    static const char *const outside[] =
        FOR_EACH_HEAP("{name} is at byte {1} of the", ", outside the application's part of its {3} bytes");
    static const char *const misaligned[] =
        FOR_EACH_HEAP("{name} is at byte {1} of the", ", which is not aligned to {3} bytes");
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    spvsan_descriptor_shape shape = pass->params.heaps->shapes[class_of(check->access, heap)];
    struct heap_place place = heap_place_of(pass, b, check->access->pointer, heap);
    if (ir_is_false(pass->module, place.is_known))
        return;
    stop_if_lost(check, place.is_lost, "VUID-*-None-11301");

    ir_id is_outside = heap_excludes(pass, b, heap, &place, ir_imm(b, MAX(shape.size, 1)));
    struct fault fault = access_fault(check, SPVSAN_KIND_DESCRIPTOR_INDEX, RULE_HEAP, is_outside);
    fault.site.message = outside[heap];
    fault.site.vuid = "VUID-*-None-11309";
    fault.operands[OPERAND_DETAIL] = place.offset;
    fault.operands[OPERAND_LIMIT] = heap_size(pass, b, heap);
    stop(check, &fault);
    if (is_surely_aligned(check, heap, shape.alignment))
        return;

    ir_id is_misaligned = ir_and(b, place.is_known, ir_has_bits(b, place.offset, shape.alignment - 1));
    fault = access_fault(check, SPVSAN_KIND_DESCRIPTOR_INDEX, RULE_HEAP, is_misaligned);
    fault.site.message = misaligned[heap];
    fault.site.vuid = "";
    fault.operands[OPERAND_DETAIL] = place.offset;
    fault.operands[OPERAND_LIMIT] = ir_imm(b, shape.alignment);
    stop(check, &fault);
}

static void check_data(struct access_check *check, enum heap heap)
{
    static const char *const outside[] =
        FOR_EACH_HEAP("{name} is read at byte {2} of the", ", outside the application's part of its {3} bytes");
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct pointer *pointer = check->access->pointer;
    struct heap_place place = heap_place_of(pass, b, pointer, heap);
    if (check->descriptor->mapping)
        place.offset = byte_advance(b, place.offset, byte_total_of(pass, b, pointer), ir_imm(b, 1));
    ir_id is_outside = heap_excludes(pass, b, heap, &place, byte_size_of(pass, b, check->access));
    struct fault fault = access_fault(check, SPVSAN_KIND_BUFFER_BOUNDS, RULE_MESSAGE, is_outside);
    fault.site.flags |= SITE_HAS_INDEX;
    fault.site.message = outside[heap];
    fault.site.vuid = check->descriptor->mapping ? VUID_MAPPED_RANGE : NULL;
    fault.operands[OPERAND_INDEX] = place.offset;
    fault.operands[OPERAND_LIMIT] = heap_size(pass, b, heap);
    stop(check, &fault);
}

static void check_mapped_address(struct access_check *check)
{
    ir_id is_lost;
    ir_id address = mapping_address(check->pass, &check->b, check->access->pointer, &is_lost);
    stop_if_lost(check, is_lost, "VUID-*-None-11305");
    check_address_at(check, address);
}

static const char *find_blind_spot(const struct access_check *check)
{
    const struct pointer *pointer = check->access->pointer;
    const spvsan_mapping *mapping = check->descriptor->mapping;
    if (!mapping)
        return NULL;
    if (!mapping_can_be_followed(check->pass, mapping))
        return "a mapping from the shader record is not followed in a shader that declares the record itself";
    if (mapping_has_address(mapping) && pointer->storage == SpvStorageClassUniformConstant)
        return "an acceleration structure that is given by its address is not checked";
    if (pointer->origin == ORIGIN_JOIN && (pointer->element || !mapping_has_descriptors(mapping)))
        return "a mapping is not followed into a function that is passed a whole array or block";
    return NULL;
}

bool check_heap(struct access_check *check)
{
    const struct access *access = check->access;
    const spvsan_mapping *mapping = check->descriptor->mapping;
    bool is_memory = access->kind <= ACCESS_UNMEASURED;
    const char *blind_spot = find_blind_spot(check);
    if (blind_spot) {
        pass_note_blind_spot(check->pass, access->inst, blind_spot);
        return descriptor_exists(check->descriptor);
    }
    if (is_memory && access->pointer->storage == SpvStorageClassUniformConstant) {
        check_data(check, HEAP_RESOURCES);
        check_data(check, HEAP_SAMPLERS);
        return false;
    }
    if (descriptor_exists(check->descriptor)) {
        if (access->kind != ACCESS_SAMPLER)
            check_slot(check, HEAP_RESOURCES);
        if (access->kind == ACCESS_SAMPLER || (access->kind == ACCESS_SAMPLE && !access->pointer->sampler))
            check_slot(check, HEAP_SAMPLERS);
        if (is_memory)
            access_guard(check); /* Measuring the buffer reads its descriptor. */
        return true;
    }
    if (is_memory && mapping->source == SPVSAN_SOURCE_HEAP_DATA)
        check_data(check, HEAP_RESOURCES);
    else if (is_memory && mapping_has_address(mapping))
        check_mapped_address(check);
    return descriptor_has_size(check->pass, check->descriptor);
}
