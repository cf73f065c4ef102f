#include "spirv/operands.h"
#include "spirv/types.h"

#include <string.h>

enum {
    BYTES_FOR_A_WORD = 64, /* In the arena, as a rule. */
    ID_GROWTH = 4,         /* That instrumenting seldom passes. */
    MAX_IMPORT_NAME = 255, /* In bytes. It is read again for each instruction of its set. */
};

struct reader {
    struct ir_module *module;
    enum ir_section section;
    struct ir_function *function; /* The one that is open, if any. */
    struct ir_block *block;
};

static const uint32_t *swap_words(struct arena *arena, const uint32_t *words, size_t count)
{
    uint32_t *swapped = arena_new(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        swapped[i] = swap_bytes(words[i]);
    return swapped;
}

static void read_header(struct ir_module *module, const uint32_t *words, size_t word_count)
{
    bool swapped = word_count && words[0] == swap_bytes(SpvMagicNumber);
    if (word_count && !swapped && words[0] != SpvMagicNumber)
        ir_malformed(module, NULL, "word 0 is 0x%08x, not SPIR-V's magic number", words[0]);
    if (word_count < IR_HEADER_WORDS)
        ir_malformed(module, NULL, "the module ends at word %zu, inside its header", word_count);
    if (word_count > IR_MAX_WORDS)
        ir_unsupported(module, NULL, "the module has %zu words; the limit is %d", word_count, IR_MAX_WORDS);

    const uint32_t *native = swapped ? swap_words(module->arena, words, word_count) : words;
    module->words = native;
    module->word_count = word_count;
    module->version = native[1];
    module->generator = native[2];
    module->schema = native[4];
    if (module->version < IR_VERSION(1, 0) || module->version > IR_VERSION(1, 6))
        ir_unsupported(module, NULL, "word 1 gives SPIR-V version %u.%u; 1.0 to 1.6 are known", module->version >> 16,
                       module->version >> 8 & 0xFF);

    uint32_t bound = native[3];
    if (bound == 0 || bound > IR_MAX_ID_BOUND)
        ir_malformed(module, NULL, "word 3 gives an id bound of %u; it must be 1 to %d", bound, IR_MAX_ID_BOUND);
    arena_reserve(module->arena, &module->ids, MIN(bound * ID_GROWTH, IR_MAX_ID_BOUND));
    module->ids.count = bound;
}

static ir_id take_id(const struct ir_module *module, struct ir_inst *inst)
{
    ir_id id = ir_operand(module, inst, 0);
    if (id == 0 || id >= module->ids.count)
        ir_malformed(module, inst, "%%%u is outside the id bound, %zu", id, module->ids.count);
    inst->operands++;
    inst->count--;
    return id;
}

static struct ir_inst *decode(struct ir_module *module, uint32_t offset)
{
    const uint32_t *words = module->words + offset;
    uint32_t length = words[0] >> SpvWordCountShift;
    struct ir_inst *inst = arena_new(module->arena, struct ir_inst, 1);
    inst->op = (uint16_t)(words[0] & SpvOpCodeMask);
    inst->offset = offset;
    if (length == 0)
        ir_malformed(module, inst, "its word count is 0");
    if (length > module->word_count - offset)
        ir_malformed(module, inst, "its %u words run past the end of the module", length);
    if (inst->op == IR_OP_MARKER)
        ir_malformed(module, inst, "opcode %d is no instruction's", IR_OP_MARKER);
    module->opcodes[inst->op / 64] |= (uint64_t)1 << inst->op % 64;
    inst->count = (uint16_t)(length - 1);
    inst->operands = arena_copy(module->arena, words + 1, inst->count, sizeof *words);

    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (!info && !module->unknown)
        module->unknown = inst;
    if (info && info->has_type)
        inst->type = take_id(module, inst);
    if (info && info->has_result) {
        inst->id = take_id(module, inst);
        if (ir_find(module, inst->id))
            ir_malformed(module, inst, "%%%u is defined twice", inst->id);
        module->ids.items[inst->id].def = inst;
    }
    return inst;
}

/* The earliest section that may hold the opcode. */
static enum ir_section section_of(uint32_t op)
{
    const struct grammar_opcode *info = grammar_opcode(op);
    switch (op) {
    case SpvOpNop:
    case SpvOpCapability:
        return IR_CAPABILITIES;
    case SpvOpExtension:
        return IR_EXTENSIONS;
    case SpvOpExtInstImport:
        return IR_IMPORTS;
    case SpvOpMemoryModel:
    case SpvOpSamplerImageAddressingModeNV:
        return IR_MEMORY_MODEL;
    case SpvOpEntryPoint:
        return IR_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        return IR_EXECUTION_MODES;
    case SpvOpLine:
    case SpvOpNoLine:
        return IR_GLOBALS;
    case SpvOpFunction:
        return IR_FUNCTIONS;
    default:
        if (!info)
            return IR_CAPABILITIES;
        if (info->group == CLASS_DEBUG)
            return IR_DEBUG;
        return info->group == CLASS_ANNOTATION ? IR_ANNOTATIONS : IR_GLOBALS;
    }
}

static void close_block(struct reader *reader, const struct ir_inst *next)
{
    struct ir_block *block = reader->block;
    if (!block)
        return;
    if (grammar_opcode(next->prev->op))
        ir_malformed(reader->module, next, "the block before it has no terminator");
    block->terminator = next->prev; /* Perhaps one that is newer than the grammar. */
    reader->block = NULL;
}

static void open_function(struct reader *reader, struct ir_inst *inst)
{
    struct ir_module *module = reader->module;
    if (reader->function)
        ir_malformed(module, inst, "the function before it has no OpFunctionEnd");
    reader->function = arena_new(module->arena, struct ir_function, 1);
    *reader->function = (struct ir_function){.begin = inst, .index = (uint32_t)module->functions.count};
    arena_push(module->arena, &module->functions, reader->function);
}

static bool is_executed(uint32_t op)
{
    switch (grammar_opcode(op)->group) {
    case CLASS_MEMORY:
        return op != SpvOpVariable && op != SpvOpUntypedVariableKHR;
    case CLASS_ARITHMETIC:
    case CLASS_ATOMIC:
    case CLASS_BIT:
    case CLASS_COMPOSITE:
    case CLASS_CONTROL_FLOW:
    case CLASS_CONVERSION:
    case CLASS_FUNCTION:
    case CLASS_IMAGE:
    case CLASS_RELATIONAL_AND_LOGICAL:
        return true;
    default:
        return ir_is_terminator(op);
    }
}

static bool may_be_outside_blocks(const struct reader *reader, const struct ir_inst *inst)
{
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (inst->op == SpvOpFunctionParameter)
        return reader->function && !reader->function->blocks.count;
    if (reader->function)
        return !info || inst->op == SpvOpLine || inst->op == SpvOpNoLine || inst->op == SpvOpExtInst;
    return !info || !is_executed(inst->op);
}

static void place_in_function(struct reader *reader, struct ir_inst *inst)
{
    struct ir_module *module = reader->module;
    if (inst->op == SpvOpFunction) {
        open_function(reader, inst);
        return;
    }
    if (inst->op == SpvOpLabel || inst->op == SpvOpFunctionEnd) {
        if (!reader->function)
            ir_malformed(module, inst, "it is outside any function");
        close_block(reader, inst);
    }
    if (inst->op == SpvOpFunctionEnd) {
        reader->function->end = inst;
        reader->function = NULL;
        return;
    }
    if (inst->op == SpvOpLabel) {
        reader->block = arena_new(module->arena, struct ir_block, 1);
        *reader->block = (struct ir_block){.function = reader->function, .label = inst, .index = module->block_count++};
        arena_push(module->arena, &reader->function->blocks, reader->block);
    }

    inst->block = reader->block;
    if (!inst->block) {
        if (!may_be_outside_blocks(reader, inst))
            ir_malformed(module, inst, "it is outside any block");
    } else if (inst->op == SpvOpFunctionParameter) {
        ir_malformed(module, inst, "it is inside a block");
    } else if (inst->op == SpvOpLoopMerge || inst->op == SpvOpSelectionMerge) {
        inst->block->merge = inst;
    } else if (ir_is_terminator(inst->op)) {
        inst->block->terminator = inst;
        reader->block = NULL;
    }
}

static void classify_import(struct ir_module *module, const struct ir_inst *import)
{
    const char *name = ir_string(module, import, 0);
    if (strlen(name) > MAX_IMPORT_NAME)
        ir_unsupported(module, import, "the set's name is longer than %d bytes", MAX_IMPORT_NAME);
    bool has_literals =
        !strcmp(name, "OpenCL.std") || !strcmp(name, "OpenCL.DebugInfo.100") || !strcmp(name, "DebugInfo");
    module->ids.items[import->id].traits =
        (strstr(name, "DebugInfo") ? IR_SET_IS_DEBUG : 0) | (has_literals ? IR_SET_HAS_LITERALS : 0);
}

static void place(struct reader *reader, struct ir_inst *inst)
{
    struct ir_module *module = reader->module;
    enum ir_section earliest = section_of(inst->op);
    /* An instruction that comes too late stays where it is, so the module can be written back as it was. */
    reader->section = MAX(reader->section, earliest);
    ir_insert_before(&module->markers[reader->section + 1], inst);
    place_in_function(reader, inst);

    if (inst->op == SpvOpCapability)
        map_put(&module->capabilities, ir_operand(module, inst, 0), inst);
    else if (inst->op == SpvOpExtInstImport)
        classify_import(module, inst);
    else if (earliest == IR_ANNOTATIONS || inst->op == SpvOpName || inst->op == SpvOpMemberName)
        ir_index_decoration(module, inst);
}

static void check_id(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct ir_module *module = data;
    if (*id == 0 || *id >= module->ids.count)
        ir_malformed(module, inst, "%%%u is outside the id bound, %zu", *id, module->ids.count);
    /* Drivers accept names and decorations of ids that an optimiser has removed. */
    enum ir_section section = ir_find(module, *id) ? IR_DEBUG : section_of(inst->op);
    if (section != IR_DEBUG && section != IR_ANNOTATIONS && !module->unknown)
        ir_malformed(module, inst, "nothing defines %%%u", *id);
}

static spvsan_stage stage_of(uint32_t model)
{
    static const struct {
        SpvExecutionModel model;
        spvsan_stage stage;
    } stages[] = {
        {SpvExecutionModelVertex, SPVSAN_STAGE_VERTEX},
        {SpvExecutionModelTessellationControl, SPVSAN_STAGE_TESS_CONTROL},
        {SpvExecutionModelTessellationEvaluation, SPVSAN_STAGE_TESS_EVALUATION},
        {SpvExecutionModelGeometry, SPVSAN_STAGE_GEOMETRY},
        {SpvExecutionModelFragment, SPVSAN_STAGE_FRAGMENT},
        {SpvExecutionModelGLCompute, SPVSAN_STAGE_COMPUTE},
        {SpvExecutionModelTaskNV, SPVSAN_STAGE_TASK},
        {SpvExecutionModelTaskEXT, SPVSAN_STAGE_TASK},
        {SpvExecutionModelMeshNV, SPVSAN_STAGE_MESH},
        {SpvExecutionModelMeshEXT, SPVSAN_STAGE_MESH},
        {SpvExecutionModelRayGenerationKHR, SPVSAN_STAGE_RAY_GENERATION},
        {SpvExecutionModelAnyHitKHR, SPVSAN_STAGE_ANY_HIT},
        {SpvExecutionModelClosestHitKHR, SPVSAN_STAGE_CLOSEST_HIT},
        {SpvExecutionModelMissKHR, SPVSAN_STAGE_MISS},
        {SpvExecutionModelIntersectionKHR, SPVSAN_STAGE_INTERSECTION},
        {SpvExecutionModelCallableKHR, SPVSAN_STAGE_CALLABLE},
    };
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        if (stages[i].model == model)
            return stages[i].stage;
    }
    return SPVSAN_STAGE_NONE;
}

static void add_entry_point(struct ir_module *module, struct ir_inst *inst)
{
    struct ir_entry_point entry = {
        .inst = inst,
        .function = ir_function_of(module, ir_operand_def(module, inst, 1)->id),
        .name = ir_string(module, inst, 2),
        .model = inst->operands[0],
        .stage = stage_of(inst->operands[0]),
    };
    if (!entry.function->blocks.count)
        ir_malformed(module, inst, "its function has no body");
    arena_push(module->arena, &module->entry_points, entry);
}

/* What needs every definition to be known. */
static void link_module(struct ir_module *module)
{
    ir_foreach(inst, &module->markers[0], &module->markers[IR_SECTION_COUNT]) {
        ir_visit_ids(module, inst, check_id, module);
        if (inst->type)
            check_id(inst, &inst->type, module);
        if (inst->op == SpvOpMemoryModel)
            module->memory_model = inst;
        else if (inst->op == SpvOpEntryPoint)
            add_entry_point(module, inst);
        else if (inst->op == SpvOpExecutionMode || inst->op == SpvOpExecutionModeId)
            ir_index_mode(module, inst);
        else if (inst->id)
            ir_index_global(module, inst);
    }
    ir_foreach(inst, &module->markers[IR_GLOBALS], &module->markers[IR_SECTION_COUNT]) {
        if (inst->id && !module->unknown)
            ir_check_types(module, inst);
    }
    if (!module->memory_model)
        ir_malformed(module, NULL, "the module ends at word %zu with no OpMemoryModel", module->word_count);
}

struct ir_module *ir_read(struct arena *arena, const uint32_t *words, size_t word_count)
{
    arena->limit = IR_MAX_MEMORY;
    arena->expected = word_count * BYTES_FOR_A_WORD;
    struct ir_module *module = arena_new(arena, struct ir_module, 1);
    module->arena = arena;
    module->member_decorations.arena = module->capabilities.arena = arena;
    module->interned.arena = arena;
    for (size_t i = 0; i <= IR_SECTION_COUNT; i++) {
        module->markers[i].op = IR_OP_MARKER;
        module->markers[i].prev = i ? &module->markers[i - 1] : NULL;
        module->markers[i].next = i < IR_SECTION_COUNT ? &module->markers[i + 1] : NULL;
    }

    read_header(module, words, word_count);
    struct reader reader = {module};
    for (uint32_t offset = IR_HEADER_WORDS; offset < word_count; offset += module->words[offset] >> SpvWordCountShift)
        place(&reader, decode(module, offset));
    if (reader.function)
        ir_malformed(module, reader.function->begin, "the module ends inside this function");
    link_module(module);
    return module;
}
