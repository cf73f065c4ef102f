/* usage: small_log CAPACITY GROUPS < MODULE
 * Runs a compute shader with a log of that many buckets, and prints its reports as JSON. The storage buffer has two
 * words, both zero. */
#include "compute.h"

#include <assert.h>
#include <spvsan/spvsan.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STORAGE_BYTES = 8
};

static void print_faults(const spvsan_shader *shader, struct block log, uint32_t capacity)
{
    spvsan_log_reader *reader;
    assert(spvsan_log_reader_create(log.host, capacity, &reader, NULL) == SPVSAN_OK);
    for (const spvsan_log_entry *entry; (entry = spvsan_log_next(reader));) {
        spvsan_report *report;
        assert(spvsan_report_create(shader, entry, NULL, &report, NULL) == SPVSAN_OK);
        char *json = spvsan_report_format(report, SPVSAN_FORMAT_JSON);
        fputs(json, stdout);
        free(json);
        spvsan_report_destroy(report);
    }
    if (spvsan_log_overflowed(reader))
        fputs("overflowed\n", stderr);
    spvsan_log_reader_destroy(reader);
}

int main(int argc, char **argv)
{
    static uint32_t words[1 << 16];
    assert(argc == 3);
    uint32_t capacity = (uint32_t)atoi(argv[1]);
    struct gpu gpu = gpu_open();
    spvsan_instrument_params params = {.words = words, .runs_skipped_loads = gpu.is_cpu};
    params.word_count = fread(words, sizeof *words, sizeof words / sizeof *words, stdin);
    spvsan_shader *shader;
    assert(spvsan_instrument(&params, &shader, NULL) == SPVSAN_OK);

    struct block log = gpu_allocate(&gpu, spvsan_log_size(capacity));
    struct block context = gpu_allocate(&gpu, sizeof(spvsan_context));
    struct block table = gpu_allocate(&gpu, spvsan_uniform_table_size(1));
    struct block record = gpu_allocate(&gpu, spvsan_command_record_size(1));
    spvsan_descriptor_info storage = {SPVSAN_DESCRIPTOR_STORAGE_BUFFER, .size = STORAGE_BYTES};
    spvsan_uniform_table_init(table.host, 1, spvsan_descriptor_written(&storage));
    spvsan_log_init(log.host, capacity);
    spvsan_context_init(context.host, log.address, capacity, 0);
    spvsan_command_record_init(record.host, context.address, 0, &table.address, 1);

    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    struct dispatch dispatch = {info->words, info->word_count, (uint32_t)atoi(argv[2]),
                                .push_constant = record.address};
    dispatch.storage = gpu_allocate(&gpu, STORAGE_BYTES);
    dispatch.uniform = gpu_allocate(&gpu, sizeof(uint32_t));
    gpu_run(&gpu, &dispatch);
    print_faults(shader, log, capacity);
    gpu_close(&gpu);
    spvsan_shader_destroy(shader);
    return 0;
}
