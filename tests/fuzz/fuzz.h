/* What the fuzz targets share. A target ends the process if a promise is broken. */
#ifndef FUZZ_H
#define FUZZ_H

#include "dice.h"

#include <spvsan/spvsan.h>

/* ---- libFuzzer's interface. A target defines the first, and may define the second. ---- */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Changes ids, literals and whole instructions, so that most results get past the reader. Returns the new size. */
size_t mutate_module(uint8_t *data, size_t size, size_t max_size, unsigned seed);

#define MUTATE_AS_MODULE                                                                                               \
    size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)                         \
    {                                                                                                                  \
        return mutate_module(data, size, max_size, seed);                                                              \
    }

/* ---- Inputs ---- */

enum {
    DICE_WORD = 2 /* The header's generator number, which nothing reads, seeds a target's parameters. */
};

struct fuzz_module {
    const uint32_t *words;
    size_t count;
    struct dice dice;
};

struct fuzz_module as_module(const uint8_t *data, size_t size);

/* A copy that ends in a zero byte, for free(). */
char *as_text(const uint8_t *data, size_t size);

/* ---- Verdicts ---- */

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))
_Noreturn void broken(const char *condition, const char *file, int line);

/* Whether a call succeeded. A failure must name its cause in one line, and must not be for lack of memory. */
bool accepted(spvsan_status status, const spvsan_error *error);

/* Reads all of a string, which may be NULL. */
void touch(const char *string);
void touch_location(const spvsan_location *location);

/* Makes the entry's report, if it is a fault of the shader, in every format. */
void decode_entry(const spvsan_shader *shader, const spvsan_log_entry *entry);

/* The same for what the host has found. `unused` lets it serve as a callback. */
void decode_finding(void *unused, const spvsan_finding *finding);

/* Lists the shader's sites, and decodes random records of a few of them. */
void decode_sites(const spvsan_shader *shader, struct dice *dice);

#endif
