#pragma once

#include "instrument/core/pass.h"

/* Declares Int8, Int16 or Float16 where a module only stores such a type, but the checks must do more with it. Fails
 * if the device cannot. It comes after root_plan() and before any check. */
void allow_small_types(struct pass *pass);
