#include "base/windows/wide.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    PREFIX_ROOM = 8
};

wchar_t *wide_from(const char *string)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, string, -1, NULL, 0);
    wchar_t *wide = malloc(count * sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, string, -1, wide, count);
    else
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

wchar_t *wide_path(const char *path)
{
    wchar_t *given = wide_from(path);
    DWORD count = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *result = count ? calloc(PREFIX_ROOM + count, sizeof *result) : NULL;
    if (result) {
        const wchar_t *full = result + PREFIX_ROOM;
        GetFullPathNameW(given, count, result + PREFIX_ROOM, NULL);
        bool is_share = full[0] == L'\\' && full[2] != L'?' && full[2] != L'.';
        const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : full[0] == L'\\' ? L"" : L"\\\\?\\";
        wmemmove(result + wcslen(prefix), full + is_share, wcslen(full + is_share) + 1);
        for (size_t i = 0; prefix[i]; i++)
            result[i] = prefix[i];
    }
    free(given);
    return result;
}

static void add_characters(struct text *text, const wchar_t *characters, int count)
{
    for (int i = 0; i < count; i++) {
        char bytes[4];
        int units = 1 + (IS_HIGH_SURROGATE(characters[i]) && i + 1 < count && IS_LOW_SURROGATE(characters[i + 1]));
        text_add_bytes(text, bytes,
                       WideCharToMultiByte(CP_UTF8, 0, characters + i, units, bytes, sizeof bytes, NULL, NULL));
        i += units - 1;
    }
}

void text_add_wide(struct text *text, const wchar_t *string)
{
    add_characters(text, string, (int)wcslen(string));
}

int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_PATHNAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
    case 740: /* ERROR_ELEVATION_REQUIRED, which MinGW lacks. */
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_UNABLE_TO_REMOVE_REPLACED:
        return EBUSY;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
        return ENOEXEC;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_PARAMETER:
        return EINVAL;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

int last_error(void)
{
    return errno_of(GetLastError());
}

/* A handle has 32 bits that count, and is a multiple of 4, which leaves 1 and 2 for the standard streams. */
HANDLE handle_of(platform_file file)
{
    if (file == PLATFORM_STANDARD_OUTPUT || file == PLATFORM_STANDARD_ERROR)
        return GetStdHandle(file == PLATFORM_STANDARD_OUTPUT ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    return LongToHandle(file);
}

platform_file file_of(HANDLE handle)
{
    return handle ? HandleToLong(handle) : PLATFORM_NO_FILE;
}

platform_file lock_named(const wchar_t *name)
{
    HANDLE mutex = CreateMutexW(NULL, FALSE, name);
    if (mutex)
        WaitForSingleObject(mutex, INFINITE);
    return file_of(mutex);
}

bool next_argument(const wchar_t **line, struct text *word, bool is_first)
{
    const wchar_t *next = *line + wcsspn(*line, L" \t");
    if (!*next)
        return false;
    for (bool is_quoted = false; *next && (is_quoted || !wcschr(L" \t", *next));) {
        size_t slashes = is_first ? 0 : wcsspn(next, L"\\");
        if (next[slashes] != L'"') {
            size_t plain = slashes ? slashes : 1 + wcscspn(next + 1, L" \t\"\\");
            add_characters(word, next, (int)plain);
            next += plain;
            continue;
        }
        add_characters(word, next, (int)(slashes / 2));
        next += slashes + 1;
        bool is_doubled = !is_first && is_quoted && slashes % 2 == 0 && *next == L'"';
        if (slashes % 2 || is_doubled)
            text_add(word, "\"");
        else
            is_quoted = !is_quoted;
        next += is_doubled;
    }
    *line = next;
    return true;
}

int start_detached(wchar_t *command_line)
{
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION process;
    wchar_t folder[MAX_PATH]; /* Not the working folder, which could then not be deleted. */
    GetSystemDirectoryW(folder, MAX_PATH);
    if (!CreateProcessW(NULL, command_line, NULL, NULL, FALSE, DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB, NULL,
                        folder, &startup, &process) &&
        !CreateProcessW(NULL, command_line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, folder, &startup, &process))
        return last_error();
    CloseHandle(process.hThread);
    CloseHandle(process.hProcess);
    return 0;
}
