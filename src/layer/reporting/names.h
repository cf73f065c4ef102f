/* The application's names for its objects. Resources keep their own. Thread-safe. */
#ifndef LAYER_NAMES_H
#define LAYER_NAMES_H

#include "base/text.h"
#include "layer/device.h"

enum named {
    NAMED_PIPELINE,
    NAMED_MODULE,
    NAMED_COMMAND_BUFFER,
    NAMED_SHADER, /* By its id in the log, since it outlives its module. */
    NAMED_COUNT
};

bool names_create(struct device *device);
void names_destroy(struct device *device);

/* NULL or an empty name removes the old one, as does a lack of memory. */
void name_set(struct device *device, enum named kind, uint64_t key, const char *name);

/* Copies the name to an empty text and returns that copy, or NULL if there is none. */
const char *name_get(struct device *device, enum named kind, uint64_t key, struct text *copy);

#endif
