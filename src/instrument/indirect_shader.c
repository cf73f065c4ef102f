#include "instrument/indirect_shader.h"

#include "instrument/memory.h"
#include "instrument/numbers.h"

#define UINT(value) ir_uint(b->module, value)
#define WORD(member) read_member(judge, MEMORY_INDEX(struct indirect_job, member, 1), 1)
#define ADDRESS(member) read_member(judge, MEMORY_INDEX(struct indirect_job, member, 2), 2)

enum {
    WORKGROUP_SIZE = 128,
    FINDING_WORDS = sizeof(struct indirect_finding) / sizeof(uint32_t),
};

struct judge {
    struct pass pass; /* Only as much as memory.h needs. */
    struct ir_builder b;
    ir_id failed; /* A workgroup variable. */
    ir_id lane;
    ir_id job;
    ir_id findings;
    ir_id command;
    ir_id highest[INDIRECT_RULE_COUNT];
};

static ir_id read_member(struct judge *judge, uint32_t index, uint32_t width)
{
    return memory_read(&judge->pass, &judge->b, judge->job, ir_uint(judge->b.module, index), width);
}

/* What an invocation has found: only the first rule that it sees broken. */
struct breach {
    ir_id found;
    ir_id rule;
    ir_id values[3];
    ir_id limit;
};

static void test(struct judge *judge, struct breach *breach, enum indirect_rule rule, ir_id is_broken,
                 const ir_id values[3])
{
    struct ir_builder *b = &judge->b;
    ir_id limit = judge->highest[rule];
    is_broken = ir_and(b, is_broken, ir_compare(b, SpvOpINotEqual, limit, UINT(UINT32_MAX)));
    breach->rule = ir_select(b, breach->found, breach->rule, UINT(rule));
    breach->limit = ir_select(b, breach->found, breach->limit, limit);
    for (size_t i = 0; i < 3; i++)
        breach->values[i] = ir_select(b, breach->found, breach->values[i], values[i]);
    breach->found = ir_or(b, breach->found, is_broken);
}

static void test_highest(struct judge *judge, struct breach *breach, enum indirect_rule rule, ir_id value)
{
    ir_id is_above = ir_compare(&judge->b, SpvOpUGreaterThan, value, judge->highest[rule]);
    test(judge, breach, rule, is_above, (ir_id[]){value, value, value});
}

static void record(struct judge *judge, const struct breach *breach, ir_id draw)
{
    struct ir_builder *b = &judge->b;
    struct ir_if found = ir_push_if(b, breach->found);
    ir_store(b, judge->failed, UINT(1));
    ir_id first = ir_binary(b, SpvOpIMul, breach->rule, UINT(FINDING_WORDS));
    ir_id earlier = memory_atomic(&judge->pass, b, SpvOpAtomicIAdd, judge->findings, first, UINT(1));
    struct ir_if is_first = ir_push_if(b, ir_compare(b, SpvOpIEqual, earlier, UINT(0)));
    ir_id words[FINDING_WORDS] = {0,
                                  UINT(SPVSAN_RECORD_SEAL),
                                  judge->command,
                                  draw,
                                  breach->values[0],
                                  breach->values[1],
                                  breach->values[2],
                                  breach->limit};
    for (size_t i = 2; i < FINDING_WORDS; i++)
        words[1] = ir_binary(b, SpvOpIAdd, words[1], words[i]);
    for (uint32_t i = 1; i < FINDING_WORDS; i++)
        memory_write(&judge->pass, b, judge->findings, ir_binary(b, SpvOpIAdd, first, UINT(i)), words[i]);
    ir_pop_if(b, &is_first);
    ir_pop_if(b, &found);
}

/* Returns the number of draws that can be read. */
static ir_id judge_count(struct judge *judge)
{
    struct ir_builder *b = &judge->b;
    ir_id uint = ir_type_uint(b->module);
    ir_id stored = memory_read(&judge->pass, b, ADDRESS(count), UINT(0), 1);
    ir_id count = ir_glsl(b, GLSLstd450UMin, uint, stored, WORD(draw_count));
    struct breach breach = {ir_bool(b->module, false)};
    test_highest(judge, &breach, INDIRECT_COUNT, stored);
    test_highest(judge, &breach, INDIRECT_ROOM, count);
    breach.found = ir_and(b, breach.found, ir_compare(b, SpvOpIEqual, judge->lane, UINT(0)));
    record(judge, &breach, UINT(0));
    return ir_glsl(b, GLSLstd450UMin, uint, count, judge->highest[INDIRECT_ROOM]);
}

static void judge_draw(struct judge *judge, const ir_id words[INDIRECT_WORDS], ir_id draw)
{
    struct ir_builder *b = &judge->b;
    struct breach breach = {ir_bool(b->module, false)};
    for (uint32_t i = 0; i < INDIRECT_WORDS; i++)
        test_highest(judge, &breach, i, words[i]);
    test(judge, &breach, INDIRECT_PRODUCT, product_exceeds(b, words, judge->highest[INDIRECT_PRODUCT]), words);

    ir_id end = ir_binary(b, SpvOpIAdd, words[0], words[2]);
    ir_id wraps = ir_compare(b, SpvOpULessThan, end, words[0]);
    ir_id is_past = ir_or(b, wraps, ir_compare(b, SpvOpUGreaterThan, end, judge->highest[INDIRECT_INDICES]));
    ir_id fewest = ir_glsl(b, GLSLstd450UMin, ir_type_uint(b->module), words[0], words[1]);
    test(judge, &breach, INDIRECT_INDICES, ir_and(b, is_past, ir_compare(b, SpvOpINotEqual, fewest, UINT(0))), words);
    record(judge, &breach, draw);
}

static void judge_draws(struct judge *judge, ir_id count)
{
    struct ir_builder *b = &judge->b;
    ir_id arguments = ADDRESS(arguments);
    ir_id stride = WORD(stride);
    ir_id last_word = WORD(last_word);
    ir_id next = ir_add_local_with(b, judge->lane);

    struct ir_loop loop = ir_push_loop(b);
    ir_id draw = ir_load(b, next);
    ir_break_if(b, &loop, ir_compare(b, SpvOpUGreaterThanEqual, draw, count));
    ir_id first = ir_binary(b, SpvOpIMul, draw, stride);
    ir_id words[INDIRECT_WORDS];
    for (uint32_t i = 0; i < INDIRECT_WORDS; i++) {
        ir_id word = ir_glsl(b, GLSLstd450UMin, ir_type_uint(b->module), UINT(i), last_word);
        words[i] = memory_read(&judge->pass, b, arguments, ir_binary(b, SpvOpIAdd, first, word), 1);
    }
    judge_draw(judge, words, draw);
    ir_store(b, next, ir_binary(b, SpvOpIAdd, draw, UINT(WORKGROUP_SIZE)));
    ir_pop_loop(b, &loop);
}

static void give_verdict(struct judge *judge)
{
    struct ir_builder *b = &judge->b;
    ir_id count = WORD(copied_words);
    struct ir_if copies = ir_push_if(b, ir_compare(b, SpvOpULessThan, judge->lane, count));
    ir_id failed = ir_compare(b, SpvOpINotEqual, ir_load(b, judge->failed), UINT(0));
    ir_id is_last = ir_compare(b, SpvOpUGreaterThanEqual, ir_binary(b, SpvOpIAdd, judge->lane, UINT(3)), count);
    ir_id word = memory_read(&judge->pass, b, ADDRESS(source), judge->lane, 1);
    word = ir_select(b, ir_and(b, failed, is_last), UINT(0), word);
    memory_write(&judge->pass, b, ADDRESS(copy), judge->lane, word);
    ir_pop_if(b, &copies);

    failed = ir_compare(b, SpvOpUGreaterThan, ir_load(b, judge->failed), judge->lane);
    struct ir_if counts = ir_push_if(b, failed);
    memory_atomic(&judge->pass, b, SpvOpAtomicIAdd, ADDRESS(total), UINT(0), UINT(1));
    ir_pop_if(b, &counts);
}

static void meet(struct ir_builder *b)
{
    ir_id scope = UINT(SpvScopeWorkgroup);
    ir_emit(b, SpvOpControlBarrier, 0, scope, scope,
            UINT(SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask));
}

static void judge_job(struct judge *judge)
{
    struct ir_builder *b = &judge->b;
    judge->findings = ADDRESS(findings);
    judge->command = WORD(command);
    for (uint32_t rule = 0; rule < INDIRECT_RULE_COUNT; rule++)
        judge->highest[rule] = read_member(judge, MEMORY_INDEX(struct indirect_job, highest, 1) + rule, 1);
    ir_store(b, judge->failed, UINT(0));
    meet(b);
    judge_draws(judge, judge_count(judge));
    meet(b);
    give_verdict(judge);
}

static ir_id load_root(struct ir_builder *b, uint32_t root_offset)
{
    struct ir_module *module = b->module;
    ir_id block = ir_add_global(module, SpvOpTypeStruct, 0, IR_WORDS(ir_type_uvec(module, 2)));
    ir_decorate(module, block, SpvDecorationBlock);
    ir_decorate_member(module, block, 0, SpvDecorationOffset, root_offset);
    ir_id whole = ir_load(b, ir_add_variable(module, SpvStorageClassPushConstant, block));
    return ir_emit(b, SpvOpCompositeExtract, ir_type_uvec(module, 2), whole, 0);
}

static ir_id add_built_in(struct ir_module *module, SpvBuiltIn built_in, uint32_t components)
{
    ir_id variable = ir_add_variable(module, SpvStorageClassInput, ir_type_uvec(module, components));
    ir_decorate(module, variable, SpvDecorationBuiltIn, built_in);
    return variable;
}

static void add_entry_point(struct judge *judge, uint32_t root_offset)
{
    struct ir_builder *b = &judge->b;
    struct ir_module *module = b->module;
    ir_id function = ir_add_function(b, ir_type_void(module), NULL, 0, NULL)->begin->id;
    ir_id group_variable = add_built_in(module, SpvBuiltInWorkgroupId, 3);
    ir_id lane_variable = add_built_in(module, SpvBuiltInLocalInvocationIndex, 1);
    struct ir_builder top = ir_before(module, &module->markers[IR_ENTRY_POINTS + 1]);
    const uint32_t name = 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24;
    ir_emit(&top, SpvOpEntryPoint, 0, SpvExecutionModelGLCompute, function, name, 0, group_variable, lane_variable);
    top = ir_before(module, &module->markers[IR_EXECUTION_MODES + 1]);
    ir_emit(&top, SpvOpExecutionMode, 0, function, SpvExecutionModeLocalSize, WORKGROUP_SIZE, 1, 1);

    judge->failed = ir_add_variable(module, SpvStorageClassWorkgroup, ir_type_uint(module));
    judge->lane = ir_load(b, lane_variable);
    ir_id group = ir_load(b, group_variable);
    ir_id number = ir_binary(b, SpvOpIMul, ir_component(b, group, 1), UINT(INDIRECT_LIST_ROW));
    number = ir_binary(b, SpvOpIAdd, number, ir_component(b, group, 0));
    ir_id list = load_root(b, root_offset);
    ir_id count = memory_read(&judge->pass, b, list, UINT(MEMORY_INDEX(struct indirect_list, job_count, 1)), 1);
    ir_id jobs = memory_read(&judge->pass, b, list, UINT(MEMORY_INDEX(struct indirect_list, jobs, 2)), 2);
    struct ir_if has_job = ir_push_if(b, ir_compare(b, SpvOpULessThan, number, count));
    ir_id row = ir_binary(b, SpvOpIMul, number, UINT(sizeof(struct indirect_job) / (4 * sizeof(uint32_t))));
    judge->job = memory_address(&judge->pass, b, jobs, row, 4);
    judge_job(judge);
    ir_pop_if(b, &has_job);
}

struct build {
    uint32_t root_offset;
    uint32_t *words;
    size_t word_count;
};

static void build_module(struct arena *arena, void *data)
{
    static const uint32_t empty[] = {
        // clang-format off
        SpvMagicNumber, IR_VERSION(1, 0), 0, 1, 0,
        2 << SpvWordCountShift | SpvOpCapability, SpvCapabilityShader,
        3 << SpvWordCountShift | SpvOpMemoryModel, SpvAddressingModelLogical, SpvMemoryModelGLSL450,
        // clang-format on
    };
    struct build *build = data;
    struct ir_module *module = ir_read(arena, empty, COUNT_OF(empty));
    struct judge judge = {{module, arena}, {module}};
    memory_init(&judge.pass);
    add_entry_point(&judge, build->root_offset);
    ir_repair_blocks(module);
    build->words = ir_write(module, &build->word_count);
}

uint32_t *indirect_shader_build(uint32_t root_offset, size_t *word_count)
{
    struct arena arena = {0};
    struct build build = {root_offset};
    arena_try(&arena, build_module, &build, NULL);
    arena_free(&arena);
    *word_count = build.word_count;
    return build.words;
}
