#include "base/macros.h"

#include <spvsan/tables.h>
#include <string.h>

size_t spvsan_log_size(uint32_t capacity)
{
    return sizeof(spvsan_log_header) + (size_t)capacity * (sizeof(spvsan_log_bucket) + sizeof(spvsan_log_record));
}

void spvsan_log_init(void *log, uint32_t capacity)
{
    memset(log, 0, spvsan_log_size(capacity));
}

void spvsan_context_init(void *context, uint64_t log, uint32_t log_capacity, uint64_t address_table)
{
    *(spvsan_context *)context = (spvsan_context){.log = log, .log_capacity = log_capacity, .addresses = address_table};
}

size_t spvsan_command_record_size(uint32_t set_count)
{
    return ALIGN_UP(sizeof(spvsan_command_record) + set_count * sizeof(uint64_t), 16);
}

void spvsan_command_record_init(void *record, uint64_t context, uint32_t command, const uint64_t *set_tables,
                                uint32_t set_count)
{
    spvsan_command_record *header = record;
    *header = (spvsan_command_record){.context = context, .command = command};
    if (set_count)
        memcpy(header + 1, set_tables, set_count * sizeof(uint64_t));
}
