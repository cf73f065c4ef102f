#include "fuzz.h"

#include "spirv/ir.h"

#include <string.h>

enum {
    BOUND_WORD = 3,
    LONGEST_COPY = 64, /* In words. */
    SEARCH_TRIES = 24,
};

struct mutation {
    struct dice dice;
    uint32_t *words;
    size_t count;
    size_t capacity;
    ARRAY(uint32_t) starts; /* Of the instructions. */
};

static uint32_t length_at(const struct mutation *m, uint32_t start)
{
    return m->words[start] >> SpvWordCountShift;
}

static uint32_t opcode_at(const struct mutation *m, uint32_t start)
{
    return m->words[start] & SpvOpCodeMask;
}

/* Which word of an instruction is its result; 0 if none is. */
static uint32_t result_word(uint32_t first_word)
{
    const struct grammar_opcode *info = grammar_opcode(first_word & SpvOpCodeMask);
    uint32_t index = info && info->has_result ? 1 + info->has_type : 0;
    return index < first_word >> SpvWordCountShift ? index : 0;
}

static uint32_t result_at(const struct mutation *m, uint32_t start)
{
    uint32_t index = result_word(m->words[start]);
    return index ? m->words[start + index] : 0;
}

static bool find_instructions(struct mutation *m)
{
    m->starts.count = 0;
    for (uint32_t start = IR_HEADER_WORDS; start < m->count; start += length_at(m, start)) {
        if (!length_at(m, start) || length_at(m, start) > m->count - start)
            break;
        REQUIRE(array_push(&m->starts, start));
    }
    return m->starts.count;
}

static uint32_t any_instruction(struct mutation *m)
{
    return m->starts.items[roll(&m->dice, m->starts.count)];
}

/* Often one with the opcode or the type of what defines `id`, since most others would be refused at once. */
static uint32_t id_like(struct mutation *m, uint32_t id)
{
    uint32_t model = 0;
    array_foreach(start, &m->starts)
        model = result_at(m, *start) == id ? *start : model;
    uint32_t likeness = model && id ? roll(&m->dice, 3) : 0;
    for (int i = 0; i < SEARCH_TRIES; i++) {
        uint32_t start = any_instruction(m);
        if (!result_at(m, start))
            continue;
        id = result_at(m, start);
        if (likeness == 0 ||
            (likeness == 1 ? opcode_at(m, start) == opcode_at(m, model) : m->words[start + 1] == m->words[model + 1]))
            break;
    }
    return id;
}

static bool splice(struct mutation *m, size_t at, size_t removed, const uint32_t *added, size_t added_count)
{
    if (m->count - removed + added_count > m->capacity)
        return false;
    memmove(m->words + at + added_count, m->words + at + removed, (m->count - at - removed) * sizeof(uint32_t));
    memcpy(m->words + at, added, added_count * sizeof(uint32_t));
    m->count += added_count - removed;
    return true;
}

/* Any word but the first and the result; NULL if the choice fell on one of those. */
static uint32_t *any_operand(struct mutation *m, uint32_t start)
{
    uint32_t index = 1 + roll(&m->dice, length_at(m, start) - 1);
    return index < length_at(m, start) && index != result_word(m->words[start]) ? &m->words[start + index] : NULL;
}

static void change_id(struct mutation *m, uint32_t start)
{
    uint32_t *operand = any_operand(m, start);
    if (operand)
        *operand = id_like(m, *operand);
}

static void change_literal(struct mutation *m, uint32_t start)
{
    uint32_t *operand = any_operand(m, start);
    if (!operand)
        return;
    const struct grammar_kind_info *kind = &grammar_kinds[one_in(&m->dice, 2) ? KIND_STORAGE_CLASS : KIND_DECORATION];
    if (one_in(&m->dice, 4))
        *operand = kind->enumerants[roll(&m->dice, kind->enumerant_count)].value;
    else
        *operand = one_in(&m->dice, 4) ? *operand ^ 1U << roll(&m->dice, 32) : roll_edge(&m->dice);
}

static uint32_t any_opcode(struct mutation *m)
{
    uint32_t opcode;
    do
        opcode = roll(&m->dice, one_in(&m->dice, 8) ? SpvOpPtrDiff + 1 : grammar_opcode_limit);
    while (!grammar_opcode(opcode));
    return opcode;
}

static void change_opcode(struct mutation *m, uint32_t start)
{
    for (int i = 0; i < SEARCH_TRIES; i++) {
        uint32_t opcode = one_in(&m->dice, 2) ? any_opcode(m) : opcode_at(m, any_instruction(m));
        uint32_t first_word = length_at(m, start) << SpvWordCountShift | opcode;
        if (result_word(first_word) == result_word(m->words[start])) {
            m->words[start] = first_word;
            return;
        }
    }
}

static void change_length(struct mutation *m, uint32_t start)
{
    uint32_t end = start + length_at(m, start);
    uint32_t added = one_in(&m->dice, 2) ? id_like(m, m->words[end - 1]) : roll_edge(&m->dice);
    if (end > start + 1 && one_in(&m->dice, 2) && splice(m, end - 1, 1, &added, 0))
        m->words[start] -= 1 << SpvWordCountShift;
    else if (splice(m, end, 0, &added, 1))
        m->words[start] += 1 << SpvWordCountShift;
}

/* Its uses get another id. */
static void remove_instruction(struct mutation *m, uint32_t start)
{
    uint32_t id = result_at(m, start);
    uint32_t heir = id_like(m, id);
    array_foreach(user, &m->starts) {
        for (uint32_t i = 1; id && i < length_at(m, *user); i++)
            m->words[*user + i] = m->words[*user + i] == id ? heir : m->words[*user + i];
    }
    splice(m, start, length_at(m, start), &id, 0);
}

static void move_instruction(struct mutation *m, uint32_t start)
{
    uint32_t copy[LONGEST_COPY];
    uint32_t length = length_at(m, start);
    uint32_t place = any_instruction(m);
    if (length > LONGEST_COPY)
        return;
    memcpy(copy, m->words + start, length * sizeof *copy);
    splice(m, start, length, copy, 0);
    splice(m, place > start ? place - length : place, 0, copy, length);
}

static void insert_with_new_result(struct mutation *m, uint32_t place, uint32_t *words)
{
    if (result_word(words[0]))
        words[result_word(words[0])] = m->words[BOUND_WORD]++;
    splice(m, place, 0, words, words[0] >> SpvWordCountShift);
}

static void repeat_instruction(struct mutation *m, uint32_t start)
{
    uint32_t copy[LONGEST_COPY];
    if (length_at(m, start) > LONGEST_COPY)
        return;
    memcpy(copy, m->words + start, length_at(m, start) * sizeof *copy);
    insert_with_new_result(m, one_in(&m->dice, 2) ? start : any_instruction(m), copy);
}

static void invent_instruction(struct mutation *m, uint32_t start)
{
    uint32_t opcode = any_opcode(m);
    const struct grammar_opcode *info = grammar_opcode(opcode);
    uint32_t words[LONGEST_COPY] = {0};
    uint32_t length = 1;
    if (info->has_type)
        words[length++] = id_like(m, length_at(m, start) > 1 ? m->words[start + 1] : 0);
    length += info->has_result;
    for (uint32_t i = 0; i < info->operand_count; i++) {
        if (info->operands[i].quantifier != GRAMMAR_ONE && one_in(&m->dice, 2))
            break;
        const uint32_t *neighbour = any_operand(m, start);
        bool is_id = grammar_kinds[info->operands[i].kind].category == CATEGORY_ID;
        words[length++] = is_id ? id_like(m, neighbour ? *neighbour : 0) : roll(&m->dice, 4);
    }
    words[0] = length << SpvWordCountShift | opcode;
    insert_with_new_result(m, start, words);
}

static void change_header(struct mutation *m, uint32_t start)
{
    (void)start;
    if (one_in(&m->dice, 4))
        m->words[1] = IR_VERSION(1, roll(&m->dice, 7));
    m->words[DICE_WORD] = roll_word(&m->dice);
}

static void change_stage(struct mutation *m, uint32_t start)
{
    const struct grammar_kind_info *models = &grammar_kinds[KIND_EXECUTION_MODEL];
    array_foreach(entry, &m->starts) {
        if (opcode_at(m, *entry) == SpvOpEntryPoint && length_at(m, *entry) > 1 && one_in(&m->dice, 2))
            m->words[*entry + 1] = models->enumerants[roll(&m->dice, models->enumerant_count)].value;
    }
    change_header(m, start);
}

size_t mutate_module(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static void (*const changes[])(struct mutation *, uint32_t) = {
        change_id,        change_id,          change_id,          change_id,     change_id,     change_literal,
        change_literal,   change_opcode,      change_opcode,      change_length, change_header, remove_instruction,
        move_instruction, repeat_instruction, invent_instruction, change_stage,
    };
    struct mutation m = {{seed}, (uint32_t *)data, size / sizeof(uint32_t), max_size / sizeof(uint32_t)};
    bool by_words = !one_in(&m.dice, 32) && find_instructions(&m);
    if (by_words) {
        do {
            uint32_t start = any_instruction(&m);
            ROLL_FROM(&m.dice, changes)(&m, start);
        } while (one_in(&m.dice, 2) && find_instructions(&m));
    }
    array_free(&m.starts);
    return by_words ? m.count * sizeof(uint32_t) : LLVMFuzzerMutate(data, size, max_size);
}
