/* What a driver that limits a shader's size is given. */
#include "toolchain.h"

#include "base/text.h"

#include <setjmp.h>
#include <spvsan/spvsan.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define RACE SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_RACE)

/* Once inlined, function fN has 2^N loads. */
static struct module_words compile(uint32_t invocations, const char *body)
{
    struct text source = {0};
    text_printf(&source,
                "#version 460\n#extension GL_EXT_control_flow_attributes : require\n"
                "layout(local_size_x = %u) in;\nlayout(constant_id = 0) const bool IS_ON = false;\n"
                "layout(binding = 0) buffer Data { uint data[]; };\nuint f0(uint x) { return data[x]; }\n",
                invocations);
    for (int level = 1; level <= 70; level++)
        text_printf(&source, "uint f%d(uint x) { return f%d(f%d(x)); }\n", level, level - 1, level - 1);
    text_printf(&source, "void main() { uint x = gl_LocalInvocationIndex; %s data[0] = x; }\n", body);
    struct module_words module = compile_module(text_string(&source), "--target-env vulkan1.2", NULL);
    text_free(&source);
    return module;
}

static spvsan_shader *instrument(struct module_words module, spvsan_instrument_params params)
{
    params.words = module.words;
    params.word_count = module.count;
    params.shader_id = 1;
    params.specialized = params.tracks_memory = params.has_command_details = true;
    spvsan_shader *shader;
    assert_int_equal(spvsan_instrument(&params, &shader, NULL), SPVSAN_OK);
    return shader;
}

static spvsan_shader *for_intel(struct module_words module, spvsan_instrument_params params)
{
    params.quirks = spvsan_driver_quirks(SPVSAN_DRIVER_INTEL_MESA);
    return instrument(module, params);
}

static spvsan_kinds omitted(struct module_words module, spvsan_instrument_params params)
{
    spvsan_shader *shader = for_intel(module, params);
    spvsan_kinds kinds = spvsan_shader_get_info(shader)->omitted_checks;
    spvsan_shader_destroy(shader);
    return kinds;
}

/* The code is what any driver gets without the omitted kinds, each of which is named, and none of which would fit. */
static void only_what_does_not_fit_is_omitted(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        spvsan_kinds kept, lost;
    } sizes[] = {
        {"x = f4(x);", SPVSAN_KINDS_ALL},
        {"if (IS_ON) x = f70(x);", SPVSAN_KINDS_ALL},
        {"x = f9(x);", SPVSAN_KINDS_DEFAULT | SPVSAN_KIND_BIT(SPVSAN_KIND_NON_FINITE), RACE},
        {"x = f70(x);", SPVSAN_KIND_BIT(SPVSAN_KIND_TEXEL_BOUNDS), SPVSAN_KIND_BIT(SPVSAN_KIND_BUFFER_BOUNDS)},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct module_words module = compile(64, sizes[i].body);
        spvsan_shader *limited = for_intel(module, (spvsan_instrument_params){.checks = SPVSAN_KINDS_ALL});
        const spvsan_shader_info *info = spvsan_shader_get_info(limited);
        assert_int_equal(info->omitted_checks & (sizes[i].kept | sizes[i].lost), sizes[i].lost);

        spvsan_kinds kept = SPVSAN_KINDS_ALL & ~info->omitted_checks;
        spvsan_shader *plain = instrument(module, (spvsan_instrument_params){.checks = kept});
        assert_int_equal(info->word_count, spvsan_shader_get_info(plain)->word_count);
        assert_memory_equal(info->words, spvsan_shader_get_info(plain)->words, info->word_count * sizeof(uint32_t));

        uint32_t gap = 0;
        for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++) {
            if (kept & SPVSAN_KIND_BIT(kind))
                continue;
            assert_true(gap < info->gap_count && !info->gaps[gap].blind_spot);
            assert_non_null(strstr(info->gaps[gap++].reason, spvsan_kind_name(kind)));
            assert_true(omitted(module, (spvsan_instrument_params){.checks = kept | SPVSAN_KIND_BIT(kind)}));
        }
        assert_int_equal(gap, info->gap_count);
        spvsan_shader_destroy(plain);
        spvsan_shader_destroy(limited);
        free(module.words);
    }
}

static void half_as_much_fits_at_32_lanes(void **state)
{
    (void)state;
    struct module_words small = compile(64, "x = f7(x);"), large = compile(1024, "x = f7(x);");
    const spvsan_kinds checks = SPVSAN_KINDS_DEFAULT | RACE;
    assert_int_equal(omitted(small, (spvsan_instrument_params){.checks = checks}), 0);
    assert_int_equal(omitted(small, (spvsan_instrument_params){.checks = checks, .subgroup_size = 32}), RACE);
    assert_int_equal(
        omitted(small, (spvsan_instrument_params){.checks = checks, .pipeline = SPVSAN_PIPELINE_LARGEST_SUBGROUPS}),
        RACE);
    assert_int_equal(omitted(large, (spvsan_instrument_params){.checks = checks}), RACE);
    assert_int_equal(omitted(large, (spvsan_instrument_params){.checks = checks, .subgroup_size = 16}), 0);
    free(small.words);
    free(large.words);
}

/* One letter for each loop of the shader's own: U for Unroll, D for DontUnroll. */
static void expect_hints(const char *body, const char *wanted)
{
    struct module_words module = compile(64, body);
    spvsan_shader *shader = for_intel(module, (spvsan_instrument_params){0});
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    assert_int_equal(info->omitted_checks, 0);
    struct text hints = {0};
    for (const uint32_t *inst = info->words + IR_HEADER_WORDS; inst < info->words + info->word_count;
         inst += *inst >> SpvWordCountShift) {
        if ((*inst & SpvOpCodeMask) == SpvOpLoopMerge && inst[1] < module.words[3])
            text_printf(&hints, "%c", "-UD?"[inst[3] & (SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask)]);
    }
    assert_string_equal(text_string(&hints), wanted);
    text_free(&hints);
    spvsan_shader_destroy(shader);
    free(module.words);
}

#define UNROLLED(counter, count) "[[unroll]] for (uint " #counter " = 0; " #counter " < " #count "; " #counter "++) "

static void loops_stay_rolled_before_a_check_is_omitted(void **state)
{
    (void)state;
    expect_hints(UNROLLED(i, 8) UNROLLED(j, 8) "x = f2(x);", "UU");
    expect_hints(UNROLLED(i, 256) UNROLLED(j, 8) "x = f2(x);", "DU");
    expect_hints(UNROLLED(i, 4) "x = f2(x);" UNROLLED(i, 256) "x = f5(x);", "UD");
    expect_hints("for (uint i = 0; i < 32; i++) x = f8(x); for (uint i = 0; i < 33; i++) x = f8(x);", "D-");
    expect_hints("uint n = data[1];" UNROLLED(i, n) "x = f0(x);", "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_does_not_fit_is_omitted),
        cmocka_unit_test(half_as_much_fits_at_32_lanes),
        cmocka_unit_test(loops_stay_rolled_before_a_check_is_omitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
