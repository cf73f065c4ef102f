/* One test for a group of loads. */
#pragma once

#include "instrument/core/pass.h"

/* Just before check_accesses(). */
void add_fast_paths(struct pass *pass);
