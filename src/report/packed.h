/* A report is one block of memory: the structure, its array of labels, then its strings. */
#pragma once

#include <spvsan/report.h>

/* Copies a report and everything that it points at. Empty strings become NULL, except the message and labels.
 * `size`, which may be NULL, receives the size of the block. NULL if there is no memory. */
spvsan_report *report_pack(const spvsan_report *draft, size_t *size);

/* Copies a block that another process of this build packed. NULL if it is damaged or there is no memory. */
spvsan_report *report_unpack(const void *block, size_t size);
