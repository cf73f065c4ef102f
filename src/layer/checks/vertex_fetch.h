/* The host's share of vertex-fetch: how much the bound buffers hold. */
#pragma once

#include "layer/state/commands/command_buffer.h"

/* For the next draw, whose vertex shader reads these locations. */
struct vertex_limits vertex_limits(struct vertex_state *state, uint64_t locations);
