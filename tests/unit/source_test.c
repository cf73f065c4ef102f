#include "base/text.h"
#include "spirv/source.h"
#include "toolchain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HEAD                                                                                                           \
    "OpCapability Shader\nOpExtension \"SPV_KHR_non_semantic_info\"\n"                                                 \
    "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n"                                                  \
    "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"start\"\n%file = OpString \"a.hlsl\"\n"
#define TYPES                                                                                                          \
    "%void = OpTypeVoid\n%procedure = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n"                                  \
    "%pointer = OpTypePointer Private %uint\n%v = OpVariable %pointer Private\n"                                       \
    "%two = OpConstant %uint 2\n%nine = OpConstant %uint 9\n"
#define BEGIN "%main = OpFunction %void None %procedure\n%entry = OpLabel\n"
#define STORE "OpStore %v %two\n"
#define NEXT_BLOCK "OpBranch %next\n%next = OpLabel\n"
#define END "OpReturn\nOpFunctionEnd\n"

struct listing {
    struct module_words module;
    SpvOp op;
    struct text text;
};

static const char *or_dash(const char *string)
{
    return string ? string : "-";
}

/* A line for each instruction with the opcode: a variable's name, or else its position and source line. */
static void list(struct arena *arena, void *data)
{
    struct listing *listing = data;
    const struct ir_module *module = ir_read(arena, listing->module.words, listing->module.count);
    struct source_map *map = source_map_build(module);
    assert_null(source_instruction_at(map, IR_HEADER_WORDS + 1));
    for (uint32_t offset = 0; offset < module->word_count; offset++) {
        const struct ir_inst *inst = source_instruction_at(map, offset);
        if (!inst || inst->op != listing->op)
            continue;
        struct source_position at = source_locate(map, offset);
        if (inst->op == SpvOpVariable)
            text_printf(&listing->text, "%s\n", or_dash(source_variable_name(map, inst->id)));
        else
            text_printf(&listing->text, "%s:%u:%u %s [%s]\n", or_dash(at.file), at.line, at.column,
                        or_dash(at.function), or_dash(source_line_text(map, offset)));
    }
}

static void assert_listing(struct module_words module, SpvOp op, const char *expected)
{
    struct listing listing = {module, op};
    struct arena arena = {0};
    assert_int_equal(arena_try(&arena, list, &listing, NULL), SPVSAN_OK);
    assert_string_equal(text_string(&listing.text), expected);
    text_free(&listing.text);
    arena_free(&arena);
    free(module.words);
}

static void a_line_ends_with_no_line_or_its_block(void **state)
{
    (void)state;
    const char *assembly =
        HEAD "OpSource HLSL 600 %file \"\xEF\xBB\xBFone\r\ntw\"\nOpSourceContinued \"o\r\nthree\"\n" TYPES
             "OpLine %file 1 4\n" BEGIN STORE "OpLine %file 2 5\n" STORE STORE "OpNoLine\n" STORE
             "OpLine %file 3 0\n" STORE NEXT_BLOCK STORE "OpLine %file 4 0\n" STORE END;
    assert_listing(assemble_module(assembly), SpvOpStore,
                   "a.hlsl:1:4 start [one]\n"
                   "a.hlsl:2:5 start [two]\n"
                   "a.hlsl:2:5 start [two]\n"
                   "-:0:0 start [-]\n"
                   "a.hlsl:3:0 start [three]\n"
                   "-:0:0 start [-]\n"
                   "a.hlsl:4:0 start [-]\n");
}

static void debug_lines_and_scopes_end_alike(void **state)
{
    (void)state;
    const char *assembly =
        HEAD "%head = OpString \"one\nt\"\n%tail = OpString \"wo\"\n%name = OpString \"shade\"\n"
             "OpName %main \"src.main\"\n" TYPES "%source = OpExtInst %void %debug DebugSource %file %head\n"
             "%more = OpExtInst %void %debug DebugSourceContinued %tail\n"
             "%function = OpExtInst %void %debug DebugFunction %name %void %source %two %two %source %name %two %two\n"
             "%block = OpExtInst %void %debug DebugLexicalBlock %source %two %two %function\n" BEGIN
             "%a = OpExtInst %void %debug DebugScope %block\n"
             "%b = OpExtInst %void %debug DebugLine %source %two %two %nine %nine\n" STORE
             "%c = OpExtInst %void %debug DebugNoLine\n" STORE
             "%d = OpExtInst %void %debug DebugLine %source %two %two %two %two\n"
             "%e = OpExtInst %void %debug DebugNoScope\n" STORE
             "%f = OpExtInst %void %debug DebugScope %function\n" NEXT_BLOCK STORE END;
    assert_listing(assemble_module(assembly), SpvOpStore,
                   "a.hlsl:2:9 shade [two]\n"
                   "-:0:0 shade [-]\n"
                   "a.hlsl:2:2 main [two]\n"
                   "-:0:0 main [-]\n");
}

static const char shader[] = "#version 450\r\n"
                             "#extension GL_GOOGLE_cpp_style_line_directive : require\r\n"
                             "layout(binding = 0) buffer Counters { uint counts[]; };\r\n"
                             "layout(binding = 1) buffer Block { uint count; } named;\r\n"
                             "void bump(uint i) {\r\n"
                             "atomicAdd(counts[i], 1);\r\n"
                             "}\r\n"
                             "void main() { bump(3);\r\n"
                             "#line 100\r\n"
                             "atomicAdd(named.count, 2);\r\n"
                             "  # line 6 \"other.glsl\"\r\n"
                             "atomicAdd(named.count, 3);\r\n"
                             "}\r\n";

#define IN_BUMP "test.comp:6:0 bump [atomicAdd(counts[i], 1);]\n"
#define IN_MAIN "test.comp:100:0 main [atomicAdd(named.count, 2);]\nother.glsl:6:0 main [atomicAdd(named.count, 3);]\n"

static void follows_the_compilers_numbering(void **state)
{
    (void)state;
    const char *builds[] = {"-g --target-env spirv1.0", "-g --target-env spirv1.5", "-gVS"};
    for (size_t i = 0; i < COUNT_OF(builds); i++)
        assert_listing(compile_module(shader, builds[i], NULL), SpvOpAtomicIAdd, IN_MAIN IN_BUMP);
}

static void inlined_code_keeps_its_function(void **state)
{
    (void)state;
    assert_listing(compile_module(shader, "-gVS", "spirv-opt -O --skip-validation out.spv -o out.spv"), SpvOpAtomicIAdd,
                   IN_BUMP IN_MAIN);
}

static void a_number_that_two_lines_share_shows_neither(void **state)
{
    (void)state;
    const char *source = "#version 450\nshared uint n;\nvoid main() {\n#line 2\natomicAdd(n, 1);\n}\n";
    assert_listing(compile_module(source, "-g", NULL), SpvOpAtomicIAdd, "test.comp:2:0 main [-]\n");
}

static void names_variables(void **state)
{
    (void)state;
    const char *without_names = "spirv-dis --raw-id out.spv | grep -v 'Op.*Name ' | spirv-as -o out.spv -";
    assert_listing(compile_module(shader, "", NULL), SpvOpVariable, "Counters\nnamed\nparam\n");
    assert_listing(compile_module(shader, "-gV", without_names), SpvOpVariable, "Counters\nnamed\n-\n");
    assert_listing(compile_module(shader, "-g0", NULL), SpvOpVariable, "-\n-\n-\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_ends_with_no_line_or_its_block),
        cmocka_unit_test(debug_lines_and_scopes_end_alike),
        cmocka_unit_test(follows_the_compilers_numbering),
        cmocka_unit_test(inlined_code_keeps_its_function),
        cmocka_unit_test(a_number_that_two_lines_share_shows_neither),
        cmocka_unit_test(names_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
