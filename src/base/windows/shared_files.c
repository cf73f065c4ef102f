/* A shared file is a temporary one that the system deletes with its last handle. */
#include "base/platform_process.h"
#include "base/windows/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Locks on two bytes far past the end, since Windows lets nobody else read what is locked. */
enum lock {
    LOCK_JOINED,
    LOCK_APPENDING,
};

static bool lock(platform_file file, enum lock which, DWORD flags)
{
    return LockFileEx(handle_of(file), flags, 0, 1, 0, &(OVERLAPPED){.Offset = which, .OffsetHigh = INT32_MAX});
}

static void unlock(platform_file file, enum lock which)
{
    UnlockFile(handle_of(file), which, INT32_MAX, 1, 0);
}

int shared_file_create(const void *contents, size_t size, platform_file *file, char path[SHARED_PATH_SIZE])
{
    wchar_t folder[MAX_PATH + 1] = L"";
    struct text name = TEXT_ON_STACK(SHARED_PATH_SIZE);
    GetTempPathW(COUNT_OF(folder), folder);
    text_add_wide(&name, folder);
    snprintf(path, SHARED_PATH_SIZE, "%sspvsan-%" PRIu32 "-%" PRIx64, text_string(&name), platform_process_id(),
             platform_time_ns());
    text_free(&name);
    int error = open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, file);
    error = error ? error : platform_write(*file, contents, size);
    if (error) {
        platform_close(*file);
        *file = PLATFORM_NO_FILE;
    }
    return error;
}

int shared_file_join(const char *path, uint64_t identity, platform_file *file)
{
    int error = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0, file);
    if (!error && (platform_file_identity(*file) != identity || !lock(*file, LOCK_JOINED, 0))) {
        platform_close(*file);
        *file = PLATFORM_NO_FILE;
        return ENOENT;
    }
    return error;
}

int shared_file_append(platform_file file, const void *bytes, size_t size)
{
    static struct mutex threads; /* One that waited for the file's lock would block its handle for the holder. */
    mutex_lock(&threads);
    bool is_ready = lock(file, LOCK_APPENDING, LOCKFILE_EXCLUSIVE_LOCK) &&
                    SetFilePointerEx(handle_of(file), (LARGE_INTEGER){0}, NULL, FILE_END);
    int error = is_ready ? platform_write(file, bytes, size) : last_error();
    unlock(file, LOCK_APPENDING);
    mutex_unlock(&threads);
    return error;
}

bool shared_file_is_joined(platform_file file)
{
    if (!lock(file, LOCK_JOINED, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY))
        return true;
    unlock(file, LOCK_JOINED);
    return false;
}

size_t shared_file_read(platform_file file, uint64_t offset, void *bytes, size_t size)
{
    DWORD got;
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    return ReadFile(handle_of(file), bytes, (DWORD)size, &got, &place) ? got : 0;
}

void *shared_file_map(platform_file file, size_t size)
{
    HANDLE section = CreateFileMappingW(handle_of(file), NULL, PAGE_READWRITE, 0, 0, NULL);
    void *memory = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size) : NULL;
    platform_close(file_of(section));
    return memory;
}

void shared_file_unmap(void *memory, size_t size)
{
    (void)size;
    UnmapViewOfFile(memory);
}
