/* findings MODULE.spv STEP...: tells a reporter what a layer might. A step that is no keyword is a printf line. */
#include "base/platform.h"
#include "layer/output/reporter.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *words = NULL;
    size_t size = 0;
    if (argc < 2 || platform_read_file(argv[1], SIZE_MAX, &words, &size) != 0)
        return 2;
    spvsan_instrument_params shader = {words, size / sizeof(uint32_t), .stage = SPVSAN_STAGE_COMPUTE};
    struct reporter *reporter = reporter_create(&(VkInstanceCreateInfo){0});
    reporter_count_commands(reporter, 1, 0);
    for (char **step = argv + 2; *step; step++) {
        spvsan_finding line = {{SPVSAN_KIND_PRINTF}, *step, .words = shader.words, .word_count = shader.word_count};
        if (strcmp(*step, "refuse") == 0)
            reporter_shader_unchecked(reporter, &shader, NULL, "it is too odd");
        else if (strcmp(*step, "blind") == 0)
            reporter_blind_spot(reporter, "one thing is not seen");
        else if (strcmp(*step, "drop") == 0)
            reporter_count_dropped_lines(reporter, 3);
        else
            reporter_finding(reporter, &line, 0, NULL);
    }
    reporter_destroy(reporter);
    free(words);
    return 0;
}
