/* Runs one workload, and prints lines of a name and a value for run.py. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(struct gpu *gpu);
} workloads[] = {
    {"stream", run_stream},     {"matmul", run_matmul},     {"bindless", run_bindless}, {"pointers", run_pointers},
    {"lights", run_lights},     {"uber", run_uber},         {"compile", run_compile},   {"draws", run_draws},
    {"faults", run_faults},     {"writes", run_writes},     {"frames", run_frames},     {"small", run_small},
    {"skinning", run_skinning}, {"culling", run_culling},   {"sort", run_sort},         {"paths", run_paths},
    {"deferred", run_deferred}, {"meshlets", run_meshlets}, {"overdraw", run_overdraw}, {"passes", run_passes},
};

void must(VkResult result, const char *call)
{
    if (result == VK_SUCCESS)
        return;
    fprintf(stderr, "workloads: %s gave VkResult %d\n", call, result);
    exit(3);
}

void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    must(memory ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY, "calloc");
    return memory;
}

double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    double pages = 0;
    must(file && fscanf(file, "%*f %lf", &pages) == 1 ? VK_SUCCESS : VK_ERROR_UNKNOWN, "reading /proc/self/statm");
    fclose(file);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

uint32_t scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 0x45D9F3BU + 1;
    value = (value ^ value >> 16) * 0x45D9F3BU;
    return value ^ value >> 16;
}

void put_result(const char *name, double value)
{
    printf("result %s %.12g\n", name, value);
}

int main(int argc, char **argv)
{
    for (size_t index = 0; argc == 4 && index < COUNT_OF(workloads); index++) {
        if (strcmp(argv[2], workloads[index].name) != 0)
            continue;
        struct gpu gpu = {.folder = argv[1], .argument = (uint32_t)strtoul(argv[3], NULL, 10)};
        gpu.has_meshes = workloads[index].run == run_meshlets;
        open_gpu(&gpu);
        workloads[index].run(&gpu);
        close_gpu(&gpu);
        return 0;
    }
    fputs("usage: workloads SHADER_FOLDER WORKLOAD NUMBER\n", stderr);
    return 2;
}
