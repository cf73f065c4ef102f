/* Mesa's Intel compiler inlines every call, and one of its passes keeps a virtual register's number in 16 bits. Past
 * 65,535 of them it crashes, or overwrites the wrong register. So for that driver, their count is estimated. */
#pragma once

#include "instrument/core/pass.h"

/* Before the first check, while the loops are as they were read. */
void code_size_note_flow(struct pass *pass);
/* After the last change. Forbids the unrolling of as few loops as will make the module fit. False if none would. */
bool code_size_fit(struct pass *pass);
