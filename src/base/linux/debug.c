#include "base/platform.h"
#include "base/platform_debug.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_BINARY = 1 << 30,
    LARGEST_STATUS = 1 << 22,
};

size_t platform_backtrace(void **frames, size_t capacity)
{
    return (size_t)backtrace(frames, (int)capacity);
}

static bool is_inside(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset && offset % sizeof(uint64_t) == 0;
}

/* The dynamic linker knows only exported names, which leaves out most of a program. */
static const char *find_symbol(const char *file, size_t size, uintptr_t address)
{
    const Elf64_Ehdr *header = (const void *)file;
    if (size < sizeof *header || !is_inside(size, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return NULL;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum ||
            !is_inside(size, table->sh_offset, table->sh_size))
            continue;
        const Elf64_Sym *symbols = (const void *)(file + table->sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
            uint64_t name = sections[table->sh_link].sh_offset + symbols[i].st_name;
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && address - symbols[i].st_value < symbols[i].st_size &&
                name < size)
                return file + name;
        }
    }
    return NULL;
}

bool platform_add_frame(struct text *text, void *frame)
{
    static const char own_data = 0;
    Dl_info info, own;
    struct link_map *module;
    const char *call = (char *)frame - 1;
    if (!dladdr1(call, &info, (void **)&module, RTLD_DL_LINKMAP) ||
        (dladdr(&own_data, &own) && own.dli_fbase == info.dli_fbase))
        return false;
    uintptr_t address = (uintptr_t)call - module->l_addr;
    void *file = NULL;
    size_t size = 0;
    const char *name = info.dli_sname;
    if (!name &&
        platform_read_file(*module->l_name ? module->l_name : "/proc/self/exe", LARGEST_BINARY, &file, &size) == 0)
        name = find_symbol(file, size, address);
    text_printf(text, "%s (%s+0x%" PRIxPTR ")", name ? name : "?", basename(info.dli_fname), address);
    free(file);
    return true;
}

void platform_add_arguments(struct text *text)
{
    char *words = NULL;
    size_t size = 0;
    if (platform_read_file("/proc/self/cmdline", LARGEST_STATUS, (void **)&words, &size) != 0)
        return;
    for (size_t i = 0; i < size; i++)
        text_add_bytes(text, words[i] == '\n' ? " " : words[i] ? &words[i] : "\n", 1);
    free(words);
}

bool platform_is_debugged(void)
{
    static const char heading[] = "TracerPid:";
    char *status = NULL;
    size_t size = 0;
    const char *row = platform_read_file("/proc/self/status", LARGEST_STATUS, (void **)&status, &size) == 0
                          ? strstr(status, heading)
                          : NULL;
    bool is_traced = row && strtoul(row + strlen(heading), NULL, 10);
    free(status);
    return is_traced;
}

void platform_trap(void)
{
    sigset_t trap, earlier;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &trap, &earlier); /* The layer's own thread takes no signals. */
    raise(SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}
