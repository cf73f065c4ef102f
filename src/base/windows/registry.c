/* Values are named in UTF-8 through the ANSI calls, because the loader reads them that way. A claim is a named event,
 * which the system destroys with its last handle. */
#include "base/windows/registry.h"

#include "base/hash.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LOCK_NAME L"Global\\spvsan-registry"
/* Ends each path of ours, which tells it from an entry that someone made by hand for the same file. */
#define MARKED_FILE "\\.\\VkLayer_spvsan.json"
/* In each key that spvsan had to create. Its data is not 0, so the loader passes over it. */
#define CREATED_MARK "created by spvsan"

enum {
    NAME_SIZE = 2048, /* The loader's own limit. */
    PARENT_KEYS = 2,
};

static const char *const keys[] = {"SOFTWARE\\Khronos", "SOFTWARE\\Khronos\\Vulkan",
                                   "SOFTWARE\\Khronos\\Vulkan\\ExplicitLayers",
                                   "SOFTWARE\\Khronos\\Vulkan\\ImplicitLayers"};

static HANDLE open_claim(const char *value, bool creates)
{
    char name[64];
    struct text folded = {0}; /* The registry ignores letter case. */
    for (; *value; value++)
        text_printf(&folded, "%c", *value | ' ');
    snprintf(name, sizeof name, "Global\\spvsan-layer-%" PRIx64, hash_bytes(folded.bytes, folded.length, 0));
    text_free(&folded);
    return creates ? CreateEventA(NULL, TRUE, FALSE, name) : OpenEventA(SYNCHRONIZE, FALSE, name);
}

static LSTATUS set_value(HKEY key, const char *name, DWORD data)
{
    return RegSetValueExA(key, name, 0, REG_DWORD, (const BYTE *)&data, sizeof data);
}

/* `value` may be NULL. */
static LSTATUS add_to_key(const char *path, const char *value)
{
    HKEY key;
    DWORD outcome;
    LSTATUS status = RegCreateKeyExA(HKEY_LOCAL_MACHINE, path, 0, NULL, 0, KEY_SET_VALUE, NULL, &key, &outcome);
    if (status)
        return status;
    if (outcome == REG_CREATED_NEW_KEY)
        status = set_value(key, CREATED_MARK, 1);
    if (!status && value)
        status = set_value(key, value, 0);
    RegCloseKey(key);
    return status;
}

int registry_add_layer(const char *manifest, bool is_implicit, platform_file *claim)
{
    char value[NAME_SIZE];
    if (snprintf(value, sizeof value, "%.*s" MARKED_FILE, (int)(strrchr(manifest, '\\') - manifest), manifest) >=
        NAME_SIZE)
        return ENAMETOOLONG;
    platform_file lock = lock_named(LOCK_NAME);
    *claim = file_of(open_claim(value, true));
    LSTATUS status = lock == PLATFORM_NO_FILE || *claim == PLATFORM_NO_FILE ? ERROR_ACCESS_DENIED : ERROR_SUCCESS;
    for (int i = 0; !status && i < PARENT_KEYS; i++)
        status = add_to_key(keys[i], NULL);
    status = status ? status : add_to_key(keys[PARENT_KEYS + is_implicit], value);
    platform_close(lock);
    return status ? errno_of((DWORD)status) : 0;
}

static bool is_unclaimed(const char *value)
{
    size_t length = strlen(value);
    if (length < strlen(MARKED_FILE) || strcmp(value + length - strlen(MARKED_FILE), MARKED_FILE) != 0)
        return false;
    HANDLE claim = open_claim(value, false);
    bool is_gone = !claim && GetLastError() == ERROR_FILE_NOT_FOUND;
    platform_close(file_of(claim));
    return is_gone;
}

static void clean_key(const char *path)
{
    HKEY key;
    if (RegOpenKeyExA(HKEY_LOCAL_MACHINE, path, 0, KEY_READ | KEY_SET_VALUE, &key))
        return;
    DWORD subkeys = 0, values = 0;
    RegQueryInfoKeyA(key, NULL, NULL, NULL, &subkeys, NULL, NULL, &values, NULL, NULL, NULL, NULL);
    for (DWORD i = values; i-- > 0;) {
        char name[NAME_SIZE];
        DWORD size = sizeof name;
        if (!RegEnumValueA(key, i, name, &size, NULL, NULL, NULL, NULL) && is_unclaimed(name) &&
            !RegDeleteValueA(key, name))
            values--;
    }
    bool is_ours_alone = !subkeys && values == 1 && !RegQueryValueExA(key, CREATED_MARK, NULL, NULL, NULL, NULL);
    RegCloseKey(key);
    if (is_ours_alone)
        RegDeleteKeyA(HKEY_LOCAL_MACHINE, path);
}

void registry_remove_unclaimed(void)
{
    platform_file lock = lock_named(LOCK_NAME);
    for (size_t i = COUNT_OF(keys); i-- > 0;)
        clean_key(keys[i]);
    platform_close(lock);
}
