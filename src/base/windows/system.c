#include "base/text.h"
#include "base/windows/wide.h"

#include <errno.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    NS_PER_SECOND = 1000 * 1000 * 1000,
    PAGE_SIZE = 4096,
    LONGEST_PATH = 32768,
};

/* Windows ends the other threads before a DLL hears that its process is ending, and their mutexes stay locked. */
static struct {
    void (*_Atomic functions[2])(void);
    atomic_flag is_registered;
    bool has_begun;
    jmp_buf give_up;
} ending = {.is_registered = ATOMIC_FLAG_INIT};

void mutex_lock(struct mutex *mutex)
{
    if (!ending.has_begun)
        AcquireSRWLockExclusive((SRWLOCK *)mutex);
    else if (!TryAcquireSRWLockExclusive((SRWLOCK *)mutex))
        longjmp(ending.give_up, 1);
}

void mutex_unlock(struct mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void condition_wait_for(struct condition *condition, struct mutex *mutex, uint32_t milliseconds)
{
    if (ending.has_begun)
        Sleep(milliseconds);
    else
        SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
}

void condition_wake_all(struct condition *condition)
{
    if (!ending.has_begun)
        WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static DWORD WINAPI run_thread(void *data)
{
    struct thread *thread = data;
    thread->run(thread->data);
    thread->returned = true;
    return 0;
}

int thread_start(struct thread *thread, void *(*run)(void *data), void *data)
{
    *thread = (struct thread){.run = run, .data = data};
    thread->native = (uintptr_t)CreateThread(NULL, 0, run_thread, thread, 0, NULL);
    return thread->native ? 0 : EAGAIN;
}

/* A thread cannot end while the caller is in a DllMain, where programs do destroy devices. It can return. */
void thread_join(struct thread *thread)
{
    while (!thread->returned && WaitForSingleObject((HANDLE)thread->native, 1) == WAIT_TIMEOUT)
        continue;
    CloseHandle((HANDLE)thread->native);
}

static _Thread_local bool flag;

void thread_set_flag(bool value)
{
    flag = value;
}

bool thread_flag(void)
{
    return flag;
}

uint64_t platform_thread_id(void)
{
    return GetCurrentThreadId();
}

void *platform_map_large_page(void)
{
    return VirtualAlloc(NULL, PLATFORM_LARGE_PAGE, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void platform_unmap_large_page(void *page)
{
    VirtualFree(page, 0, MEM_RELEASE);
}

size_t platform_copy_readable(void *destination, const void *source, size_t size)
{
    size_t copied = 0;
    while (copied < size) {
        const char *next = (const char *)source + copied;
        size_t part = MIN(PAGE_SIZE - (uintptr_t)next % PAGE_SIZE, size - copied);
        if (!ReadProcessMemory(GetCurrentProcess(), next, (char *)destination + copied, part, NULL))
            break;
        copied += part;
    }
    return copied;
}

uint64_t platform_time_ns(void)
{
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return now.QuadPart / rate.QuadPart * NS_PER_SECOND + now.QuadPart % rate.QuadPart * NS_PER_SECOND / rate.QuadPart;
}

uint32_t platform_process_id(void)
{
    return GetCurrentProcessId();
}

static BOOL WINAPI find_process_name(INIT_ONCE *once, void *name, void **unused)
{
    static wchar_t path[LONGEST_PATH];
    (void)once;
    (void)unused;
    GetModuleFileNameW(NULL, path, LONGEST_PATH);
    const wchar_t *slash = wcsrchr(path, L'\\');
    WideCharToMultiByte(CP_UTF8, 0, slash ? slash + 1 : path, -1, name, 3 * MAX_PATH, NULL, NULL);
    return TRUE;
}

const char *platform_process_name(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static char name[3 * MAX_PATH];
    InitOnceExecuteOnce(&once, find_process_name, name, NULL);
    return name;
}

/* Callers do not free values, so each distinct one is kept for good. */
static const char *keep_value(const char *value)
{
    static struct mutex lock;
    static struct kept {
        struct kept *next;
        char value[1];
    } * first;
    mutex_lock(&lock);
    struct kept *kept = first;
    while (kept && strcmp(kept->value, value) != 0)
        kept = kept->next;
    if (!kept && (kept = malloc(sizeof *kept + strlen(value)))) {
        memcpy(kept->value, value, strlen(value) + 1);
        kept->next = first;
        first = kept;
    }
    mutex_unlock(&lock);
    return kept ? kept->value : NULL;
}

const char *platform_getenv(const char *name)
{
    wchar_t *wide_name = wide_from(name);
    DWORD count = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    wchar_t *wide = count ? calloc(count, sizeof *wide) : NULL;
    struct text value = {0};
    if (wide && GetEnvironmentVariableW(wide_name, wide, count))
        text_add_wide(&value, wide);
    const char *kept = value.length && !value.failed ? keep_value(text_string(&value)) : NULL;
    text_free(&value);
    free(wide);
    free(wide_name);
    return kept;
}

_Noreturn void platform_exit(int status)
{
    fflush(stdout);
    for (;;)
        TerminateProcess(GetCurrentProcess(), (UINT)status);
}

static void run_unless_stuck(void (*function)(void))
{
    if (setjmp(ending.give_up) == 0)
        function();
}

static void run_exit_functions(void)
{
    ending.has_begun = true;
    for (size_t i = 0; i < COUNT_OF(ending.functions); i++) {
        if (ending.functions[i])
            run_unless_stuck(ending.functions[i]);
    }
    ending.has_begun = false;
}

void platform_at_exit(void (*function)(void))
{
    ending.functions[0] = function;
}

/* A DLL's atexit() functions run when it is unloaded. */
void platform_at_unload(void (*function)(void))
{
    ending.functions[1] = function;
    HMODULE module;
    if (!atomic_flag_test_and_set(&ending.is_registered)) {
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                           (const wchar_t *)&ending, &module);
        atexit(run_exit_functions);
    }
}

void platform_add_settings_file(struct text *path)
{
    HKEY key;
    if (RegOpenKeyExW(HKEY_CURRENT_USER, L"Software\\Khronos\\Vulkan\\Settings", 0, KEY_READ, &key) != ERROR_SUCCESS)
        return;
    wchar_t name[4 * MAX_PATH];
    for (DWORD i = 0, count = COUNT_OF(name), is_off, size = sizeof is_off;
         !path->length && RegEnumValueW(key, i, name, &count, NULL, NULL, (BYTE *)&is_off, &size) == ERROR_SUCCESS;
         i++, count = COUNT_OF(name), size = sizeof is_off) {
        if (size == sizeof is_off && !is_off && wcsstr(name, L"vk_layer_settings.txt"))
            text_add_wide(path, name);
    }
    RegCloseKey(key);
}
