#include "base/windows/files.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/platform_process.h"
#include "base/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <wchar.h>

enum {
    READ_STEP = 1 << 16,
    LARGEST_TRANSFER = 1 << 30,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    REPLACE_ATTEMPTS = 20, /* A virus scanner or an indexer may have the file open for a moment. */
    REPLACE_PAUSE_MS = 25,
};

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, PLATFORM_STANDARD_OUTPUT_PATH) == 0;
}

static DWORD attributes_of(const char *path)
{
    wchar_t *wide = wide_path(path);
    DWORD attributes = is_standard_output(path) || (wide && wcsncmp(wide, L"\\\\.\\", 4) == 0) ? FILE_ATTRIBUTE_DEVICE
                       : wide ? GetFileAttributesW(wide)
                              : INVALID_FILE_ATTRIBUTES;
    free(wide);
    return attributes;
}

int open_file(const char *path, DWORD access, DWORD creation, DWORD flags, platform_file *file)
{
    wchar_t *wide = wide_path(path);
    *file = wide ? file_of(CreateFileW(wide, access, SHARE_ALL, NULL, creation, flags, NULL)) : PLATFORM_NO_FILE;
    int error = *file == PLATFORM_NO_FILE ? last_error() : 0;
    free(wide);
    return error == EACCES && platform_is_folder(path) ? EISDIR : error;
}

static int read_to_end(HANDLE file, size_t limit, void **bytes, size_t *size)
{
    ARRAY(char) contents = {0};
    int error = 0;
    while (!error) {
        DWORD got = 0;
        if (!array_reserve(&contents, contents.count + READ_STEP)) {
            error = ENOMEM;
        } else if (!ReadFile(file, contents.items + contents.count,
                             (DWORD)MIN(contents.capacity - contents.count, LARGEST_TRANSFER), &got, NULL) &&
                   GetLastError() != ERROR_BROKEN_PIPE) {
            error = last_error();
        } else if (!got) {
            contents.items[contents.count] = '\0';
            *bytes = contents.items;
            *size = contents.count;
            return 0;
        }
        contents.count += got;
        if (contents.count > limit)
            error = EFBIG;
    }
    array_free(&contents);
    return error;
}

int platform_read_file(const char *path, size_t limit, void **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    if (!path)
        return read_to_end(GetStdHandle(STD_INPUT_HANDLE), limit, bytes, size);
    platform_file file;
    int error = open_file(path, GENERIC_READ, OPEN_EXISTING, 0, &file);
    error = error ? error : read_to_end(handle_of(file), limit, bytes, size);
    platform_close(file);
    return error;
}

/* A console and a debugger take UTF-16. `console` is NULL for the debugger. */
static int write_text(HANDLE console, const char *bytes, size_t size)
{
    struct text copy = TEXT_ON_STACK(256);
    text_add_bytes(&copy, bytes, size);
    wchar_t *wide = wide_from(text_string(&copy));
    text_free(&copy);
    if (!wide)
        return ENOMEM;
    DWORD written;
    int error = !console || WriteConsoleW(console, wide, (DWORD)wcslen(wide), &written, NULL) ? 0 : last_error();
    if (!console)
        OutputDebugStringW(wide);
    free(wide);
    return error;
}

int platform_write(platform_file file, const void *bytes, size_t size)
{
    HANDLE handle = handle_of(file);
    if (file == PLATFORM_STANDARD_ERROR && GetFileType(handle) == FILE_TYPE_UNKNOWN)
        return write_text(NULL, bytes, size);
    if (platform_is_terminal(file))
        return write_text(handle, bytes, size);
    for (size_t done = 0; done < size;) {
        DWORD written;
        if (!WriteFile(handle, (const char *)bytes + done, (DWORD)MIN(size - done, LARGEST_TRANSFER), &written, NULL))
            return last_error();
        done += written;
    }
    return 0;
}

static int write_whole(const char *path, DWORD creation, const void *bytes, size_t size)
{
    platform_file file;
    int error = open_file(path, GENERIC_WRITE, creation, 0, &file);
    error = error ? error : platform_write(file, bytes, size);
    platform_close(file);
    return error;
}

/* Follows links, and fails for a file that may not be written. */
static int add_final_path(struct text *text, const char *path)
{
    platform_file file;
    int error = open_file(path, GENERIC_WRITE, OPEN_EXISTING, 0, &file);
    if (error)
        return error == ENOENT ? platform_add_absolute_path(text, path) : error;
    DWORD count = GetFinalPathNameByHandleW(handle_of(file), NULL, 0, 0);
    wchar_t *wide = calloc(count + 1, sizeof *wide);
    if (wide && GetFinalPathNameByHandleW(handle_of(file), wide, count + 1, 0))
        text_add_wide(text, wide);
    else /* Some RAM disks and shared folders have no final paths. */
        error = platform_add_absolute_path(text, path);
    free(wide);
    platform_close(file);
    return error ? error : text->failed ? ENOMEM : 0;
}

/* The same for all spellings of one path, short of links. */
static uint64_t hash_path(const char *path)
{
    wchar_t *wide = wide_path(path);
    int count = wide ? (int)wcslen(wide) : 0;
    LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide, count, wide, count);
    uint64_t hash = hash_bytes(wide, count * sizeof *wide, 0);
    free(wide);
    return hash;
}

static platform_file lock_path(const char *path)
{
    wchar_t name[64];
    swprintf(name, COUNT_OF(name), L"Local\\spvsan-file-%llx", (unsigned long long)hash_path(path));
    return lock_named(name);
}

static int move_over(const char *draft, const char *target)
{
    wchar_t *from = wide_path(draft), *to = wide_path(target);
    platform_file lock = lock_path(target); /* Replacing takes several steps. */
    int error = from && to ? EBUSY : ENOMEM;
    for (int attempt = 0; attempt < REPLACE_ATTEMPTS && (error == EBUSY || error == EACCES); attempt++) {
        Sleep(attempt ? REPLACE_PAUSE_MS : 0);
        bool is_moved = platform_exists(target)
                            ? ReplaceFileW(to, from, NULL, REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL)
                            : MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING);
        error = is_moved ? 0 : last_error();
    }
    platform_close(lock);
    free(from);
    free(to);
    return error;
}

int platform_replace_file(const char *path, const void *bytes, size_t size)
{
    if (is_standard_output(path))
        return platform_write(PLATFORM_STANDARD_OUTPUT, bytes, size);
    if (platform_is_stream(path))
        return write_whole(path, OPEN_EXISTING, bytes, size);
    struct text target = {0}, draft = {0};
    int error = add_final_path(&target, path);
    if (!error) {
        text_printf(&draft, "%.*s\\.spvsan-%" PRIu64 "-%" PRIx64, (int)(strrchr(target.bytes, '\\') - target.bytes),
                    target.bytes, platform_thread_id(), platform_time_ns());
        error = draft.failed ? ENOMEM : write_whole(draft.bytes, CREATE_NEW, bytes, size);
        error = error ? error : move_over(draft.bytes, target.bytes);
    }
    if (error && draft.length)
        platform_remove_file(draft.bytes);
    text_free(&target);
    text_free(&draft);
    return error;
}

int platform_remove_file(const char *path)
{
    wchar_t *wide = wide_path(path);
    int error = wide && DeleteFileW(wide) ? 0 : last_error();
    free(wide);
    return error;
}

int platform_make_folder(const char *path)
{
    wchar_t *wide = wide_path(path);
    if (!wide)
        return last_error();
    for (wchar_t *slash = wcschr(wide, L'\\'); slash; slash = wcschr(slash + 1, L'\\')) {
        *slash = L'\0';
        CreateDirectoryW(wide, NULL); /* Whatever goes wrong here, the last call tells. */
        *slash = L'\\';
    }
    int error = CreateDirectoryW(wide, NULL) ? 0 : last_error();
    free(wide);
    return platform_is_folder(path) ? 0 : error == EEXIST ? ENOTDIR : error;
}

bool platform_exists(const char *path)
{
    return attributes_of(path) != INVALID_FILE_ATTRIBUTES;
}

bool platform_is_regular_file(const char *path)
{
    return !(attributes_of(path) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_DEVICE));
}

bool platform_is_stream(const char *path)
{
    return platform_exists(path) && !platform_is_regular_file(path);
}

bool platform_is_folder(const char *path)
{
    return platform_exists(path) && attributes_of(path) & FILE_ATTRIBUTE_DIRECTORY;
}

static uint64_t identity_of_path(const char *path)
{
    platform_file file;
    uint64_t identity = open_file(path, 0, OPEN_EXISTING, 0, &file) ? hash_path(path) : platform_file_identity(file);
    platform_close(file);
    return identity;
}

bool platform_is_same_regular_file(const char *path, const char *other)
{
    return !platform_is_stream(path) && identity_of_path(path) == identity_of_path(other);
}

bool platform_is_same_path_letter(uint32_t letter, uint32_t other)
{
    wchar_t first = letter == '/' ? L'\\' : (wchar_t)letter, second = other == '/' ? L'\\' : (wchar_t)other;
    return letter == other ||
           ((letter | other) <= UINT16_MAX && CompareStringOrdinal(&first, 1, &second, 1, TRUE) == CSTR_EQUAL);
}

const char *platform_path_below_here(const char *path)
{
    if (!*path || (!strchr("/\\", path[0]) && path[1] != ':'))
        return path;
    struct text here = {0};
    bool is_below = platform_add_absolute_path(&here, ".") == 0;
    for (const char *next = text_string(&here); is_below && *next;)
        is_below = *path && platform_is_same_path_letter(utf8_next(&next), utf8_next(&path));
    text_free(&here);
    return is_below && strspn(path, "/\\") ? path + strspn(path, "/\\") : NULL;
}

void platform_close(platform_file file)
{
    if (file == PLATFORM_NO_FILE)
        return;
    ReleaseMutex(handle_of(file)); /* Does nothing to another kind of handle. */
    CloseHandle(handle_of(file));
}

bool platform_is_terminal(platform_file file)
{
    DWORD mode;
    return GetFileType(handle_of(file)) == FILE_TYPE_CHAR && GetConsoleMode(handle_of(file), &mode);
}

bool platform_shows_color(platform_file file)
{
    DWORD mode;
    return GetConsoleMode(handle_of(file), &mode) &&
           SetConsoleMode(handle_of(file), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* A pipe has no identity, but keeps its handle's number in a process that inherits it. */
uint64_t platform_file_identity(platform_file file)
{
    HANDLE handle = handle_of(file);
    DWORD type = GetFileType(handle);
    BY_HANDLE_FILE_INFORMATION info;
    if (type == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &info))
        return hash_bytes((DWORD[]){info.nFileIndexHigh, info.nFileIndexLow}, 2 * sizeof(DWORD),
                          info.dwVolumeSerialNumber);
    if (platform_is_terminal(file))
        handle = GetConsoleWindow();
    return type == FILE_TYPE_UNKNOWN ? 0 : hash_bytes(&handle, sizeof handle, type);
}

/* The lock is a mutex, since a file that is open cannot be replaced. */
int platform_open_locked(const char *path, platform_file *file)
{
    *file = lock_path(path);
    return *file == PLATFORM_NO_FILE ? last_error() : write_whole(path, OPEN_ALWAYS, "", 0);
}

int platform_append_file(const char *path, const void *bytes, size_t size)
{
    if (platform_is_stream(path))
        return platform_replace_file(path, bytes, size);
    platform_file lock, file = PLATFORM_NO_FILE;
    LARGE_INTEGER end = {0};
    int error = platform_open_locked(path, &lock);
    error = error ? error : open_file(path, GENERIC_WRITE, OPEN_EXISTING, 0, &file);
    if (!error) {
        SetFilePointerEx(handle_of(file), end, &end, FILE_END);
        error = platform_write(file, bytes, size);
        if (error && SetFilePointerEx(handle_of(file), end, NULL, FILE_BEGIN))
            SetEndOfFile(handle_of(file));
    }
    platform_close(file);
    platform_close(lock);
    return error;
}
