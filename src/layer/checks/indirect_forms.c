#include "layer/checks/indirect_forms.h"

#include "base/text.h"
#include "layer/reporting/fault_context.h"

#include <inttypes.h>

struct rule {
    const char *vuid;
    const char *subject; /* What is too high. */
    const char *limit;   /* NULL for a first instance, which only a feature allows. */
};

/* By enum indirect_rule, up to INDIRECT_INDICES. */
typedef const struct rule rule_list[INDIRECT_COUNT];

static rule_list draw_rules = {
    [3] = {"VUID-VkDrawIndirectCommand-firstInstance-00501", "firstInstance"},
};
static rule_list indexed_rules = {
    [4] = {"VUID-VkDrawIndexedIndirectCommand-firstInstance-00554", "firstInstance"},
    [INDIRECT_INDICES] = {"VUID-VkDrawIndexedIndirectCommand-robustBufferAccess2-08798"},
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
    uint32_t size; /* Of the arguments that the rules read. */
} forms[FORM_COUNT] = {
    [FORM_DRAW] = {"vkCmdDrawIndirect", draw_rules, sizeof(VkDrawIndirectCommand)},
    [FORM_DRAW_COUNT] = {"vkCmdDrawIndirectCount", draw_rules, sizeof(VkDrawIndirectCommand)},
    [FORM_INDEXED] = {"vkCmdDrawIndexedIndirect", indexed_rules, sizeof(VkDrawIndexedIndirectCommand)},
    [FORM_INDEXED_COUNT] = {"vkCmdDrawIndexedIndirectCount", indexed_rules, sizeof(VkDrawIndexedIndirectCommand)},
    [FORM_MESH] = {"vkCmdDrawMeshTasksIndirectEXT", mesh_rules, sizeof(VkDrawMeshTasksIndirectCommandEXT)},
    [FORM_MESH_COUNT] = {"vkCmdDrawMeshTasksIndirectCountEXT", mesh_rules, sizeof(VkDrawMeshTasksIndirectCommandEXT)},
    [FORM_TASK] = {"vkCmdDrawMeshTasksIndirectEXT", task_rules, sizeof(VkDrawMeshTasksIndirectCommandEXT)},
    [FORM_TASK_COUNT] = {"vkCmdDrawMeshTasksIndirectCountEXT", task_rules, sizeof(VkDrawMeshTasksIndirectCommandEXT)},
    [FORM_NVIDIA_MESH] = {"vkCmdDrawMeshTasksIndirectNV", nvidia_rules, sizeof(VkDrawMeshTasksIndirectCommandNV)},
    [FORM_NVIDIA_MESH_COUNT] = {"vkCmdDrawMeshTasksIndirectCountNV", nvidia_rules,
                                sizeof(VkDrawMeshTasksIndirectCommandNV)},
    [FORM_DISPATCH] = {"vkCmdDispatchIndirect", dispatch_rules, sizeof(VkDispatchIndirectCommand)},
    [FORM_TRACE] = {"vkCmdTraceRaysIndirectKHR", trace_rules, sizeof(VkTraceRaysIndirectCommandKHR)},
    [FORM_TRACE_2] = {"vkCmdTraceRaysIndirect2KHR", trace_2_rules, sizeof(VkTraceRaysIndirectCommandKHR)},
};

const char *indirect_form_command(enum indirect_form form)
{
    return forms[form].command;
}

static void limit_grid(uint32_t highest[INDIRECT_RULE_COUNT], const uint32_t counts[3], uint32_t total)
{
    for (size_t axis = 0; axis < 3; axis++)
        highest[axis] = counts[axis];
    highest[INDIRECT_PRODUCT] = total;
}

static void limit_rays(const struct device *device, uint32_t highest[INDIRECT_RULE_COUNT])
{
    const VkPhysicalDeviceLimits *limits = &device->properties.limits;
    uint32_t counts[3];
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t count = (uint64_t)limits->maxComputeWorkGroupCount[axis] * limits->maxComputeWorkGroupSize[axis];
        counts[axis] = (uint32_t)MIN(count, UINT32_MAX);
    }
    limit_grid(highest, counts, device->limits.ray_total);
}

struct indirect_job indirect_form_job(const struct command_buffer *commands, enum indirect_form form)
{
    const struct device *device = commands->device;
    const struct device_limits *limits = &device->limits;
    const struct rule *rules = forms[form].rules;
    struct indirect_job job = {.draw_count = 1, .last_word = forms[form].size / sizeof(uint32_t) - 1};
    for (size_t rule = 0; rule < INDIRECT_RULE_COUNT; rule++)
        job.highest[rule] = UINT32_MAX;

    if ((rules == draw_rules || rules == indexed_rules) && !device->features.indirect_first_instance)
        job.highest[job.last_word] = 0;
    if (rules == indexed_rules && !device->features.robust_indices)
        job.highest[INDIRECT_INDICES] = commands->vertices.index_count;
    else if (rules == mesh_rules)
        limit_grid(job.highest, limits->shaders.mesh_group_counts, limits->shaders.mesh_group_total);
    else if (rules == task_rules)
        limit_grid(job.highest, limits->task_group_counts, limits->task_group_total);
    else if (rules == nvidia_rules)
        job.highest[0] = limits->nvidia_task_count;
    else if (rules == dispatch_rules)
        limit_grid(job.highest, device->properties.limits.maxComputeWorkGroupCount, UINT32_MAX);
    else if (rules == trace_rules || rules == trace_2_rules)
        limit_rays(device, job.highest);
    return job;
}

static void describe(struct text *text, const struct rule *rules, enum indirect_rule rule,
                     const struct indirect_finding *finding)
{
    const uint32_t *values = finding->values;
    if (rule == INDIRECT_COUNT)
        text_printf(text, "the stored count is %" PRIu32 ", but maxDrawIndirectCount is %" PRIu32, values[0],
                    finding->limit);
    else if (rule == INDIRECT_ROOM)
        text_printf(text, "the count is %" PRIu32 ", but the buffer has arguments for %" PRIu32, values[0],
                    finding->limit);
    else if (rule == INDIRECT_INDICES)
        text_printf(text, "%" PRIu32 " indices are drawn from index %" PRIu32 ", but the index buffer has %" PRIu32,
                    values[0], values[2], finding->limit);
    else if (rule == INDIRECT_PRODUCT)
        text_printf(text, "%s is %" PRIu32 " x %" PRIu32 " x %" PRIu32 ", but %s is %" PRIu32, rules[rule].subject,
                    values[0], values[1], values[2], rules[rule].limit, finding->limit);
    else if (rules[rule].limit)
        text_printf(text, "%s is %" PRIu32 ", but %s is %" PRIu32, rules[rule].subject, values[0], rules[rule].limit,
                    finding->limit);
    else
        text_printf(text, "firstInstance is %" PRIu32 ", but the drawIndirectFirstInstance feature is off", values[0]);
}

void indirect_form_report(struct device *device, enum indirect_form form, enum indirect_rule rule,
                          const struct indirect_finding *finding)
{
    const struct rule *rules = forms[form].rules;
    if (rule < INDIRECT_COUNT && !rules[rule].vuid)
        return;
    struct text text = {0};
    if (form < FORM_DISPATCH && rule < INDIRECT_COUNT)
        text_printf(&text, "in draw %" PRIu32 " of the indirect arguments, ", finding->draw);
    else
        text_add(&text, "in the indirect arguments, ");
    describe(&text, rules, rule, finding);

    spvsan_finding report = {
        .fault = {SPVSAN_KIND_INDIRECT_ARGUMENT, .index = finding->values[0], .limit = finding->limit},
        .message = text.failed ? "the indirect arguments are out of range" : text_string(&text),
        .vuid = rule < INDIRECT_COUNT    ? rules[rule].vuid
                : rule == INDIRECT_COUNT ? "VUID-*-countBuffer-02717"
                                         : NULL,
    };
    report.fault.has = SPVSAN_HAS_LIMIT | (rule == INDIRECT_PRODUCT || rule == INDIRECT_INDICES ? 0 : SPVSAN_HAS_INDEX);
    report_finding(device, &report, finding->command, 0);
    text_free(&text);
}
