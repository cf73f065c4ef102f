/* What the Vulkan registry states, as tools/generate_vulkan.py writes it out. */
#pragma once

#include "layer/dispatch.h"

#include <stdbool.h>
#include <stddef.h>

/* HOOK(Foo) begins the layer's vkFoo, which stands for its aliases too and is offered only where the next layer has it.
 * Its parameters have the specification's names, but the first is `handle`. CALL_NEXT() passes them on unchanged. */
#define HOOK(command) SIGNATURE_##command
#define ARGUMENTS(command) ARGUMENTS_##command
#define CALL_NEXT(owner, command) (owner)->next.command(ARGUMENTS(command))

/* One name of a command, and where its pointer goes. The first name that the next layer knows wins. */
struct dispatch_slot {
    const char *name;
    size_t offset;
    const char *extension; /* If that is all that provides the name. */
};
extern const struct dispatch_slot instance_slots[], device_slots[];
extern const size_t instance_slot_count, device_slot_count;

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
    enum {
        HOOK_GLOBAL,
        HOOK_INSTANCE,
        HOOK_DEVICE
    } level;
};
extern const struct hook hooks[]; /* Sorted by name. */
extern const size_t hook_count;

/* 0 for a structure that is newer than the layer, or belongs to a window system. */
size_t structure_size(VkStructureType type);

struct format_info {
    uint8_t block_size; /* Bytes in a texel or compressed block; 0 for an unknown format. */
    enum {
        FORMAT_FLOAT,
        FORMAT_SIGNED,
        FORMAT_UNSIGNED
    } numeric; /* As a shader sees it. With depth and stencil, that of the depth. */
    bool depth;
    bool stencil;
    uint8_t components; /* As VkColorComponentFlags. */
    bool has_planes;
    bool is_floating;      /* Its first component is a float with a sign. */
    uint8_t shader_format; /* The SpvImageFormat that matches it, or 0. */
};
struct format_info format_info(VkFormat format);
