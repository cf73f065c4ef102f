/* Phrases that the messages, the reports and the summary share. */
#pragma once

#include "base/text.h"

#include <inttypes.h>
#include <spvsan/report.h>

#define HASH_FORMAT "%016" PRIx64
enum {
    HASH_TEXT_SIZE = 17
};

const char *severity_name(spvsan_severity severity);

/* Such as "1 byte" or "2 bytes". */
void add_count(struct text *text, uint64_t count, const char *noun);

/* Such as "3 invocations", or "4096 or more invocations" where counting has stopped. */
void add_invocation_count(struct text *text, uint64_t count);

/* The float with these bits, with a decimal point whatever the application's locale. */
void add_float(struct text *text, uint32_t bits);

void add_sentence(struct text *text, const char *sentence);

/* How a stage names its invocations. */
struct invocation_form {
    const char *pattern; /* Each '#' stands for the next number. */
    uint32_t count;
    uint32_t floats; /* Bit N: number N is the bits of a float. */
};
struct invocation_form invocation_form(spvsan_stage stage);

/* As opposed to a warning of its format. */
static inline bool is_printed_line(const spvsan_fault *fault)
{
    return fault->kind == SPVSAN_KIND_PRINTF && fault->severity != SPVSAN_SEVERITY_WARNING;
}
