/* The patterns by which users name shaders and reports. A '*' stands for any run of characters. */
#pragma once

#include <spvsan/instrument.h>

/* Each is false for a NULL string. */
bool pattern_matches(const char *pattern, const char *string);
/* Against the whole path, or the part after any separator. Both kinds of slash are alike. */
bool pattern_matches_path(const char *pattern, const char *path);
/* In either letter case, with or without "0x". The first 8 digits or more are enough. False for a hash of 0. */
bool pattern_matches_hash(const char *pattern, uint64_t hash);

/* Whether one of the comma-separated patterns fits the module's hash, one of its source files, its entry point, or the
 * application's `name` for it. Anything but SPVSAN_OK means no memory. */
spvsan_status patterns_match_shader(const char *patterns, const spvsan_instrument_params *params, const char *name,
                                    bool *matches);
