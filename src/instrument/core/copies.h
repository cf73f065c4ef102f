#pragma once

#include "instrument/core/pass.h"

/* Turns each OpCopyMemory into a load and a store, so that a faulty source gives zero like any other read. Both
 * keep the copy's place in the original module. */
void split_copies(struct pass *pass);
