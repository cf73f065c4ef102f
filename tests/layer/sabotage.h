/* What a case asks of the sabotaged layer, and what it hears back. One device at a time. */
#ifndef SABOTAGE_H
#define SABOTAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Holds the address of the case's struct sabotage, as %p writes it. */
#define SABOTAGE_VARIABLE "TEST_SABOTAGE"

/* The one module identifier that the driver has in its cache. */
#define CACHED_IDENTIFIER "in the cache"
/* A command that the driver has and the layer has not heard of. */
#define FUTURE_COMMAND "vkCmdDrawSomethingNew"

struct sabotage {
    bool no_buffer_addresses;
    bool no_fragment_stores;
    bool refuses_checked_pipelines;
    bool limits_code_size;
    size_t failing_allocation; /* From 1, over the host's memory and the driver's objects; 0 for none. */
    bool fails_from_then_on;
    bool every_call_may_fail; /* Binding, mapping, compiling and starting a thread count as allocations too. */
    bool compiles_nothing;    /* Compute pipelines are only handles. */
    bool shares_handles;      /* Allows the next member. */
    bool repeats_handles;     /* An immutable object gets the handle of the last of its kind, and so must be like it. */
    bool fences_look_busy;

    _Atomic size_t allocations;
    _Atomic size_t live_allocations;
    _Atomic size_t live_bytes; /* Of the host's memory and the device's. */
    size_t host_barriers;
    size_t pushes;
};

#endif
