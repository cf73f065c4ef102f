#include "report/collection.h"

#include "base/hash.h"
#include "base/macros.h"
#include "report/wording.h"

#include <string.h>

static uint64_t hash_string(const char *string, uint64_t seed)
{
    return string ? hash_bytes(string, strlen(string), seed) : seed;
}

static uint64_t place_key(const spvsan_report *report)
{
    const uint32_t place[] = {report->fault.kind, report->fault.word_offset};
    uint64_t key = hash_bytes(place, sizeof place, report->shader_hash + report->call_path);
    if (report->shader_hash)
        return key;
    if (report->fault.kind != SPVSAN_KIND_UNCHECKED) /* The element tells commands of one name apart. */
        key = hash_string(report->context.command, key + report->fault.element);
    return hash_string(report->vuid ? report->vuid : report->message, key);
}

uint64_t report_key(const spvsan_report *report)
{
    /* A whole shader may go unchecked for several reasons. */
    bool is_whole = report->fault.kind == SPVSAN_KIND_UNCHECKED && report->shader_hash && !report->fault.word_offset;
    return hash_string(is_whole ? report->message : NULL, place_key(report));
}

static bool tells_more(const spvsan_fault *fault, const spvsan_fault *other)
{
    if (fault->severity != other->severity)
        return fault->severity < other->severity;
    return count_bits(fault->has) > count_bits(other->has);
}

static void merge(struct collected *item, spvsan_report *report)
{
    uint64_t count = item->report->count + report->count;
    bool differs = report->fault.has & item->report->fault.has & SPVSAN_HAS_INDEX &&
                   report->fault.index != item->report->fault.index;
    bool varies = item->report->varies || report->varies || differs;
    item->sent &= varies == item->report->varies;
    if (tells_more(&report->fault, &item->report->fault)) {
        item->announced &= report->fault.severity == item->report->fault.severity;
        item->sent = false;
        spvsan_report_destroy(item->report);
        item->report = report;
    } else {
        spvsan_report_destroy(report);
    }
    item->report->count = count;
    item->report->varies = varies;
}

struct collected *collection_add(struct collection *collection, spvsan_report *report)
{
    if (!report)
        return NULL;
    uint64_t key = report_key(report);
    struct collected *item = map_get(&collection->by_key, key);
    if (item) {
        merge(item, report);
        return item;
    }
    item = malloc(sizeof *item);
    if (!item || !array_reserve(&collection->items, collection->items.count + 1) ||
        (!is_printed_line(&report->fault) && !map_put(&collection->by_key, key, item))) {
        free(item);
        spvsan_report_destroy(report);
        return NULL;
    }
    *item = (struct collected){report, key};
    collection->items.items[collection->items.count++] = item;
    return item;
}

void collection_free(struct collection *collection)
{
    array_foreach(item, &collection->items) {
        spvsan_report_destroy((*item)->report);
        free(*item);
    }
    array_free(&collection->items);
    map_free(&collection->by_key);
}

uint64_t report_fingerprint(const spvsan_report *report)
{
    if (!report->source_line)
        return place_key(report);
    uint64_t hash = hash_string(report->variable, hash_string(spvsan_kind_name(report->fault.kind), 0));
    for (uint32_t i = 0; i < MAX(report->stack_count, 1); i++) {
        const char *line = i ? report->stack[i].source_line : report->source_line;
        hash = hash_string(line ? line + strspn(line, " \t") : NULL,
                           hash_string(i ? report->stack[i].function : report->function, hash));
    }
    return hash;
}
