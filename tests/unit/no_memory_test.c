/* Fails each allocation of the public library's calls in turn, alone and with all that follow. A call must give what it
 * gives with memory to spare, or say that it has none, and must leak nothing. */
#include "base/hash.h"
#include "base/macros.h"
#include "toolchain.h"

#include <setjmp.h>
#include <spvsan/spvsan.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <stdio.h>

static struct {
    size_t count, first_failing, last_failing;
    long live;
} allocations;

static bool must_fail(void)
{
    allocations.count++;
    return allocations.first_failing <= allocations.count && allocations.count <= allocations.last_failing;
}

static void *counted(void *memory)
{
    allocations.live += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(strdup) __real_strdup, __wrap_strdup;
__typeof__(free) __real_free, __wrap_free;

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (must_fail())
        return NULL;
    allocations.live -= memory != NULL;
    return counted(__real_realloc(memory, size));
}

char *__wrap_strdup(const char *string)
{
    return must_fail() ? NULL : counted(__real_strdup(string));
}

void __wrap_free(void *memory)
{
    allocations.live -= memory != NULL;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

static const char shader_source[] =
    "#version 460\n"
    "#extension GL_EXT_buffer_reference : require\n"
    "#extension GL_NV_compute_shader_derivatives : require\n"
    "layout(local_size_x = 4, derivative_group_linearNV) in;\n"
    "layout(constant_id = 0) const int N = 4;\n"
    "layout(buffer_reference) buffer Node;\n"
    "layout(buffer_reference) buffer Node { Node next; uint value; };\n"
    "layout(binding = 0) buffer B { uint counts[]; } buffers[N];\n"
    "layout(binding = 1, r32f) uniform image2D image;\n"
    "layout(push_constant) uniform P { Node first; uint slot; ivec2 at[2]; };\n"
    "shared uint sums[4];\n"
    "void main() {\n"
    "    for (Node node = first; node.value != 0; node = node.next) sums[slot] += node.value / slot;\n"
    "    barrier();\n"
    "    atomicAdd(buffers[slot].counts[sums[1]], uint(dFdx(imageLoad(image, at[slot]).x)));\n"
    "}\n";

static struct module_words module;
static spvsan_shader *checked;
static void *saved_map;
static size_t saved_map_size;

static spvsan_instrument_params every_check(void)
{
    return (spvsan_instrument_params){module.words, module.count, .checks = SPVSAN_KINDS_ALL};
}

/* Without its derivative group, the shader has something to legalize. */
static int set_up(void **state)
{
    (void)state;
    module =
        compile_module(shader_source, "-g", "spirv-dis out.spv | grep -v 'Mode.*Derivative' | spirv-as -o out.spv -");
    spvsan_instrument_params params = every_check();
    return spvsan_instrument(&params, &checked, NULL) ||
           spvsan_site_map_save(checked, &saved_map, &saved_map_size, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    free(saved_map);
    spvsan_shader_destroy(checked);
    free(module.words);
    return 0;
}

/* ---- The calls: each returns a digest of its result, or 0 if it said that there is no memory ---- */

static spvsan_error error;

static bool succeeded(spvsan_status status, const void *result)
{
    assert_int_equal(result != NULL, status == SPVSAN_OK);
    if (status != SPVSAN_OK) {
        assert_int_equal(status, SPVSAN_ERROR_MEMORY);
        assert_non_null(strstr(error.message, "memory"));
    }
    return result;
}

static uint64_t instrument(void)
{
    spvsan_instrument_params params = every_check();
    spvsan_shader *shader;
    spvsan_status status = spvsan_instrument(&params, &shader, &error);
    if (!succeeded(status, shader))
        return 0;
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    uint64_t digest = hash_bytes(info->words, info->word_count * sizeof(uint32_t), info->gap_count);
    spvsan_shader_trim(shader);
    digest += spvsan_shader_get_info(shader)->site_count;
    spvsan_shader_destroy(shader);
    return digest;
}

static uint64_t legalize(void)
{
    spvsan_legalized *legal;
    spvsan_status status = spvsan_legalize(&(spvsan_legalize_params){module.words, module.count}, &legal, &error);
    if (!succeeded(status, legal))
        return 0;
    uint64_t digest =
        hash_bytes(legal->words, legal->word_count * sizeof(uint32_t), legal->instructions[0].location.line);
    spvsan_legalized_destroy(legal);
    return digest;
}

static uint64_t inspect(void)
{
    spvsan_reflection *found;
    spvsan_status status = spvsan_inspect(&(spvsan_inspect_params){module.words, module.count}, &found, &error);
    if (!succeeded(status, found))
        return 0;
    const uint32_t counts[] = {found->resource_count, found->push_constant_count, found->spec_constant_count,
                               found->atomic_count, found->atomics[0].location.line};
    spvsan_reflection_destroy(found);
    return hash_bytes(counts, sizeof counts, 0);
}

static uint64_t list_sites(void)
{
    spvsan_coverage *coverage;
    spvsan_status status = spvsan_shader_coverage(checked, &coverage, &error);
    if (!succeeded(status, coverage))
        return 0;
    uint64_t digest = coverage->gap_count;
    for (uint32_t i = 0; i < coverage->site_count; i++)
        digest = hash_bytes(&coverage->sites[i].location.line, sizeof(uint32_t), digest);
    spvsan_coverage_destroy(coverage);
    return digest;
}

static uint64_t load_and_save_map(void)
{
    spvsan_shader *shader;
    spvsan_status status = spvsan_site_map_load(saved_map, saved_map_size, &shader, &error);
    if (!succeeded(status, shader))
        return 0;
    void *bytes;
    size_t size;
    status = spvsan_site_map_save(shader, &bytes, &size, &error);
    uint64_t digest = succeeded(status, bytes) ? hash_bytes(bytes, size, 0) : 0;
    free(bytes);
    spvsan_shader_destroy(shader);
    return digest;
}

static uint64_t digest_of_report(spvsan_status status, spvsan_report *report)
{
    uint64_t digest = succeeded(status, report);
    for (spvsan_format format = SPVSAN_FORMAT_TEXT; digest && format <= SPVSAN_FORMAT_JSON; format++) {
        char *text = spvsan_report_format(report, format);
        digest = text ? hash_bytes(text, strlen(text), digest) : 0;
        free(text);
    }
    spvsan_report_destroy(report);
    return digest;
}

static const spvsan_report_context context = {"test", "vkCmdDispatch", 1, "commands", (const char *[]){"frame"}, 1};

static uint64_t report_each_site(void)
{
    const spvsan_shader_info *info = spvsan_shader_get_info(checked);
    uint64_t digest = 0;
    for (uint32_t site = 1; site <= info->site_count; site++) {
        spvsan_log_entry entry = {.record.key = site | 1U << SPVSAN_KEY_OPERANDS_SHIFT, info->id, .count = 1};
        spvsan_fault fault;
        if (!spvsan_fault_read(checked, &entry.record, &fault))
            continue;
        spvsan_report *report;
        spvsan_status status = spvsan_report_create(checked, &entry, &context, &report, &error);
        uint64_t part = digest_of_report(status, report);
        if (!part)
            return 0;
        digest += part;
    }
    return digest;
}

static uint64_t report_a_finding(void)
{
    spvsan_finding finding = {{SPVSAN_KIND_UNCHECKED, .word_offset = (uint32_t)module.count - 2},
                              "too odd",
                              .words = module.words,
                              module.count};
    spvsan_report *report;
    spvsan_status status = spvsan_report_from_finding(&finding, &context, &report, &error);
    return digest_of_report(status, report);
}

static uint64_t read_a_log(void)
{
    enum {
        CAPACITY = 32
    };
    struct {
        spvsan_log_header header;
        spvsan_log_bucket buckets[CAPACITY];
        spvsan_log_record records[CAPACITY];
    } log = {.header.record_count = CAPACITY};
    for (uint32_t i = 0; i < CAPACITY; i++) {
        log.buckets[i] = (spvsan_log_bucket){1 + i, 1, 1};
        log.records[i] = (spvsan_log_record){.bucket = i, .seal = i % 3 ? SPVSAN_RECORD_SEAL + i : 0};
    }
    spvsan_log_reader *reader;
    spvsan_status status = spvsan_log_reader_create(&log, CAPACITY, &reader, &error);
    if (!succeeded(status, reader))
        return 0;
    uint64_t shaders = 0;
    for (const spvsan_log_entry *entry; (entry = spvsan_log_next(reader));)
        shaders |= (uint64_t)1 << entry->shader_id;
    shaders = spvsan_log_overflowed(reader) ? 0 : shaders;
    spvsan_log_reader_destroy(reader);
    return shaders;
}

static bool end_change(spvsan_address_table *table, spvsan_status status)
{
    static uint64_t memory[1 << 18];
    size_t size = spvsan_address_table_wanted_size(table);
    assert_true(size <= sizeof memory);
    if (size)
        spvsan_address_table_move(table, memory, size);
    spvsan_address_table_recycle(table, 0, 0);
    return succeeded(status, status == SPVSAN_OK ? table : NULL);
}

static uint64_t keep_addresses(void)
{
    spvsan_address_table *table = spvsan_address_table_create(8);
    bool whole = table && end_change(table, SPVSAN_OK);
    for (uint64_t i = 0; whole && i < 60; i++) {
        spvsan_buffer buffer = {(i % 4 << 33) + 3000 * (i + 1), 100 + 700 * i};
        whole = end_change(table, spvsan_address_table_add(table, &buffer, &error)) &&
                (i % 3 || end_change(table, spvsan_address_table_remove(table, &buffer, &error)));
    }
    spvsan_nearest_buffer nearest;
    whole = whole && spvsan_address_table_nearest(table, 100000, &nearest);
    spvsan_address_table_destroy(table);
    return whole ? nearest.buffer.address : 0;
}

static void fail_each_allocation(void **state)
{
    uint64_t (*call)(void) = (uint64_t(*)(void)) * state;
    const long live = allocations.live;
    allocations.count = allocations.last_failing = 0;
    const uint64_t wanted = call();
    const size_t total = allocations.count;
    assert_int_not_equal(wanted, 0);

    size_t refused = 0;
    for (size_t run = 0; run < 2 * total; run++) {
        allocations.count = 0;
        allocations.first_failing = run / 2 + 1;
        allocations.last_failing = run % 2 ? SIZE_MAX : allocations.first_failing;
        uint64_t digest = call();
        if ((digest && digest != wanted) || allocations.live != live)
            fail_msg("when allocation %zu fails, %s", run / 2 + 1,
                     allocations.live != live ? "memory leaks" : "the result is another");
        refused += !digest;
    }
    allocations.last_failing = 0;
    printf("%zu allocations: %zu of %zu runs had no result\n", total, refused, 2 * total);
    assert_true(refused > 0);
}

#define SWEEP(call)                                                                                                    \
    {                                                                                                                  \
#call, fail_each_allocation, .initial_state = (void *)(call)                                                   \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SWEEP(instrument),       SWEEP(legalize),          SWEEP(inspect),
        SWEEP(list_sites),       SWEEP(load_and_save_map), SWEEP(report_each_site),
        SWEEP(report_a_finding), SWEEP(read_a_log),        SWEEP(keep_addresses),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
