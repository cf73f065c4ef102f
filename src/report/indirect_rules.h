/* Shared with the GLSL in layer/checks/indirect.comp, so it has only macros. */
#pragma once

/* Rules 0 to 4: that word of the arguments is above its limit. */
#define INDIRECT_WORDS 5
#define INDIRECT_PRODUCT 5 /* Of words 0 to 2. */
#define INDIRECT_INDICES 6 /* A draw that is not empty uses indices from word 2, word 0 of them. */
#define INDIRECT_COUNT 7   /* The stored count. */
#define INDIRECT_ROOM 8    /* The number of draws. */
#define INDIRECT_RULE_COUNT 9

#define INDIRECT_FIRST_KEY 0xFFFE00 /* Above that of any site. */
#define INDIRECT_KEYS_PER_FORM 16
