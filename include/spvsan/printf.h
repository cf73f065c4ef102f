/* debugPrintfEXT. A shader whose info says that it `prints` appends lines to the ring that spvsan_context.printf_log
 * points at, and prints nothing while that is 0.
 *
 *     spvsan_printf_line line;
 *     while (spvsan_printf_next(log, rows, false, &line))
 *         puts(spvsan_printf_format(shader_with_id(line.shader), &line));    (and free it)
 *
 * Reading a line gives its room back, so lines are dropped only when shaders are a whole ring ahead of the host. */
#ifndef SPVSAN_PRINTF_H
#define SPVSAN_PRINTF_H

#include <spvsan/report.h>

/* `rows` is a power of two from 64 to 2^28. A line with one 32-bit argument takes 4 rows. */
SPVSAN_API size_t spvsan_printf_log_size(uint32_t rows);
/* `log` is host-coherent memory, aligned to 16 bytes. */
SPVSAN_API void spvsan_printf_log_init(void *log, uint32_t rows);

/* Takes the oldest line; false if there is none, or it is still on its way. Shaders may be writing the log, but only
 * one thread may read it at a time. `abandon` is for when no shader will finish its line, as after a lost device: the
 * lines behind an unfinished one are then returned. */
SPVSAN_API bool spvsan_printf_next(void *log, uint32_t rows, bool abandon, spvsan_printf_line *line);

/* Lines that found no room since the log was set up, modulo 2^32. */
SPVSAN_API uint32_t spvsan_printf_dropped(const void *log);

/* The line's text, without a final newline. The caller frees it with free(). NULL if there is no memory. */
SPVSAN_API char *spvsan_printf_format(const spvsan_shader *shader, const spvsan_printf_line *line);

/* The line as a finding for spvsan_report_from_finding(), which gives it a source position. It points at `text` and
 * into the shader. */
SPVSAN_API spvsan_finding spvsan_printf_finding(const spvsan_shader *shader, const spvsan_printf_line *line,
                                                const char *text);

#endif
