#include "base/linux/files.h"
#include "base/platform_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A message with room for one file. */
struct parcel {
    struct msghdr header;
    struct iovec content;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){
        .header = {.msg_iov = &parcel->content, 1, parcel->control, sizeof parcel->control},
        .content = {&parcel->byte, 1},
    };
}

/* In the abstract namespace. */
static struct sockaddr_un socket_name(uint64_t address)
{
    struct sockaddr_un name = {AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "spvsan-%" PRIx64, address);
    return name;
}

int inbox_create(platform_file *inbox, uint64_t *address)
{
    *inbox = keep_clear_of_streams(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (*inbox < 0 || getrandom(address, sizeof *address, 0) < 0)
        return errno;
    *address |= 1;
    struct sockaddr_un name = socket_name(*address);
    return bind(*inbox, (struct sockaddr *)&name, sizeof name) == 0 ? 0 : errno;
}

bool inbox_receive(platform_file inbox, platform_file *file)
{
    struct parcel parcel;
    for (parcel_init(&parcel); recvmsg(inbox, &parcel.header, MSG_CMSG_CLOEXEC) >= 0; parcel_init(&parcel)) {
        const struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
        if (!control || control->cmsg_type != SCM_RIGHTS)
            continue;
        int received;
        memcpy(&received, CMSG_DATA(control), sizeof received);
        /* Opened afresh, since the received handle shares the sender's lock. */
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", received);
        struct stat status;
        bool is_ours = fstat(received, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
        *file = is_ours ? keep_clear_of_streams(open(path, O_RDONLY | O_CLOEXEC)) : PLATFORM_NO_FILE;
        close(received);
        if (*file >= 0)
            return true;
    }
    return false;
}

static bool send_file(int file, uint64_t inbox)
{
    struct sockaddr_un name = socket_name(inbox);
    struct parcel parcel;
    parcel_init(&parcel);
    parcel.header.msg_name = &name;
    parcel.header.msg_namelen = sizeof name;
    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &file, sizeof file);
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_sent = sender >= 0 && sendmsg(sender, &parcel.header, MSG_NOSIGNAL) >= 0;
    platform_close(sender);
    return is_sent;
}

/* The mapping keeps the file's lock for as long as it lasts. Passing a limit on file sizes would raise a signal. */
static void *map_shared(size_t size, uint64_t inbox)
{
    struct rlimit limit;
    int file =
        getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size ? memfd_create("spvsan", MFD_CLOEXEC) : -1;
    void *region = MAP_FAILED;
    if (file >= 0 && ftruncate(file, (off_t)size) == 0 && flock(file, LOCK_SH) == 0)
        region = mmap(NULL, size, PROT_NONE, MAP_SHARED, file, 0);
    if (region != MAP_FAILED && !send_file(file, inbox)) {
        munmap(region, size);
        region = MAP_FAILED;
    }
    if (file >= 0)
        close(file); /* Not platform_close(), which unlocks. */
    return region;
}

void *region_reserve(size_t size, uint64_t inbox, bool *is_shared)
{
    void *region = inbox ? map_shared(size, inbox) : MAP_FAILED;
    *is_shared = region != MAP_FAILED;
    if (!*is_shared)
        region = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED)
        return NULL;
    madvise(region, size, MADV_DONTDUMP);
    return region;
}

bool region_commit(void *region, size_t size)
{
    return mprotect(region, size, PROT_READ | PROT_WRITE) == 0;
}

void region_release(void *region, size_t size)
{
    munmap(region, size);
}

bool region_is_abandoned(platform_file file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0;
}

void *region_open(platform_file file, size_t size)
{
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size != size)
        return NULL;
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    return region == MAP_FAILED ? NULL : region;
}

void region_close(platform_file file)
{
    platform_close(file);
}
