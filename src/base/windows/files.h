#pragma once

#include "base/windows/wide.h"

/* CreateFileW(), leaving others free to do anything with the file. */
int open_file(const char *path, DWORD access, DWORD creation, DWORD flags, platform_file *file);
