/* The command line of a file of cases, and what a case tells the runner. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    STATUS_USAGE = 2,
    STATUS_FAILED = 3,
    STATUS_UNSUPPORTED = 77,
};

static const struct test_case *cases[512];
static size_t case_count;
const char *shader_folder;

#define PRINT_LINE(stream, prefix, format)                                                                             \
    do {                                                                                                               \
        char text[1024];                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(text, sizeof(text), format, arguments);                                                              \
        va_end(arguments);                                                                                             \
        fprintf(stream, prefix "%s\n", text);                                                                          \
    } while (0)

void fail(const char *format, ...)
{
    PRINT_LINE(stderr, "FAILED: ", format);
    _exit(STATUS_FAILED);
}

void unsupported(const char *format, ...)
{
    PRINT_LINE(stderr, "unsupported: ", format);
    _exit(STATUS_UNSUPPORTED);
}

void expect_report(const char *format, ...)
{
    PRINT_LINE(stdout, "case: report ", format);
}

void faults_are(const char *format, ...)
{
    PRINT_LINE(stdout, "case: faults ", format);
}

void expect_stderr(const char *format, ...)
{
    PRINT_LINE(stdout, "case: stderr ", format);
}

void expect_status(int status)
{
    printf("case: status %d\n", status);
}

static void note_verified(void)
{
    static _Atomic bool noted;
    if (!noted)
        puts("case: verified output");
    noted = true;
}

void check_result(VkResult result, const char *call, const char *file, int line)
{
    if (result != VK_SUCCESS)
        fail("%s:%d: %s returned %d", file, line, call, result);
}

void expect_true(bool holds, const char *condition, const char *file, int line)
{
    if (!holds)
        fail("%s:%d: expected %s", file, line, condition);
    note_verified();
}

void expect_words(const void *memory, const uint32_t *wanted, size_t count, const char *file, int line)
{
    const uint32_t *words = memory;
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        if (words[i] != wanted[i] && wrong++ < 16)
            fprintf(stderr, "word %zu is %u (%#x), not %u (%#x)\n", i, words[i], words[i], wanted[i], wanted[i]);
    if (wrong)
        fail("%s:%d: %zu of %zu words are wrong", file, line, wrong, count);
    note_verified();
}

void register_case(const struct test_case *test)
{
    if (case_count == COUNT_OF(cases))
        fail("too many cases in one file");
    cases[case_count++] = test;
}

static void print_text(const char *name, const char *text)
{
    printf("\"%s\": \"", name);
    for (; text && *text; text++)
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    printf("\", ");
}

static void print_as_json(const struct test_case *test)
{
    printf("{");
    print_text("name", test->name);
    print_text("builds", test->builds);
    print_text("options", test->options);
    print_text("environment", test->environment);
    print_text("breaks", test->breaks);
    printf("\"real_gpu_only\": %d, ", test->real_gpu_only);
    printf("\"trap\": %d, \"no_validation\": %d, \"invalid_spirv\": %d, \"lavapipe_only\": %d, \"heaps_driver\": %d}\n",
           test->trap, test->no_validation, test->invalid_spirv, test->lavapipe_only, test->heaps_driver);
}

static void run_twin(const struct test_case *test, bool faulty)
{
    if (test->no_device) {
        test->run(&(struct gpu){.test = test, .faulty = faulty});
        return;
    }
    struct gpu *g = open_gpu(test, faulty);
    test->run(g);
    close_gpu(g);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0); /* A case may end without cleaning up, and Windows has no line buffering. */
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < case_count; i++)
            print_as_json(cases[i]);
        return 0;
    }
    for (size_t i = 0; argc == 4 && i < case_count; i++) {
        if (strcmp(cases[i]->name, argv[1]) == 0) {
            shader_folder = argv[3];
            run_twin(cases[i], strcmp(argv[2], "faulty") == 0);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s --list | CASE clean|faulty SHADER_FOLDER\n", argv[0]);
    return STATUS_USAGE;
}
