/* The indirect commands, and the rules on their arguments. */
#ifndef LAYER_INDIRECT_FORMS_H
#define LAYER_INDIRECT_FORMS_H

#include "instrument/indirect_shader.h"
#include "layer/commands/command_buffers.h"

enum indirect_form {
    FORM_DRAW,
    FORM_DRAW_COUNT,
    FORM_INDEXED,
    FORM_INDEXED_COUNT,
    FORM_MESH,
    FORM_MESH_COUNT,
    FORM_TASK, /* The same two commands, with a task shader. */
    FORM_TASK_COUNT,
    FORM_NVIDIA_MESH,
    FORM_NVIDIA_MESH_COUNT,
    FORM_DISPATCH,
    FORM_TRACE,
    FORM_TRACE_2,
    FORM_COUNT
};

const char *indirect_form_command(enum indirect_form form);

/* A job with the form's limits and the size of its arguments, for the state that is bound. */
struct indirect_job indirect_form_job(const struct command_buffer *commands, enum indirect_form form);

void indirect_form_report(struct device *device, enum indirect_form form, enum indirect_rule rule,
                          const struct indirect_finding *finding);

#endif
