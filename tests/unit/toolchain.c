#include "toolchain.h"

#include "base/hash.h"
#include "base/platform.h"
#include "base/text.h"
#include "report/wording.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <inttypes.h>

/* Modules are kept in the folder TEST_MODULES, where a cross build that cannot run the tools finds them. */
static struct module_words run_tool(const char *input_name, const char *input, const char *command)
{
    const char *root = platform_getenv("TEST_MODULES");
    struct text folder = {0}, module = {0}, text = {0};
    text_printf(&folder, "%s/" HASH_FORMAT, root ? root : "unit-modules",
                hash_bytes(input, strlen(input), hash_bytes(command, strlen(command), 0)));
    text_printf(&module, "%s.spv", folder.bytes);
    if (!platform_exists(module.bytes)) {
        text_printf(&folder, "-%" PRIu32, platform_process_id());
        assert_int_equal(platform_make_folder(folder.bytes), 0);
        text_printf(&text, "%s/%s", folder.bytes, input_name);
        assert_int_equal(platform_replace_file(text.bytes, input, strlen(input)), 0);
        text_clear(&text);
        text_printf(&text, "(cd '%s' && %s) && mv '%s/out.spv' '%s' && rm -r '%s'", folder.bytes, command, folder.bytes,
                    module.bytes, folder.bytes);
        assert_int_equal(system(text.bytes), 0);
    }
    void *bytes;
    size_t size = 0;
    assert_int_equal(platform_read_file(module.bytes, 1 << 26, &bytes, &size), 0);
    text_free(&folder);
    text_free(&module);
    text_free(&text);
    return (struct module_words){bytes, size / sizeof(uint32_t)};
}

struct module_words assemble_module(const char *assembly)
{
    return run_tool("in.spvasm", assembly, "spirv-as --target-env spv1.3 --preserve-numeric-ids in.spvasm -o out.spv");
}

struct module_words compile_module(const char *source, const char *flags, const char *then)
{
    struct text command = {0};
    text_printf(&command, "glslang --quiet -V %s test.comp -o out.spv && %s", flags, then ? then : "true");
    struct module_words module = run_tool("test.comp", source, text_string(&command));
    text_free(&command);
    return module;
}

struct examination {
    struct module_words module;
    void (*examine)(struct ir_module *module, void *data);
    void *data;
};

static void read_and_examine(struct arena *arena, void *data)
{
    const struct examination *job = data;
    job->examine(ir_read(arena, job->module.words, job->module.count), job->data);
}

void examine_assembly(const char *assembly, void (*examine)(struct ir_module *module, void *data), void *data)
{
    struct examination job = {assemble_module(assembly), examine, data};
    struct arena arena = {0};
    spvsan_error error = {0};
    arena_try(&arena, read_and_examine, &job, &error);
    assert_string_equal(error.message, "");
    arena_free(&arena);
    free(job.module.words);
}
