/* Errors, fault kinds and shader stages: the vocabulary that the rest of the library shares. */
#ifndef SPVSAN_COMMON_H
#define SPVSAN_COMMON_H

#include <spvsan/kinds.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define SPVSAN_VISIBLE __attribute__((visibility("default")))
#else
#define SPVSAN_VISIBLE /* A DLL's exports are listed when it is linked. */
#endif
#ifdef __cplusplus
#define SPVSAN_API extern "C" SPVSAN_VISIBLE
#else
#define SPVSAN_API SPVSAN_VISIBLE
#endif

typedef enum spvsan_status {
    SPVSAN_OK,
    SPVSAN_ERROR_MEMORY,      /* An allocation failed. */
    SPVSAN_ERROR_MALFORMED,   /* The input is damaged, or is not what the call reads. */
    SPVSAN_ERROR_UNSUPPORTED, /* The input may be valid, but is past a limit or uses something unknown. */
    SPVSAN_ERROR_ARGUMENT,    /* The parameters do not fit the input or each other. */
} spvsan_status;

/* Filled in when a call fails. Every call that takes one also accepts NULL. */
typedef struct spvsan_error {
    spvsan_status status;
    char message[256]; /* One line that names the cause and, for SPIR-V, the word offset. */
} spvsan_error;

typedef enum spvsan_stage {
    SPVSAN_STAGE_NONE,
    SPVSAN_STAGE_VERTEX,
    SPVSAN_STAGE_TESS_CONTROL,
    SPVSAN_STAGE_TESS_EVALUATION,
    SPVSAN_STAGE_GEOMETRY,
    SPVSAN_STAGE_FRAGMENT,
    SPVSAN_STAGE_COMPUTE,
    SPVSAN_STAGE_TASK,
    SPVSAN_STAGE_MESH,
    SPVSAN_STAGE_RAY_GENERATION,
    SPVSAN_STAGE_ANY_HIT,
    SPVSAN_STAGE_CLOSEST_HIT,
    SPVSAN_STAGE_MISS,
    SPVSAN_STAGE_INTERSECTION,
    SPVSAN_STAGE_CALLABLE,
    SPVSAN_STAGE_COUNT
} spvsan_stage;

/* The value that a pipeline gives one specialization constant, zero-extended. */
typedef struct spvsan_constant {
    uint32_t id;
    uint64_t value;
} spvsan_constant;

/* The name used in reports, such as "descriptor-index"; a static string. NULL for a number that is no kind. */
SPVSAN_API const char *spvsan_kind_name(spvsan_kind kind);

/* The name used in reports, such as "tess-control"; a static string. NULL for a number that is no stage. */
SPVSAN_API const char *spvsan_stage_name(spvsan_stage stage);

#endif
