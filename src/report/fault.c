#include "report/fault.h"
#include "base/macros.h"

#include <string.h>

/* SPIR-V takes every index into an array as signed. */
static int64_t index_in(const struct site_hit *hit, enum site_operand operand)
{
    uint32_t bits = hit->operands[operand];
    bool is_signed = hit->site.flags & SITE_SIGNED_INDEX || hit->site.rule == RULE_TEXEL ||
                     (hit->site.rule == RULE_BUFFER && hit->site.scale > 1);
    return is_signed ? (int64_t)(int32_t)bits : (int64_t)bits;
}

static void read_index(const struct site_hit *hit, enum site_operand operand, spvsan_fault *fault)
{
    if (hit_knows(hit, operand)) {
        fault->has |= SPVSAN_HAS_INDEX;
        fault->index = index_in(hit, operand);
    }
}

/* The site's own operand, or else what the set's table showed. */
static void read_limit(const struct site_hit *hit, const uint32_t *from_table, spvsan_fault *fault)
{
    if (hit_knows(hit, OPERAND_LIMIT))
        fault->limit = hit->operands[OPERAND_LIMIT];
    else if (from_table && hit->has_descriptor)
        fault->limit = *from_table;
    else
        return;
    fault->has |= SPVSAN_HAS_LIMIT;
}

static void read_size(uint32_t size, spvsan_fault *fault)
{
    fault->size = size;
    fault->has |= size ? SPVSAN_HAS_SIZE : 0;
}

static void read_by_rule(const struct site_hit *hit, const spvsan_log_record *record, spvsan_fault *fault)
{
    const struct site *site = &hit->site;
    switch (site->rule) {
    case RULE_DESCRIPTOR:
        read_index(hit, OPERAND_ELEMENT, fault);
        read_limit(hit, &record->descriptor_count, fault);
        break;
    case RULE_HEAP:
        if (site->flags & SITE_ARRAYED)
            read_index(hit, OPERAND_ELEMENT, fault);
        break;
    case RULE_BUFFER:
        read_index(hit, OPERAND_INDEX, fault);
        if (fault->has & SPVSAN_HAS_INDEX && !hit_offset_overflowed(hit)) {
            int64_t largest = (INT64_MAX - site->bias) / MAX(site->scale, 1);
            fault->index =
                fault->index > largest || fault->index < -largest ? INT64_MAX : fault->index * site->scale + site->bias;
        }
        read_limit(hit, &record->descriptor.size, fault);
        read_size(site->size, fault);
        break;
    case RULE_ADDRESS:
        if (hit_knows(hit, OPERAND_INDEX) && hit_knows(hit, OPERAND_DETAIL)) {
            fault->has |= SPVSAN_HAS_ADDRESS;
            fault->address = (uint64_t)hit->operands[OPERAND_DETAIL] << 32 | hit->operands[OPERAND_INDEX];
        }
        read_size(hit_knows(hit, OPERAND_LIMIT) ? hit->operands[OPERAND_LIMIT] : site->size, fault);
        break;
    default:
        if (site->rule == RULE_TEXEL || site->flags & SITE_HAS_INDEX) {
            read_index(hit, OPERAND_INDEX, fault);
            read_limit(hit, NULL, fault);
        }
    }
}

bool fault_read(const spvsan_shader *shader, const spvsan_log_record *record, struct site_hit *hit, spvsan_fault *fault)
{
    *fault = (spvsan_fault){0};
    if (!site_read_record(shader, record, hit))
        return false;
    const struct site *site = &hit->site;
    fault->kind = site->kind;
    fault->severity = site->flags & SITE_WARNING ? SPVSAN_SEVERITY_WARNING : SPVSAN_SEVERITY_ERROR;
    fault->word_offset = site->instruction;
    if (spvsan_stage_name(record->stage)) {
        fault->stage = record->stage;
        fault->has |= SPVSAN_HAS_INVOCATION;
        memcpy(fault->invocation, record->invocation, sizeof fault->invocation);
    }
    if (site->flags & SITE_HAS_BINDING) {
        fault->has |= SPVSAN_HAS_BINDING;
        fault->set = site->set;
        fault->binding = site->binding;
    }
    if (site->flags & SITE_ARRAYED ? hit_knows(hit, OPERAND_ELEMENT) : site->flags & SITE_HAS_BINDING) {
        fault->has |= SPVSAN_HAS_ELEMENT;
        fault->element = site->flags & SITE_ARRAYED ? hit->operands[OPERAND_ELEMENT] : 0;
    }
    read_by_rule(hit, record, fault);
    return true;
}

bool spvsan_fault_read(const spvsan_shader *shader, const spvsan_log_record *record, spvsan_fault *fault)
{
    struct site_hit hit;
    return fault_read(shader, record, &hit, fault);
}
