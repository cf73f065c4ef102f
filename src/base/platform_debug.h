/* What a process can learn of itself, and its debugger. */
#pragma once

#include "base/text.h"

/* The calls that led here, innermost first. Returns how many. */
size_t platform_backtrace(void **frames, size_t capacity);
/* Such as "draw_scene (game+0x1a2b)", which addr2line turns into a line. False, adding nothing, for spvsan's own code. */
bool platform_add_frame(struct text *text, void *frame);
/* With a line feed after each word. One inside a word becomes a space. */
void platform_add_arguments(struct text *text);

bool platform_is_debugged(void);
/* Without a debugger, this ends the process. */
void platform_trap(void);
