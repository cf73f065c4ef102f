#include "base/platform_loader.h"
#include "base/platform_process.h"
#include "base/windows/registry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *const loader_separator = ";";

static platform_file claims[2] = {PLATFORM_NO_FILE, PLATFORM_NO_FILE};
static bool has_registered;

int loader_add_implicit_root(const char *root)
{
    const char *old = platform_getenv("VK_ADD_IMPLICIT_LAYER_PATH");
    struct text list = {0};
    text_printf(&list, "%s%s%s/vulkan/implicit_layer.d/VkLayer_spvsan.json", old ? old : "", old ? ";" : "", root);
    int error = list.failed ? ENOMEM : platform_setenv("VK_ADD_IMPLICIT_LAYER_PATH", text_string(&list));
    text_free(&list);
    return error;
}

/* The loader's own test. */
static bool is_elevated(void)
{
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return false;
    union {
        TOKEN_MANDATORY_LABEL level;
        char room[sizeof(TOKEN_MANDATORY_LABEL) + SECURITY_MAX_SID_SIZE];
    } answer;
    DWORD size;
    bool is_high = GetTokenInformation(token, TokenIntegrityLevel, &answer, sizeof answer, &size) &&
                   *GetSidSubAuthority(answer.level.Label.Sid, 0) >= SECURITY_MANDATORY_HIGH_RID;
    CloseHandle(token);
    return is_high;
}

/* See cli/windows/cleanup.c. */
static int start_cleanup(void)
{
    struct text line = {0};
    text_add(&line, "\"");
    int error = platform_add_executable_folder(&line);
    text_printf(&line, "\\spvsan-cleanup.exe\" %" PRIu32, platform_process_id());
    wchar_t *wide = error || line.failed ? NULL : wide_from(text_string(&line));
    error = wide ? start_detached(wide) : ENOMEM;
    free(wide);
    text_free(&line);
    return error;
}

int loader_register(const char *manifest, bool is_implicit)
{
    if (!is_elevated())
        return 0;
    int error = has_registered ? 0 : start_cleanup();
    has_registered = true;
    struct text path = {0};
    error = error ? error : platform_add_absolute_path(&path, manifest);
    error = error ? error : registry_add_layer(text_string(&path), is_implicit, &claims[is_implicit]);
    text_free(&path);
    return error;
}

void loader_unregister(void)
{
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        platform_close(claims[i]);
    if (has_registered)
        registry_remove_unclaimed();
}
