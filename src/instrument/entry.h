/* Entry points: choosing one, and giving each a start and an end of spvsan's own. */
#pragma once

#include "instrument/core/pass.h"

/* Removes the entry points that the parameters do not ask for. */
void entry_select(struct pass *pass);

/* Makes each entry point a new function that prepares the checks, calls the old one, and writes the log. */
void entry_wrap(struct pass *pass);
