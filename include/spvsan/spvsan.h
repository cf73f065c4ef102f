/* libspvsan: checked SPIR-V without the layer. Each header is the manual of its part. The library has no global state
 * and calls no Vulkan function, and every failure comes back as a value. */
#ifndef SPVSAN_SPVSAN_H
#define SPVSAN_SPVSAN_H

#include <spvsan/inspect.h>
#include <spvsan/instrument.h>
#include <spvsan/legalize.h>
#include <spvsan/printf.h>
#include <spvsan/report.h>
#include <spvsan/site_map.h>
#include <spvsan/tables.h>

/* Such as "1.2.3"; a static string. */
SPVSAN_API const char *spvsan_version(void);

#endif
