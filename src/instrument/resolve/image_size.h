/* Asks the driver for an image's size, so the answer is right for every sort of view. */
#pragma once

#include "instrument/resolve/descriptor.h"

/* The coordinates of an image type, without its layer. */
uint32_t image_axes(const struct ir_inst *type);

/* An atomic names its image, coordinate and sample in the instruction that makes its pointer. */
ir_id image_texel_operand(const struct access *access, uint32_t index);

/* For queries at the access, whose descriptor must be known to be good. */
ir_id image_of_access(const struct pass *pass, struct ir_builder *b, const struct access *access);

bool image_has_levels(const struct ir_inst *type);
/* With the number of layers last. `level` counts only if the image has levels. */
ir_id image_query_size(struct ir_builder *b, const struct ir_inst *type, ir_id image, ir_id level);

/* The size of level 0, asked for once for many accesses, and outside loops. */
struct shared_size {
    struct ir_inst *place;
    ir_id size;       /* Signed or not. */
    ir_id has_texels; /* Else the descriptor is null or unusable, and the size means nothing. */
};

/* Before its guard: offers the result of one of the application's own queries to later accesses. */
void image_note_query(struct pass *pass, const struct access *access, const struct descriptor *descriptor);

/* NULL if the access has to ask for itself. `may_move`: its index is as fit to use above a branch as inside it. */
const struct shared_size *image_shared_size(struct pass *pass, const struct access *access,
                                            const struct descriptor *descriptor, bool may_move);
