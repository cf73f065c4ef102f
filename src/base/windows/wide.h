/* What the Windows files share: text in UTF-16, handles, and errors as errno values. */
#pragma once

#include "base/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* The caller frees each result, which is NULL on failure. */
wchar_t *wide_from(const char *string);
/* Absolute, and with the prefix that lifts the limit of 260 characters. */
wchar_t *wide_path(const char *path);

void text_add_wide(struct text *text, const wchar_t *string);

/* Of the latest call that failed on this thread; never 0. */
int last_error(void);
int errno_of(DWORD error);

HANDLE handle_of(platform_file file);
/* PLATFORM_NO_FILE for either form of an invalid handle. */
platform_file file_of(HANDLE handle);

/* Waits for a mutex that the whole machine shares. Give it back with platform_close(). */
platform_file lock_named(const wchar_t *name);

/* Adds the next word of a command line as the C library reads it, and moves past it. False at the end. */
bool next_argument(const wchar_t **line, struct text *word, bool is_first);

/* Starts a process that has no console and no handle of this one's, outside this one's job where that is allowed. */
int start_detached(wchar_t *command_line);
