/* The reader, the writer and the disassembler. */
#include "base/text.h"
#include "spirv/disassemble.h"
#include "toolchain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Every form of operand, spelt as the disassembler spells it. */
static const char sampler[] = "OpCapability Shader\n"
                              "%1 = OpExtInstImport \"GLSL.std.450\"\n"
                              "OpMemoryModel Logical GLSL450\n"
                              "OpEntryPoint GLCompute %2 \"main\"\n"
                              "OpExecutionMode %2 LocalSize 8 1 1\n"
                              "%3 = OpString \"a \\\"quoted\\\" \\\\ \xC3\xA9\"\n"
                              "OpName %17 \"scale.x\"\n"
                              "OpDecorate %17 FPFastMathMode NotNaN|NSZ\n"
                              "OpDecorate %17 FPMaxErrorDecorationINTEL 2.5\n"
                              "%4 = OpTypeVoid\n"
                              "%5 = OpTypeFunction %4\n"
                              "%6 = OpTypeInt 64 1\n"
                              "%7 = OpTypeInt 8 1\n"
                              "%8 = OpTypeInt 64 0\n"
                              "%9 = OpTypeFloat 32\n"
                              "%10 = OpTypeFloat 64\n"
                              "%11 = OpTypeFloat 16\n"
                              "%12 = OpTypeFloat 16 BFloat16KHR\n"
                              "%13 = OpTypePointer Function %9\n"
                              "%14 = OpConstant %6 -9223372036854775808\n"
                              "%15 = OpConstant %7 -3\n"
                              "%16 = OpConstant %8 18446744073709551615\n"
                              "%17 = OpConstant %9 0.1\n"
                              "%18 = OpConstant %9 -0\n"
                              "%19 = OpConstant %9 -0x1p+128\n"
                              "%20 = OpConstant %9 0x1.8p+128\n"
                              "%21 = OpConstant %9 0x1.8p-148\n"
                              "%22 = OpConstant %10 3.141592653589793\n"
                              "%23 = OpConstant %11 -1.5\n"
                              "%24 = OpConstant %12 384\n"
                              "%25 = OpSpecConstantOp %6 IAdd %14 %14\n"
                              "%2 = OpFunction %4 None %5\n"
                              "%26 = OpLabel\n"
                              "%27 = OpVariable %13 Function\n"
                              "%28 = OpExtInst %9 %1 FMax %17 %18\n"
                              "OpStore %27 %28 Volatile|Aligned 4\n"
                              "OpSelectionMerge %29 None\n"
                              "OpSwitch %14 %29 -5000000000 %29 7 %29\n"
                              "%29 = OpLabel\n"
                              "OpReturn\n"
                              "OpFunctionEnd\n";

struct trip {
    struct module_words input;
    enum ir_id_style style;
    struct module_words output;
    struct text text;
    spvsan_error error;
};

static void read_print_and_write(struct arena *arena, void *data)
{
    struct trip *trip = data;
    const struct ir_module *module = ir_read(arena, trip->input.words, trip->input.count);
    for (const struct ir_inst *inst = module->markers; inst; inst = inst->next) {
        if (inst->offset)
            text_printf(&trip->text, "%s\n", ir_disassemble(module, inst, trip->style));
    }
    trip->output.words = ir_write(module, &trip->output.count);
}

static spvsan_status travel(struct trip *trip)
{
    struct arena arena = {0};
    spvsan_status status = arena_try(&arena, read_print_and_write, trip, &trip->error);
    arena_free(&arena);
    return status;
}

static void free_trip(struct trip *trip)
{
    free(trip->output.words);
    text_free(&trip->text);
}

static int assemble_sampler(void **state)
{
    static struct module_words module;
    module = assemble_module(sampler);
    *state = &module;
    return 0;
}

static int free_sampler(void **state)
{
    free(((struct module_words *)*state)->words);
    return 0;
}

static void assert_same_words(struct module_words left, struct module_words right)
{
    assert_int_equal(left.count, right.count);
    assert_memory_equal(left.words, right.words, left.count * sizeof *left.words);
}

static void prints_what_was_assembled(void **state)
{
    struct trip trip = {*(struct module_words *)*state, IR_IDS_RAW};
    assert_int_equal(travel(&trip), SPVSAN_OK);
    assert_string_equal(text_string(&trip.text), sampler);
    free_trip(&trip);
}

static void prints_friendly_names(void **state)
{
    struct trip trip = {*(struct module_words *)*state, IR_IDS_FRIENDLY};
    assert_int_equal(travel(&trip), SPVSAN_OK);
    assert_non_null(strstr(text_string(&trip.text), "%27 = OpVariable %_ptr_Function_float Function\n"
                                                    "%28 = OpExtInst %float %1 FMax %scale_x %float_n0\n"));
    free_trip(&trip);
}

static void writes_back_either_byte_order(void **state)
{
    struct module_words original = *(struct module_words *)*state;
    uint32_t swapped[512];
    for (size_t i = 0; i < original.count; i++)
        swapped[i] = __builtin_bswap32(original.words[i]);
    struct trip trips[] = {{original}, {{swapped, original.count}}};
    for (size_t i = 0; i < COUNT_OF(trips); i++) {
        assert_int_equal(travel(&trips[i]), SPVSAN_OK);
        assert_same_words(trips[i].output, original);
        assert_string_equal(text_string(&trips[i].text), sampler);
        free_trip(&trips[i]);
    }
}

static void writes_back_every_version(void **state)
{
    (void)state;
    for (char flags[] = "-gVS --target-env spirv1.0", *minor = strchr(flags, '0'); *minor <= '6'; ++*minor) {
        struct trip trip = {compile_module("#version 450\nlayout(binding = 0) buffer B { float v[]; };\n"
                                           "void main() { for (int i = 0; i < 4; i++) v[i] = sin(v[i]); }",
                                           flags, NULL)};
        assert_int_equal(trip.input.words[1], IR_VERSION(1, *minor - '0'));
        assert_int_equal(travel(&trip), SPVSAN_OK);
        assert_same_words(trip.output, trip.input);
        assert_non_null(strstr(text_string(&trip.text), " DebugLine "));
        free(trip.input.words);
        free_trip(&trip);
    }
}

static uint32_t offset_of(struct module_words module, SpvOp op)
{
    uint32_t offset = IR_HEADER_WORDS;
    while ((module.words[offset] & SpvOpCodeMask) != op)
        offset += module.words[offset] >> SpvWordCountShift;
    return offset;
}

static void names_the_cause_and_the_word(void **state)
{
    static const struct {
        SpvOp op; /* OpNop for the header. */
        uint32_t word;
        uint32_t value;
        const char *cause;
    } faults[] = {
        {SpvOpNop, 0, 0x12345678, "magic number"},
        {SpvOpNop, 1, IR_VERSION(2, 0), "version 2.0"},
        {SpvOpNop, 3, UINT32_MAX, "id bound"},
        {SpvOpStore, 0, SpvOpStore, "word count is 0"},
        {SpvOpStore, 0, 0xFFFF0000 | SpvOpStore, "past the end"},
        {SpvOpStore, 1, 1000, "outside the id bound"},
        {SpvOpStore, 3, SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask, "operand is missing"},
        {SpvOpVariable, 2, 17, "defined twice"},
        {SpvOpEntryPoint, 4, 0x41414141, "string has no end"},
    };
    struct module_words module = *(struct module_words *)*state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        uint32_t start = faults[i].op ? offset_of(module, faults[i].op) : 0;
        uint32_t words[512];
        memcpy(words, module.words, module.count * sizeof *words);
        words[start + faults[i].word] = faults[i].value;
        struct trip trip = {{words, module.count}};
        assert_int_not_equal(travel(&trip), SPVSAN_OK);
        text_printf(&trip.text, "word %u", faults[i].op ? start : faults[i].word);
        if (!strstr(trip.error.message, faults[i].cause) || !strstr(trip.error.message, text_string(&trip.text)))
            fail_msg("'%s' lacks '%s' or '%s'", trip.error.message, faults[i].cause, text_string(&trip.text));
        free_trip(&trip);
    }
}

static void refuses_a_module_that_is_cut_short(void **state)
{
    struct module_words module = *(struct module_words *)*state;
    for (size_t count = 0; count < module.count; count++) {
        struct trip trip = {{module.words, count}};
        /* What ends before its entry points is a whole, if empty, module. */
        if (count != offset_of(module, SpvOpEntryPoint)) {
            assert_int_equal(travel(&trip), SPVSAN_ERROR_MALFORMED);
            assert_non_null(strstr(trip.error.message, "word "));
        }
        free_trip(&trip);
    }
}

static void refuses_or_keeps_every_flipped_bit(void **state)
{
    struct module_words module = *(struct module_words *)*state;
    for (size_t bit = 0; bit < module.count * 32; bit++) {
        module.words[bit / 32] ^= 1U << bit % 32;
        struct trip trip = {module, IR_IDS_FRIENDLY};
        if (travel(&trip) == SPVSAN_OK)
            assert_same_words(trip.output, module);
        else
            assert_true(strlen(trip.error.message) > 0);
        module.words[bit / 32] ^= 1U << bit % 32;
        free_trip(&trip);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_what_was_assembled),          cmocka_unit_test(prints_friendly_names),
        cmocka_unit_test(writes_back_either_byte_order),      cmocka_unit_test(writes_back_every_version),
        cmocka_unit_test(names_the_cause_and_the_word),       cmocka_unit_test(refuses_a_module_that_is_cut_short),
        cmocka_unit_test(refuses_or_keeps_every_flipped_bit),
    };
    return cmocka_run_group_tests(tests, assemble_sampler, free_sampler);
}
