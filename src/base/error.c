#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

spvsan_status error_set(spvsan_error *error, spvsan_status status, const char *format, ...)
{
    if (!error)
        return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}
