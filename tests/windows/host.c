/* A host of spvsan.dll: prints the number of sites in the module on its standard input. */
#include <fcntl.h>
#include <io.h>
#include <spvsan/spvsan.h>
#include <stdio.h>

int main(void)
{
    static uint32_t words[1 << 16];
    _setmode(0, _O_BINARY);
    spvsan_instrument_params params = {words, fread(words, sizeof *words, sizeof words / sizeof *words, stdin)};
    spvsan_shader *shader;
    spvsan_error error;
    if (spvsan_instrument(&params, &shader, &error) != SPVSAN_OK) {
        puts(error.message);
        return 1;
    }
    printf("%u sites\n", (unsigned)spvsan_shader_get_info(shader)->site_count);
    spvsan_shader_destroy(shader);
    return 0;
}
