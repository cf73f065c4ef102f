#include "base/linux/files.h"
#include "base/platform_process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SIGNAL_BASE = 128
};

bool platform_start_command(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return true;
}

int platform_add_executable_folder(struct text *text)
{
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        return errno;
    text_add_bytes(text, path, (size_t)(strrchr(path, '/') - path));
    return text->failed ? ENOMEM : 0;
}

int platform_add_absolute_path(struct text *text, const char *path)
{
    if (path[0] != '/') {
        char folder[PATH_MAX];
        if (!getcwd(folder, sizeof folder))
            return errno;
        text_printf(text, "%s%s", folder, folder[1] ? "/" : "");
    }
    text_add(text, path);
    return text->failed ? ENOMEM : 0;
}

int platform_setenv(const char *name, const char *value)
{
    return setenv(name, value, true) == 0 ? 0 : errno;
}

bool platform_has_env(const char *name)
{
    return getenv(name) != NULL;
}

int shared_file_create(const void *contents, size_t size, platform_file *file, char path[SHARED_PATH_SIZE])
{
    *file = keep_clear_of_streams(memfd_create("spvsan", MFD_CLOEXEC));
    if (*file < 0)
        return errno;
    snprintf(path, SHARED_PATH_SIZE, "/proc/%d/fd/%d", getpid(), *file);
    int error = fchmod(*file, 0600) == 0 ? platform_write(*file, contents, size) : errno;
    if (error) {
        close(*file);
        *file = PLATFORM_NO_FILE;
    }
    return error;
}

int shared_file_join(const char *path, uint64_t identity, platform_file *file)
{
    *file = PLATFORM_NO_FILE;
    if (!platform_is_regular_file(path))
        return ENOENT;
    int opened = keep_clear_of_streams(open(path, O_RDWR | O_APPEND | O_CLOEXEC));
    if (opened < 0)
        return errno;
    if (platform_file_identity(opened) != identity) {
        close(opened);
        return ENOENT;
    }
    while (flock(opened, LOCK_SH) != 0 && errno == EINTR)
        continue;
    *file = opened;
    return 0;
}

int shared_file_append(platform_file file, const void *bytes, size_t size)
{
    return platform_write(file, bytes, size);
}

bool shared_file_is_joined(platform_file file)
{
    bool joined = flock(file, LOCK_EX | LOCK_NB) != 0;
    flock(file, LOCK_UN);
    return joined;
}

size_t shared_file_read(platform_file file, uint64_t offset, void *bytes, size_t size)
{
    ssize_t got = pread(file, bytes, size, (off_t)offset);
    return got > 0 ? (size_t)got : 0;
}

void *shared_file_map(platform_file file, size_t size)
{
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size < size)
        return NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void shared_file_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

/* All but those that stop a process: a shell's job control needs this one to stop along with the program. */
static sigset_t watched_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

static _Noreturn void become_program(char *const *argv, pid_t parent, int error_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent)
        execvp(argv[0], argv);
    int error = errno;
    platform_write(error_pipe, &error, sizeof error);
    _exit(EXIT_FAILURE);
}

int program_start(struct program *program, char *const *argv)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    sigset_t watched = watched_signals();
    sigset_t inherited_mask;
    struct sigaction inherited_action;
    sigprocmask(SIG_BLOCK, &watched, &inherited_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t parent = getpid();
    program->id = fork();
    if (program->id == 0) {
        sigaction(SIGCHLD, &inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        become_program(argv, parent, ends[1]);
    }
    int error = program->id < 0 ? errno : 0;
    close(ends[1]);
    if (!error && read(ends[0], &error, sizeof error) > 0)
        waitpid(program->id, NULL, 0);
    close(ends[0]);
    return error;
}

static void pass_on(struct program *program, const siginfo_t *info)
{
    int number = info->si_signo;
    if (number == SIGCHLD)
        return;
    program->interrupted |= number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    /* A terminal signals the whole foreground group, except that a hang-up may go to the session's leader alone. */
    bool program_has_it = info->si_code == SI_KERNEL ? number != SIGHUP : info->si_pid == program->id;
    if (!program->ended && !program_has_it)
        kill(program->id, number);
}

void program_watch(struct program *program, uint32_t milliseconds)
{
    sigset_t watched = watched_signals();
    siginfo_t info;
    struct timespec limit = {.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000L};
    if (sigtimedwait(&watched, &info, &limit) > 0)
        pass_on(program, &info);

    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
        if (child != program->id || program->ended)
            continue;
        program->ended = true;
        program->crashed = WIFSIGNALED(status);
        program->exit_status = program->crashed ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    }
    program->has_descendants = program->ended && child == 0;
}

void program_stop_watching(void)
{
    sigset_t watched = watched_signals();
    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &watched, NULL);
}

void program_terminate(const struct program *program)
{
    if (!program->ended)
        kill(program->id, SIGTERM);
}

void program_add_ending(struct text *text, const struct program *program)
{
    int number = program->exit_status - EXIT_SIGNAL_BASE;
    if (program->crashed)
        text_printf(text, "was ended by signal %d (%s)", number, strsignal(number));
    else
        text_printf(text, "exited with status %d", program->exit_status);
}
