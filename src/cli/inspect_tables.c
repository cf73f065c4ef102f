#include "base/utf8.h"
#include "cli/inspect.h"
#include "cli/table.h"

static void add_position(struct table *table, const spvsan_location *location)
{
    if (location->line)
        table_cell(table, "%s:%u", location->file ? location->file : "?", location->line);
    else
        table_cell(table, "word %u", location->word_offset);
    if (location->column)
        table_append(table, ":%u", location->column);
}

static void add_stages(struct table *table, uint32_t stages)
{
    table_name(table, stages ? spvsan_stage_name(lowest_bit(stages)) : "unused");
    while (stages &= stages - 1)
        table_append(table, ",%s", spvsan_stage_name(lowest_bit(stages)));
}

static void add_entry_points(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Entry points", "name|stage|workgroup size");
    for (uint32_t i = 0; i < module->entry_point_count; i++) {
        const spvsan_entry_point *entry = &module->entry_points[i];
        const uint32_t *size = entry->workgroup_size;
        table_name(&table, entry->name);
        table_name(&table, spvsan_stage_name(entry->stage));
        if (size[0])
            table_cell(&table, "%u x %u x %u", size[0], size[1], size[2]);
        else
            table_name(&table, NULL);
    }
    table_end(&table, text);
}

static void add_resources(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Descriptors", "set|binding|name|type|array|image|stages");
    for (uint32_t i = 0; i < module->resource_count; i++) {
        const spvsan_resource *resource = &module->resources[i];
        table_cell(&table, "%u", resource->set);
        table_cell(&table, "%u", resource->binding);
        table_name(&table, resource->name);
        table_name(&table, spvsan_descriptor_type_name(resource->type));
        if (resource->is_array && resource->count)
            table_cell(&table, "%u", resource->count);
        else
            table_name(&table, resource->is_runtime_array ? "runtime" : resource->is_array ? "unknown" : NULL);
        table_name(&table, resource->dimension);
        table_append(&table, "%s%s", resource->arrayed ? " arrayed" : "",
                     resource->multisampled ? " multisampled" : "");
        add_stages(&table, resource->stages);
    }
    table_end(&table, text);
}

static void add_push_constants(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Push constants", "name|offset|size");
    for (uint32_t i = 0; i < module->push_constant_count; i++) {
        const spvsan_push_constant *block = &module->push_constants[i];
        for (uint32_t row = 0; row <= block->member_count; row++) {
            const spvsan_push_constant *range = row ? &block->members[row - 1] : block;
            table_cell(&table, "%s%s", row ? "  " : "", range->name ? range->name : "-");
            table_cell(&table, "%u", range->offset);
            table_cell(&table, "%u", range->size);
        }
    }
    table_end(&table, text);
}

static void add_built_ins(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Built-ins", "built-in|storage|name");
    for (uint32_t i = 0; i < module->built_in_count; i++) {
        const spvsan_built_in *built_in = &module->built_ins[i];
        table_name(&table, built_in->built_in);
        table_name(&table, built_in->storage_class ? built_in->storage_class : "constant");
        table_name(&table, built_in->name);
        if (built_in->member != SPVSAN_NO_MEMBER)
            table_append(&table, " (member %u)", built_in->member);
    }
    table_end(&table, text);
}

static void add_spec_constants(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Specialization constants", "id|name|type|bits|value");
    for (uint32_t i = 0; i < module->spec_constant_count; i++) {
        const spvsan_spec_constant *constant = &module->spec_constants[i];
        table_cell(&table, "%u", constant->id);
        table_name(&table, constant->name);
        table_name(&table, constant->type);
        table_cell(&table, "%u", constant->bits);
        table_name(&table, constant->text);
    }
    table_end(&table, text);
}

static void add_atomics(struct text *text, const spvsan_reflection *module)
{
    struct table table = table_begin("Atomics", "position|opcode|storage|type|bits|feature");
    for (uint32_t i = 0; i < module->atomic_count; i++) {
        const spvsan_atomic *atomic = &module->atomics[i];
        add_position(&table, &atomic->location);
        table_name(&table, atomic->location.opcode);
        table_name(&table, atomic->storage_class);
        table_name(&table, atomic->type);
        if (atomic->components > 1)
            table_append(&table, " x %u", atomic->components);
        table_cell(&table, "%u", atomic->bits);
        table_name(&table, atomic->feature);
    }
    table_end(&table, text);
}

static void add_kinds(struct table *table, spvsan_kinds kinds)
{
    bool abridged = (kinds & SPVSAN_KINDS_DESCRIPTOR) == SPVSAN_KINDS_DESCRIPTOR;
    const char *separator = abridged ? "," : "";
    table_name(table, abridged ? "descriptor-*" : "");
    for (kinds &= abridged ? ~SPVSAN_KINDS_DESCRIPTOR : kinds; kinds; kinds &= kinds - 1) {
        table_append(table, "%s%s", separator, spvsan_kind_name(lowest_bit(kinds)));
        separator = ",";
    }
}

static void add_sites(struct text *text, const spvsan_coverage *coverage, spvsan_kinds checks)
{
    struct table table = table_begin("Check sites", "position|variable|checks|instruction");
    for (uint32_t i = 0; i < coverage->site_count; i++) {
        const spvsan_site *site = &coverage->sites[i];
        add_position(&table, &site->location);
        table_name(&table, site->variable);
        add_kinds(&table, site->kinds & checks);
        table_name(&table, site->location.instruction);
    }
    table_end(&table, text);
}

static void add_gaps(struct text *text, const spvsan_coverage *coverage)
{
    struct table table = table_begin("Not checked", "position|opcode|reason");
    for (uint32_t i = 0; i < coverage->gap_count; i++) {
        add_position(&table, &coverage->gaps[i].location);
        table_name(&table, coverage->gaps[i].location.opcode);
        table_name(&table, coverage->gaps[i].reason);
    }
    table_end(&table, text);
}

void inspection_add_tables(struct text *text, const struct inspection *inspection)
{
    const spvsan_reflection *module = inspection->reflection;
    text_printf(text, "SPIR-V %u.%u\n", module->version >> 16, module->version >> 8 & 0xFF);
    add_entry_points(text, module);
    add_resources(text, module);
    add_push_constants(text, module);
    add_built_ins(text, module);
    add_spec_constants(text, module);
    add_atomics(text, module);
    add_sites(text, inspection->coverage, inspection->checks);
    add_gaps(text, inspection->coverage);
    if (inspection->refusal) {
        text_add(text, "\nThis module cannot be checked: ");
        text_add_printable(text, inspection->refusal);
        text_add(text, "\n");
    }
}
