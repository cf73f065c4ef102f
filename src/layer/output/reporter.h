/* Everything that the layer tells the user goes through its instance's reporter, which merges, suppresses, prints and
 * counts. Every call is thread-safe and cannot fail, and reads its pointers only until it returns. A `context` may be
 * NULL. The reporter never calls back into the layer.
 *
 * A call that puts reports out then runs the application's debug messengers and, if the user asked to stop at the first
 * fault, ends the process. So a caller that holds a lock first has both put off, with reporter_defer(). */
#pragma once

#include "layer/core/registry.h"
#include "report/settings.h"

#include <spvsan/report.h>

struct reporter;

/* Reads the settings. NULL if there is no memory. */
struct reporter *reporter_create(const VkInstanceCreateInfo *info);
/* NULL is allowed. */
void reporter_destroy(struct reporter *reporter);

/* They never change. */
const struct settings *reporter_settings(const struct reporter *reporter);

/* Call these after vkCreateDebugUtilsMessengerEXT has succeeded, and before vkDestroyDebugUtilsMessengerEXT. */
void reporter_add_messenger(struct reporter *reporter, VkDebugUtilsMessengerEXT handle,
                            const VkDebugUtilsMessengerCreateInfoEXT *info);
void reporter_remove_messenger(struct reporter *reporter, VkDebugUtilsMessengerEXT handle);

/* Between a call with true and one with false, what this thread reports is printed and filed but kept from the
 * messengers. Returns the earlier state. */
bool reporter_defer(bool defers);
/* Sends what has been kept, unless this thread is deferring. Takes no lock when there is nothing. */
void reporter_deliver(struct reporter *reporter);
/* Whether the process is to end, which a delivery would see to. */
bool reporter_must_stop(const struct reporter *reporter);
_Noreturn void reporter_stop(struct reporter *reporter);

/* Whether it, or the command, will write an HTML file. */
bool reporter_writes_page(const struct reporter *reporter);

/* For device_state_create(). */
uint64_t reporter_inbox(const struct reporter *reporter);

/* ---- Shaders ---- */

/* False if the user's choice of shaders leaves this one out: it then runs as written, with no report.
 * `name` is the application's name for the module, or NULL. */
bool reporter_wants_shader(struct reporter *reporter, const spvsan_instrument_params *params, const char *name);

/* For each shader that was instrumented, before it is trimmed: counts it, reports its gaps, and dumps it if asked. */
void reporter_shader_checked(struct reporter *reporter, const spvsan_shader *shader, spvsan_stage stage,
                             const spvsan_report_context *context);

/* For a shader that runs as written: gives the `unchecked` report. `params` needs only the words and the stage. */
void reporter_shader_unchecked(struct reporter *reporter, const spvsan_instrument_params *params,
                               const spvsan_report_context *context, const char *reason);

/* ---- The fault log ---- */

/* `shader` is NULL if the id is unknown. spvsan_fault_read() tells which resource the context should name. */
void reporter_fault(struct reporter *reporter, const spvsan_shader *shader, spvsan_log_entry *entry,
                    const spvsan_report_context *context);
void reporter_recount(struct reporter *reporter, const spvsan_log_entry *entry);

/* Puts out what those two calls gathered, and says if the log overflowed. Takes no lock when there is nothing. */
void reporter_flush(struct reporter *reporter, const spvsan_log_reader *reader);

/* ---- Everything else, put out at once ---- */

/* For `invalid-opcode`, and for each `printf` line, whose message is the line. `hash` is that of the module, or 0. */
void reporter_finding(struct reporter *reporter, const spvsan_finding *finding, uint64_t hash,
                      const spvsan_report_context *context);

/* Something other than one shader runs unchecked. Equal messages are one report. */
void reporter_unchecked(struct reporter *reporter, const spvsan_report_context *context, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A documented limit of one check, for the closing summary. */
void reporter_blind_spot(struct reporter *reporter, const char *description);

/* Something that happened, such as the loss of a device. It may have several lines. */
void reporter_notice(struct reporter *reporter, const char *text);

/* For the closing summary; each is one atomic addition. Commands count when they are submitted. */
void reporter_count_commands(struct reporter *reporter, uint64_t checked, uint64_t unchecked);
/* Checked commands are unfinished from then until they have ended and the log has been read. */
void reporter_count_unfinished(struct reporter *reporter, int64_t change);
void reporter_count_dropped_lines(struct reporter *reporter, uint64_t count);
