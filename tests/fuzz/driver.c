/* Stands in for libFuzzer, with any compiler: runs each file, and then seeded mutations of them, with no feedback. */
#include "fuzz.h"

#include "base/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    FILE_LIMIT = 128 << 20,
    ROOM_TO_GROW = 1024,
    MEMORY_LIMIT_KIB = 1 << 20,
    SECONDS_FOR_EACH = 1,
};

#pragma weak LLVMFuzzerCustomMutator

static struct dice dice;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    if (size == 0)
        return 0;
    size_t at = roll(&dice, size);
    size_t from = roll(&dice, size);
    size_t length = 1 + roll(&dice, 16);
    length = MIN(length, size - MAX(at, from));
    uint32_t edge = roll_edge(&dice);
    switch (roll(&dice, 4)) {
    case 0:
        data[at] = (uint8_t)roll_word(&dice);
        return size;
    case 1:
        at -= at % sizeof edge;
        memcpy(data + at, &edge, MIN(sizeof edge, size - at));
        return size;
    case 2:
        memmove(data + at, data + at + length, size - at - length);
        return size - length;
    default:
        length = MIN(length, max_size - size);
        memmove(data + at + length, data + at, size - at);
        memmove(data + at, data + from, length);
        return size + length;
    }
}

/* The copy has no spare bytes, in which an overrun could hide. SIGPROF ends a run that takes too long. */
static void run(const uint8_t *data, size_t size)
{
    uint8_t *exact = malloc(MAX(size, 1));
    REQUIRE(exact);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SECONDS_FOR_EACH}, NULL);
    LLVMFuzzerTestOneInput(memcpy(exact, data, size), size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    free(exact);
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < MEMORY_LIMIT_KIB);
}

static void run_file(const char *path, unsigned long mutations, FILE *latest)
{
    void *original;
    size_t original_size;
    REQUIRE(platform_read_file(path, FILE_LIMIT, &original, &original_size) == 0);
    size_t capacity = original_size + ROOM_TO_GROW;
    uint8_t *data = malloc(capacity);
    REQUIRE(data);
    for (unsigned long i = 0; i <= mutations; i++) {
        size_t size = original_size;
        memcpy(data, original, size);
        for (uint32_t steps = i ? 1 + roll(&dice, 3) : 0; steps; steps--) {
            size = LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(data, size, capacity, roll_word(&dice))
                                           : LLVMFuzzerMutate(data, size, capacity);
        }
        rewind(latest);
        REQUIRE(fwrite(data, 1, size, latest) == size && !fflush(latest) && !ftruncate(fileno(latest), (off_t)size));
        run(data, size);
    }
    free(data);
    free(original);
}

int main(int argc, char **argv)
{
    FILE *latest = argc > 4 ? fopen(argv[3], "wb") : NULL;
    if (!latest) {
        fprintf(stderr, "usage: %s SEED MUTATIONS_OF_EACH FILE_FOR_THE_LATEST_INPUT FILE...\n", argv[0]);
        return 2;
    }
    dice.state = strtoull(argv[1], NULL, 10);
    for (int i = 4; i < argc; i++)
        run_file(argv[i], strtoul(argv[2], NULL, 10), latest);
    return fclose(latest) != 0;
}
