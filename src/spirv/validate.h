/* Finds the commonest mistakes of a pass. It is for test builds: a malformed input can fail it too. */
#ifndef SPIRV_VALIDATE_H
#define SPIRV_VALIDATE_H

#include "spirv/ir.h"

/* Fails the attempt with a message that names `pass` and the first instruction that is wrong. */
void ir_validate(struct ir_module *module, const char *pass);

#endif
