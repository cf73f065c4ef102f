#include "layer/state/pipelines/saved_shaders.h"

#include "base/hash.h"
#include "layer/state/pipelines/saved_mappings.h"

#include <string.h>

/* A new format gets a new signature, so that applications make their binaries again. */
#define SIGNATURE "spvsan binary 1"

struct header {
    char signature[sizeof SIGNATURE];
    uint64_t checksum; /* Of all that follows it. */
    uint64_t stage_count;
};

/* Followed by the code, the entry point's name, the specialization entries, their data and the mappings. */
struct stage_header {
    uint32_t stage, flags, next_stages, subgroup_size;
    uint64_t word_count, name_size, entry_count, data_size, mapping_count;
};

static uint64_t checksum_of(const uint8_t *bytes, size_t size)
{
    size_t start = offsetof(struct header, stage_count);
    return hash_bytes(bytes + start, size - start, 0);
}

static bool append(struct stage_set *stage_set, const void *bytes, size_t size)
{
    if (!array_reserve(&stage_set->binary, stage_set->binary.count + size))
        return false;
    if (size)
        memcpy(stage_set->binary.items + stage_set->binary.count, bytes, size);
    stage_set->binary.count += size;
    return true;
}

static bool append_stage(struct stage_set *stage_set, const struct saved_stage *stage)
{
    const VkSpecializationInfo *constants = &stage->specialization;
    struct stage_header header = {
        stage->stage,
        stage->flags,
        stage->next_stages,
        stage->subgroup_size,
        stage->code.word_count,
        strlen(stage->entry_point) + 1,
        constants->mapEntryCount,
        constants->dataSize,
        stage->mapping_count,
    };
    return append(stage_set, &header, sizeof header) &&
           append(stage_set, stage->code.words, header.word_count * sizeof(uint32_t)) &&
           append(stage_set, stage->entry_point, header.name_size) &&
           append(stage_set, constants->pMapEntries, header.entry_count * sizeof(VkSpecializationMapEntry)) &&
           append(stage_set, constants->pData, header.data_size) &&
           append(stage_set, stage->mappings, header.mapping_count * sizeof *stage->mappings);
}

bool saved_shaders_write(struct stage_set *stage_set, const struct saved_stage *stages, uint32_t count)
{
    struct header header = {SIGNATURE, .stage_count = count};
    stage_set->binary.count = 0;
    bool written = append(stage_set, &header, sizeof header);
    for (uint32_t i = 0; written && i < count; i++)
        written = append_stage(stage_set, &stages[i]);
    if (!written) {
        array_free(&stage_set->binary);
        return false;
    }
    header.checksum = checksum_of(stage_set->binary.items, stage_set->binary.count);
    memcpy(stage_set->binary.items, &header, sizeof header);
    return true;
}

bool saved_shaders_recognize(const void *bytes, size_t size)
{
    struct header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return memcmp(header.signature, SIGNATURE, sizeof SIGNATURE) == 0 && header.checksum == checksum_of(bytes, size) &&
           header.stage_count <= size / sizeof(struct stage_header);
}

struct reader {
    struct arena *arena;
    const uint8_t *next;
    size_t left;
};

/* A copy, which is aligned. */
static void *take(struct reader *reader, uint64_t count, size_t size)
{
    if (count > reader->left / size)
        arena_fail(reader->arena, SPVSAN_ERROR_MALFORMED, "a saved shader is cut short");
    void *copy = arena_copy(reader->arena, reader->next, count, size);
    reader->next += count * size;
    reader->left -= count * size;
    return copy;
}

static struct saved_stage take_stage(struct reader *reader)
{
    const struct stage_header *header = take(reader, 1, sizeof *header);
    struct saved_stage stage = {
        .code = {take(reader, header->word_count, sizeof(uint32_t)), header->word_count},
        .stage = header->stage,
        .specialization = {.mapEntryCount = (uint32_t)header->entry_count, .dataSize = header->data_size},
        .flags = header->flags,
        .next_stages = header->next_stages,
        .subgroup_size = header->subgroup_size,
    };
    stage.entry_point = take(reader, header->name_size, 1);
    if (!memchr(stage.entry_point, 0, header->name_size))
        arena_fail(reader->arena, SPVSAN_ERROR_MALFORMED, "a saved shader's entry point has no end");
    stage.specialization.pMapEntries = take(reader, header->entry_count, sizeof(VkSpecializationMapEntry));
    stage.specialization.pData = take(reader, header->data_size, 1);
    stage.mappings = take(reader, header->mapping_count, sizeof *stage.mappings);
    stage.mapping_count = (uint32_t)header->mapping_count;
    return stage;
}

const struct saved_stage *saved_shaders_read(struct arena *arena, const void *bytes, size_t size, uint32_t *count)
{
    if (!saved_shaders_recognize(bytes, size))
        return NULL;
    struct reader reader = {arena, bytes, size};
    const struct header *header = take(&reader, 1, sizeof *header);
    *count = (uint32_t)header->stage_count;
    struct saved_stage *stages = arena_new(arena, struct saved_stage, *count);
    for (uint32_t i = 0; i < *count; i++)
        stages[i] = take_stage(&reader);
    return stages;
}

void saved_shaders_mark(uint8_t *identifier, size_t size)
{
    for (size_t i = 0; i < size; i++)
        identifier[i] ^= (uint8_t)SIGNATURE[i % sizeof SIGNATURE];
}
