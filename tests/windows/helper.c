/* What the tests need Windows to do: helper.exe ACTION [REST], where REST is mostly a command line. */
#include <stdbool.h>
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

int wmain(int argc, wchar_t **argv);

static PROCESS_INFORMATION start(const wchar_t *action, DWORD flags, bool shares_streams)
{
    wchar_t *rest = wcsstr(wcsstr(GetCommandLineW(), L"helper.exe"), action) + wcslen(action) + 1;
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    if (shares_streams) {
        startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
        startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
        startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    }
    PROCESS_INFORMATION process;
    if (!CreateProcessW(NULL, rest, NULL, NULL, shares_streams, flags, NULL, NULL, &startup, &process))
        ExitProcess(2);
    return process;
}

static int print_exit_code(HANDLE process)
{
    DWORD code = 0;
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &code);
    printf("exit code 0x%lX\n", code);
    return 0;
}

/* Prints what the program tells its debugger, and its breakpoints. */
static int debug(HANDLE process)
{
    int breakpoints = 0;
    for (DEBUG_EVENT event; WaitForDebugEvent(&event, INFINITE);) {
        DWORD verdict = DBG_CONTINUE;
        if (event.dwDebugEventCode == OUTPUT_DEBUG_STRING_EVENT) {
            char text[4096] = "";
            const OUTPUT_DEBUG_STRING_INFO *info = &event.u.DebugString;
            ReadProcessMemory(process, info->lpDebugStringData, text, min(info->nDebugStringLength, sizeof text - 1),
                              NULL);
            printf("debug string: %s\n", text);
        } else if (event.dwDebugEventCode == EXCEPTION_DEBUG_EVENT) {
            if (event.u.Exception.ExceptionRecord.ExceptionCode != EXCEPTION_BREAKPOINT)
                verdict = DBG_EXCEPTION_NOT_HANDLED;
            else if (breakpoints++) /* The first is the system's, at the start. */
                puts("breakpoint");
        }
        ContinueDebugEvent(event.dwProcessId, event.dwThreadId, verdict);
        if (event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT)
            break;
    }
    return print_exit_code(process);
}

static BOOL WINAPI ignore_event(DWORD event)
{
    (void)event;
    return TRUE;
}

/* Acts once the file `go` exists. */
static int disturb(const wchar_t *action, bool kills)
{
    if (!kills) {
        HANDLE streams[] = {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                            GetStdHandle(STD_ERROR_HANDLE)};
        FreeConsole();
        AllocConsole();
        for (DWORD i = 0; i < ARRAYSIZE(streams); i++)
            SetStdHandle(STD_INPUT_HANDLE - i, streams[i]);
        SetConsoleCtrlHandler(NULL, FALSE);
        SetConsoleCtrlHandler(ignore_event, TRUE);
    }
    HANDLE process = start(action, 0, true).hProcess;
    while (GetFileAttributesW(L"go") == INVALID_FILE_ATTRIBUTES)
        Sleep(10);
    if (kills)
        TerminateProcess(process, 9);
    else
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    return print_exit_code(process);
}

int wmain(int argc, wchar_t **argv)
{
    const wchar_t *action = argc > 1 ? argv[1] : L"";
    if (wcscmp(action, L"echo") == 0) {
        for (int i = 2; i < argc; i++) {
            char word[1024];
            WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, word, sizeof word, NULL, NULL);
            printf("[%s]\n", word);
        }
        return 0;
    }
    if (wcscmp(action, L"launch") == 0)
        return !start(action, 0, true).hProcess;
    if (wcscmp(action, L"wait") == 0)
        return print_exit_code(start(action, 0, true).hProcess);
    if (wcscmp(action, L"debug") == 0)
        return debug(start(action, DEBUG_ONLY_THIS_PROCESS | DETACHED_PROCESS, false).hProcess);
    if (wcscmp(action, L"kill") == 0 || wcscmp(action, L"interrupt") == 0)
        return disturb(action, *action == L'k');
    return 2;
}
