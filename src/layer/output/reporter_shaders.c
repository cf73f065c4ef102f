/* What the reporter does for each shader: choosing, counting, telling of gaps, and dumping. */
#include "layer/output/reporter.h"

#include "base/hash.h"
#include "layer/output/reporter_state.h"
#include "report/pattern.h"
#include "report/wording.h"
#include "sites/site.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum outcome {
    CHECKED,
    UNCHECKED,
    SKIPPED,
};

/* A shader counts once, however many pipelines it is in. */
static bool is_first_sight(struct reporter *reporter, uint64_t module_hash, spvsan_stage stage, enum outcome outcome)
{
    const uint32_t rest[] = {stage, outcome};
    uint64_t key = hash_bytes(rest, sizeof rest, module_hash);
    mutex_lock(&reporter->lock);
    bool first = !map_get(&reporter->shaders_seen, key);
    if (first)
        map_put(&reporter->shaders_seen, key, reporter);
    mutex_unlock(&reporter->lock);
    return first;
}

static uint64_t hash_of(const spvsan_instrument_params *params)
{
    return hash_bytes(params->words, params->word_count * sizeof(uint32_t), 0);
}

bool reporter_wants_shader(struct reporter *reporter, const spvsan_instrument_params *params, const char *name)
{
    const char *only = reporter->settings.values[SETTING_ONLY_SHADERS];
    const char *skip = reporter->settings.values[SETTING_SKIP_SHADERS];
    bool chosen = true;
    bool skipped = false;
    if ((only && patterns_match_shader(only, params, name, &chosen) != SPVSAN_OK) ||
        (skip && patterns_match_shader(skip, params, name, &skipped) != SPVSAN_OK) || (chosen && !skipped))
        return true;
    if (is_first_sight(reporter, hash_of(params), params->stage, SKIPPED))
        reporter->tally->skipped_shaders++;
    return false;
}

static void dump(struct reporter *reporter, uint64_t hash, const char *suffix, const uint32_t *words, size_t count)
{
    const char *folder = reporter->settings.values[SETTING_DUMP_SHADERS];
    if (!folder || !words)
        return;
    struct text path = {0};
    text_printf(&path, "%s/" HASH_FORMAT ".%s.spv", folder, hash, suffix);
    int error = path.failed ? ENOMEM : platform_make_folder(folder);
    error = error ? error : platform_replace_file(text_string(&path), words, count * sizeof *words);
    if (error)
        reporter_remark(reporter, REMARK_PROBLEM, "cannot write shaders to %s: %s", folder, strerror(error));
    text_free(&path);
}

static void report_gap(struct reporter *reporter, const spvsan_shader *shader, spvsan_stage stage,
                       const spvsan_gap *first, const spvsan_report_context *context)
{
    uint32_t others = 0;
    for (const spvsan_gap *gap = first + 1; gap < shader->info.gaps + shader->info.gap_count; gap++)
        others += strcmp(gap->reason, first->reason) == 0;
    char rest[64] = " is";
    if (others)
        snprintf(rest, sizeof rest, " and %" PRIu32 " more are", others);
    char message[512];
    snprintf(message, sizeof message, "this %s%s not fully checked: %s", first->word_offset ? "instruction" : "shader",
             rest, first->reason);
    spvsan_finding finding = {
        .fault = {SPVSAN_KIND_UNCHECKED, .stage = stage, .word_offset = first->word_offset},
        .message = message,
        .words = shader->original,
        .word_count = shader->original_word_count,
    };
    reporter_finding(reporter, &finding, shader->info.hash, context);
}

void reporter_shader_checked(struct reporter *reporter, const spvsan_shader *shader, spvsan_stage stage,
                             const spvsan_report_context *context)
{
    const spvsan_shader_info *info = &shader->info;
    if (is_first_sight(reporter, info->hash, stage, CHECKED)) {
        reporter->tally->shaders++;
        reporter->tally->sites += info->site_count;
        dump(reporter, info->hash, "before", shader->original, shader->original_word_count);
    }
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%08" PRIx32 ".after", info->id);
    dump(reporter, info->hash, suffix, info->words, info->word_count);

    if (info->hides_overruns)
        reporter_blind_spot(reporter, "the program turns robustness on, which hides overruns; --strict reports them");
    /* One report for each reason, at the first instruction that has it. */
    for (const spvsan_gap *gap = info->gaps; gap && gap < info->gaps + info->gap_count; gap++) {
        if (!is_first_sight(reporter, hash_bytes(gap->reason, strlen(gap->reason), info->hash), stage, UNCHECKED))
            continue;
        if (gap->blind_spot)
            reporter_blind_spot(reporter, gap->reason);
        else
            report_gap(reporter, shader, stage, gap, context);
    }
}

void reporter_shader_unchecked(struct reporter *reporter, const spvsan_instrument_params *params,
                               const spvsan_report_context *context, const char *reason)
{
    uint64_t hash = params->words ? hash_of(params) : 0;
    if (!params->words || is_first_sight(reporter, hash, params->stage, UNCHECKED)) {
        reporter->tally->unchecked_shaders++;
        dump(reporter, hash, "before", params->words, params->word_count);
    }
    char message[512];
    snprintf(message, sizeof message, "this shader runs without checks: %s", reason);
    spvsan_finding finding = {
        .fault = {SPVSAN_KIND_UNCHECKED, .stage = params->stage},
        .message = message,
        .words = params->words,
        .word_count = params->word_count,
    };
    reporter_finding(reporter, &finding, hash, context);
}
