/* The loader of site maps, and reports from what it accepts. */
#include "fuzz.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* With a wrong checksum, nothing else would be read. */
    char *bytes = as_text(data, size);
    struct dice dice = {0};
    if (size >= sizeof dice.state) {
        dice.state = hash_bytes(bytes, size - sizeof dice.state, 0);
        memcpy(bytes + size - sizeof dice.state, &dice.state, sizeof dice.state);
    }
    spvsan_shader *shader;
    spvsan_error error;
    bool is_loaded = accepted(spvsan_site_map_load(bytes, size, &shader, &error), &error);
    free(bytes);
    if (is_loaded)
        decode_sites(shader, &dice);
    spvsan_shader_destroy(shader);
    return 0;
}
