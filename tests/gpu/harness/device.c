/* Makes an instance and a device with exactly the features and extensions that a case names. */
#include "internal.h"

#ifndef _WIN32
#include <dlfcn.h>
#endif
#include <stdlib.h>

const char **split_words(struct gpu *g, const char *text, uint32_t *count)
{
    size_t length = text ? strlen(text) : 0;
    const char **words = allocate(g, (length / 2 + 2) * sizeof(*words));
    char *copy = allocate(g, length + 1), *rest;
    memcpy(copy, text ? text : "", length + 1);
    *count = 0;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[(*count)++] = word;
    return words;
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; at && (at = strstr(at, word)); at += length)
        if ((at == text || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool is_needed(const struct gpu *g, const char *feature_or_extension)
{
    return has_word(g->test->needs, feature_or_extension);
}

static uint32_t api_version(const struct gpu *g)
{
    return g->test->api_version ? g->test->api_version : VK_API_VERSION_1_3;
}

/* The loader skips a layer that it cannot open, and a missing judge would pass everything. */
static void require_validation(void)
{
    const char *layers = getenv("VK_INSTANCE_LAYERS");
    if (!layers || !strstr(layers, "VK_LAYER_KHRONOS_validation"))
        return;
#ifndef _WIN32 /* Under Wine that layer is below winevulkan, out of this program's sight. */
    void *library = dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        fail("the validation layer was asked for, but did not load");
    dlclose(library);
#endif
}

static void create_instance(struct gpu *g)
{
    uint32_t count;
    const char **extensions = split_words(g, g->test->instance_extensions, &count);
    extensions[count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = g->test->name,
                                     .apiVersion = api_version(g)};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, g->test->instance_next,
                                 .pApplicationInfo = &application, .enabledExtensionCount = count,
                                 .ppEnabledExtensionNames = extensions};
    VkInstance instance;
    CHECK(vkCreateInstance(&info, NULL, &instance));
    g->instance = instance;
    require_validation();

    count = 1;
    if (vkEnumeratePhysicalDevices(g->instance, &count, &g->physical_device) < 0 || count == 0)
        fail("there is no Vulkan device");
    vkGetPhysicalDeviceProperties(g->physical_device, &g->properties);
    if (g->properties.apiVersion < api_version(g))
        unsupported("the device's Vulkan version is too old");
}

static const struct feature *find_feature(struct gpu *g, const char *name, const VkDeviceCreateInfo *info)
{
    for (const struct feature *row = features; row < features + feature_count; row++) {
        if (strcmp(row->name, name) != 0)
            continue;
        if (row->api_version && row->api_version <= api_version(g))
            return row;
        for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
            if (has_word(row->extensions, info->ppEnabledExtensionNames[i]))
                return row;
    }
    fail("%s is no feature of the case's Vulkan version and extensions", name);
}

/* The feature's flag in a chain, which gains the structure if it lacks it. */
static VkBool32 *flag_in(struct gpu *g, VkPhysicalDeviceFeatures2 *chain, const struct feature *feature)
{
    VkBaseOutStructure *structure = (VkBaseOutStructure *)chain;
    while (structure && structure->sType != feature->type)
        structure = structure->pNext;
    if (!structure) {
        structure = allocate(g, feature->structure_size);
        *structure = (VkBaseOutStructure){feature->type, chain->pNext};
        chain->pNext = structure;
    }
    return (VkBool32 *)((char *)structure + feature->offset);
}

static bool is_supported(struct gpu *g, const struct feature *feature)
{
    VkPhysicalDeviceFeatures2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    const VkBool32 *flag = flag_in(g, &query, feature);
    if (!query.pNext)
        vkGetPhysicalDeviceFeatures(g->physical_device, &query.features);
    else if (api_version(g) >= VK_API_VERSION_1_1)
        vkGetPhysicalDeviceFeatures2(g->physical_device, &query);
    else
        return true; /* Its extension is there, and vkCreateDevice has the last word. */
    return *flag;
}

static void require_extension(struct gpu *g, const char *name)
{
    uint32_t count;
    CHECK(vkEnumerateDeviceExtensionProperties(g->physical_device, NULL, &count, NULL));
    VkExtensionProperties *offered = allocate(g, count * sizeof(*offered));
    CHECK(vkEnumerateDeviceExtensionProperties(g->physical_device, NULL, &count, offered));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(offered[i].extensionName, name) == 0)
            return;
    unsupported("the device lacks %s", name);
}

static uint32_t find_queue_family(struct gpu *g)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties(g->physical_device, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if ((families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) && (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT))
            return i;
    unsupported("no queue both draws and dispatches");
}

static void create_device(struct gpu *g)
{
    uint32_t count;
    const char **names = split_words(g, g->test->needs, &count);
    const char **extensions = allocate(g, count * sizeof(*extensions));
    g->queue_family = find_queue_family(g);
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = g->queue_family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceFeatures2 enabled = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, g->test->device_next};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .ppEnabledExtensionNames = extensions,
                               .pEnabledFeatures = &enabled.features};

    for (uint32_t i = 0; i < count; i++) {
        if (strncmp(names[i], "VK_", 3) == 0) {
            require_extension(g, names[i]);
            extensions[info.enabledExtensionCount++] = names[i];
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (strncmp(names[i], "VK_", 3) != 0) {
            const struct feature *feature = find_feature(g, names[i], &info);
            if (!is_supported(g, feature))
                unsupported("the device lacks %s", names[i]);
            *flag_in(g, &enabled, feature) = VK_TRUE;
        }
    }
    info.pNext = enabled.pNext;
    VkDevice device;
    CHECK(vkCreateDevice(g->physical_device, &info, NULL, &device));
    g->device = device;
    vkGetDeviceQueue(g->device, g->queue_family, 0, &g->queue);
}

struct gpu *new_gpu(const struct test_case *test, bool faulty)
{
    struct gpu *g = malloc(sizeof(*g));
    if (!g)
        fail("out of memory");
    *g = (struct gpu){.test = test, .faulty = faulty};
    return g;
}

void start_gpu(struct gpu *g)
{
    create_instance(g);
    create_device(g);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = g->queue_family};
    CHECK(vkCreateCommandPool(g->device, &pool, NULL, &g->command_pool));
    OWN(vkDestroyCommandPool, g->command_pool);

    g->results = make_buffer(g, STANDARD_WORDS * sizeof(uint32_t));
    g->inputs = make_buffer(g, STANDARD_WORDS * sizeof(uint32_t));
    for (size_t i = 0; i < STANDARD_WORDS; i++)
        g->results->words[i] = UNTOUCHED;
    g->standard_set = SET({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER});
    write_buffer(g, g->standard_set, 0, 0, g->results);
    write_buffer(g, g->standard_set, 1, 0, g->inputs);
}

struct gpu *open_gpu(const struct test_case *test, bool faulty)
{
    struct gpu *g = new_gpu(test, faulty);
    start_gpu(g);
    return g;
}

PFN_vkVoidFunction device_function(struct gpu *g, const char *name)
{
    PFN_vkVoidFunction function = vkGetDeviceProcAddr(g->device, name);
    if (!function)
        fail("the device has no %s", name);
    return function;
}

void set_name(struct gpu *g, VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, handle, name};
    CHECK(CALL(vkSetDebugUtilsObjectNameEXT, g->device, &info));
}
