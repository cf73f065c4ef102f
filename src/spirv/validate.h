/* Finds the commonest mistakes of a pass. It is for test builds: a malformed input can fail it too. */
#pragma once

#include "spirv/ir.h"

/* Kept between the calls for one module. Starts as all zeros. */
struct ir_validation {
    ARRAY(const struct scope *) scopes; /* By id: where it was defined; NULL if it has not been yet. */
};

/* Does nothing if no id has been added since the last call. Otherwise fails the attempt with a message that names `pass` and the first instruction that is wrong. */
void ir_validate(struct ir_module *module, struct ir_validation *memory, const char *pass);
