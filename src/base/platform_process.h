/* The operating system: running a program, and sharing memory with it. A call that returns int gives 0 or an errno
 * value. */
#pragma once

#include "base/platform.h"
#include "base/text.h"

/* ---- Paths and the environment ---- */

/* For main(): makes the arguments UTF-8. False if there is no memory. */
bool platform_start_command(int *argc, char ***argv);

int platform_add_executable_folder(struct text *text);
/* Adds a path that means the same from any working folder. The file need not exist. */
int platform_add_absolute_path(struct text *text, const char *path);

int platform_setenv(const char *name, const char *value);
/* Even if it is empty. */
bool platform_has_env(const char *name);

/* ---- Shared files ----
 *
 * A file that lasts only as long as its creator, so nothing is left behind however that ends. Other
 * processes of the same user open it by its path. */

enum {
    SHARED_PATH_SIZE = 1024
};

int shared_file_create(const void *contents, size_t size, platform_file *file, char path[SHARED_PATH_SIZE]);
/* Opens it for adding to its end. ENOENT unless the path still leads to the file with that identity. */
int shared_file_join(const char *path, uint64_t identity, platform_file *file);
/* The bytes of several processes do not mix. */
int shared_file_append(platform_file file, const void *bytes, size_t size);
/* For the creator: whether some process that joined still has it open. */
bool shared_file_is_joined(platform_file file);
/* Returns the number of bytes read, which is 0 at the end. */
size_t shared_file_read(platform_file file, uint64_t offset, void *bytes, size_t size);
/* Maps its first bytes. NULL on failure. */
void *shared_file_map(platform_file file, size_t size);
void shared_file_unmap(void *memory, size_t size);

/* ---- Running a program ---- */

/* Starts as all zeros. */
struct program {
    intptr_t id, group;
    bool ended;
    bool crashed;         /* A signal or an exception ended it. */
    int exit_status;      /* As a shell gives it. */
    bool has_descendants; /* Something that it started is still running. */
    bool interrupted;     /* This process was asked to end, and passed that on. */
};

/* Searches PATH as a shell does. From here on, this process receives signals only to pass them to the program, which
 * is also killed if this process is. Call it once, with no other thread running. `argv` is the end of this process's own
 * arguments. */
int program_start(struct program *program, char *const *argv);

/* Passes signals on and updates `program`. Returns when something has happened, or after the time given. */
void program_watch(struct program *program, uint32_t milliseconds);

/* Lets signals end this process again. Those that have already come are dropped. */
void program_stop_watching(void);

/* Asks it to end. */
void program_terminate(const struct program *program);

/* Such as "exited with status 3", or "was ended by signal 11 (Segmentation fault)". */
void program_add_ending(struct text *text, const struct program *program);
