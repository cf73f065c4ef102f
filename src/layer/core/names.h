/* The application's names for its objects. Each kind of object has its kind of block. Resources keep their own names. Thread-safe. */
#pragma once

#include "base/text.h"
#include "layer/core/device.h"

bool names_create(struct device *device);
void names_destroy(struct device *device);

/* NULL or an empty name removes the old one, as does a lack of memory. */
void name_set(struct device *device, enum block_kind kind, uint64_t key, const char *name);

/* Saves a static string, such as "vkCmdDraw", under its address. */
void name_command(struct device *device, const char *command);
/* Copies the name to an empty text and returns that copy, or NULL if there is none. */
const char *name_get(struct device *device, enum block_kind kind, uint64_t key, struct text *copy);
