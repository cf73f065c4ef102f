/* Helpers for the cases on values, meshes and draws. */
#ifndef VALUES_H
#define VALUES_H

#include "harness.h"

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline VkPhysicalDeviceMeshShaderPropertiesEXT mesh_properties(const struct gpu *g)
{
    VkPhysicalDeviceMeshShaderPropertiesEXT mesh = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(
        g->physical_device, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &mesh});
    return mesh;
}

/* With the standard set. */
static inline VkShaderEXT make_shader_object(struct gpu *g, const char *name, VkShaderStageFlagBits stage)
{
    VkShaderModuleCreateInfo code = load_shader(g, name);
    VkShaderCreateInfoEXT info = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  .stage = stage,
                                  .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                  .codeSize = code.codeSize,
                                  .pCode = code.pCode,
                                  .pName = "main",
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &g->standard_set->layout};
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader));
    OWN(vkDestroyShaderEXT, shader);
    return shader;
}

#define BUFFER_OF(...) buffer_of(g, WORDS(__VA_ARGS__))
static inline struct buffer *buffer_of(struct gpu *g, const uint32_t *words, size_t count)
{
    struct buffer *buffer = make_buffer(g, count * sizeof *words);
    set_words(buffer, words, count);
    return buffer;
}

#endif
