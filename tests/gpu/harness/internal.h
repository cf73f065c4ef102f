/* What the files of the harness share, and cases do not need. */
#ifndef HARNESS_INTERNAL_H
#define HARNESS_INTERNAL_H

#include "harness.h"

/* One member of one feature structure. A feature has a row for each structure that holds it, the preferred first. */
struct feature {
    const char *name;
    VkStructureType type;
    size_t structure_size;
    size_t offset;
    uint32_t api_version;   /* From which the structure is core; 0 if it never is. */
    const char *extensions; /* That provide the structure. */
};
extern const struct feature features[];
extern const size_t feature_count;

extern const char *shader_folder;

/* Splits at spaces, into a list with room for one more. `text` may be NULL. */
const char **split_words(struct gpu *g, const char *text, uint32_t *count);

/* Work that is recorded and submitted apart from the case's own commands. */
VkCommandBuffer begin_setup(struct gpu *g);
void finish_setup(struct gpu *g, VkCommandBuffer buffer);

void describe_graphics(struct gpu *g, struct pipeline *pipeline);
void describe_rays(struct gpu *g, struct pipeline *pipeline);

/* A copy that lives until the device closes. */
#define KEEP(type, ...) ((type *)memcpy(allocate(g, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

#endif
