#include "base/platform_loader.h"

#include "base/platform_process.h"

#include <errno.h>

#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"

const char *const loader_separator = ":";

int loader_add_implicit_root(const char *root)
{
    const char *data = platform_getenv("XDG_DATA_DIRS");
    struct text list = {0};
    text_printf(&list, "%s:%s", data ? data : DEFAULT_DATA_DIRS, root);
    int error = list.failed ? ENOMEM : platform_setenv("XDG_DATA_DIRS", text_string(&list));
    text_free(&list);
    return error;
}

/* The loader reads its variables for every user, root included. */
int loader_register(const char *manifest, bool is_implicit)
{
    (void)manifest;
    (void)is_implicit;
    return 0;
}

void loader_unregister(void)
{
}
