#include "base/linux/files.h"

#include "base/array.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 1 << 16,
    MAX_LINKS = 40,
    MAX_LOCK_ATTEMPTS = 1000, /* Some network file systems give a file no steady identity. */
};

static int read_to_end(int file, size_t limit, void **bytes, size_t *size)
{
    ARRAY(char) contents = {0};
    struct stat status;
    size_t expected = fstat(file, &status) == 0 ? MIN((size_t)status.st_size, limit) : 0;
    int error = 0;
    while (!error) {
        if (!array_reserve(&contents, MAX(contents.count + 1, expected + READ_STEP))) {
            error = ENOMEM;
            break;
        }
        ssize_t got = read(file, contents.items + contents.count, contents.capacity - contents.count);
        if (got == 0) {
            contents.items[contents.count] = '\0';
            *bytes = contents.items;
            *size = contents.count;
            return 0;
        }
        if (got > 0)
            contents.count += (size_t)got;
        else if (errno != EINTR)
            error = errno;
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
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (file < 0)
        return errno;
    int error = read_to_end(file, limit, bytes, size);
    if (path)
        close(file);
    return error;
}

static int write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* A closed pipe and a file-size limit each raise a signal that would end the process, so it is taken back. */
int platform_write(platform_file file, const void *bytes, size_t size)
{
    sigset_t fatal;
    sigset_t previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);
    int error = write_all(file, bytes, size);
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

static int write_and_close(int file, const void *bytes, size_t size)
{
    int error = platform_write(file, bytes, size);
    return close(file) != 0 && !error ? errno : error;
}

/* Unlike realpath(), this also follows a link to a file that is yet to be made. */
static int follow_links(const char *path, char target[PATH_MAX])
{
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0)
            return 0;
        const char *slash = strrchr(target, '/');
        size_t kept = link[0] != '/' && slash ? (size_t)(slash + 1 - target) : 0;
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(target + kept, link, (size_t)length);
        target[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

/* `old` is NULL for a new file. */
static int replace_by_renaming(const char *path, const struct stat *old, const void *bytes, size_t size)
{
    char target[PATH_MAX];
    int error = follow_links(path, target);
    if (error)
        return error;
    const char *slash = strrchr(target, '/');
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%.*s.spvsan-%" PRIu32 "-%" PRIx64, slash ? (int)(slash + 1 - target) : 0, target,
             platform_process_id(), platform_time_ns());

    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (file < 0)
        return errno;
    if (old)
        fchmod(file, old->st_mode & 0777);
    error = write_and_close(file, bytes, size);
    if (!error && rename(draft, target) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

static uint64_t identity_of(const struct stat *status)
{
    return hash_bytes(&status->st_ino, sizeof status->st_ino, status->st_dev);
}

uint64_t platform_file_identity(platform_file file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? identity_of(&status) : 0;
}

/* A path such as /dev/stdout may lead to a regular file, whose other contents must stay. */
static platform_file standard_stream_of(const struct stat *status)
{
    for (platform_file file = PLATFORM_STANDARD_OUTPUT; file <= PLATFORM_STANDARD_ERROR; file++) {
        if (platform_file_identity(file) == identity_of(status))
            return file;
    }
    return PLATFORM_NO_FILE;
}

int platform_replace_file(const char *path, const void *bytes, size_t size)
{
    if (!path)
        return platform_write(STDOUT_FILENO, bytes, size);
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? replace_by_renaming(path, NULL, bytes, size) : errno;
    platform_file stream = standard_stream_of(&old);
    if (stream != PLATFORM_NO_FILE)
        return platform_write(stream, bytes, size);
    if (S_ISREG(old.st_mode))
        return access(path, W_OK) == 0 ? replace_by_renaming(path, &old, bytes, size) : errno;
    int file = open(path, O_WRONLY | O_CLOEXEC);
    return file < 0 ? errno : write_and_close(file, bytes, size);
}

int platform_remove_file(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}

int platform_make_folder(const char *path)
{
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s/", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return errno;
        *slash = '/';
    }
    return access(partial, F_OK) == 0 ? 0 : errno;
}

bool platform_is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && standard_stream_of(&status) == PLATFORM_NO_FILE;
}

bool platform_is_stream(const char *path)
{
    return platform_exists(path) && !platform_is_regular_file(path);
}

bool platform_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool platform_is_same_regular_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    if (stat(path, &first) != 0 || stat(other, &second) != 0)
        return strcmp(path, other) == 0;
    return platform_is_regular_file(path) && identity_of(&first) == identity_of(&second);
}

bool platform_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *platform_path_below_here(const char *path)
{
    if (path[0] != '/')
        return path;
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    if (length == 0 || strncmp(path, here, length) != 0 || path[length] != '/')
        return NULL;
    return path + length + strspn(path + length, "/");
}

bool platform_is_same_path_letter(uint32_t letter, uint32_t other)
{
    return letter == other;
}

void platform_close(platform_file file)
{
    if (file == PLATFORM_NO_FILE)
        return;
    flock(file, LOCK_UN); /* Or a forked child's copy of the handle would keep the lock. */
    close(file);
}

bool platform_is_terminal(platform_file file)
{
    return isatty(file);
}

bool platform_shows_color(platform_file file)
{
    const char *terminal = platform_getenv("TERM");
    return isatty(file) && !(terminal && strcmp(terminal, "dumb") == 0);
}

int platform_open_locked(const char *path, platform_file *file)
{
    for (int attempt = 1;; attempt++) {
        *file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        if (*file < 0)
            return errno;
        while (flock(*file, LOCK_EX) != 0 && errno == EINTR)
            continue;
        /* The lock's last holder may have replaced the file. */
        struct stat current;
        if (attempt == MAX_LOCK_ATTEMPTS ||
            (stat(path, &current) == 0 && identity_of(&current) == platform_file_identity(*file)))
            return 0;
        platform_close(*file);
    }
}

int platform_append_file(const char *path, const void *bytes, size_t size)
{
    platform_file file = PLATFORM_NO_FILE;
    int error = platform_open_locked(path, &file);
    if (error)
        return error;
    off_t end = lseek(file, 0, SEEK_END);
    error = platform_write(file, bytes, size);
    while (error && end >= 0 && ftruncate(file, end) != 0 && errno == EINTR)
        continue;
    platform_close(file);
    return error;
}

platform_file keep_clear_of_streams(platform_file file)
{
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}
