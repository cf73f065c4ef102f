/* Checks a compute shader with libspvsan and no layer. The shader writes GROUPS squares to a buffer with room for 10.
 * Exits 1 if it faulted. */
#include "compute.h"

#include <spvsan/spvsan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "squares.h" /* The shader's words, from glslang. */

enum {
    ROOM = 10,
    LOG_CAPACITY = 64, /* Distinct faults. */
};

static const spvsan_binding bindings[] = {{.binding = 0, .count = 1}};
static const spvsan_set_layout set_layout = {bindings, 1};

static void require(spvsan_status status, const spvsan_error *error)
{
    if (status != SPVSAN_OK) {
        fprintf(stderr, "embed: %s\n", error->message);
        exit(2);
    }
}

static spvsan_shader *instrument(const struct gpu *gpu, spvsan_root root)
{
    spvsan_instrument_params params = {
        .words = squares,
        .word_count = sizeof squares / sizeof *squares,
        .shader_id = 1,
        .sets = &set_layout,
        .set_count = 1,
        .root = root, /* A push constant is at byte 120 by default. */
        .root_set = 0,
        .root_binding = 1,
        .runs_skipped_loads = gpu->is_cpu,
    };
    spvsan_shader *shader;
    spvsan_error error;
    require(spvsan_instrument(&params, &shader, &error), &error);
    return shader;
}

/* Mirrors the descriptor set, and returns the address of the command record that leads to everything else. */
static uint64_t fill_tables(struct gpu *gpu, struct block log, struct block storage)
{
    struct block table = gpu_allocate(gpu, spvsan_set_table_size(&set_layout, SPVSAN_FIXED_COUNT));
    spvsan_table_place place;
    spvsan_descriptor_info descriptor = {SPVSAN_DESCRIPTOR_STORAGE_BUFFER, .size = storage.size};
    spvsan_set_table_init(table.host, &set_layout, SPVSAN_FIXED_COUNT);
    spvsan_set_table_places(&set_layout, &place);
    spvsan_set_table_store(table.host, place, 0, spvsan_descriptor_written(&descriptor));

    struct block context = gpu_allocate(gpu, sizeof(spvsan_context));
    struct block record = gpu_allocate(gpu, spvsan_command_record_size(1));
    spvsan_log_init(log.host, LOG_CAPACITY);
    spvsan_context_init(context.host, log.address, LOG_CAPACITY, 0);
    spvsan_command_record_init(record.host, context.address, 0, &table.address, 1);
    return record.address;
}

/* Returns the number of faults. */
static int print_reports(const spvsan_shader *shader, struct block log)
{
    spvsan_log_reader *reader;
    spvsan_error error;
    require(spvsan_log_reader_create(log.host, LOG_CAPACITY, &reader, &error), &error);
    int faults = 0;
    for (const spvsan_log_entry *entry; (entry = spvsan_log_next(reader)); faults++) {
        spvsan_report *report;
        spvsan_report_context context = {.command = "vkCmdDispatch"};
        require(spvsan_report_create(shader, entry, &context, &report, &error), &error);
        char *text = spvsan_report_format(report, SPVSAN_FORMAT_TEXT);
        fputs(text ? text : report->message, stderr);
        free(text);
        spvsan_report_destroy(report);
    }
    spvsan_log_reader_destroy(reader);
    return faults;
}

static void save(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        perror(path);
        exit(2);
    }
}

/* For `spvsan decode LOG MAP`. */
static void save_for_decoding(const spvsan_shader *shader, struct block log, const char *log_path, const char *map_path)
{
    void *map;
    size_t size;
    spvsan_error error;
    require(spvsan_site_map_save(shader, &map, &size, &error), &error);
    save(map_path, map, size);
    save(log_path, log.host, log.size);
    free(map);
}

int main(int argc, char **argv)
{
    unsigned long groups = argc == 3 || argc == 5 ? strtoul(argv[2], NULL, 10) : 0;
    if (groups < 1 || groups > UINT16_MAX || (strcmp(argv[1], "push") != 0 && strcmp(argv[1], "uniform") != 0)) {
        fputs("usage: embed push|uniform GROUPS [LOG MAP]\n", stderr);
        return 2;
    }
    bool pushed = strcmp(argv[1], "push") == 0;
    struct gpu gpu = gpu_open();
    spvsan_shader *shader = instrument(&gpu, pushed ? SPVSAN_ROOT_PUSH_CONSTANT : SPVSAN_ROOT_UNIFORM_BUFFER);
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);

    struct block log = gpu_allocate(&gpu, spvsan_log_size(LOG_CAPACITY));
    struct dispatch dispatch = {info->words, info->word_count, (uint32_t)groups};
    dispatch.uniform = gpu_allocate(&gpu, sizeof(uint64_t));
    dispatch.storage = gpu_allocate(&gpu, ROOM * sizeof(uint32_t));
    uint64_t root = fill_tables(&gpu, log, dispatch.storage);
    memcpy(pushed ? &dispatch.push_constant : dispatch.uniform.host, &root, sizeof root);
    gpu_run(&gpu, &dispatch);

    const uint32_t *results = dispatch.storage.host;
    printf("last square: %u; the word after the buffer: %u\n", results[ROOM - 1], results[ROOM]);
    int faults = print_reports(shader, log);
    if (argc == 5)
        save_for_decoding(shader, log, argv[3], argv[4]);
    gpu_close(&gpu);
    spvsan_shader_destroy(shader);
    return faults ? 1 : 0;
}
