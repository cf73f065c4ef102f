#include <spvsan/spvsan.h>

const char *spvsan_version(void)
{
    return SPVSAN_VERSION;
}
