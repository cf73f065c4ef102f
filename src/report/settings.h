/* What the user can choose. One table serves the command's options, the environment and the settings file. */
#ifndef REPORT_SETTINGS_H
#define REPORT_SETTINGS_H

#include <spvsan/common.h>

struct settings {
    spvsan_kinds checks; /* The defaults, with `enable` and then `disable` applied. Never 0. */
    bool strict;
    bool legalize;
    uint32_t loop_limit_ms;
};

#endif
