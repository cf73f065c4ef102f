#include "layer/output/settings.h"

#include <inttypes.h>
#include <string.h>

static void add_value(struct text *text, const VkLayerSettingEXT *setting, uint32_t index)
{
    const void *values = setting->pValues;
    switch (setting->type) {
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
        text_add(text, ((const VkBool32 *)values)[index] ? "true" : "false");
        break;
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
        text_printf(text, "%" PRId32, ((const int32_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
        text_printf(text, "%" PRId64, ((const int64_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_UINT32_EXT:
        text_printf(text, "%" PRIu32, ((const uint32_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        text_printf(text, "%" PRIu64, ((const uint64_t *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_FLOAT32_EXT:
        text_printf(text, "%.0f", ((const float *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_FLOAT64_EXT:
        text_printf(text, "%.0f", ((const double *)values)[index]);
        break;
    case VK_LAYER_SETTING_TYPE_STRING_EXT:
        text_add(text, ((const char *const *)values)[index]);
        break;
    default:
        break;
    }
}

static void apply(struct settings *settings, const VkLayerSettingEXT *setting, struct text *problems)
{
    struct text value = {0};
    for (uint32_t i = 0; i < setting->valueCount; i++) {
        text_add(&value, i ? "," : "");
        add_value(&value, setting, i);
    }
    settings_offer(settings, setting->pSettingName, text_string(&value), "VK_EXT_layer_settings", problems);
    problems->failed |= value.failed;
    text_free(&value);
}

void settings_load_for_instance(struct settings *settings, const VkInstanceCreateInfo *info, struct text *problems)
{
    uint32_t seen = 0; /* The first mention of a setting counts. */
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        if (link->sType != VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT)
            continue;
        const VkLayerSettingsCreateInfoEXT *list = (const VkLayerSettingsCreateInfoEXT *)link;
        for (uint32_t i = 0; i < list->settingCount; i++) {
            const VkLayerSettingEXT *setting = &list->pSettings[i];
            enum setting known = 0;
            if (strcmp(setting->pLayerName, LAYER_NAME) != 0)
                continue;
            uint32_t bit = setting_find(setting->pSettingName, &known, NULL) == SPVSAN_OK ? 1U << known : 0;
            if (!(seen & bit))
                apply(settings, setting, problems);
            seen |= bit;
        }
    }
    settings_load(settings, problems);
}
