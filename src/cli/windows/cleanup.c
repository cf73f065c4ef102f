/* spvsan-cleanup.exe PROCESS_ID: takes the layer out of the registry if that `spvsan run` is killed before it can. It has a
 * name of its own and no living parent, so that killing spvsan by name, or with its children, spares it. */
#include "base/windows/registry.h"

#include <stdlib.h>
#include <wchar.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (argc == 2) {
        static wchar_t line[1 << 15];
        swprintf(line, COUNT_OF(line), L"%ls orphan", GetCommandLineW());
        if (start_detached(line) == 0)
            return 0;
    }
    HANDLE command = OpenProcess(SYNCHRONIZE, FALSE, strtoul(argv[1], NULL, 10));
    if (command)
        WaitForSingleObject(command, INFINITE);
    registry_remove_unclaimed();
    return 0;
}
