/* The counters of the closing summary. Under the command they are in shared memory, where they survive a crash. */
#pragma once

#include <spvsan/kinds.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts as all zeros. */
struct tally {
    _Atomic uint64_t instances;
    _Atomic uint64_t shaders;
    _Atomic uint64_t sites;
    _Atomic uint64_t commands;
    _Atomic uint64_t unchecked_shaders;
    _Atomic uint64_t unchecked_commands;
    _Atomic uint64_t
        unfinished_commands;          /* Of `commands`: their end was not seen, so their faults may not have been. */
    _Atomic uint64_t skipped_shaders; /* By the user's choice. */
    _Atomic uint64_t printed_lines;
    _Atomic uint64_t dropped_lines;
    _Atomic uint64_t lost_reports; /* For want of memory. */
    _Atomic spvsan_kinds kinds;    /* Those that were on in some instance. */
    _Atomic bool lost_error;       /* One of the lost reports should have failed the run. */
    _Atomic bool stopped;          /* A process ended itself at the first error. */
};
