#include "sites/kinds.h"

#include "base/choices.h"

#include <string.h>

static const struct {
    const char *name, *vuid, *description;
} table[] = {
#define ROW(kind, name, is_default, rule, help) [kind] = {name, rule, help},
    SPVSAN_KIND_TABLE(ROW)};

const struct kind_list descriptor_kinds = {4,
                                           {SPVSAN_KIND_DESCRIPTOR_INDEX, SPVSAN_KIND_DESCRIPTOR_UNWRITTEN,
                                            SPVSAN_KIND_DESCRIPTOR_DESTROYED, SPVSAN_KIND_DESCRIPTOR_MISMATCH}};
const struct kind_list address_kinds = {
    3, {SPVSAN_KIND_ADDRESS_BOUNDS, SPVSAN_KIND_ADDRESS_FREED, SPVSAN_KIND_ADDRESS_ALIGNMENT}};

const char *spvsan_kind_name(spvsan_kind kind)
{
    return (unsigned)kind < SPVSAN_KIND_COUNT ? table[kind].name : NULL;
}

const char *kind_description(spvsan_kind kind)
{
    return table[kind].description;
}

const char *vuid_of_kind(spvsan_kind kind)
{
    return (unsigned)kind < SPVSAN_KIND_COUNT ? table[kind].vuid : NULL;
}

uint32_t kind_list_bits(const struct kind_list *list, spvsan_kinds set)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < list->count; i++)
        bits |= (uint32_t)(set >> list->kinds[i] & 1) << i;
    return bits;
}

void add_kinds(struct text *text, spvsan_kinds kinds, const char *separator)
{
    for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++) {
        if (kinds & SPVSAN_KIND_BIT(kind))
            text_printf(text, "%s%s", kinds & (SPVSAN_KIND_BIT(kind) - 1) ? separator : "", spvsan_kind_name(kind));
    }
}

spvsan_status kinds_parse(const char *list, spvsan_kinds *kinds, spvsan_error *error)
{
    static const char separators[] = ", \t\r\n";
    spvsan_kinds result = 0;
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        struct nearest search = {list, strcspn(list, separators)};
        spvsan_kinds named = SPVSAN_KINDS_ALL;
        nearest_offer(&search, "all");
        for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT && search.distance; kind++) {
            nearest_offer(&search, spvsan_kind_name(kind));
            named = SPVSAN_KIND_BIT(kind);
        }
        if (search.distance)
            return nearest_refuse("kind", &search, error);
        result |= named;
        list += search.length;
    }
    *kinds = result;
    return SPVSAN_OK;
}

spvsan_kinds kinds_choose(spvsan_kinds enabled, spvsan_kinds disabled)
{
    if (disabled == SPVSAN_KINDS_ALL)
        return enabled | SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
    return (SPVSAN_KINDS_DEFAULT | enabled) & ~disabled;
}
