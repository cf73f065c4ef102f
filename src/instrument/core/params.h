/* The instrumenter's parameters. */
#pragma once

#include <spvsan/instrument.h>

/* Of all that decides the result, given a hash of the module. */
uint64_t params_hash(const spvsan_instrument_params *params, uint64_t hash);
spvsan_status params_check(const spvsan_instrument_params *params, spvsan_error *error);
