/* The file is little-endian 32-bit numbers: `magic`, the version, the fields in the order of transfer_shader(), and
 * the two halves of an XXH3 hash of all before. A string is its size with the terminator (0 for none), then its bytes.
 * A change raises the version and keeps reading the older ones. */
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "sites/site.h"

#include <spvsan/site_map.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    NUMBER_BYTES = 4,
    HASH_BYTES = 8,
    SMALLEST_SITE_BYTES = 19 * NUMBER_BYTES,
    SMALLEST_GAP_BYTES = 3 * NUMBER_BYTES,
    RESOURCE_BYTES = 4 * NUMBER_BYTES,
};

static const char magic[8] = {'s', 'p', 'v', 's', 'a', 'n', 'M', '\n'};

/* One description of the format serves both ways. Saving reads the fields; loading writes them. */
struct codec {
    bool loading;
    struct text *output;
    const char *input;
    size_t left;
    bool damaged;
    bool out_of_memory;
};

/* Returns `value` when saving, and the stored number when loading. */
static uint32_t transfer(struct codec *codec, uint32_t value)
{
    unsigned char bytes[NUMBER_BYTES] = {value & 0xFF, value >> 8 & 0xFF, value >> 16 & 0xFF, value >> 24};
    if (!codec->loading) {
        text_add_bytes(codec->output, (const char *)bytes, sizeof bytes);
    } else if (codec->left < sizeof bytes) {
        codec->damaged = true;
    } else {
        memcpy(bytes, codec->input, sizeof bytes);
        codec->input += sizeof bytes;
        codec->left -= sizeof bytes;
    }
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint64_t transfer_wide(struct codec *codec, uint64_t value)
{
    uint64_t low = transfer(codec, (uint32_t)value);
    return low | (uint64_t)transfer(codec, (uint32_t)(value >> 32)) << 32;
}

static const char *transfer_string(struct codec *codec, const char *string)
{
    uint32_t size = transfer(codec, string ? (uint32_t)strlen(string) + 1 : 0);
    if (!size)
        return NULL;
    if (!codec->loading) {
        text_add_bytes(codec->output, string, size);
        return string;
    }
    if (size > codec->left || codec->input[size - 1] != '\0') {
        codec->damaged = true;
        return NULL;
    }
    codec->input += size;
    codec->left -= size;
    return codec->input - size;
}

/* Transfers an array's count. Returns `items` when saving, and zeroed room for them when loading. */
static void *transfer_count(struct codec *codec, const void *items, uint32_t *count, size_t item_size,
                            size_t stored_size)
{
    *count = transfer(codec, *count);
    if (!codec->loading)
        return (void *)items;
    codec->damaged |= *count > codec->left / stored_size;
    void *room = codec->damaged ? NULL : calloc((size_t)*count + 1, item_size);
    codec->out_of_memory |= !codec->damaged && !room;
    if (!room)
        *count = 0;
    return room;
}

/* Each of these takes a copy and returns one, so saving never writes to a shader that other threads may be reading. */
static struct site transfer_site(struct codec *codec, struct site site)
{
    site.instruction = transfer(codec, site.instruction);
    site.variable = transfer(codec, site.variable);
    site.set = transfer(codec, site.set);
    site.binding = transfer(codec, site.binding);
    uint32_t kind_and_path = transfer(codec, site.kind | site.path << 8);
    site.kind = (uint8_t)kind_and_path;
    site.path = kind_and_path >> 8;
    site.rule = (uint8_t)transfer(codec, site.rule);
    site.flags = (uint16_t)transfer(codec, site.flags);
    site.constant_operands = (uint8_t)transfer(codec, site.constant_operands);
    site.logged_operands = (uint8_t)transfer(codec, site.logged_operands);
    for (size_t i = 0; i < SPVSAN_RECORD_OPERANDS; i++)
        site.constants[i] = transfer(codec, site.constants[i]);
    site.need = transfer(codec, site.need);
    site.scale = transfer(codec, site.scale);
    site.bias = transfer(codec, site.bias);
    site.size = transfer(codec, site.size);
    site.message = transfer_string(codec, site.message);
    site.vuid = transfer_string(codec, site.vuid);
    codec->damaged |= !spvsan_kind_name(site.kind) || site.rule >= RULE_COUNT;
    codec->damaged |= site.instruction && site.rule == RULE_MESSAGE && !site.message;
    codec->damaged |= (site.constant_operands | site.logged_operands) >> SPVSAN_RECORD_OPERANDS;
    return site;
}

static struct site_resource transfer_resource(struct codec *codec, struct site_resource resource)
{
    resource.location = transfer(codec, resource.location);
    resource.variable = transfer(codec, resource.variable);
    resource.set = transfer(codec, resource.set);
    resource.binding = transfer(codec, resource.binding);
    return resource;
}

static spvsan_gap transfer_gap(struct codec *codec, spvsan_gap gap)
{
    gap.word_offset = transfer(codec, gap.word_offset);
    gap.blind_spot = transfer(codec, gap.blind_spot);
    gap.reason = transfer_string(codec, gap.reason);
    codec->damaged |= !gap.reason;
    return gap;
}

#define TRANSFER_ARRAY(items, count, transfer_item, smallest_bytes)                                                    \
    do {                                                                                                               \
        (items) = transfer_count(codec, items, &(count), sizeof *(items), smallest_bytes);                             \
        for (uint32_t i = 0; i < (count); i++) {                                                                       \
            __typeof__(*(items)) item = transfer_item(codec, (items)[i]);                                              \
            if (codec->loading)                                                                                        \
                (items)[i] = item;                                                                                     \
        }                                                                                                              \
    } while (0)

static spvsan_shader transfer_shader(struct codec *codec, spvsan_shader shader)
{
    shader.info.id = transfer(codec, shader.info.id);
    shader.info.hash = transfer_wide(codec, shader.info.hash);
    shader.info.needs_root = transfer(codec, shader.info.needs_root);
    shader.info.site_count = transfer(codec, shader.info.site_count);
    shader.info.tracked_sets = transfer_wide(codec, shader.info.tracked_sets);
    shader.info.moved_push_bytes = transfer(codec, shader.info.moved_push_bytes);

    uint32_t word_count = (uint32_t)shader.original_word_count;
    spvsan_gap *gaps = (spvsan_gap *)shader.info.gaps;
    TRANSFER_ARRAY(shader.original, word_count, transfer, NUMBER_BYTES);
    TRANSFER_ARRAY(shader.sites, shader.site_count, transfer_site, SMALLEST_SITE_BYTES);
    TRANSFER_ARRAY(shader.resources, shader.resource_count, transfer_resource, RESOURCE_BYTES);
    TRANSFER_ARRAY(gaps, shader.info.gap_count, transfer_gap, SMALLEST_GAP_BYTES);
    shader.original_word_count = word_count;
    shader.info.gaps = gaps;
    return shader;
}

spvsan_status spvsan_site_map_save(const spvsan_shader *shader, void **bytes, size_t *size, spvsan_error *error)
{
    struct text output = {0};
    struct codec codec = {.output = &output};
    text_add_bytes(&output, magic, sizeof magic);
    transfer(&codec, FORMAT_VERSION);
    transfer_shader(&codec, *shader);
    transfer_wide(&codec, hash_bytes(text_string(&output), output.length, 0));
    *bytes = NULL;
    if (output.failed) {
        text_free(&output);
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    }
    *bytes = output.bytes;
    *size = output.length;
    return SPVSAN_OK;
}

static spvsan_status check_frame(const char *bytes, size_t size, spvsan_error *error)
{
    if (size < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
        return error_set(error, SPVSAN_ERROR_MALFORMED, "not a site map");
    if (size < sizeof magic + NUMBER_BYTES + HASH_BYTES)
        return error_set(error, SPVSAN_ERROR_MALFORMED, "the site map is cut short");
    uint32_t version =
        transfer(&(struct codec){.loading = true, .input = bytes + sizeof magic, .left = NUMBER_BYTES}, 0);
    if (version == 0 || version > FORMAT_VERSION)
        return error_set(error, SPVSAN_ERROR_UNSUPPORTED, "the site map has version %u; this spvsan reads 1 to %d",
                         version, FORMAT_VERSION);
    struct codec tail = {.loading = true, .input = bytes + size - HASH_BYTES, .left = HASH_BYTES};
    if (transfer_wide(&tail, 0) != hash_bytes(bytes, size - HASH_BYTES, 0))
        return error_set(error, SPVSAN_ERROR_MALFORMED, "the site map is damaged or cut short: its checksum is wrong");
    return SPVSAN_OK;
}

spvsan_status spvsan_site_map_load(const void *bytes, size_t size, spvsan_shader **shader, spvsan_error *error)
{
    *shader = NULL;
    spvsan_status status = check_frame(bytes, size, error);
    if (status != SPVSAN_OK)
        return status;
    spvsan_shader *loaded = calloc(1, sizeof *loaded);
    if (!loaded || !(loaded->strings = malloc(size))) {
        free(loaded);
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    }
    memcpy(loaded->strings, bytes, size);
    size_t start = sizeof magic + NUMBER_BYTES;
    struct codec codec = {.loading = true, .input = loaded->strings + start, .left = size - start - HASH_BYTES};
    *loaded = transfer_shader(&codec, *loaded);
    if (!codec.out_of_memory && !codec.damaged && !codec.left && loaded->info.id) {
        *shader = loaded;
        return SPVSAN_OK;
    }
    spvsan_shader_destroy(loaded);
    if (codec.out_of_memory)
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    return error_set(error, SPVSAN_ERROR_MALFORMED, "the site map is damaged: its fields do not fit together");
}
