/* An instruction of a module, as a person would look for it. */
#ifndef SPVSAN_LOCATION_H
#define SPVSAN_LOCATION_H

#include <spvsan/common.h>

/* The strings belong to whatever holds the location. */
typedef struct spvsan_location {
    uint32_t word_offset;    /* From the start of the module. */
    const char *opcode;      /* Such as "OpLoad". */
    const char *instruction; /* As assembly. */
    const char *file;        /* NULL without debug information. */
    uint32_t line;           /* From 1; 0 if unknown. */
    uint32_t column;         /* From 1; 0 if unknown. */
    const char *function;    /* NULL if it has no name. */
} spvsan_location;

#endif
