#include "sites/site.h"

#include <spvsan/instrument.h>
#include <stdlib.h>

const spvsan_shader_info *spvsan_shader_get_info(const spvsan_shader *shader)
{
    return &shader->info;
}

void spvsan_shader_trim(spvsan_shader *shader)
{
    free((void *)shader->info.words);
    shader->info.words = NULL;
    shader->info.word_count = 0;
}

void spvsan_shader_destroy(spvsan_shader *shader)
{
    if (!shader)
        return;
    spvsan_shader_trim(shader);
    free((void *)shader->info.gaps);
    free(shader->original);
    free(shader->sites);
    free(shader->resources);
    free(shader->strings);
    free(shader);
}
