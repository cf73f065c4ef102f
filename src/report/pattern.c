#include "report/pattern.h"

#include "base/hash.h"
#include "base/platform.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "report/lines.h"
#include "report/wording.h"
#include "spirv/source.h"

#include <stdio.h>
#include <string.h>

enum {
    SHORTEST_HASH = 8
};

/* Steps over a character of each, and says whether they match. */
static bool next_matches(const char **pattern, const char **string, bool is_path)
{
    uint32_t wanted = utf8_next(pattern), found = utf8_next(string);
    return wanted == found || ((wanted == '/' || wanted == '\\') && (found == '/' || found == '\\')) ||
           (is_path && platform_is_same_path_letter(wanted, found));
}

static bool matches(const char *pattern, const char *string, bool is_path)
{
    /* Only the latest star need ever take more. */
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*string) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = string;
        } else if (!*pattern || !next_matches(&pattern, &string, is_path)) {
            if (!after_star)
                return false;
            pattern = after_star;
            utf8_next(&star_end);
            string = star_end;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool pattern_matches(const char *pattern, const char *string)
{
    return string && matches(pattern, string, false);
}

bool pattern_matches_path(const char *pattern, const char *path)
{
    while (path && !matches(pattern, path, true)) {
        path = strpbrk(path, "/\\");
        path = path ? path + 1 : NULL;
    }
    return path != NULL;
}

bool pattern_matches_hash(const char *pattern, uint64_t hash)
{
    char digits[HASH_TEXT_SIZE];
    snprintf(digits, sizeof digits, HASH_FORMAT, hash);
    pattern += starts_with_any_case(pattern, "0x") ? 2 : 0;
    return hash && strlen(pattern) >= SHORTEST_HASH && starts_with_any_case(digits, pattern);
}

struct search {
    const char *patterns;
    const spvsan_instrument_params *params;
    const char *name;
    bool matches;
};

static void search_shader(struct arena *arena, void *data)
{
    struct search *search = data;
    const spvsan_instrument_params *params = search->params;
    uint64_t hash = hash_bytes(params->words, params->word_count * sizeof(uint32_t), 0);
    ARRAY(const char *) patterns = {0};
    char *rest = arena_copy(arena, search->patterns, strlen(search->patterns) + 1, 1);
    while (rest) {
        char *comma = strchr(rest, ',');
        if (comma)
            *comma = '\0';
        const char *pattern = trim_blanks(rest);
        rest = comma ? comma + 1 : NULL;
        arena_push(arena, &patterns, pattern);
        search->matches |= pattern_matches_hash(pattern, hash) || pattern_matches_path(pattern, search->name) ||
                           pattern_matches(pattern, params->entry_point);
    }
    if (search->matches)
        return;

    const struct ir_module *module = ir_read(arena, params->words, params->word_count);
    const struct source_map *source = source_map_build(module);
    const char *previous = NULL;
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        const char *file = source_locate(source, inst->offset).file;
        if (!file || file == previous)
            continue;
        previous = file;
        array_foreach(pattern, &patterns)
            search->matches |= pattern_matches_path(*pattern, file);
    }
}

spvsan_status patterns_match_shader(const char *patterns, const spvsan_instrument_params *params, const char *name,
                                    bool *matches)
{
    struct arena arena = {0};
    struct search search = {patterns, params, name};
    spvsan_status status = arena_try(&arena, search_shader, &search, NULL);
    arena_free(&arena);
    *matches = search.matches;
    return status == SPVSAN_ERROR_MEMORY ? status : SPVSAN_OK;
}
