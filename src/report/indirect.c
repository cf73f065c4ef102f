#include "report/indirect.h"

#include <inttypes.h>

struct rule {
    const char *vuid;
    const char *subject; /* What is too high. */
    const char *limit;   /* NULL for a first instance, which only a feature allows. */
};

/* By rule, up to INDIRECT_DIVISOR. */
typedef const struct rule rule_list[INDIRECT_COUNT];

static rule_list draw_rules = {
    [3] = {"VUID-VkDrawIndirectCommand-firstInstance-00501", "firstInstance"},
    [INDIRECT_DIVISOR] = {"VUID-VkDrawIndirectCommand-pNext-09461"},
};
static rule_list indexed_rules = {
    [4] = {"VUID-VkDrawIndexedIndirectCommand-firstInstance-00554", "firstInstance"},
    [INDIRECT_INDICES] = {"VUID-VkDrawIndexedIndirectCommand-robustBufferAccess2-08798"},
    [INDIRECT_DIVISOR] = {"VUID-VkDrawIndexedIndirectCommand-pNext-09461"},
};
#define GROUP_RULES(stage, x, y, z, total)                                                                             \
    {"VUID-VkDrawMeshTasksIndirectCommandEXT-TaskEXT-" #x, "groupCountX", "max" stage "WorkGroupCount[0]"},            \
        {"VUID-VkDrawMeshTasksIndirectCommandEXT-TaskEXT-" #y, "groupCountY", "max" stage "WorkGroupCount[1]"},        \
        {"VUID-VkDrawMeshTasksIndirectCommandEXT-TaskEXT-" #z, "groupCountZ", "max" stage "WorkGroupCount[2]"},        \
        [INDIRECT_PRODUCT] = {"VUID-VkDrawMeshTasksIndirectCommandEXT-TaskEXT-" #total, "the number of workgroups",    \
                              "max" stage "WorkGroupTotalCount"}
static rule_list task_rules = {GROUP_RULES("Task", 07322, 07323, 07324, 07325)};
static rule_list mesh_rules = {GROUP_RULES("Mesh", 07326, 07327, 07328, 07329)};
static rule_list nvidia_rules = {
    {"VUID-VkDrawMeshTasksIndirectCommandNV-taskCount-02175", "taskCount", "maxDrawMeshTasksCount"},
};
static rule_list dispatch_rules = {
    {"VUID-VkDispatchIndirectCommand-x-00417", "x", "maxComputeWorkGroupCount[0]"},
    {"VUID-VkDispatchIndirectCommand-y-00418", "y", "maxComputeWorkGroupCount[1]"},
    {"VUID-VkDispatchIndirectCommand-z-00419", "z", "maxComputeWorkGroupCount[2]"},
};
#define TRACE_RULES(structure)                                                                                         \
    {"VUID-" structure "-width-03638", "width", "the device's limit"},                                                 \
        {"VUID-" structure "-height-03639", "height", "the device's limit"},                                           \
        {"VUID-" structure "-depth-03640", "depth", "the device's limit"},                                             \
        [INDIRECT_PRODUCT] = {"VUID-" structure "-width-03641", "the number of rays", "maxRayDispatchInvocationCount"}
static rule_list trace_rules = {TRACE_RULES("VkTraceRaysIndirectCommandKHR")};
static rule_list trace_2_rules = {TRACE_RULES("VkTraceRaysIndirectCommand2KHR")};

static const struct {
    const char *command;
    const struct rule *rules;
} forms[FORM_COUNT] = {
    [FORM_DRAW] = {"vkCmdDrawIndirect", draw_rules},
    [FORM_DRAW_COUNT] = {"vkCmdDrawIndirectCount", draw_rules},
    [FORM_INDEXED] = {"vkCmdDrawIndexedIndirect", indexed_rules},
    [FORM_INDEXED_COUNT] = {"vkCmdDrawIndexedIndirectCount", indexed_rules},
    [FORM_MESH] = {"vkCmdDrawMeshTasksIndirectEXT", mesh_rules},
    [FORM_MESH_COUNT] = {"vkCmdDrawMeshTasksIndirectCountEXT", mesh_rules},
    [FORM_TASK] = {"vkCmdDrawMeshTasksIndirectEXT", task_rules},
    [FORM_TASK_COUNT] = {"vkCmdDrawMeshTasksIndirectCountEXT", task_rules},
    [FORM_NVIDIA_MESH] = {"vkCmdDrawMeshTasksIndirectNV", nvidia_rules},
    [FORM_NVIDIA_MESH_COUNT] = {"vkCmdDrawMeshTasksIndirectCountNV", nvidia_rules},
    [FORM_DISPATCH] = {"vkCmdDispatchIndirect", dispatch_rules},
    [FORM_TRACE] = {"vkCmdTraceRaysIndirectKHR", trace_rules},
    [FORM_TRACE_2] = {"vkCmdTraceRaysIndirect2KHR", trace_2_rules},
};

const char *indirect_form_command(enum indirect_form form)
{
    return forms[form].command;
}

static void describe(struct text *text, const struct rule *rules, uint32_t rule, const uint32_t values[4])
{
    uint32_t limit = values[3];
    if (rule == INDIRECT_COUNT)
        text_printf(text, "the stored count is %" PRIu32 ", but maxDrawIndirectCount is %" PRIu32, values[0], limit);
    else if (rule == INDIRECT_ROOM)
        text_printf(text, "the count is %" PRIu32 ", but the buffer has arguments for %" PRIu32, values[0], limit);
    else if (rule == INDIRECT_INDICES)
        text_printf(text, "%" PRIu32 " indices are drawn from index %" PRIu32 ", but the index buffer has %" PRIu32,
                    values[0], values[2], limit);
    else if (rule == INDIRECT_DIVISOR)
        text_printf(text,
                    "firstInstance is %" PRIu32
                    " with a divisor other than 1, but the device lacks supportsNonZeroFirstInstance",
                    values[0]);
    else if (rule == INDIRECT_PRODUCT)
        text_printf(text, "%s is %" PRIu32 " x %" PRIu32 " x %" PRIu32 ", but %s is %" PRIu32, rules[rule].subject,
                    values[0], values[1], values[2], rules[rule].limit, limit);
    else if (rules[rule].limit)
        text_printf(text, "%s is %" PRIu32 ", but %s is %" PRIu32, rules[rule].subject, values[0], rules[rule].limit,
                    limit);
    else
        text_printf(text, "firstInstance is %" PRIu32 ", but the drawIndirectFirstInstance feature is off", values[0]);
}

bool is_indirect_record(const spvsan_log_record *record)
{
    uint32_t form = (record->key - INDIRECT_FIRST_KEY) / INDIRECT_KEYS_PER_FORM;
    uint32_t rule = record->key % INDIRECT_KEYS_PER_FORM;
    if (is_data_record(record))
        return true;
    return form < FORM_COUNT &&
           (rule < INDIRECT_COUNT ? forms[form].rules[rule].vuid != NULL : rule < INDIRECT_RULE_COUNT);
}

spvsan_finding indirect_finding(const spvsan_log_entry *entry, struct text *text)
{
    const spvsan_log_record *record = &entry->record;
    if (is_data_record(record)) {
        const char *vuid = describe_data_record(record, text);
        return (spvsan_finding){
            .fault = {SPVSAN_KIND_INDIRECT_ARGUMENT, .element = entry->shader_id * DATA_RULE_COUNT + record->key},
            .message = text->failed ? "a command reads bad data" : text_string(text),
            .vuid = vuid};
    }
    uint32_t form = (record->key - INDIRECT_FIRST_KEY) / INDIRECT_KEYS_PER_FORM;
    uint32_t rule = record->key % INDIRECT_KEYS_PER_FORM;
    const struct rule *rules = forms[form].rules;
    if (form < FORM_DISPATCH && rule < INDIRECT_COUNT)
        text_printf(text, "in draw %" PRIu32 " of the indirect arguments, ", record->invocation[0]);
    else
        text_add(text, "in the indirect arguments, ");
    describe(text, rules, rule, record->operands);

    bool has_index = rule != INDIRECT_PRODUCT && rule != INDIRECT_INDICES;
    return (spvsan_finding){
        .fault = {SPVSAN_KIND_INDIRECT_ARGUMENT, .has = SPVSAN_HAS_LIMIT | (has_index ? SPVSAN_HAS_INDEX : 0),
                  .element = entry->shader_id, /* Never shown: see report_key(). */
                  .index = record->operands[0], .limit = record->operands[3]},
        .message = text->failed ? "the indirect arguments are out of range" : text_string(text),
        .vuid = rule < INDIRECT_COUNT    ? rules[rule].vuid
                : rule == INDIRECT_COUNT ? "VUID-*-countBuffer-02717"
                                         : NULL,
    };
}
