/* More of the address table, for the layer. */
#pragma once

#include <spvsan/tables.h>

/* While this is on, shaders' memory may lag behind, so that changes to the same pages share their cost. Turning it off
 * is a change like an addition, which catches up. */
spvsan_status address_table_defer(spvsan_address_table *table, bool defers, spvsan_error *error);
