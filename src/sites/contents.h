/* The table of descriptors that the driver has written for descriptor buffers and heaps, by a hash of their bytes. A row is
 * the hash, whose high word has its lowest bit set, and then a spvsan_descriptor. Shared with GLSL, so it has only macros. */
#ifndef SITES_CONTENTS_H
#define SITES_CONTENTS_H

#define CONTENTS_ROWS (1 << 20)
#define CONTENTS_PROBES 64

/* `low` starts as the number of words, and `high` as 0. */
#define CONTENTS_MIX(low, high, word)                                                                                  \
    ((low) = ((low) ^ (word)) * 0x9E3779B1u, (low) ^= (low) >> 15, (high) = ((high) + (word)) * 0x85EBCA6Bu + (low))

#endif
