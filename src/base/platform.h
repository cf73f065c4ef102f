/* The operating system: threads, time and files. A call that returns int gives 0 or an errno value, and all text is
 * UTF-8. The folders `linux` and `windows` each implement the platform headers. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Threads ---- */

enum {
    PLATFORM_LOCK_WORDS = 6
};

/* Both start as all zeros and need no clean-up. None is recursive. */
struct mutex {
    uint64_t native[PLATFORM_LOCK_WORDS];
};

struct condition {
    uint64_t native[PLATFORM_LOCK_WORDS];
};

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

/* A wait may end early for no reason, so test what it waits for in a loop. */
void condition_wait_for(struct condition *condition, struct mutex *mutex, uint32_t milliseconds);
void condition_wake_all(struct condition *condition);

struct thread {
    uintptr_t native;
    void *(*run)(void *data);
    void *data;
    _Atomic bool returned;
};

/* The new thread blocks every signal, so the application's handlers never run on it. */
int thread_start(struct thread *thread, void *(*run)(void *data), void *data);
void thread_join(struct thread *thread);

/* One flag for each thread, which starts as false. */
void thread_set_flag(bool value);
bool thread_flag(void);

/* Tells the calling thread from every other that is running; never 0. */
uint64_t platform_thread_id(void);

/* ---- Memory ---- */

enum {
    PLATFORM_LARGE_PAGE = 2 << 20
};

/* PLATFORM_LARGE_PAGE zeroed bytes, which take one page fault where the system allows. NULL if there is no memory. */
void *platform_map_large_page(void);
void platform_unmap_large_page(void *page);

/* Copies up to `size` bytes, and stops without a fault where the memory ends. Returns how many there were. */
size_t platform_copy_readable(void *destination, const void *source, size_t size);

/* ---- This process ---- */

/* Monotonic, from an arbitrary start. */
uint64_t platform_time_ns(void);

uint32_t platform_process_id(void);
const char *platform_process_name(void);

/* NULL if the variable is unset or empty, or if the process has raised privileges. */
const char *platform_getenv(const char *name);

/* Flushes standard output and ends the process, running none of its exit handlers. */
_Noreturn void platform_exit(int status);

/* Has a function run as the process ends, before those registered earlier, such as a driver's. There is room for one.
 * On Windows, other threads are gone by then, and the function is cut short at a mutex that one of them held. */
void platform_at_exit(void (*function)(void));
/* The same for one that runs after the program's own handlers. From here on, this code is never unloaded. */
void platform_at_unload(void (*function)(void));

struct text;

/* Adds the path of vkconfig's vk_layer_settings.txt, or nothing. */
void platform_add_settings_file(struct text *path);

/* ---- Files ---- */

#define PLATFORM_STANDARD_OUTPUT_PATH "/dev/stdout" /* On every system. */

/* Reads a whole file, or standard input for a NULL path; EFBIG if it has over `limit` bytes. The caller frees *bytes,
 * which is aligned for any type and has a zero byte after its end. On failure it is NULL. */
int platform_read_file(const char *path, size_t limit, void **bytes, size_t *size);

/* Gives a file new contents, or on failure leaves it as it was. Symbolic links are followed and permissions are kept.
 * What is not a regular file, such as a pipe, is simply written to; a NULL path is standard output. */
int platform_replace_file(const char *path, const void *bytes, size_t size);

int platform_remove_file(const char *path);

/* Makes a folder and those above it. One that exists is no error. */
int platform_make_folder(const char *path);

/* Whether the path leads to a regular file that is not this process's standard output or error. */
bool platform_is_regular_file(const char *path);
/* Whether the path leads to something else, such as a pipe: what is written there cannot be taken back. */
bool platform_is_stream(const char *path);
bool platform_is_folder(const char *path);
bool platform_exists(const char *path);
/* Also for a file that is yet to be made, if both paths are spelt alike. */
bool platform_is_same_regular_file(const char *path, const char *other);
/* The end of the path that leads there from the working folder. NULL for an absolute path to somewhere else. */
const char *platform_path_below_here(const char *path);
/* Whether two characters mean the same in a path, as letters of another case do on Windows. */
bool platform_is_same_path_letter(uint32_t letter, uint32_t other);

/* An open file, which child processes do not inherit. Writing to a closed pipe gives EPIPE, never a signal. */
typedef int platform_file;
enum {
    PLATFORM_NO_FILE = -1,
    PLATFORM_STANDARD_OUTPUT = 1,
    PLATFORM_STANDARD_ERROR = 2,
};

/* On Windows, what goes to a standard error that the process lacks goes to its debugger. */
int platform_write(platform_file file, const void *bytes, size_t size);
/* Gives back the file's lock too. PLATFORM_NO_FILE is allowed. */
void platform_close(platform_file file);
bool platform_is_terminal(platform_file file);
/* Whether it is a terminal that takes colour codes. Turns them on where that is needed. */
bool platform_shows_color(platform_file file);
/* The same for every handle of one file, in any process; 0 for a closed one. */
uint64_t platform_file_identity(platform_file file);

/* Opens a file, creating it if need be, and waits until no other process that called this has it open. */
int platform_open_locked(const char *path, platform_file *file);
/* Adds to the end of a file under that lock. On failure, no part of the bytes stays. */
int platform_append_file(const char *path, const void *bytes, size_t size);
