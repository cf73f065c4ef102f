/* Decides when a loop has run too long. An iteration only counts; every so many, the shader reads the host's clock. */
#pragma once

#include "instrument/core/pass.h"

enum {
    TIMER_FLOOR_POLLS = 4 /* No loop is left before it has read the clock this many times. */
};

struct loop_timer {
    ir_id count; /* Variables. */
    ir_id start;
    uint32_t key;    /* Names the loop among all of the device's. */
    uint32_t period; /* Iterations between two polls: a power of two. */
};

/* Adds a timer, and starts it at `b`. One that has expired in this invocation expires again in its first iteration,
 * so a loop that is entered many times waits only once. */
struct loop_timer timer_start(struct pass *pass, struct ir_builder *b, uint32_t number, uint32_t period);

/* Counts an iteration. Returns whether it was polled and has expired. */
ir_id timer_tick(struct pass *pass, struct ir_builder *b, const struct loop_timer *timer);
ir_id timer_has_expired(struct ir_builder *b, const struct loop_timer *timer);
