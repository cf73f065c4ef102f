#include "base/platform_debug.h"
#include "base/windows/wide.h"

#include <dbghelp.h>
#include <inttypes.h>
#include <string.h>
#include <wchar.h>

enum {
    LONGEST_NAME = 512
};

/* Not every set of Windows headers declares it. NOLINTNEXTLINE(readability-redundant-declaration) */
NTSYSAPI WORD NTAPI RtlCaptureStackBackTrace(DWORD FramesToSkip, DWORD FramesToCapture, PVOID *BackTrace,
                                             PDWORD BackTraceHash);

size_t platform_backtrace(void **frames, size_t capacity)
{
    return RtlCaptureStackBackTrace(0, (DWORD)capacity, frames, NULL);
}

static HMODULE module_of(const void *address)
{
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, address,
                       &module);
    return module;
}

#define DBGHELP(library, function) ((__typeof__(&(function)))(void (*)(void))GetProcAddress(library, #function))

/* DbgHelp is loaded only when it is needed, is not thread-safe, and keeps its state by handle. A handle of our own
 * leaves the program's state alone. */
static void add_function(struct text *text, HMODULE module, const wchar_t *path, uintptr_t address)
{
    static struct mutex lock;
    static HMODULE library;
    static HANDLE process;
    mutex_lock(&lock);
    if (!library && (library = LoadLibraryExW(L"dbghelp.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32))) {
        process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, GetCurrentProcessId());
        DBGHELP(library, SymInitialize)(process, NULL, FALSE);
    }
    union {
        SYMBOL_INFO info;
        char room[sizeof(SYMBOL_INFO) + LONGEST_NAME];
    } symbol = {.info = {sizeof symbol.info, .MaxNameLen = LONGEST_NAME}};
    DWORD64 distance;
    if (library)
        DBGHELP(library, SymLoadModuleExW)(process, NULL, path, NULL, (uintptr_t)module, 0, NULL, 0);
    text_add(text, library && DBGHELP(library, SymFromAddr)(process, address, &distance, &symbol.info)
                       ? symbol.room + offsetof(SYMBOL_INFO, Name)
                       : "?");
    mutex_unlock(&lock);
}

bool platform_add_frame(struct text *text, void *frame)
{
    static const char own_data = 0;
    const char *call = (char *)frame - 1;
    HMODULE module = module_of(call);
    wchar_t path[4 * MAX_PATH];
    if (!module || module == module_of(&own_data) || !GetModuleFileNameW(module, path, COUNT_OF(path)))
        return false;
    add_function(text, module, path, (uintptr_t)call);
    text_add(text, " (");
    text_add_wide(text, wcsrchr(path, L'\\') + 1);
    text_printf(text, "+0x%" PRIxPTR ")", (uintptr_t)call - (uintptr_t)module);
    return true;
}

void platform_add_arguments(struct text *text)
{
    const wchar_t *line = GetCommandLineW();
    for (size_t start = text->length, count = 0; next_argument(&line, text, !count++); start = text->length) {
        for (size_t i = start; i < text->length; i++)
            text->bytes[i] = text->bytes[i] == '\n' ? ' ' : text->bytes[i];
        text_add(text, "\n");
    }
}

bool platform_is_debugged(void)
{
    return IsDebuggerPresent();
}

void platform_trap(void)
{
    DebugBreak();
}
