/* The reader of vk_layer_settings.txt. */
#include "fuzz.h"

#include "report/settings.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *contents = as_text(data, size);
    struct settings settings;
    struct text problems = {0};
    settings_init(&settings);
    settings_parse_file(&settings, contents, "vk_layer_settings.txt", &problems);
    free(contents);

    REQUIRE(settings.checks && settings.loop_limit_ms <= MAX_LOOP_LIMIT_MS);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        touch(settings.values[setting]);
    settings_free(&settings);
    text_free(&problems);
    return 0;
}
