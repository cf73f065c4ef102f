#include "report/printf_lint.h"

#include "base/text.h"
#include "report/printf_specifier.h"
#include "spirv/types.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <string.h>

enum {
    FIRST_ARGUMENT = 3 /* After the set, the instruction's number and the format. */
};

struct lint {
    const uint32_t *words;
    size_t word_count;
    void (*take)(void *data, const spvsan_finding *finding);
    void *data;
};

/* What is wrong with an argument for its specifier, or NULL. */
static const char *find_misfit(const struct ir_module *module, struct specifier specifier,
                               const struct ir_inst *argument)
{
    struct ir_inst *type = ir_find(module, argument->type);
    if ((specifier.conversion == 's') != (argument->op == SpvOpString))
        return specifier.conversion == 's' ? "is no string" : "is a string";
    if (specifier.conversion == 's')
        return NULL;
    if (type && ir_is_pointer_type(type))
        return specifier.conversion == 'p' || (specifier.is_long && strchr("uxX", specifier.conversion))
                   ? NULL
                   : "is a pointer, which needs %p";
    if (!type || !(ir_is_scalar_type(type) || type->op == SpvOpTypeVector))
        return "is neither a number nor a vector";
    bool is_float = ir_scalar_type(module, type)->op == SpvOpTypeFloat,
         is_wide = ir_widest_scalar(module, type) == sizeof(uint64_t);
    if (specifier.conversion == 'p')
        return is_wide && !is_float && type->op != SpvOpTypeVector ? NULL : "is no pointer";
    if (ir_component_count(module, type) != (uint32_t)MAX(specifier.components, 1))
        return type->op != SpvOpTypeVector ? "is no vector"
               : specifier.components      ? "has another number of components"
                                           : "is a vector";
    if (is_float != (strchr("fFeEgGaA", specifier.conversion) != NULL))
        return is_float ? "is a float" : "is no float";
    if (is_wide != specifier.is_long)
        return is_wide ? "has 64 bits, which needs an l" : "does not have 64 bits";
    return NULL;
}

/* Adds the first mistake, if there is one. */
static void describe_call(const struct ir_module *module, const struct ir_inst *inst, const char *format,
                          struct text *text)
{
    uint32_t used = 0, given = inst->count - FIRST_ARGUMENT;
    for (const char *start = strchr(format, '%'), *cursor; start; start = strchr(cursor + 1, '%')) {
        struct specifier specifier;
        cursor = start + 1;
        if (*cursor == '%')
            continue;
        if (!parse_specifier(&cursor, &specifier) || specifier.components == 1 || specifier.components > 4) {
            text_printf(text, "the specifier '%.*s' is %s", (int)(cursor + 1 - start), start,
                        *cursor ? "unknown" : "unfinished");
            return;
        }
        const struct ir_inst *argument =
            used++ < given ? ir_operand_def(module, inst, FIRST_ARGUMENT + used - 1) : NULL;
        const struct ir_inst *type = argument ? ir_find(module, argument->type) : NULL;
        if (has_late_length(cursor) && type && ir_widest_scalar(module, type) == sizeof(uint64_t)) {
            specifier.is_long = true;
            cursor++;
        }
        const char *misfit = argument ? find_misfit(module, specifier, argument) : NULL;
        if (misfit) {
            text_printf(text, "argument %u, for '%.*s', %s", used, (int)(cursor + 1 - start), start, misfit);
            return;
        }
    }
    if (used != given)
        text_printf(text, "it has %u specifier%s, and %u argument%s", used, used == 1 ? "" : "s", given,
                    given == 1 ? "" : "s");
}

static void lint_module(struct arena *arena, void *data)
{
    const struct lint *lint = data;
    const struct ir_module *module = ir_read(arena, lint->words, lint->word_count);
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (!ir_is_extended(module, inst, "NonSemantic.DebugPrintf") || inst->count < FIRST_ARGUMENT ||
            inst->operands[1] != NonSemanticDebugPrintfDebugPrintf ||
            ir_operand_def(module, inst, 2)->op != SpvOpString)
            continue;
        struct text message = TEXT_ON_STACK(512);
        text_add(&message, "the format does not fit: ");
        size_t lead = message.length;
        describe_call(module, inst, ir_string(module, ir_operand_def(module, inst, 2), 0), &message);
        if (message.length > lead)
            lint->take(lint->data, &(spvsan_finding){.fault = {SPVSAN_KIND_PRINTF, SPVSAN_SEVERITY_WARNING,
                                                               .word_offset = inst->offset},
                                                     .message = text_string(&message),
                                                     .words = lint->words,
                                                     .word_count = lint->word_count});
        text_free(&message);
    }
}

bool printf_lint(const uint32_t *words, size_t word_count, void (*take)(void *data, const spvsan_finding *finding),
                 void *data)
{
    struct arena arena = {0};
    spvsan_status status = arena_try(&arena, lint_module, &(struct lint){words, word_count, take, data}, NULL);
    arena_free(&arena);
    return status != SPVSAN_ERROR_MEMORY;
}
