/* A region is a section that the paging file backs. Its sender puts a handle of it into the receiving process, and
 * posts that handle's number to a mailslot. */
#include "base/platform_memory.h"
#include "base/windows/wide.h"

#include <string.h>
#include <wchar.h>

/* Lies before the region. */
struct preamble {
    platform_file sender; /* A handle of its process, in the receiver. */
    _Atomic bool is_released;
    _Atomic size_t committed;
};

enum {
    PREAMBLE_ROOM = 1 << 16, /* Keeps the region aligned. */
    NAME_SIZE = 64,
};

static struct preamble *preamble_of(void *region)
{
    return (struct preamble *)((char *)region - PREAMBLE_ROOM);
}

/* The low half of an address is the receiver's process id. */
static void name_inbox(wchar_t name[NAME_SIZE], uint64_t address)
{
    swprintf(name, NAME_SIZE, L"\\\\.\\mailslot\\spvsan-%llx", (unsigned long long)address);
}

int inbox_create(platform_file *inbox, uint64_t *address)
{
    wchar_t name[NAME_SIZE];
    *address = platform_time_ns() << 32 | GetCurrentProcessId();
    name_inbox(name, *address);
    *inbox = file_of(CreateMailslotW(name, sizeof(platform_file), 0, NULL));
    return *inbox == PLATFORM_NO_FILE ? last_error() : 0;
}

bool inbox_receive(platform_file inbox, platform_file *file)
{
    DWORD size;
    return GetMailslotInfo(handle_of(inbox), NULL, &size, NULL, NULL) && size != MAILSLOT_NO_MESSAGE &&
           ReadFile(handle_of(inbox), file, sizeof *file, &size, NULL) && size == sizeof *file;
}

static bool copy_handle(HANDLE handle, HANDLE receiver, platform_file *copy)
{
    HANDLE result = NULL;
    DuplicateHandle(GetCurrentProcess(), handle, receiver, &result, 0, FALSE, DUPLICATE_SAME_ACCESS);
    *copy = file_of(result);
    return result != NULL;
}

static bool send_section(HANDLE section, struct preamble *preamble, uint64_t inbox)
{
    wchar_t name[NAME_SIZE];
    name_inbox(name, inbox);
    platform_file slot =
        file_of(CreateFileW(name, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL));
    HANDLE receiver = slot != PLATFORM_NO_FILE ? OpenProcess(PROCESS_DUP_HANDLE, FALSE, (DWORD)inbox) : NULL;
    platform_file sent;
    bool is_sent = receiver && copy_handle(GetCurrentProcess(), receiver, &preamble->sender) &&
                   copy_handle(section, receiver, &sent) && platform_write(slot, &sent, sizeof sent) == 0;
    platform_close(file_of(receiver));
    platform_close(slot);
    return is_sent;
}

void *region_reserve(size_t size, uint64_t inbox, bool *is_shared)
{
    uint64_t total = PREAMBLE_ROOM + size;
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_RESERVE, (DWORD)(total >> 32),
                                        (DWORD)total, NULL);
    char *view = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (view && !VirtualAlloc(view, PREAMBLE_ROOM, MEM_COMMIT, PAGE_READWRITE)) {
        UnmapViewOfFile(view);
        view = NULL;
    }
    *is_shared = view && inbox && send_section(section, (struct preamble *)view, inbox);
    platform_close(file_of(section));
    return view ? view + PREAMBLE_ROOM : NULL;
}

bool region_commit(void *region, size_t size)
{
    if (!VirtualAlloc(region, size, MEM_COMMIT, PAGE_READWRITE))
        return false;
    preamble_of(region)->committed = size;
    return true;
}

void region_release(void *region, size_t size)
{
    (void)size;
    preamble_of(region)->is_released = true;
    UnmapViewOfFile(preamble_of(region));
}

/* With the first `size` bytes of the region, which its sender has committed. */
static struct preamble *view_of(platform_file file, size_t size)
{
    void *view = MapViewOfFile(handle_of(file), FILE_MAP_WRITE, 0, 0, PREAMBLE_ROOM + size);
    if (view)
        VirtualAlloc(view, PREAMBLE_ROOM + size, MEM_COMMIT, PAGE_READWRITE);
    return view;
}

bool region_is_abandoned(platform_file file)
{
    struct preamble *preamble = view_of(file, 0);
    if (!preamble)
        return false;
    bool is_abandoned = preamble->is_released || WaitForSingleObject(handle_of(preamble->sender), 0) == WAIT_OBJECT_0;
    UnmapViewOfFile(preamble);
    return is_abandoned;
}

void *region_open(platform_file file, size_t size)
{
    struct preamble *preamble = view_of(file, 0);
    size_t used = preamble ? MIN(preamble->committed, size) : 0;
    if (preamble)
        UnmapViewOfFile(preamble);
    const char *source = used ? (char *)view_of(file, used) : NULL;
    bool is_shared;
    void *copy = source ? region_reserve(size, 0, &is_shared) : NULL;
    if (copy && !region_commit(copy, used)) {
        region_release(copy, size);
        copy = NULL;
    }
    if (copy)
        memcpy(copy, source + PREAMBLE_ROOM, used);
    if (source)
        UnmapViewOfFile(source);
    return copy;
}

void region_close(platform_file file)
{
    struct preamble *preamble = view_of(file, 0);
    if (preamble) {
        platform_close(preamble->sender);
        UnmapViewOfFile(preamble);
    }
    platform_close(file);
}
