#include "spirv/ir.h"

#include <string.h>

uint32_t *ir_write(const struct ir_module *module, size_t *word_count)
{
    size_t count = IR_HEADER_WORDS;
    const struct ir_inst *end = &module->markers[IR_SECTION_COUNT];
    for (const struct ir_inst *inst = module->markers; inst != end; inst = inst->next)
        count += inst->op == IR_OP_MARKER ? 0 : ir_length(inst);
    uint32_t *words = malloc(count * sizeof *words);
    if (!words)
        arena_fail(module->arena, SPVSAN_ERROR_MEMORY, "out of memory");

    uint32_t *next = words;
    *next++ = SpvMagicNumber;
    *next++ = module->version;
    *next++ = module->generator;
    *next++ = (uint32_t)module->ids.count;
    *next++ = module->schema;
    for (const struct ir_inst *inst = module->markers; inst != end; inst = inst->next) {
        if (inst->op == IR_OP_MARKER)
            continue;
        *next++ = ir_length(inst) << SpvWordCountShift | inst->op;
        if (inst->type)
            *next++ = inst->type;
        if (inst->id)
            *next++ = inst->id;
        memcpy(next, inst->operands, inst->count * sizeof *next);
        next += inst->count;
    }
    *word_count = count;
    return words;
}
