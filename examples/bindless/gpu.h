/* The Vulkan plumbing of the example: a device, buffers and images. Any failure ends the program. */
#ifndef GPU_H
#define GPU_H

#include <vulkan/vulkan.h>

#define CHECK(call) check(call, #call)
void check(VkResult result, const char *call);

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands; /* Recording from gpu_open() until gpu_finish(). */
};

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *bytes;
};

struct image {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view;
};

#define IMAGE_FORMAT VK_FORMAT_R8G8B8A8_UNORM

struct gpu gpu_open(void);
void gpu_finish(const struct gpu *gpu); /* Submits the commands and waits for them. */
void gpu_close(const struct gpu *gpu);

struct buffer create_buffer(const struct gpu *gpu, const char *name, VkDeviceSize size, VkBufferUsageFlags usage);
void destroy_buffer(const struct gpu *gpu, struct buffer buffer);
struct image create_image(const struct gpu *gpu, const char *name, uint32_t side, VkImageUsageFlags usage);
void destroy_image(const struct gpu *gpu, struct image image);
void transition(const struct gpu *gpu, struct image image, VkImageLayout from, VkImageLayout to);

/* Names and labels cost nothing, and come back in spvsan's reports. */
void set_name(const struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name);
void begin_label(const struct gpu *gpu, const char *name);
void end_label(const struct gpu *gpu);

#endif
