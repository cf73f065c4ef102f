/* The validator names the pass that makes each sort of mistake, and accepts a pass that makes none. */
#include "spirv/builder.h"
#include "spirv/validate.h"
#include "toolchain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum mistake {
    NONE,
    VALUE_LEAVES_BRANCH,
    USE_ABOVE_DEFINITION,
    UNDEFINED_ID,
    MIXED_TYPES,
    CODE_AFTER_RETURN,
};

struct trial {
    struct module_words module;
    enum mistake mistake;
};

static void run_pass(struct arena *arena, void *data)
{
    const struct trial *trial = data;
    struct ir_module *module = ir_read(arena, trial->module.words, trial->module.count);
    struct ir_builder b = ir_at_end(module, module->functions.items[0]->blocks.items[0]);
    ir_id value = ir_load(&b, ir_add_local_with(&b, ir_imm(&b, 7)));
    struct ir_if branch = ir_push_if(&b, ir_ieq_imm(&b, value, 3));
    ir_id inner = ir_iadd_imm(&b, value, 1);
    ir_pop_if(&b, &branch);
    ir_id merged = ir_if_phi(&b, &branch, inner, value);
    if (trial->mistake == USE_ABOVE_DEFINITION)
        b = ir_after(module, ir_def(module, value));
    if (trial->mistake == CODE_AFTER_RETURN)
        ir_emit_words(&b, SpvOpReturn, 0, NULL, 0);
    ir_id other = trial->mistake == MIXED_TYPES    ? ir_true(&b)
                  : trial->mistake == UNDEFINED_ID ? ir_new_id(module)
                                                   : value;
    ir_emit(&b, SpvOpIAdd, ir_type_uint(module), trial->mistake == VALUE_LEAVES_BRANCH ? inner : merged, other);
    ir_validate(module, &(struct ir_validation){0}, "careless");
}

static void names_the_pass_and_the_mistake(void **state)
{
    static const char *const problems[] = {
        [VALUE_LEAVES_BRANCH] = "outside the branch", [USE_ABOVE_DEFINITION] = "above its definition",
        [UNDEFINED_ID] = "nothing defines",           [MIXED_TYPES] = "wrong type",
        [CODE_AFTER_RETURN] = "in no block",
    };
    (void)state;
    struct trial trial = {compile_module("#version 450\nvoid main() {}\n", "", NULL)};
    for (; trial.mistake <= CODE_AFTER_RETURN; trial.mistake++) {
        struct arena arena = {0};
        spvsan_error error;
        assert_int_equal(arena_try(&arena, run_pass, &trial, &error) == SPVSAN_OK, trial.mistake == NONE);
        if (trial.mistake != NONE)
            assert_true(strstr(error.message, "pass careless") && strstr(error.message, problems[trial.mistake]));
        arena_free(&arena);
    }
    free(trial.module.words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_the_pass_and_the_mistake)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
