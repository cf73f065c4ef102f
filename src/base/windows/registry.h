/* The loader's lists of layers in HKEY_LOCAL_MACHINE, which are all that it reads in an administrator's process. */
#pragma once

#include "base/windows/wide.h"

/* Lists a manifest, for as long as `*claim` or another claim on it is open. */
int registry_add_layer(const char *manifest, bool is_implicit, platform_file *claim);

/* Takes out what spvsan has added and nobody claims any more, keys included. */
void registry_remove_unclaimed(void);
