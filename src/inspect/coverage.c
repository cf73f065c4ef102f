#include <spvsan/inspect.h>

#include "base/owner.h"
#include "sites/site.h"
#include "spirv/source.h"

#include <string.h>

/* For anything that starts with its location. */
static int compare_locations(const void *left, const void *right)
{
    const spvsan_location *a = left;
    const spvsan_location *b = right;
    return (a->word_offset > b->word_offset) - (a->word_offset < b->word_offset);
}

static void list_sites(struct arena *arena, const spvsan_shader *shader, const struct source_map *source,
                       spvsan_coverage *coverage)
{
    spvsan_site *sites = arena_new(arena, spvsan_site, shader->site_count);
    struct map by_instruction = {arena};
    for (const struct site *site = shader->sites; site != shader->sites + shader->site_count; site++) {
        if (!site->instruction)
            continue;
        spvsan_site *listed = map_get(&by_instruction, site->instruction);
        if (!listed) {
            listed = &sites[coverage->site_count++];
            listed->location = source_describe(source, site->instruction);
            map_put(&by_instruction, site->instruction, listed);
        }
        listed->kinds |=
            SPVSAN_KIND_BIT(site->kind) | (site->flags & SITE_KIND_FROM_STATE ? SPVSAN_KINDS_DESCRIPTOR : 0);
        if (!listed->variable)
            listed->variable = source_variable_name(source, site->variable);
    }
    qsort(sites, coverage->site_count, sizeof *sites, compare_locations);
    coverage->sites = sites;
}

static void list_gaps(struct arena *arena, const spvsan_shader *shader, const struct source_map *source,
                      spvsan_coverage *coverage)
{
    spvsan_located_gap *gaps = arena_new(arena, spvsan_located_gap, shader->info.gap_count);
    for (uint32_t i = 0; i < shader->info.gap_count; i++) {
        const spvsan_gap *gap = &shader->info.gaps[i];
        gaps[i].blind_spot = gap->blind_spot;
        gaps[i].reason = arena_copy(arena, gap->reason, strlen(gap->reason) + 1, 1);
        if (gap->word_offset)
            gaps[i].location = source_describe(source, gap->word_offset);
    }
    qsort(gaps, shader->info.gap_count, sizeof *gaps, compare_locations);
    coverage->gaps = gaps;
    coverage->gap_count = shader->info.gap_count;
}

static void describe(struct arena *arena, const void *input, void *coverage)
{
    const spvsan_shader *shader = input;
    const struct source_map *source = source_map_build(ir_read(arena, shader->original, shader->original_word_count));
    if (shader->site_count)
        list_sites(arena, shader, source, coverage);
    list_gaps(arena, shader, source, coverage);
}

spvsan_status spvsan_shader_coverage(const spvsan_shader *shader, spvsan_coverage **coverage, spvsan_error *error)
{
    return owner_create(sizeof **coverage, describe, shader, coverage, error);
}

void spvsan_coverage_destroy(spvsan_coverage *coverage)
{
    owner_destroy(coverage);
}
