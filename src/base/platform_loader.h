/* The operating system: how the Vulkan loader finds layers. A call that returns int gives 0 or an errno value. */
#pragma once

#include "base/text.h"

/* Between the items of a variable such as VK_LAYER_PATH. */
extern const char *const loader_separator;

/* Has this process's children find the implicit layers of `root`/vulkan/implicit_layer.d, after those of the system. */
int loader_add_implicit_root(const char *root);

/* Makes a manifest known to a loader that ignores the variables with paths, as on Windows in an administrator's shell.
 * That lasts until loader_unregister(), or until this process ends in any way. */
int loader_register(const char *manifest, bool is_implicit);
void loader_unregister(void);
