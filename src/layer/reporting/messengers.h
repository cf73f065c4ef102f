/* The application's VK_EXT_debug_utils messengers. The layer calls them itself: vkSubmitDebugUtilsMessageEXT takes a
 * lock of the loader's, which a thread that is waiting for ours may hold. */
#ifndef LAYER_MESSENGERS_H
#define LAYER_MESSENGERS_H

#include "base/array.h"
#include "base/platform.h"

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
    struct rwlock lock;
    ARRAY(struct messenger) list;
    struct mutex held_lock;
    ARRAY(struct held_message) held;
    _Atomic bool has_held;
};

/* False if there is no memory. */
bool messengers_add(struct messengers *messengers, VkDebugUtilsMessengerEXT handle,
                    const VkDebugUtilsMessengerCreateInfoEXT *info);
/* Waits for any call of its callback to return. */
void messengers_remove(struct messengers *messengers, VkDebugUtilsMessengerEXT handle);
void messengers_free(struct messengers *messengers);

void messengers_send_report(struct messengers *messengers, const spvsan_report *report);
/* A warning that is no report, such as a lost device. */
void messengers_send_remark(struct messengers *messengers, const char *text);

/* Vulkan runs a callback only inside a call of the application's. While a thread is outside one, what it sends is held
 * for the next that sends or delivers. */
void messengers_set_outside_call(bool outside);
void messengers_deliver(struct messengers *messengers);

#endif
