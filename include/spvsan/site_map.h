/* A site map is what decoding needs of a checked shader: the original module and what each of its sites checks. It
 * lets a log be decoded in another process than the one that instrumented the shader. Every later version of the
 * library reads a saved map. These calls are thread-safe. */
#ifndef SPVSAN_SITE_MAP_H
#define SPVSAN_SITE_MAP_H

#include <spvsan/instrument.h>

/* The same shader always gives the same bytes. The caller frees *bytes with free(); on failure it is NULL. */
SPVSAN_API spvsan_status spvsan_site_map_save(const spvsan_shader *shader, void **bytes, size_t *size,
                                              spvsan_error *error);

/* Gives a shader like one after spvsan_shader_trim(). `bytes` may hold anything, and is read only during the call.
 * On success the caller owns *shader; on failure it is NULL. */
SPVSAN_API spvsan_status spvsan_site_map_load(const void *bytes, size_t size, spvsan_shader **shader,
                                              spvsan_error *error);

#endif
