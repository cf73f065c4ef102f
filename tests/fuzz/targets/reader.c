/* The reader, the writer, the disassembler and source positions. */
#include "fuzz.h"

#include "spirv/disassemble.h"
#include "spirv/source.h"

#include <string.h>

MUTATE_AS_MODULE

static void read_all(struct arena *arena, void *data)
{
    const struct fuzz_module *input = data;
    const struct ir_module *module = ir_read(arena, input->words, input->count);
    size_t count;
    uint32_t *words = ir_write(module, &count);
    REQUIRE(count == input->count && memcmp(words, module->words, count * sizeof *words) == 0);
    free(words);

    struct source_map *source = source_map_build(module);
    for (const struct ir_inst *inst = module->markers; inst; inst = inst->next) {
        if (inst->op == IR_OP_MARKER)
            continue;
        spvsan_location location = source_describe(source, inst->offset);
        touch_location(&location);
        touch(source_line_text(source, inst->offset));
        if (inst->op == SpvOpVariable)
            touch(source_variable_name(source, inst->id));
        if (!inst->block)
            touch(ir_disassemble(module, inst, IR_IDS_RAW));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_module input = as_module(data, size);
    struct arena arena = {0};
    spvsan_error error;
    accepted(arena_try(&arena, read_all, &input, &error), &error);
    arena_free(&arena);
    return 0;
}
