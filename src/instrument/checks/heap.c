/* Descriptor heaps. descriptor-index: a descriptor must lie, aligned, in the application's part of the bound heap.
 * buffer-bounds: so must data. address-bounds: an address that a mapping follows must be in a live buffer. */
#include "instrument/checks/checks.h"

#include "instrument/emit/sums.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/resolve/descriptor_need.h"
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

static void stop_if_misaligned(struct access_check *check, ir_id when, ir_id address, uint32_t alignment,
                               const char *message, const char *vuid)
{
    struct ir_builder *b = &check->b;
    ir_id low = ir_component(b, address, 0);
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_ALIGNMENT, RULE_MESSAGE,
                                      ir_and(b, when, ir_has_bits(b, low, alignment - 1)));
    fault.site.message = message;
    fault.site.vuid = vuid;
    fault.operands[OPERAND_INDEX] = low;
    fault.operands[OPERAND_LIMIT] = ir_imm(b, alignment);
    stop(check, &fault);
}

/* `size` is of the index or address that the mapping reads through its address in push data. */
static void stop_if_lost(struct access_check *check, ir_id is_lost, uint32_t size, enum heap heap)
{
    const spvsan_mapping *mapping = check->descriptor->mapping;
    bool is_index = size == sizeof(uint32_t);
    if (ir_is_false(check->pass->module, is_lost))
        return;
    bool knows_address = mapping && check->access->pointer->origin == ORIGIN_VARIABLE;
    if (knows_address)
        stop_if_misaligned(check, is_lost, mapping_pushed_address(check->pass, &check->b, check->access->pointer, heap),
                           size,
                           "the mapping of {name} follows an address in push data that ends in {2:x}, which is not "
                           "aligned to {3} bytes",
                           is_index ? "VUID-*-None-11300" : "VUID-*-None-11304");
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_BOUNDS, RULE_MESSAGE, is_lost);
    fault.site.message =
        knows_address
            ? "the mapping of {name} follows an address in push data to outside every live buffer"
            : "the mapping of {name} follows an address in push data that is misaligned, or outside every live buffer";
    fault.site.vuid = is_index ? "VUID-*-None-11301" : "VUID-*-None-11305";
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
    stop_if_lost(check, place.is_lost, sizeof(uint32_t), heap);

    ir_id is_outside = heap_excludes(pass, b, heap, &place, ir_imm(b, MAX(shape.size, 1)));
    struct fault fault = access_fault(check, SPVSAN_KIND_DESCRIPTOR_INDEX, RULE_HEAP, is_outside);
    fault.site.message = outside[heap];
    fault.site.vuid = "VUID-*-None-11309";
    fault.operands[OPERAND_DETAIL] = place.offset;
    fault.operands[OPERAND_LIMIT] = heap_size(pass, b, heap);
    stop(check, &fault);

    ir_id is_misaligned = is_surely_aligned(check, heap, shape.alignment)
                              ? ir_false(b)
                              : ir_and(b, place.is_known, ir_has_bits(b, place.offset, shape.alignment - 1));
    fault = access_fault(check, SPVSAN_KIND_DESCRIPTOR_INDEX, RULE_HEAP, is_misaligned);
    fault.site.message = misaligned[heap];
    fault.site.vuid = "";
    fault.operands[OPERAND_DETAIL] = place.offset;
    fault.operands[OPERAND_LIMIT] = ir_imm(b, shape.alignment);
    stop(check, &fault);
    check_heap_contents(check, heap, &place, shape.size);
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
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    ir_id is_lost;
    ir_id start = mapping_start(pass, b, check->descriptor->mapping, &is_lost);
    stop_if_lost(check, is_lost, sizeof(uint64_t), HEAP_RESOURCES);
    bool is_uniform =
        descriptor_buffer_need(pass->module, check->descriptor->variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER;
    uint32_t alignment = is_uniform ? pass->params.heaps->uniform_alignment : pass->params.heaps->storage_alignment;
    if (alignment > 1)
        stop_if_misaligned(check, ir_true(b), start, alignment,
                           "{name} is mapped to an address that ends in {2:x}, which is not aligned to {3} bytes",
                           is_uniform ? "VUID-*-None-11441" : "VUID-*-None-11442");
    check_address_at(check, memory_above(b, start, byte_total_of(pass, b, check->access->pointer)));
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

static ir_id repeat_chain(struct ir_builder *b, ir_id pointer)
{
    const struct ir_inst *chain = ir_def(b->module, pointer);
    if (!ir_is_plain_chain(chain->op))
        return pointer;
    ir_id base = repeat_chain(b, chain->operands[0]);
    ir_id copy = ir_emit_words(b, chain->op, chain->type, chain->operands, chain->count);
    ir_def(b->module, copy)->operands[0] = base;
    ir_copy_decorations(b->module, pointer, copy, IR_WHOLE);
    return copy;
}

void guard_mapping(struct access_check *check)
{
    const struct access *access = check->access;
    const spvsan_mapping *mapping = check->descriptor ? check->descriptor->mapping : NULL;
    if (!mapping || !(mapping_has_descriptors(mapping) || mapping_has_address(mapping)) ||
        access->kind > ACCESS_UNMEASURED || access->inst->operands[0] != access->target)
        return;
    struct ir_builder b = ir_before(check->pass->module, access->inst);
    access->inst->operands[0] = repeat_chain(&b, access->target);
}
