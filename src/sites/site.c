#include "sites/site.h"

#include "sites/kinds.h"
#include "sites/tracking.h"

static void read_operands(const spvsan_log_record *record, struct site_hit *hit)
{
    bool has_operands = record->key >> SPVSAN_KEY_OPERANDS_SHIFT;
    hit->known_operands = hit->site.constant_operands | (has_operands ? hit->site.logged_operands : 0);
    const uint32_t *logged = record->operands;
    for (uint32_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++)
        hit->operands[i] = hit->site.logged_operands & 1 << i ? *logged++ : hit->site.constants[i];
}

static void find_resource(const spvsan_shader *shader, struct site_hit *hit)
{
    for (uint32_t i = 0; i < shader->resource_count; i++) {
        const struct site_resource *resource = &shader->resources[i];
        if (resource->location != hit->operands[OPERAND_DETAIL])
            continue;
        hit->site.variable = resource->variable;
        hit->site.set = resource->set;
        hit->site.binding = resource->binding;
        hit->site.flags |= SITE_HAS_BINDING;
        return;
    }
}

bool site_read_record(const spvsan_shader *shader, const spvsan_log_record *record, struct site_hit *hit)
{
    uint32_t number = (record->key & SPVSAN_KEY_SITE_MASK) - 1;
    if (number >= shader->site_count || !shader->sites[number].instruction)
        return false;
    uint32_t state = record->descriptor.state;
    *hit = (struct site_hit){.site = shader->sites[number], .has_descriptor = (state & STATE_KIND_BITS) != 0};
    struct site *site = &hit->site;
    read_operands(record, hit);
    if ((site->flags & SITE_LOCATION_IN_DETAIL) && (hit->known_operands & 1 << OPERAND_DETAIL))
        find_resource(shader, hit);

    bool has_other_format = site->rule == RULE_DESCRIPTOR && site->scale && record->descriptor.size != site->scale;
    if ((site->flags & SITE_KIND_FROM_STATE) && hit->has_descriptor && (state & site->need || has_other_format)) {
        site->kind = (uint8_t)descriptor_kinds.kinds[lowest_bit(state)];
        if (site->rule != RULE_DESCRIPTOR)
            site->flags &= ~SITE_SIGNED_INDEX;
        site->rule = RULE_DESCRIPTOR;
        return true;
    }
    /* The host wrote the descriptor between the access and the log. */
    if ((site->flags & SITE_KIND_FROM_STATE) && site->rule == RULE_DESCRIPTOR)
        site->kind = SPVSAN_KIND_DESCRIPTOR_UNWRITTEN;
    return site->rule != RULE_BUFFER || !(state & SPVSAN_STATE_NULL);
}

uint32_t race_access_in(const spvsan_shader *shader, uint32_t cell)
{
    uint32_t number = cell >> CELL_SITE_SHIFT;
    for (uint32_t i = 0; number && i < shader->site_count; i++) {
        if (shader->sites[i].rule == RULE_RACE && shader->sites[i].bias == number)
            return shader->sites[i].instruction;
    }
    return 0;
}

const struct site *site_caller(const spvsan_shader *shader, const struct site *site)
{
    return site->path && site->path <= shader->site_count ? &shader->sites[shader->site_count - site->path] : NULL;
}
