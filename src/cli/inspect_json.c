#include "base/json.h"
#include "cli/inspect.h"

#include <stdio.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1 /* Raised when a member is removed or changes its meaning. */
};

static void add_location(struct json *json, const spvsan_location *location)
{
    json_string(json, "opcode", location->opcode);
    json_string(json, "instruction", location->instruction);
    json_uint(json, "word_offset", location->word_offset);
    json_optional_string(json, "file", location->file);
    if (location->line)
        json_uint(json, "line", location->line);
    if (location->column)
        json_uint(json, "column", location->column);
    json_optional_string(json, "function", location->function);
}

static void add_stages(struct json *json, uint32_t stages)
{
    json_begin_array(json, "stages");
    for (; stages; stages &= stages - 1)
        json_string(json, NULL, spvsan_stage_name(lowest_bit(stages)));
    json_end_array(json);
}

static void add_entry_point(struct json *json, const spvsan_entry_point *entry)
{
    json_string(json, "name", entry->name);
    json_string(json, "stage", spvsan_stage_name(entry->stage));
    if (!entry->workgroup_size[0])
        return;
    json_begin_array(json, "workgroup_size");
    for (size_t axis = 0; axis < COUNT_OF(entry->workgroup_size); axis++)
        json_uint(json, NULL, entry->workgroup_size[axis]);
    json_end_array(json);
}

static void add_resource(struct json *json, const spvsan_resource *resource)
{
    json_string(json, "name", resource->name);
    json_uint(json, "set", resource->set);
    json_uint(json, "binding", resource->binding);
    json_string(json, "type", spvsan_descriptor_type_name(resource->type));
    json_bool(json, "array", resource->is_array);
    json_bool(json, "runtime_array", resource->is_runtime_array);
    if (resource->count)
        json_uint(json, "count", resource->count);
    if (resource->dimension) {
        json_string(json, "dimension", resource->dimension);
        json_bool(json, "arrayed", resource->arrayed);
        json_bool(json, "multisampled", resource->multisampled);
    }
    add_stages(json, resource->stages);
}

#define ADD_LIST(json, key, items, count, add_item)                                                                    \
    do {                                                                                                               \
        json_begin_array(json, key);                                                                                   \
        for (uint32_t i = 0; i < (count); i++) {                                                                       \
            json_begin_object(json, NULL);                                                                             \
            add_item(json, &(items)[i]);                                                                               \
            json_end_object(json);                                                                                     \
        }                                                                                                              \
        json_end_array(json);                                                                                          \
    } while (0)

static void add_range(struct json *json, const spvsan_push_constant *range)
{
    json_string(json, "name", range->name);
    json_uint(json, "offset", range->offset);
    json_uint(json, "size", range->size);
}

static void add_push_constants(struct json *json, const spvsan_push_constant *block)
{
    add_range(json, block);
    add_stages(json, block->stages);
    ADD_LIST(json, "members", block->members, block->member_count, add_range);
}

static void add_built_in(struct json *json, const spvsan_built_in *built_in)
{
    json_string(json, "built_in", built_in->built_in);
    json_string(json, "storage_class", built_in->storage_class);
    json_string(json, "name", built_in->name);
    if (built_in->member != SPVSAN_NO_MEMBER)
        json_uint(json, "member", built_in->member);
}

static void add_spec_constant(struct json *json, const spvsan_spec_constant *constant)
{
    json_string(json, "name", constant->name);
    json_uint(json, "id", constant->id);
    json_string(json, "type", constant->type);
    json_uint(json, "bits", constant->bits);
    /* A hexadecimal float, such as a NaN, is no JSON number. */
    (strchr(constant->text, 'x') ? json_string : json_raw)(json, "value", constant->text);
}

static void add_atomic(struct json *json, const spvsan_atomic *atomic)
{
    add_location(json, &atomic->location);
    json_string(json, "storage_class", atomic->storage_class);
    json_string(json, "type", atomic->type);
    json_uint(json, "bits", atomic->bits);
    json_uint(json, "components", atomic->components);
    json_string(json, "feature", atomic->feature);
}

static void add_site(struct json *json, const spvsan_site *site, spvsan_kinds checks)
{
    json_begin_object(json, NULL);
    add_location(json, &site->location);
    json_optional_string(json, "variable", site->variable);
    json_begin_array(json, "kinds");
    for (spvsan_kinds kinds = site->kinds & checks; kinds; kinds &= kinds - 1)
        json_string(json, NULL, spvsan_kind_name(lowest_bit(kinds)));
    json_end_array(json);
    json_end_object(json);
}

static void add_gap(struct json *json, const spvsan_located_gap *gap)
{
    add_location(json, &gap->location);
    json_string(json, "reason", gap->reason);
    json_bool(json, "blind_spot", gap->blind_spot);
}

void inspection_add_json(struct text *text, const struct inspection *inspection)
{
    const spvsan_reflection *module = inspection->reflection;
    const spvsan_coverage *coverage = inspection->coverage;
    struct json *json = &(struct json){text, .indented = true};
    char version[16];
    snprintf(version, sizeof version, "%u.%u", module->version >> 16, module->version >> 8 & 0xFF);
    json_begin_object(json, NULL);
    json_uint(json, "format_version", FORMAT_VERSION);
    json_string(json, "spirv_version", version);
    ADD_LIST(json, "entry_points", module->entry_points, module->entry_point_count, add_entry_point);
    ADD_LIST(json, "descriptors", module->resources, module->resource_count, add_resource);
    ADD_LIST(json, "push_constants", module->push_constants, module->push_constant_count, add_push_constants);
    ADD_LIST(json, "built_ins", module->built_ins, module->built_in_count, add_built_in);
    ADD_LIST(json, "specialization_constants", module->spec_constants, module->spec_constant_count, add_spec_constant);
    ADD_LIST(json, "atomics", module->atomics, module->atomic_count, add_atomic);
    json_begin_array(json, "sites");
    for (uint32_t i = 0; i < coverage->site_count; i++)
        add_site(json, &coverage->sites[i], inspection->checks);
    json_end_array(json);
    ADD_LIST(json, "gaps", coverage->gaps, coverage->gap_count, add_gap);
    json_optional_string(json, "unchecked", inspection->refusal);
    json_end_object(json);
    text_add(text, "\n");
}
