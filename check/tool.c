/* Runs child processes. Their input and output are files in memory, so neither side can block. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "check/tool.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND = 127 };

void check_limit_child(uint32_t seconds) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT(faults); i++)
        (void)signal(faults[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
}

int check_wait_for(int child) {
    int status = W_EXITCODE(NOT_FOUND, 0);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    return status;
}

ToolStatus check_run_tool(const char *const *argv, const Text *input, Text *output,
                          uint32_t seconds) {
    int in = memfd_create("input", MFD_CLOEXEC), out = memfd_create("output", MFD_CLOEXEC);
    bool ready =
        in >= 0 && out >= 0 && pwrite(in, input->chars, input->length, 0) == (ssize_t)input->length;
    pid_t child = ready ? fork() : -1;
    if (child == 0) {
        dup2(in, STDIN_FILENO), dup2(out, STDOUT_FILENO), dup2(out, STDERR_FILENO);
        check_limit_child(seconds);
        execvp(argv[0], (char *const *)argv);
        _exit(NOT_FOUND);
    }
    int status = check_wait_for(child);
    char chunk[4096];
    for (ssize_t got, at = 0; ready && (got = pread(out, chunk, sizeof chunk, at)) > 0; at += got)
        text_bytes(output, chunk, got);
    close(in), close(out);
    return status == 0                          ? TOOL_SUCCEEDED
           : status == W_EXITCODE(NOT_FOUND, 0) ? TOOL_MISSING
                                                : TOOL_FAILED;
}
