/* Shaders, and what every kind of pipeline has in common. */
#include "internal.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const struct {
    const char *suffix;
    VkShaderStageFlagBits stage;
} suffixes[] = {
    {".comp", VK_SHADER_STAGE_COMPUTE_BIT},
    {".vert", VK_SHADER_STAGE_VERTEX_BIT},
    {".tesc", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
    {".tese", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
    {".geom", VK_SHADER_STAGE_GEOMETRY_BIT},
    {".task", VK_SHADER_STAGE_TASK_BIT_EXT},
    {".mesh", VK_SHADER_STAGE_MESH_BIT_EXT},
    {".frag", VK_SHADER_STAGE_FRAGMENT_BIT},
    {".rgen", VK_SHADER_STAGE_RAYGEN_BIT_KHR},
    {".rmiss", VK_SHADER_STAGE_MISS_BIT_KHR},
    {".rchit", VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR},
    {".rahit", VK_SHADER_STAGE_ANY_HIT_BIT_KHR},
    {".rint", VK_SHADER_STAGE_INTERSECTION_BIT_KHR},
    {".rcall", VK_SHADER_STAGE_CALLABLE_BIT_KHR},
};

static const char *case_prefix(const struct gpu *g, const char *name)
{
    return name[0] == '.' ? g->test->name : "";
}

/* Returns the file's size, or 0 if there is none. */
static size_t find_shader(const struct gpu *g, const char *name, char path[PATH_MAX])
{
    struct stat status;
    snprintf(path, PATH_MAX, "%s/%s%s.spv", shader_folder, case_prefix(g, name), name);
    return stat(path, &status) == 0 ? status.st_size : 0;
}

VkShaderModuleCreateInfo load_shader(struct gpu *g, const char *name)
{
    char path[PATH_MAX];
    size_t size = find_shader(g, name, path);
    uint32_t *words = allocate(g, size);
    FILE *file = fopen(path, "rb");
    if (!file || fread(words, size, 1, file) != 1)
        fail("cannot read %s", path);
    fclose(file);
    printf("case: shader %s%s\n", case_prefix(g, name), name);
    return (VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words};
}

VkPipelineShaderStageCreateInfo make_stage(struct gpu *g, const char *name)
{
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .pName = "main"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcmp(strrchr(name, '.'), suffixes[i].suffix) == 0)
            stage.stage = suffixes[i].stage;
    VkShaderModuleCreateInfo info = load_shader(g, name);
    CHECK(vkCreateShaderModule(g->device, &info, NULL, &stage.module));
    OWN(vkDestroyShaderModule, stage.module);
    return stage;
}

static const VkSpecializationInfo *specialization_of(struct gpu *g, const struct pipeline_params *params)
{
    size_t count = params->constant_count, size = count * sizeof(uint32_t);
    if (count == 0)
        return params->specialization;
    VkSpecializationMapEntry *entries = allocate(g, count * sizeof(*entries));
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    return KEEP(VkSpecializationInfo, count, entries, size, memcpy(allocate(g, size), params->constants, size));
}

static void add_stage(struct gpu *g, struct pipeline *pipeline, VkPipelineShaderStageCreateInfo stage)
{
    if (!stage.pSpecializationInfo)
        stage.pSpecializationInfo = specialization_of(g, &pipeline->params);
    pipeline->stages[pipeline->stage_count++] = stage;
    pipeline->stage_flags |= stage.stage;
}

static void add_stages(struct gpu *g, struct pipeline *pipeline)
{
    const struct pipeline_params *params = &pipeline->params;
    uint32_t count;
    const char **names = split_words(g, params->shaders, &count);
    pipeline->stages = allocate(g, (count + params->stage_count + COUNT_OF(suffixes)) * sizeof(*pipeline->stages));
    for (uint32_t i = 0; i < params->stage_count; i++)
        add_stage(g, pipeline, params->stages[i]);
    for (uint32_t i = 0; i < count; i++)
        add_stage(g, pipeline, make_stage(g, names[i]));

    char path[PATH_MAX];
    for (size_t i = 0; count + params->stage_count == 0 && i < COUNT_OF(suffixes); i++)
        if (find_shader(g, suffixes[i].suffix, path))
            add_stage(g, pipeline, make_stage(g, suffixes[i].suffix));
    if (pipeline->stage_count == 0)
        fail("no shader is named after the case");
    if (pipeline->stage_flags == VK_SHADER_STAGE_FRAGMENT_BIT)
        add_stage(g, pipeline, make_stage(g, "fullscreen.vert"));
}

static void add_layout(struct gpu *g, struct pipeline *pipeline)
{
    const struct pipeline_params *params = &pipeline->params;
    uint32_t count = 0;
    if (!params->no_standard_set)
        pipeline->sets[count++] = g->standard_set;
    for (size_t i = 0; i < MAX_SETS && params->sets[i]; i++)
        pipeline->sets[count++] = params->sets[i];
    pipeline->layout = params->layout;
    if (pipeline->layout)
        return;

    VkDescriptorSetLayout layouts[COUNT_OF(pipeline->sets)] = {0};
    for (uint32_t i = 0; i < count; i++)
        layouts[i] = pipeline->sets[i]->layout;
    VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, params->push_size};
    VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, count, layouts, range.size != 0, &range};
    CHECK(vkCreatePipelineLayout(g->device, &info, NULL, &pipeline->layout));
    OWN(vkDestroyPipelineLayout, pipeline->layout);
}

struct pipeline *describe_pipeline(struct gpu *g, struct pipeline_params params)
{
    struct pipeline *pipeline = KEEP(struct pipeline, .params = params);
    add_stages(g, pipeline);
    add_layout(g, pipeline);
    if (pipeline->stage_flags == VK_SHADER_STAGE_COMPUTE_BIT) {
        pipeline->bind_point = VK_PIPELINE_BIND_POINT_COMPUTE;
        pipeline->compute = (VkComputePipelineCreateInfo){VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, params.next,
                                                          params.flags, pipeline->stages[0], pipeline->layout};
    } else if (pipeline->stage_flags & (VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_MESH_BIT_EXT)) {
        pipeline->bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS;
        describe_graphics(g, pipeline);
    } else {
        pipeline->bind_point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
        describe_rays(g, pipeline);
    }
    return pipeline;
}

void create_pipeline(struct gpu *g, struct pipeline *pipeline)
{
    VkPipelineCache cache = pipeline->params.cache;
    if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE)
        CHECK(vkCreateComputePipelines(g->device, cache, 1, &pipeline->compute, NULL, &pipeline->handle));
    else if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        CHECK(vkCreateGraphicsPipelines(g->device, cache, 1, &pipeline->graphics, NULL, &pipeline->handle));
    else
        CHECK(CALL(vkCreateRayTracingPipelinesKHR, g->device, VK_NULL_HANDLE, cache, 1, &pipeline->rays, NULL,
                   &pipeline->handle));
    OWN(vkDestroyPipeline, pipeline->handle);
}

struct pipeline *make_pipeline(struct gpu *g, struct pipeline_params params)
{
    struct pipeline *pipeline = describe_pipeline(g, params);
    create_pipeline(g, pipeline);
    return pipeline;
}
