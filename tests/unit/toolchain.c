#include "toolchain.h"

#include "base/platform.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct module_words run_tool(const char *input_name, const char *input, const char *command)
{
    char folder[] = "/tmp/spvsan-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct text text = {0};
    text_printf(&text, "%s/%s", folder, input_name);
    assert_int_equal(platform_replace_file(text_string(&text), input, strlen(input)), 0);

    text_clear(&text);
    text_printf(&text, "cd %s && %s", folder, command);
    int status = system(text_string(&text));
    text_clear(&text);
    text_printf(&text, "%s/out.spv", folder);
    void *bytes;
    size_t size = 0;
    int failure = platform_read_file(text_string(&text), 1 << 26, &bytes, &size);

    text_clear(&text);
    text_printf(&text, "rm -r %s", folder);
    assert_int_equal(system(text_string(&text)), 0);
    text_free(&text);
    assert_true(status == 0 && failure == 0);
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
