/* A SPIR-V module as one list of instructions, with tables by id. It lives in an arena and is used only inside
 * arena_try(): an accessor that meets a malformed module fails the attempt, so passes need no checks of their own. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "spirv/grammar.h"

enum {
    IR_HEADER_WORDS = 5,
    IR_MAX_WORDS = 1 << 24,
    IR_MAX_ID_BOUND = 4194303, /* The specification's universal limit. */
    IR_MAX_MEMORY = 512 << 20, /* In the arena. Time follows memory, so this bounds both for any module. */
    IR_MAX_NESTING = 255,      /* Of types; the specification's limit for structs. */
    IR_OP_MARKER = 0xFFFF,     /* Holds a place in the list, and is never written. */
};

#define IR_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)

typedef uint32_t ir_id; /* 0 is none. */
typedef ARRAY(ir_id) ir_ids;

struct ir_inst {
    struct ir_inst *prev;
    struct ir_inst *next;
    /* The block as it was read or first built. Inserting control flow does not change it. NULL outside blocks. */
    struct ir_block *block;
    uint32_t *operands; /* The words after the result type and the result. */
    ir_id type;
    ir_id id;
    uint32_t offset; /* In words from the start of the module as read; 0 for an instruction added since. */
    uint16_t op;
    uint16_t count; /* Of operands. */
};

struct ir_block {
    struct ir_function *function;
    struct ir_inst *label;
    struct ir_inst *merge; /* OpLoopMerge, OpSelectionMerge or NULL. */
    struct ir_inst *terminator;
    struct ir_inst *head_end; /* The last of its phis or variables that ir_at_start() has seen; NULL at first. */
    uint32_t index;           /* Among the module's blocks. */
};

struct ir_function {
    struct ir_inst *begin; /* OpFunction, followed by the parameters. */
    struct ir_inst *end;
    ARRAY(struct ir_block *) blocks; /* None for an imported function. */
    ARRAY(struct ir_inst *) modes;   /* Its execution modes. */
    uint32_t index;                  /* Among the module's functions. */
    bool is_linked;                  /* It was copied whole, and all its code counts as one block. */
};

struct ir_entry_point {
    struct ir_inst *inst;
    struct ir_function *function;
    const char *name;
    SpvExecutionModel model;
    spvsan_stage stage; /* SPVSAN_STAGE_NONE for a model that Vulkan lacks. */
};

#define IR_WHOLE UINT32_MAX /* In place of a member's number. */

/* A decoration or a name. Those of a group are listed for each of its targets. */
struct ir_decoration {
    struct ir_decoration *next;
    struct ir_inst *inst;
    uint32_t member;
    uint32_t kind; /* SpvDecoration, or IR_DECORATION_NAME. */
    const uint32_t *values;
    uint32_t value_count;
    uint32_t position; /* How many follow in the list. */
};
#define IR_DECORATION_NAME UINT32_MAX

enum ir_section {
    IR_CAPABILITIES,
    IR_EXTENSIONS,
    IR_IMPORTS,
    IR_MEMORY_MODEL,
    IR_ENTRY_POINTS,
    IR_EXECUTION_MODES,
    IR_DEBUG,
    IR_ANNOTATIONS,
    IR_GLOBALS,
    IR_FUNCTIONS,
    IR_SECTION_COUNT
};

/* What a type holds, however deep; a pointer's target does not count. */
enum ir_trait {
    IR_HOLDS_ADDRESS = 1 << 0,
    IR_HOLDS_INT8 = 1 << 1,
    IR_HOLDS_INT16 = 1 << 2,
    IR_HOLDS_FLOAT16 = 1 << 3,
    IR_HOLDS_VECTOR = 1 << 4,
    IR_HOLDS_OPAQUE = 1 << 5, /* A type that has no null constant, or that spvsan does not know. */
};

/* What an imported set of extended instructions is. */
enum ir_set_trait {
    IR_SET_IS_DEBUG = 1 << 0,
    IR_SET_HAS_LITERALS = 1 << 1, /* In any other, every argument is an id. */
};

struct ir_id_info {
    struct ir_inst *def;
    struct ir_decoration *decorations;
    uint16_t nesting;
    uint8_t traits;        /* enum ir_trait; for an import, enum ir_set_trait. */
    uint8_t widest_scalar; /* In bytes. */
    ir_id first_label;     /* For a label that continues a split block: the block's own. */
};

struct ir_module {
    struct arena *arena;
    uint32_t version;
    uint32_t generator;
    uint32_t schema;
    const uint32_t *words; /* As read, in the host's byte order. */
    size_t word_count;
    /* Section N lies between markers N and N + 1. */
    struct ir_inst markers[IR_SECTION_COUNT + 1];
    ARRAY(struct ir_id_info) ids; /* Its count is the id bound. */
    ARRAY(struct ir_function *) functions;
    ARRAY(struct ir_entry_point) entry_points;
    struct ir_inst *memory_model; /* Wherever the module has it. */
    uint32_t block_count;
    uint32_t grouped_decorations;
    const struct ir_inst *unknown; /* The first instruction whose opcode is newer than the grammar. */
    struct map member_decorations; /* By struct and member, so a wide struct costs no more per look-up. */
    struct map capabilities;
    uint64_t opcodes[(UINT16_MAX + 1) / 64]; /* A bit for each that was read. */
    ir_id glsl_import;                       /* This and the next four are 0 until they are first asked for. */
    ir_id uint_type;
    ir_id bool_type;
    ir_id bools[2];
    ir_id small_uints[256];
    struct map interned; /* Types and constants, by content. */
};

/* ---- Reading and writing ---- */

/* Accepts both byte orders, and never writes to `words`, which must outlive the module. */
struct ir_module *ir_read(struct arena *arena, const uint32_t *words, size_t word_count);

/* A module that nothing changed comes back word for word. The caller frees the result with free(). */
uint32_t *ir_write(const struct ir_module *module, size_t *word_count);

/* Fails the attempt, naming the instruction's opcode and word offset. `inst` may be NULL. */
_Noreturn void ir_malformed(const struct ir_module *module, const struct ir_inst *inst, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void ir_unsupported(const struct ir_module *module, const struct ir_inst *inst, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* ---- Walking ---- */

/* Visits [first, end). The body may remove or move `inst`, and what it inserts next to `inst` is not visited. */
#define ir_foreach(inst, first, end)                                                                                   \
    for (struct ir_inst *inst = (first), *inst##_end = (end), *inst##_next = (inst)->next; (inst) != inst##_end;       \
         (inst) = inst##_next, inst##_next = (inst)->next)
#define ir_foreach_in_section(inst, module, section)                                                                   \
    ir_foreach(inst, (module)->markers[section].next, (struct ir_inst *)&(module)->markers[(section) + 1])
#define ir_foreach_in_function(inst, function) ir_foreach(inst, (function)->begin->next, (function)->end)
#define ir_foreach_in_block(inst, block) ir_foreach(inst, (block)->label->next, (block)->terminator->next)

/* ---- Instructions ---- */

static inline uint32_t ir_length(const struct ir_inst *inst)
{
    return 1U + (inst->type != 0) + (inst->id != 0) + inst->count;
}

static inline uint32_t ir_operand(const struct ir_module *module, const struct ir_inst *inst, uint32_t index)
{
    if (index >= inst->count)
        ir_malformed(module, inst, "an operand is missing");
    return inst->operands[index];
}

/* NULL if nothing defines the id. */
static inline struct ir_inst *ir_find(const struct ir_module *module, ir_id id)
{
    return id < module->ids.count ? module->ids.items[id].def : NULL;
}

/* `user` may be NULL. */
static inline struct ir_inst *ir_def_used_by(const struct ir_module *module, const struct ir_inst *user, ir_id id)
{
    struct ir_inst *def = ir_find(module, id);
    if (!def)
        ir_malformed(module, user, "nothing defines %%%u", id);
    return def;
}

static inline struct ir_inst *ir_def(const struct ir_module *module, ir_id id)
{
    return ir_def_used_by(module, NULL, id);
}

static inline struct ir_inst *ir_operand_def(const struct ir_module *module, const struct ir_inst *inst, uint32_t index)
{
    return ir_def_used_by(module, inst, ir_operand(module, inst, index));
}

/* The type instruction of a value. */
static inline struct ir_inst *ir_type_of(const struct ir_module *module, ir_id value)
{
    const struct ir_inst *def = ir_def(module, value);
    if (!def->type)
        ir_malformed(module, def, "%%%u is used as a value", value);
    return ir_def_used_by(module, def, def->type);
}

struct ir_block *ir_block_of(const struct ir_module *module, ir_id label) NEVER_NULL;
struct ir_function *ir_function_of(const struct ir_module *module, ir_id id) NEVER_NULL;
/* The parameter after an OpFunction or another parameter, past any debug instructions; NULL if there is none. */
struct ir_inst *ir_next_parameter(const struct ir_inst *previous);

/* The string that starts at an operand, and the number of words it takes. */
const char *ir_string(const struct ir_module *module, const struct ir_inst *inst, uint32_t index);
uint32_t ir_string_words(const char *string);

/* "OpLoad"; for an opcode newer than the grammar, "OpUnknown". */
const char *ir_opcode_name(uint32_t op);
bool ir_is_terminator(uint32_t op);
/* Whether `inst` is an OpExtInst of the named set. Its number is then operand 1, and its arguments follow. */
bool ir_is_extended(const struct ir_module *module, const struct ir_inst *inst, const char *set);
/* Those of its set, for an OpExtInst; otherwise 0. */
uint32_t ir_set_traits(const struct ir_module *module, const struct ir_inst *inst);
/* OpLine, OpNoLine, or an instruction of any version of a debug-information set. */
bool ir_is_debug_note(const struct ir_module *module, const struct ir_inst *inst);

/* ---- Decorations, names and modes ---- */

/* Those of the id itself, not of its members. */
#define ir_foreach_decoration(decoration, module, id)                                                                  \
    for (const struct ir_decoration *decoration = ir_decorations(module, id, IR_WHOLE); decoration;                    \
         (decoration) = (decoration)->next)
struct ir_decoration *ir_decorations(const struct ir_module *module, ir_id id, uint32_t member);
/* NULL if absent. */
const struct ir_decoration *ir_decoration(const struct ir_module *module, ir_id id, uint32_t member, uint32_t kind);
/* The decoration's first value, or `absent`. */
uint32_t ir_decoration_value(const struct ir_module *module, ir_id id, uint32_t member, uint32_t kind, uint32_t absent);
/* NULL if there is no name, or an empty one. */
const char *ir_name(const struct ir_module *module, ir_id id, uint32_t member);

/* Whether the module, as it was read, has such an instruction. A pass that finds none spares itself a walk. */
bool ir_has_opcode(const struct ir_module *module, bool (*is_wanted)(uint32_t op));
bool ir_has_import(const struct ir_module *module, const char *set);
bool ir_has_capability(const struct ir_module *module, SpvCapability capability);

/* An access chain that is typed, and has no element operand. */
static inline bool ir_is_plain_chain(uint32_t op)
{
    return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain;
}
/* The OpExecutionMode or OpExecutionModeId, whose values start at operand 2; NULL if absent. */
struct ir_inst *ir_execution_mode(const struct ir_module *module, const struct ir_entry_point *entry,
                                  SpvExecutionMode mode);
/* The operand at which an entry point's list of interface variables starts. */
uint32_t ir_interface_start(const struct ir_entry_point *entry);

/* ---- Editing (spirv/builder.h is the convenient way) ---- */

ir_id ir_new_id(struct ir_module *module);
/* In no list yet. The operands are copied, and the id, if any, is now defined by it. */
struct ir_inst *ir_new_inst(struct ir_module *module, uint32_t op, ir_id type, ir_id id, const uint32_t *operands,
                            size_t count);
void ir_insert_before(struct ir_inst *position, struct ir_inst *inst);
void ir_unlink(struct ir_inst *inst);
void ir_append_operands(struct ir_module *module, struct ir_inst *inst, const uint32_t *words, size_t count);
/* Enters an execution mode, which is already in the list, among those of its function. */
void ir_index_mode(struct ir_module *module, struct ir_inst *inst);
/* Enters a name or a decoration, which is already in the list, in the tables. */
void ir_index_decoration(struct ir_module *module, struct ir_inst *inst);
