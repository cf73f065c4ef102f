#pragma once

#include "base/macros.h"

#include <spvsan/common.h>

/* Fills `error`, which may be NULL, and returns `status`. */
spvsan_status error_set(spvsan_error *error, spvsan_status status, const char *format, ...) PRINTF_LIKE(3, 4);
