/* More of the log's reader, for a caller that asks very often. */
#pragma once

#include <spvsan/report.h>

/* The records that have been read whole. The header has a higher count exactly if there are more to read. */
uint32_t log_taken_count(const spvsan_log_reader *reader);
/* Makes the next pass return only new entries, so that its time does not grow with the number of faults so far. */
void log_skip_known(spvsan_log_reader *reader);
