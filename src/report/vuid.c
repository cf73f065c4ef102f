#include "report/message.h"

#include <string.h>

const char *vuid_of_kind(spvsan_kind kind)
{
    static const char *const vuids[SPVSAN_KIND_COUNT] = {
        [SPVSAN_KIND_DESCRIPTOR_INDEX] = "VUID-*-None-10068",
        [SPVSAN_KIND_DESCRIPTOR_UNWRITTEN] = "VUID-*-None-08114",
        [SPVSAN_KIND_DESCRIPTOR_DESTROYED] = "VUID-*-None-08114",
        [SPVSAN_KIND_ADDRESS_BOUNDS] = "VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819",
        [SPVSAN_KIND_ADDRESS_FREED] = "VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819",
        [SPVSAN_KIND_ADDRESS_ALIGNMENT] = "VUID-RuntimeSpirv-PhysicalStorageBuffer64-06315",
        [SPVSAN_KIND_ENDLESS_LOOP] = "VUID-*-None-07288",
        [SPVSAN_KIND_VERTEX_FETCH] = "VUID-*-None-02721",
    };
    return (unsigned)kind < SPVSAN_KIND_COUNT ? vuids[kind] : NULL;
}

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
