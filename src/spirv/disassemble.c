#include "spirv/disassemble.h"

#include "spirv/operands.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    FRIENDLY_DEPTH = 4, /* Of types named after their parts. */
    FRIENDLY_LETTERS = 64,
};

static const char debug_info_set[] = "NonSemantic.Shader.DebugInfo.100";

struct printer {
    const struct ir_module *module;
    enum ir_id_style style;
    ARRAY(char) text; /* Terminated, once anything was added. */
};

static void PRINTF_LIKE(2, 3) add(struct printer *printer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    arena_reserve(printer->module->arena, &printer->text, printer->text.count + length + 1);
    va_start(values, format);
    vsnprintf(printer->text.items + printer->text.count, length + 1, format, values);
    va_end(values);
    printer->text.count += length;
}

static uint32_t word_or_zero(const struct ir_inst *inst, uint32_t index)
{
    return inst && index < inst->count ? inst->operands[index] : 0;
}

/* ---- Numbers ---- */

static uint64_t low_bits(uint64_t bits, uint32_t count)
{
    return count < 64 ? bits & ((UINT64_C(1) << count) - 1) : bits;
}

/* 0 for a format that we do not know. */
static uint32_t exponent_width(const struct ir_inst *type)
{
    uint32_t width = word_or_zero(type, 0);
    if (type->count == 1)
        return width == 16 ? 5 : width == 32 ? 8 : width == 64 ? 11 : 0;
    uint32_t encoding = word_or_zero(type, 1);
    if (width == 8)
        return encoding == SpvFPEncodingFloat8E4M3EXT ? 4 : encoding == SpvFPEncodingFloat8E5M2EXT ? 5 : 0;
    return width == 16 && encoding == SpvFPEncodingBFloat16KHR ? 8 : 0;
}

/* The assembler's spelling of subnormal numbers, infinities and NaNs. */
static void add_hex_float(struct printer *printer, uint64_t bits, uint32_t width, uint32_t exponent_bits)
{
    uint32_t fraction_bits = width - 1 - exponent_bits;
    uint64_t fraction = low_bits(bits, fraction_bits);
    int exponent = (int)low_bits(bits >> fraction_bits, exponent_bits);
    add(printer, "%s0x", bits >> (width - 1) & 1 ? "-" : "");
    if (!exponent) {
        for (exponent = 1; !(fraction >> fraction_bits); exponent--)
            fraction <<= 1;
    }
    uint64_t digits = fraction << (64 - fraction_bits);
    add(printer, "1%s", digits ? "." : "");
    for (; digits; digits <<= 4)
        add(printer, "%x", (unsigned)(digits >> 60));
    add(printer, "p%+d", exponent - ((1 << (exponent_bits - 1)) - 1));
}

/* With the fewest digits that give the same number back. */
static void add_decimal_float(struct printer *printer, double value, bool single)
{
    char digits[32];
    for (int precision = 6; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == value)
            break;
    }
    char *comma = strchr(digits, ','); /* The host program chooses the locale. */
    if (comma)
        *comma = '.';
    add(printer, "%s", digits);
}

static void add_float(struct printer *printer, const struct ir_inst *type, uint64_t bits)
{
    uint32_t width = word_or_zero(type, 0);
    uint32_t exponent_bits = exponent_width(type);
    if (!exponent_bits) {
        add(printer, "0x%" PRIx64, bits);
        return;
    }
    uint32_t fraction_bits = width - 1 - exponent_bits;
    uint64_t exponent = low_bits(bits >> fraction_bits, exponent_bits);
    uint64_t fraction = low_bits(bits, fraction_bits);
    if (exponent ? exponent == low_bits(UINT64_MAX, exponent_bits) : fraction != 0) {
        add_hex_float(printer, bits, width, exponent_bits);
        return;
    }
    /* Zero and the normal numbers of every format are also doubles. */
    union {
        uint64_t bits;
        double value;
    } wide = {(bits >> (width - 1) << 63) | (fraction << (52 - fraction_bits))};
    if (exponent)
        wide.bits |= (exponent + 1024 - (1U << (exponent_bits - 1))) << 52;
    add_decimal_float(printer, wide.value, width == 32);
}

static void add_number(struct printer *printer, const struct ir_inst *type, uint64_t bits)
{
    uint32_t width = word_or_zero(type, 0);
    bool is_signed = type && type->op == SpvOpTypeInt && word_or_zero(type, 1) && width >= 1 && width <= 64;
    if (type && type->op == SpvOpTypeFloat)
        add_float(printer, type, bits);
    else if (is_signed && bits >> (width - 1) & 1)
        add(printer, "-%" PRIu64, low_bits(-bits, width));
    else
        add(printer, "%" PRIu64, bits);
}

static void add_literal(struct printer *printer, const struct ir_inst *type, const uint32_t *words, uint32_t count)
{
    if (count <= 2) {
        add_number(printer, type, words[0] | (count == 2 ? (uint64_t)words[1] << 32 : 0));
        return;
    }
    add(printer, "0x");
    while (count--)
        add(printer, "%08" PRIx32, words[count]);
}

/* ---- Enumerants and strings ---- */

static void add_enumerant(struct printer *printer, enum grammar_kind kind, uint32_t value)
{
    const struct grammar_enumerant *enumerant = grammar_enumerant(kind, value);
    if (enumerant)
        add(printer, "%s", enumerant->name);
    else
        add(printer, grammar_kinds[kind].category == CATEGORY_BIT_ENUM ? "0x%" PRIx32 : "%" PRIu32, value);
}

static void add_mask(struct printer *printer, enum grammar_kind kind, uint32_t mask)
{
    add_enumerant(printer, kind, mask & -mask);
    while (mask &= mask - 1) {
        add(printer, "|");
        add_enumerant(printer, kind, mask & -mask);
    }
}

static void add_string(struct printer *printer, const char *string)
{
    add(printer, "\"");
    while (*string) {
        size_t plain = strcspn(string, "\"\\");
        add(printer, "%.*s", (int)plain, string);
        string += plain;
        if (*string)
            add(printer, "\\%c", *string++);
    }
    add(printer, "\"");
}

/* ---- Ids ---- */

static void add_friendly_name(struct printer *printer, ir_id id, int depth);

static void add_scalar_name(struct printer *printer, const struct ir_inst *type)
{
    uint32_t width = word_or_zero(type, 0);
    add(printer, "%s", type->op == SpvOpTypeFloat ? "float" : word_or_zero(type, 1) ? "int" : "uint");
    if (width != 32)
        add(printer, "%" PRIu32, width);
    if (type->op == SpvOpTypeFloat && type->count > 1) {
        add(printer, "_");
        add_enumerant(printer, KIND_FPENCODING, word_or_zero(type, 1));
    }
}

/* Names a type or a constant after what it is; false for anything else. */
static bool add_derived_name(struct printer *printer, const struct ir_inst *def, int depth)
{
    switch (def->op) {
    case SpvOpTypeVoid:
    case SpvOpTypeBool:
        add(printer, "%s", def->op == SpvOpTypeVoid ? "void" : "bool");
        return true;
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
        add(printer, "%s", def->op == SpvOpConstantTrue ? "true" : "false");
        return true;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        add_scalar_name(printer, def);
        return true;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        add(printer, "%s%" PRIu32, def->op == SpvOpTypeVector ? "v" : "mat", word_or_zero(def, 1));
        add_friendly_name(printer, word_or_zero(def, 0), depth + 1);
        return true;
    case SpvOpTypePointer:
        add(printer, "_ptr_");
        add_enumerant(printer, KIND_STORAGE_CLASS, word_or_zero(def, 0));
        add(printer, "_");
        add_friendly_name(printer, word_or_zero(def, 1), depth + 1);
        return true;
    case SpvOpConstant:
        if (def->count < 1 || def->count > 2)
            return false;
        add_friendly_name(printer, def->type, depth + 1);
        add(printer, "_");
        add_literal(printer, ir_find(printer->module, def->type), def->operands, def->count);
        return true;
    default:
        return false;
    }
}

static void add_friendly_name(struct printer *printer, ir_id id, int depth)
{
    const struct ir_inst *def = ir_find(printer->module, id);
    const char *name = def ? ir_name(printer->module, id, IR_WHOLE) : NULL;
    /* A name that starts with a digit would read as another id. */
    if (name && (name[0] < '0' || name[0] > '9'))
        add(printer, "%.*s", FRIENDLY_LETTERS, name);
    else if (!def || depth > FRIENDLY_DEPTH || !add_derived_name(printer, def, depth))
        add(printer, "%" PRIu32, id);
}

static void add_id(struct printer *printer, ir_id id)
{
    if (printer->style == IR_IDS_RAW) {
        add(printer, "%%%" PRIu32, id);
        return;
    }
    add(printer, "%%");
    size_t start = printer->text.count;
    add_friendly_name(printer, id, 0);
    for (char *c = printer->text.items + start; *c; c++) {
        bool kept = (*c >= '0' && *c <= '9') || (*c >= 'A' && *c <= 'Z') || (*c >= 'a' && *c <= 'z');
        if (!kept)
            *c = *c == '-' ? 'n' : '_';
    }
}

/* ---- Instructions ---- */

static void add_extended_name(struct printer *printer, const struct ir_inst *inst, uint32_t number)
{
    const struct ir_inst *import = ir_find(printer->module, word_or_zero(inst, 0));
    const char *set = import && import->op == SpvOpExtInstImport ? ir_string(printer->module, import, 0) : "";
    const char *name = grammar_extended_name(ir_is_debug_info_set(set) ? debug_info_set : set, number);
    if (name)
        add(printer, "%s", name);
    else
        add(printer, "%" PRIu32, number);
}

static void add_literal_operand(struct printer *printer, const struct ir_inst *inst, struct ir_operand operand)
{
    const uint32_t *words = inst->operands + operand.index;
    const struct ir_inst *typed = inst->op == SpvOpSwitch ? ir_find(printer->module, inst->operands[0]) : inst;
    if (operand.kind == KIND_LITERAL_STRING)
        add_string(printer, ir_string(printer->module, inst, operand.index));
    else if (operand.kind == KIND_LITERAL_EXT_INST_INTEGER)
        add_extended_name(printer, inst, words[0]);
    else if (operand.kind == KIND_LITERAL_SPEC_CONSTANT_OP_INTEGER && grammar_opcode(words[0]))
        add(printer, "%s", ir_opcode_name(words[0]) + strlen("Op"));
    else if (operand.kind == KIND_LITERAL_FLOAT)
        add_float(printer, &(struct ir_inst){.operands = (uint32_t[]){32}, .count = 1}, words[0]);
    else if (typed && (operand.kind == KIND_LITERAL_CONTEXT_DEPENDENT_NUMBER || inst->op == SpvOpSwitch))
        add_literal(printer, ir_find(printer->module, typed->type), words, operand.words);
    else
        add_literal(printer, NULL, words, operand.words);
}

static void add_operand(const struct ir_inst *inst, struct ir_operand operand, void *data)
{
    struct printer *printer = data;
    uint32_t word = inst->operands[operand.index];
    add(printer, " ");
    switch (grammar_kinds[operand.kind].category) {
    case CATEGORY_ID:
        add_id(printer, word);
        break;
    case CATEGORY_VALUE_ENUM:
        add_enumerant(printer, operand.kind, word);
        break;
    case CATEGORY_BIT_ENUM:
        add_mask(printer, operand.kind, word);
        break;
    default:
        add_literal_operand(printer, inst, operand);
    }
}

const char *ir_disassemble(const struct ir_module *module, const struct ir_inst *inst, enum ir_id_style style)
{
    struct printer printer = {module, style};
    if (inst->id) {
        add_id(&printer, inst->id);
        add(&printer, " = ");
    }
    add(&printer, "%s", ir_opcode_name(inst->op));
    if (!grammar_opcode(inst->op))
        add(&printer, "(%u, %" PRIu32 ")", inst->op, ir_length(inst));
    if (inst->type) {
        add(&printer, " ");
        add_id(&printer, inst->type);
    }
    ir_visit_operands(module, inst, add_operand, &printer);
    return printer.text.items;
}

const char *ir_number_text(const struct ir_module *module, const struct ir_inst *type, uint64_t bits)
{
    struct printer printer = {module};
    add_number(&printer, type, bits);
    return printer.text.items;
}

const char *ir_enumerant_text(const struct ir_module *module, enum grammar_kind kind, uint32_t value)
{
    struct printer printer = {module};
    add_enumerant(&printer, kind, value);
    return printer.text.items;
}

bool ir_is_debug_info_set(const char *name)
{
    return strncmp(name, debug_info_set, strlen(debug_info_set) - strlen("100")) == 0;
}
