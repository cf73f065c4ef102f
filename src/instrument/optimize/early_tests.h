/* A fragment shader with stores runs even where the depth test fails, unless it asks for early tests. */
#pragma once

#include "instrument/core/pass.h"

/* Asks for early fragment tests where the shader had them before it gained the log's stores. */
void keep_early_tests(struct pass *pass);

/* Sets `is_repeatable`. After every check, and before the routine that writes the log is added. */
void note_effects(struct pass *pass);
