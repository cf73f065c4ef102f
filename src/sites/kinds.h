/* The kinds of fault, from the table in <spvsan/kinds.h>. */
#pragma once

#include "base/text.h"

#include <spvsan/common.h>

/* One line that says what the kind finds. */
const char *kind_description(spvsan_kind kind);
/* NULL if it has no one rule. */
const char *vuid_of_kind(spvsan_kind kind);
/* Their names, with the separator between them. */
void add_kinds(struct text *text, spvsan_kinds kinds, const char *separator);

/* Reads kinds, or "all", separated by commas or blanks. The error for an unknown one names the nearest. */
spvsan_status kinds_parse(const char *list, spvsan_kinds *kinds, spvsan_error *error);
/* The default kinds with the user's choices applied, in which "all" yields to a kind that is named. Disabling all
 * keeps `unchecked`, which is no check but the lack of one. */
spvsan_kinds kinds_choose(spvsan_kinds enabled, spvsan_kinds disabled);

/* The kinds that one site can tell apart by a value, in which bit N stands for kinds[N]. */
struct kind_list {
    uint32_t count;
    spvsan_kind kinds[4];
};

extern const struct kind_list descriptor_kinds; /* By the low bits of a descriptor's state. */
extern const struct kind_list address_kinds;    /* By enum address_verdict. */

/* The bits of those that are in a set. */
uint32_t kind_list_bits(const struct kind_list *list, spvsan_kinds set);
