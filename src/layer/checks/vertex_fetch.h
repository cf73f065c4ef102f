/* The host's share of vertex-fetch: how much the bound buffers hold. */
#ifndef LAYER_CHECKS_VERTEX_FETCH_H
#define LAYER_CHECKS_VERTEX_FETCH_H

#include "layer/state/commands/command_buffer.h"

/* For the next draw, whose vertex shader reads these locations. */
struct vertex_limits vertex_limits(struct vertex_state *state, uint64_t locations);

#endif
