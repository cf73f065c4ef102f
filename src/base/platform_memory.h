/* The operating system: memory that outlives its process, because another process holds it too. A call that returns int
 * gives 0 or an errno value. */
#pragma once

#include "base/platform.h"

/* Where other processes leave their memory for this one. It has no name in the file system. */
int inbox_create(platform_file *inbox, uint64_t *address);
/* The next file that a process of the same user has sent. False if there is none; never waits. */
bool inbox_receive(platform_file inbox, platform_file *file);

/* Reserves `size` bytes of addresses, which read as zeros once they are committed. With an inbox's address, which is
 * never 0, they are sent there; *is_shared says whether that worked. NULL if there is no room. */
void *region_reserve(size_t size, uint64_t inbox, bool *is_shared);
/* Makes the region's first bytes usable. */
bool region_commit(void *region, size_t size);
void region_release(void *region, size_t size);

/* For a file from inbox_receive(): whether its sender has released it, or has ended. */
bool region_is_abandoned(platform_file file);
/* A private copy of it, whose `size` is the sender's, for region_release(). NULL on failure. */
void *region_open(platform_file file, size_t size);

void region_close(platform_file file);
