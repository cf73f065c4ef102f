/* The application's VK_EXT_debug_utils messengers. The layer calls them itself: vkSubmitDebugUtilsMessageEXT takes a
 * lock of the loader's, which a thread that is waiting for ours may hold. */
#pragma once

#include "base/array.h"
#include "base/platform.h"
#include "layer/core/registry.h"

#include <spvsan/report.h>
#include <vulkan/vulkan_core.h>

struct messenger {
    VkDebugUtilsMessengerEXT handle;
    VkDebugUtilsMessengerCreateInfoEXT info;
};

/* A report or a remark. */
struct held_message {
    spvsan_report *report;
    char *remark;
};

/* Starts as all zeros. Thread-safe. */
struct messengers {
    struct mutex lock; /* Never held during a callback, which may take a lock that another caller of ours holds. */
    ARRAY(struct messenger) list;
    ARRAY(struct held_message) held;
    _Atomic bool has_held;
};

/* False if there is no memory. */
bool messengers_add(struct messengers *messengers, VkDebugUtilsMessengerEXT handle,
                    const VkDebugUtilsMessengerCreateInfoEXT *info);
/* Delivers first. Vulkan lets no other call on the instance run meanwhile, so no callback is under way. */
void messengers_remove(struct messengers *messengers, VkDebugUtilsMessengerEXT handle);
void messengers_free(struct messengers *messengers);

/* These only keep a copy for the next delivery. With no memory, standard error and the files still have it. */
void messengers_post_report(struct messengers *messengers, const spvsan_report *report);
/* A warning that is no report, such as a lost device. */
void messengers_post_remark(struct messengers *messengers, const char *text);

/* Runs the callbacks. Call it inside a call of the application's, as Vulkan promises, and with no lock held. */
void messengers_deliver(struct messengers *messengers);
