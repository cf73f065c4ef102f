#include "base/platform.h"

#include "base/macros.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * NS_PER_MS,
};

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct mutex) && sizeof(pthread_cond_t) <= sizeof(struct condition),
               "the system's locks must fit");

void mutex_lock(struct mutex *mutex)
{
    pthread_mutex_lock((pthread_mutex_t *)mutex);
}

void mutex_unlock(struct mutex *mutex)
{
    pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

void condition_wait_for(struct condition *condition, struct mutex *mutex, uint32_t milliseconds)
{
    uint64_t end = platform_time_ns() + (uint64_t)milliseconds * NS_PER_MS;
    struct timespec deadline = {.tv_sec = (time_t)(end / NS_PER_SECOND), .tv_nsec = (long)(end % NS_PER_SECOND)};
    pthread_cond_clockwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, CLOCK_MONOTONIC, &deadline);
}

void condition_wake_all(struct condition *condition)
{
    pthread_cond_broadcast((pthread_cond_t *)condition);
}

int thread_start(struct thread *thread, void *(*run)(void *data), void *data)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread->native, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

void thread_join(struct thread *thread)
{
    pthread_join(thread->native, NULL);
}

uint64_t platform_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

/* _Thread_local would make the layer need the dynamic linker's library too. */
static pthread_key_t flag_key;
static pthread_once_t flag_once = PTHREAD_ONCE_INIT;
static bool has_flag_key;

static void create_flag_key(void)
{
    has_flag_key = pthread_key_create(&flag_key, NULL) == 0;
}

void thread_set_flag(bool value)
{
    pthread_once(&flag_once, create_flag_key);
    if (has_flag_key)
        pthread_setspecific(flag_key, value ? &flag_key : NULL);
}

bool thread_flag(void)
{
    pthread_once(&flag_once, create_flag_key);
    return has_flag_key && pthread_getspecific(flag_key);
}

void *platform_map_large_page(void)
{
    /* Twice the size is sure to hold an aligned page. */
    const size_t size = PLATFORM_LARGE_PAGE;
    char *area = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)area % size;
    if (before)
        munmap(area, before);
    munmap(area + before + size, size - before);
    madvise(area + before, size, MADV_HUGEPAGE);
    return area + before;
}

void platform_unmap_large_page(void *page)
{
    munmap(page, PLATFORM_LARGE_PAGE);
}

size_t platform_copy_readable(void *destination, const void *source, size_t size)
{
    /* The system copies a part whole or not at all, so the first ends with its page. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t first = MIN(page - (uintptr_t)source % page, size);
    struct iovec parts[] = {{(void *)source, first}, {(char *)source + first, size - first}};
    ssize_t copied = process_vm_readv(getpid(), &(struct iovec){destination, size}, 1, parts, 2, 0);
    return copied > 0 ? (size_t)copied : 0;
}

uint64_t platform_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint32_t platform_process_id(void)
{
    return (uint32_t)getpid();
}

const char *platform_process_name(void)
{
    return program_invocation_short_name;
}

const char *platform_getenv(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

_Noreturn void platform_exit(int status)
{
    fflush(stdout);
    _exit(status);
}

void platform_at_exit(void (*function)(void))
{
    static atomic_flag is_registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_registered) && atexit(function) != 0)
        atomic_flag_clear(&is_registered);
}

static void (*_Atomic last_function)(void);

/* The layer is linked with `-z nodelete`. */
void platform_at_unload(void (*function)(void))
{
    last_function = function;
}

__attribute__((destructor)) static void run_last_function(void)
{
    void (*function)(void) = last_function;
    if (function)
        function();
}

void platform_add_settings_file(struct text *path)
{
    const char *data = platform_getenv("XDG_DATA_HOME");
    const char *home = platform_getenv("HOME");
    if (data || home)
        text_printf(path, "%s%s/vulkan/settings.d/vk_layer_settings.txt", data ? data : home,
                    data ? "" : "/.local/share");
}
