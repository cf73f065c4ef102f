#include "layer/state/pipelines/shaders.h"

#include "base/error.h"
#include "base/hash.h"
#include "instrument/core/params.h"
#include "layer/core/names.h"
#include "layer/output/reporter.h"
#include "sites/site.h"

#include <spvsan/site_map.h>
#include <stdlib.h>
#include <string.h>

struct shaders {
    struct mutex lock;
    struct map by_id;
    struct map by_key;
    struct map modules; /* By hash. */
};

/* One copy for all the specializations of a module. */
struct shared_module {
    struct block *block;
    size_t references;
};

bool shaders_create(struct device *device)
{
    device->shaders = calloc(1, sizeof *device->shaders);
    return device->shaders;
}

/* Gives the shader the device's copy of its module in place of its own, and saves its sites. Needs the lock. */
static bool save(struct device *device, struct shader *shader)
{
    spvsan_shader *checked = shader->checked;
    spvsan_shader sites = *checked;
    sites.original_word_count = 0;
    void *map;
    size_t size;
    if (spvsan_site_map_save(&sites, &map, &size, NULL) != SPVSAN_OK)
        return false;
    shader->sites = block_add_copy(&device->state, BLOCK_SHADER, shader->id, map, size);
    free(map);

    uint64_t hash = checked->info.hash;
    struct shared_module *module = map_get(&device->shaders->modules, hash);
    if (!module && (module = calloc(1, sizeof *module))) {
        module->block = block_add_copy(&device->state, BLOCK_MODULE, hash, checked->original,
                                       checked->original_word_count * sizeof(uint32_t));
        if (!module->block || !map_put(&device->shaders->modules, hash, module)) {
            block_remove(&device->state, module->block);
            free(module);
            return false;
        }
    }
    if (!module)
        return false;
    module->references++;
    shader->module = module;
    free(checked->original);
    checked->original = (uint32_t *)module->block->payload;
    return shader->sites;
}

/* Needs the lock, if the shader was saved. */
static void shader_free(struct device *device, struct shader *shader)
{
    struct shared_module *module = shader->module;
    if (module)
        shader->checked->original = NULL;
    if (module && --module->references == 0) {
        map_remove(&device->shaders->modules, module->block->key);
        block_remove(&device->state, module->block);
        free(module);
    }
    block_remove(&device->state, shader->sites);
    spvsan_shader_destroy(shader->checked);
    free(shader->words);
    free(shader);
}

void shaders_destroy(struct device *device)
{
    if (!device->shaders)
        return;
    map_foreach(entry, &device->shaders->by_id)
        shader_free(device, entry->value);
    map_free(&device->shaders->by_id);
    map_free(&device->shaders->by_key);
    map_free(&device->shaders->modules);
    free(device->shaders);
    device->shaders = NULL;
}

/* A shader that is not yet in the registry. */
static struct shader *instrument(struct device *device, const spvsan_instrument_params *params, uint64_t key,
                                 const spvsan_report_context *counted_with, spvsan_error *error)
{
    spvsan_shader *checked;
    if (spvsan_instrument(params, &checked, error) != SPVSAN_OK)
        return NULL;
    const spvsan_shader_info *info = spvsan_shader_get_info(checked);
    struct shader *shader = malloc(sizeof *shader);
    uint32_t *words = malloc(info->word_count * sizeof *words);
    if (!shader || !words) {
        free(shader);
        free(words);
        spvsan_shader_destroy(checked);
        error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    memcpy(words, info->words, info->word_count * sizeof *words);
    *shader = (struct shader){info->id, checked, info->word_count, key, words, .references = 1};
    if (counted_with)
        reporter_shader_checked(device_reporter(device), checked, params->stage, counted_with);
    spvsan_shader_trim(checked);
    return shader;
}

/* Takes a reference to the shader with a key, if there is one. Its words may have been dropped. */
static struct shader *find(struct shaders *shaders, uint64_t key, const uint32_t **words)
{
    mutex_lock(&shaders->lock);
    struct shader *shader = map_get(&shaders->by_key, key);
    if (shader) {
        shader->references++;
        shader->reused = true;
        *words = shader->words;
    }
    mutex_unlock(&shaders->lock);
    return shader;
}

/* Makes a known shader's words again. Gives up the caller's reference if that fails. */
static struct shader *restore_words(struct device *device, struct shader *shader, spvsan_instrument_params params,
                                    const uint32_t **words, spvsan_error *error)
{
    params.shader_id = shader->id;
    struct shader *again = instrument(device, &params, shader->key, NULL, error);
    if (!again) {
        shader_release(device, shader);
        return NULL;
    }
    mutex_lock(&device->shaders->lock);
    if (!shader->words) {
        shader->words = again->words;
        again->words = NULL;
    }
    *words = shader->words;
    mutex_unlock(&device->shaders->lock);
    shader_free(device, again);
    return shader;
}

/* Frees the shader if that fails: with SPVSAN_ERROR_ARGUMENT if the id or the key is taken. */
static spvsan_status add(struct device *device, struct shader *shader)
{
    struct shaders *shaders = device->shaders;
    spvsan_status status = SPVSAN_OK;
    mutex_lock(&shaders->lock);
    if (map_get(&shaders->by_id, shader->id) || map_get(&shaders->by_key, shader->key)) {
        status = SPVSAN_ERROR_ARGUMENT;
    } else if (!save(device, shader) || !map_put(&shaders->by_id, shader->id, shader) ||
               !map_put(&shaders->by_key, shader->key, shader)) {
        map_remove(&shaders->by_id, shader->id);
        status = SPVSAN_ERROR_MEMORY;
    }
    if (status != SPVSAN_OK)
        shader_free(device, shader);
    mutex_unlock(&shaders->lock);
    return status;
}

struct shader *shader_acquire(struct device *device, const spvsan_instrument_params *params,
                              const spvsan_report_context *context, const uint32_t **words, spvsan_error *error)
{
    uint64_t key = params_hash(params, hash_bytes(params->words, params->word_count * sizeof(uint32_t), 0));
    spvsan_instrument_params attempt = *params;
    /* Goes round again if another thread was first with this shader, or another shader has its id. */
    for (;;) {
        struct shader *shader = find(device->shaders, key, words);
        if (shader)
            return *words ? shader : restore_words(device, shader, attempt, words, error);

        shader = instrument(device, &attempt, key, attempt.shader_id ? NULL : context, error);
        if (!shader)
            return NULL;
        *words = shader->words;
        attempt.shader_id = shader->id % UINT32_MAX + 1;
        spvsan_status status = add(device, shader);
        if (status == SPVSAN_OK) {
            name_set(device, BLOCK_SHADER_NAME, shader->id, context->shader_name);
            return shader;
        }
        if (status == SPVSAN_ERROR_MEMORY) {
            error_set(error, status, "out of memory");
            return NULL;
        }
    }
}

void shader_compiled(struct device *device, struct shader *shader)
{
    mutex_lock(&device->shaders->lock);
    if (!shader->reused) {
        free(shader->words);
        shader->words = NULL;
    }
    mutex_unlock(&device->shaders->lock);
}

void shader_retain(struct device *device, struct shader *shader)
{
    mutex_lock(&device->shaders->lock);
    shader->references++;
    mutex_unlock(&device->shaders->lock);
}

void shader_release(struct device *device, struct shader *shader)
{
    struct shaders *shaders = device->shaders;
    mutex_lock(&shaders->lock);
    bool unused = --shader->references == 0 && !shader->faulted;
    if (unused) {
        map_remove(&shaders->by_id, shader->id);
        map_remove(&shaders->by_key, shader->key);
        name_set(device, BLOCK_SHADER_NAME, shader->id, NULL);
        shader_free(device, shader);
    }
    mutex_unlock(&shaders->lock);
}

const spvsan_shader *shader_at_fault(struct device *device, uint32_t id)
{
    mutex_lock(&device->shaders->lock);
    struct shader *shader = map_get(&device->shaders->by_id, id);
    if (shader)
        shader->faulted = true;
    mutex_unlock(&device->shaders->lock);
    return shader ? shader->checked : NULL;
}
