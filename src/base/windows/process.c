#include "base/array.h"
#include "base/platform_process.h"
#include "base/windows/wide.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

enum {
    LONGEST_PATH = 32768,
    CONSOLE_PROCESSES = 256,
};

static int argument_count;

bool platform_start_command(int *argc, char ***argv)
{
    static ARRAY(char *) words;
    struct text word = {0};
    for (const wchar_t *line = GetCommandLineW(); next_argument(&line, &word, !words.count); text_clear(&word)) {
        if (word.failed || !array_push(&words, strdup(text_string(&word))) || !words.items[words.count - 1])
            return false;
    }
    text_free(&word);
    *argc = argument_count = (int)words.count;
    bool is_whole = array_push(&words, NULL);
    *argv = words.items;
    return is_whole;
}

int platform_add_executable_folder(struct text *text)
{
    static wchar_t path[LONGEST_PATH];
    if (!GetModuleFileNameW(NULL, path, LONGEST_PATH))
        return last_error();
    *wcsrchr(path, L'\\') = L'\0';
    text_add_wide(text, path);
    return text->failed ? ENOMEM : 0;
}

int platform_add_absolute_path(struct text *text, const char *path)
{
    wchar_t *wide = wide_path(path);
    if (!wide)
        return last_error();
    bool is_share = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    if (strcmp(path, PLATFORM_STANDARD_OUTPUT_PATH) == 0) {
        text_add(text, path);
    } else {
        text_add(text, is_share ? "\\" : "");
        text_add_wide(text, wide + (is_share ? 7 : wide[2] == L'?' && wide[5] == L':' ? 4 : 0));
    }
    free(wide);
    return text->failed ? ENOMEM : 0;
}

int platform_setenv(const char *name, const char *value)
{
    wchar_t *wide_name = wide_from(name), *wide_value = wide_from(value);
    int error = wide_name && wide_value && SetEnvironmentVariableW(wide_name, wide_value) ? 0 : last_error();
    free(wide_name);
    free(wide_value);
    return error;
}

bool platform_has_env(const char *name)
{
    return GetEnvironmentVariableA(name, NULL, 0) != 0;
}

/* The program gets its part of the command line as it was typed, since each program has its own rules for quotes. */
static wchar_t *command_line_of(char *const *argv)
{
    int skipped = argument_count;
    while (*argv++)
        skipped--;
    const wchar_t *line = GetCommandLineW();
    struct text word = {0};
    for (int i = 0; i < skipped; i++)
        next_argument(&line, &word, i == 0);
    text_free(&word);
    wchar_t *copy = _wcsdup(line + wcsspn(line, L" \t"));
    /* cmd.exe, which runs batch files, would take a slash in the name for an option. */
    size_t length = !copy ? 0 : *copy == L'"' ? 1 + wcscspn(copy + 1, L"\"") : wcscspn(copy, L" \t");
    for (size_t i = 0; i < length; i++)
        copy[i] = copy[i] == L'/' ? L'\\' : copy[i];
    return copy;
}

static _Atomic bool was_interrupted;

/* Every process on the console gets these events. After one that closes it, returning would end this process. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    was_interrupted = true;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

static void limit_job(HANDLE job, DWORD flags)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK | flags};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

int program_start(struct program *program, char *const *argv)
{
    wchar_t *line = command_line_of(argv);
    HANDLE job = CreateJobObjectW(NULL, NULL);
    STARTUPINFOW startup = {sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE), .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION process;
    SetConsoleCtrlHandler(note_interrupt, TRUE);
    bool is_started =
        line && job && CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup, &process);
    int error = is_started ? 0 : last_error();
    free(line);
    if (!is_started)
        return error;
    limit_job(job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    AssignProcessToJobObject(job, process.hProcess);
    ResumeThread(process.hThread);
    CloseHandle(process.hThread);
    program->id = (intptr_t)process.hProcess;
    program->group = (intptr_t)job;
    return 0;
}

static bool shares_console(HANDLE process)
{
    DWORD ids[CONSOLE_PROCESSES];
    DWORD count = GetConsoleProcessList(ids, CONSOLE_PROCESSES);
    bool shares = count > CONSOLE_PROCESSES;
    for (DWORD i = 0; !shares && i < count; i++)
        shares = ids[i] == GetProcessId(process);
    return shares;
}

void program_watch(struct program *program, uint32_t milliseconds)
{
    HANDLE process = (HANDLE)program->id, job = (HANDLE)program->group;
    DWORD code;
    if (program->ended) {
        Sleep(milliseconds);
    } else if (WaitForSingleObject(process, milliseconds) == WAIT_OBJECT_0 && GetExitCodeProcess(process, &code)) {
        program->ended = true;
        program->exit_status = (int)code;
        program->crashed = code >> 28 == 0xC || code == EXCEPTION_BREAKPOINT;
        limit_job(job, 0); /* What it leaves running outlives this process. */
    }
    /* A program with a window and no console never hears of Ctrl-C. */
    if (was_interrupted && !program->interrupted && !program->ended && !shares_console(process))
        TerminateProcess(process, CONTROL_C_EXIT);
    program->interrupted = was_interrupted;
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION usage = {0};
    QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &usage, sizeof usage, NULL);
    program->has_descendants = program->ended && usage.ActiveProcesses;
}

void program_stop_watching(void)
{
    SetConsoleCtrlHandler(note_interrupt, FALSE);
}

void program_terminate(const struct program *program)
{
    if (!program->ended)
        TerminateJobObject((HANDLE)program->group, EXIT_FAILURE);
}

static const char *name_of_code(DWORD code)
{
    switch (code) {
    case EXCEPTION_ACCESS_VIOLATION:
        return " (access violation)";
    case EXCEPTION_BREAKPOINT:
        return " (breakpoint)";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
        return " (illegal instruction)";
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
        return " (division by zero)";
    case EXCEPTION_STACK_OVERFLOW:
        return " (stack overflow)";
    case CONTROL_C_EXIT:
        return " (Ctrl-C)";
    case 0xC0000135:
        return " (a DLL was not found)";
    case 0xC0000374:
        return " (heap corruption)";
    case 0xC0000409:
        return " (abort, or a failed security check)";
    default:
        return "";
    }
}

void program_add_ending(struct text *text, const struct program *program)
{
    if (program->crashed)
        text_printf(text, "ended with code 0x%08X%s", (unsigned)program->exit_status,
                    name_of_code((DWORD)program->exit_status));
    else
        text_printf(text, "exited with status %d", program->exit_status);
}
