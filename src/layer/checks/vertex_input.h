/* What a draw can fetch: its attributes, and the vertex and index buffers that are bound. */
#ifndef LAYER_VERTEX_INPUT_H
#define LAYER_VERTEX_INPUT_H

#include "layer/pipelines/pipeline_info.h"

#include <spvsan/layout.h>

struct program;

enum {
    MAX_VERTEX_BINDINGS = 64 /* Higher ones are not checked. */
};

struct attribute {
    uint8_t location;
    uint8_t binding;
    uint8_t rate; /* SPVSAN_RATE_* */
    uint32_t end; /* Of its bytes in one element. */
    uint32_t stride;
    uint32_t divisor;
};

/* A pipeline's. */
struct vertex_input {
    bool dynamic;
    bool dynamic_strides;
    uint32_t count;
    struct attribute attributes[];
};

extern const struct vertex_input dynamic_vertex_input; /* That of shader objects. */

/* As in spvsan_command_record. */
struct vertex_limits {
    uint8_t locations[SPVSAN_RATE_COUNT];
    uint32_t counts[SPVSAN_RATE_COUNT];
};

/* A command buffer's. */
struct vertex_state {
    const struct vertex_input *input; /* NULL if it is unknown, or its overruns are defined. */
    uint32_t first_instance;          /* Of the draw that is being recorded; 0 if it is unknown. */
    uint32_t index_count;             /* In the index buffer; UINT32_MAX if that is unknown. */

    /* What vertex_limits() last found, and for which locations; 0 if that is out of date. */
    uint64_t locations;
    bool has_divisors;
    struct vertex_limits limits;

    uint64_t sized; /* Bit N: sizes[N] holds. */
    uint32_t dynamic_count;
    VkDeviceSize sizes[MAX_VERTEX_BINDINGS];
    uint32_t strides[MAX_VERTEX_BINDINGS];
    struct attribute dynamic[SPVSAN_MAX_VERTEX_INPUTS];
};

/* Gives a pipeline's program its vertex input, from the create info or a library. Call it once the program has all
 * its stages. False if there is no memory. */
bool vertex_input_keep(struct program *program, const struct pipeline_info *info, const struct vertex_input *linked);

static inline void vertex_state_bind(struct vertex_state *state, const struct vertex_input *input)
{
    state->input = input;
    state->locations = 0;
}

/* For when the buffers that are bound become unknown. */
void vertex_state_forget_buffers(struct vertex_state *state);
void vertex_state_reset(struct vertex_state *state);

/* For the next draw, whose vertex shader reads these locations. */
struct vertex_limits vertex_limits(struct vertex_state *state, uint64_t locations);

#endif
