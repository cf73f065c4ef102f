#pragma once

#include <spvsan/report.h>

/* Gives `take` a warning for each debugPrintfEXT whose format does not fit its arguments. False if there is no memory. */
bool printf_lint(const uint32_t *words, size_t word_count, void (*take)(void *data, const spvsan_finding *finding),
                 void *data);
