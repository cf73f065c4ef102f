/* What the routines in instrument/shadow/memory.comp read. sites/tracking.h has the numbers. */
#pragma once

#include "sites/tracking.h"
#include <stdint.h>

struct open_transfer {
    uint64_t start, end;
    uint32_t other; /* Its serial and OTHER bits. */
    uint32_t conflicts;
};

/* One run of a command, filled in when it is submitted. */
struct command_run {
    uint32_t serial; /* Commands and transfers count from 1, in the order of submission. 0 if it cannot be given one. */
    uint32_t queue;
    uint32_t transfer_count;
    uint32_t flags;
    /* By queue: the writes with a lower serial are ordered before this command, and so are the reads. */
    uint32_t visible[QUEUE_SLOTS], finished[QUEUE_SLOTS];
    uint64_t ranges; /* The buffers and then the poisoned bytes, each sorted by `start`. */
    uint32_t buffer_count, poisoned_count;
    struct open_transfer transfers[COMMAND_TRANSFERS]; /* Those that nothing orders with it. */
    uint64_t blank_view;                               /* Of no levels of an image with no events. */
    uint64_t submission;                               /* For the host: the latest. */
};

struct reaching_range {
    uint64_t start;
    uint64_t reach;  /* The highest end of this range and those before it. */
    uint64_t shadow; /* Of the buffer with that end: its shadow's address less four times its own; or 0. */
};

/* Of an image. Both ranges have their first in the low half, and one past their last in the high half. */
struct image_event {
    uint32_t serial; /* Of the first command after it. */
    uint32_t state;
    uint32_t levels, layers;
};

/* The host may be several frames ahead of the device, so a shader looks up the state as of its own serial. */
struct image_record {
    uint32_t size[4]; /* The last is the number of layers. */
    uint64_t shadow;
    uint32_t event_count;
    uint32_t is_storage;
    uint32_t stored[IMAGE_LEVELS];           /* The serial of a shader's latest store. */
    struct image_event events[IMAGE_EVENTS]; /* A ring. */
};

struct view_record {
    uint64_t image;
    uint32_t levels, layers; /* The first in the low half, and their number in the high half. */
};
