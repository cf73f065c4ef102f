/* One test for a group of loads. */
#ifndef INSTRUMENT_OPTIMIZE_FAST_PATH_H
#define INSTRUMENT_OPTIMIZE_FAST_PATH_H

#include "instrument/core/pass.h"

/* Just before check_accesses(). */
void add_fast_paths(struct pass *pass);

#endif
