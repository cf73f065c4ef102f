#include "report/message.h"

#include <string.h>

/* A command that became part of core Vulkan has its rules under the name without the suffix. */
static size_t core_name_length(const char *command)
{
    static const char *const promoted[] = {"vkCmdDispatchBase", "vkCmdDrawIndirectCount",
                                           "vkCmdDrawIndexedIndirectCount"};
    for (size_t i = 0; i < COUNT_OF(promoted); i++) {
        if (strncmp(command, promoted[i], strlen(promoted[i])) == 0)
            return strlen(promoted[i]);
    }
    return strlen(command);
}

void add_vuid(struct text *text, const char *vuid, const char *command)
{
    const char *star = vuid ? strchr(vuid, '*') : NULL;
    if (vuid && !star)
        text_add(text, vuid);
    else if (star && command)
        text_printf(text, "%.*s%.*s%s", (int)(star - vuid), vuid, (int)core_name_length(command), command, star + 1);
}
