/* The offline calls of the public library, on damaged input and on several threads. */
#include "base/hash.h"
#include "base/macros.h"
#include "base/platform.h"
#include "toolchain.h"

#include <setjmp.h>
#include <spvsan/spvsan.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char shader_source[] =
    "#version 450\n"
    "#extension GL_NV_compute_shader_derivatives : require\n"
    "layout(local_size_x = 4, derivative_group_linearNV) in;\n"
    "layout(constant_id = 0) const int N = 4;\n"
    "layout(binding = 0) buffer B { uint counts[]; } buffers[N];\n"
    "layout(binding = 1) uniform sampler2D image;\n"
    "layout(push_constant) uniform P { uint slot; vec2 at[2]; };\n"
    "float slope() { return dFdx(texture(image, at[slot]).x); }\n"
    "void main() { atomicAdd(buffers[slot].counts[gl_LocalInvocationIndex], uint(slope()) / slot); }\n";

/* Without its derivative group, so that it has something to legalize. */
static int compile(void **state)
{
    static struct module_words module;
    module =
        compile_module(shader_source, "-g", "spirv-dis out.spv | grep -v 'Mode.*Derivative' | spirv-as -o out.spv -");
    *state = &module;
    return 0;
}

static int free_module(void **state)
{
    free(((struct module_words *)*state)->words);
    return 0;
}

struct saved_map {
    void *bytes;
    size_t size;
};

static struct saved_map save_map(const struct module_words *module)
{
    spvsan_shader *shader;
    struct saved_map map = {0};
    if (spvsan_instrument(&(spvsan_instrument_params){module->words, module->count}, &shader, NULL) == SPVSAN_OK)
        spvsan_site_map_save(shader, &map.bytes, &map.size, NULL);
    spvsan_shader_destroy(shader);
    return map;
}

static void a_loaded_map_saves_the_same_bytes(void **state)
{
    struct saved_map map = save_map(*state);
    struct saved_map again;
    spvsan_shader *loaded;
    assert_int_equal(spvsan_site_map_load(map.bytes, map.size, &loaded, NULL), SPVSAN_OK);
    assert_true(spvsan_shader_get_info(loaded)->site_count > 2);
    assert_int_equal(spvsan_site_map_save(loaded, &again.bytes, &again.size, NULL), SPVSAN_OK);
    assert_int_equal(again.size, map.size);
    assert_memory_equal(again.bytes, map.bytes, map.size);
    spvsan_shader_destroy(loaded);
    free(map.bytes);
    free(again.bytes);
}

static void any_damage_to_a_map_is_noticed(void **state)
{
    struct saved_map map = save_map(*state);
    char *bytes = map.bytes;
    spvsan_shader *loaded;
    for (size_t i = 0; i < map.size; i++) {
        assert_int_not_equal(spvsan_site_map_load(bytes, i, &loaded, NULL), SPVSAN_OK);
        bytes[i] ^= 1 << i % 7;
        assert_int_not_equal(spvsan_site_map_load(bytes, map.size, &loaded, NULL), SPVSAN_OK);
        assert_null(loaded);
        bytes[i] ^= 1 << i % 7;
    }
    free(bytes);
}

static void use_every_site(const spvsan_shader *shader)
{
    spvsan_coverage *coverage;
    if (spvsan_shader_coverage(shader, &coverage, NULL) != SPVSAN_OK)
        return;
    spvsan_coverage_destroy(coverage);
    for (uint32_t site = 0; site < 16; site++) {
        spvsan_log_entry entry = {.record.key = (site + 1) | 1U << SPVSAN_KEY_OPERANDS_SHIFT,
                                  .shader_id = spvsan_shader_get_info(shader)->id,
                                  .count = 1};
        spvsan_report *report;
        if (spvsan_report_create(shader, &entry, NULL, &report, NULL) == SPVSAN_OK)
            assert_non_null(report->message);
        spvsan_report_destroy(report);
    }
}

static void a_wrong_map_with_a_right_checksum_is_safe_to_use(void **state)
{
    struct saved_map map = save_map(*state);
    unsigned char *bytes = map.bytes;
    size_t hashed = map.size - sizeof(uint64_t);
    size_t refused = 0;
    for (size_t i = 0; bytes && i < hashed; i += 3) {
        bytes[i] ^= 0x81;
        uint64_t hash = hash_bytes(bytes, hashed, 0);
        memcpy(bytes + hashed, &hash, sizeof hash);
        spvsan_shader *loaded;
        if (spvsan_site_map_load(bytes, map.size, &loaded, NULL) == SPVSAN_OK)
            use_every_site(loaded);
        refused += !loaded;
        spvsan_shader_destroy(loaded);
        bytes[i] ^= 0x81;
    }
    assert_true(refused >= 10 && refused <= hashed / 6);
    free(bytes);
}

/* A hash of what the calls give; 0 if one of them refuses the module. */
static uint64_t legalize_and_inspect(const struct module_words *module)
{
    spvsan_legalized *legal;
    spvsan_reflection *reflection;
    spvsan_legalize(&(spvsan_legalize_params){module->words, module->count}, &legal, NULL);
    spvsan_inspect(&(spvsan_inspect_params){module->words, module->count}, &reflection, NULL);
    uint64_t hash = 0;
    if (legal && reflection)
        hash = hash_bytes(legal->words, legal->word_count * sizeof *legal->words, reflection->resource_count);
    spvsan_legalized_destroy(legal);
    spvsan_reflection_destroy(reflection);
    return hash;
}

static void damaged_modules_are_answered(void **state)
{
    struct module_words *module = *state;
    size_t accepted = 0;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        uint64_t random = hash_bytes(&seed, sizeof seed, 0);
        uint32_t *word = &module->words[random % module->count];
        uint32_t original = *word;
        /* Another id or opcode gets further than noise would. */
        *word = (original & 0xFFFF0000) | (uint32_t)(random >> 32) % (seed % 2 ? module->words[3] : 400);
        accepted += legalize_and_inspect(module) != 0;
        *word = original;
    }
    assert_true(accepted >= 400 && accepted <= 3900);
}

static void finding_changes_nothing_and_parses_only_a_suspect(void **state)
{
    const struct module_words *module = *state;
    spvsan_legalize_params params = {module->words, module->count, "main", SPVSAN_STAGE_COMPUTE, .find_only = true};
    spvsan_legalized *found;
    assert_int_equal(spvsan_legalize(&params, &found, NULL), SPVSAN_OK);
    assert_null(found->words);
    assert_int_equal(found->instruction_count, 2);
    assert_string_equal(found->instructions[1].location.opcode, "OpDPdx");
    assert_string_equal(found->instructions[1].location.function, "slope");
    assert_int_equal(found->instructions[1].location.line, 8);
    spvsan_legalized_destroy(found);

    /* Only parsing would show that there is no such entry point. */
    params.stage = SPVSAN_STAGE_FRAGMENT;
    assert_int_equal(spvsan_legalize(&params, &found, NULL), SPVSAN_OK);
    assert_int_equal(found->instruction_count, 0);
    spvsan_legalized_destroy(found);
    params.stage = SPVSAN_STAGE_VERTEX;
    assert_int_equal(spvsan_legalize(&params, &found, NULL), SPVSAN_ERROR_ARGUMENT);
}

struct worker {
    struct thread thread;
    const struct module_words *module;
    uint64_t hash;
};

static void *work(void *data)
{
    struct worker *worker = data;
    for (int round = 0; round < 20; round++) {
        struct saved_map map = save_map(worker->module);
        worker->hash = hash_bytes(map.bytes, map.size, worker->hash + legalize_and_inspect(worker->module));
        free(map.bytes);
    }
    return NULL;
}

static void threads_get_the_same_results(void **state)
{
    struct worker alone = {.module = *state};
    struct worker workers[8];
    work(&alone);
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = (struct worker){.module = *state};
        assert_int_equal(thread_start(&workers[i].thread, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        thread_join(&workers[i].thread);
        assert_int_equal(workers[i].hash, alone.hash);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_map_saves_the_same_bytes),
        cmocka_unit_test(any_damage_to_a_map_is_noticed),
        cmocka_unit_test(a_wrong_map_with_a_right_checksum_is_safe_to_use),
        cmocka_unit_test(damaged_modules_are_answered),
        cmocka_unit_test(finding_changes_nothing_and_parses_only_a_suspect),
        cmocka_unit_test(threads_get_the_same_results),
    };
    return cmocka_run_group_tests(tests, compile, free_module);
}
