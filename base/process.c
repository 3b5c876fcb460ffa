/* Runs child processes. Their input and output are files in memory, so neither side can block. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3 };

void process_limit(uint32_t seconds) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT(faults); i++)
        (void)signal(faults[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
}

int process_wait(int child) {
    if (child <= 0)
        return PROCESS_NOT_FOUND;

    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return PROCESS_NOT_FOUND;
    return WIFSIGNALED(status) ? PROCESS_KILLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The file never gets the number of a standard stream, not even of one that is closed. */
static int new_memory_file(void) {
    int first = memfd_create("slpc", MFD_CLOEXEC);
    int file = fcntl(first, F_DUPFD_CLOEXEC, STREAM_COUNT);
    close(first);
    return file;
}

static void read_back(int file, Text *text) {
    char chunk[4096];
    for (ssize_t got, at = 0; text && (got = pread(file, chunk, sizeof chunk, at)) > 0; at += got)
        text_bytes(text, chunk, got);
}

static _Noreturn void become(const Process *process, const int files[STREAM_COUNT]) {
    if (process->input)
        dup2(files[STDIN_FILENO], STDIN_FILENO);
    if (process->output)
        dup2(files[STDOUT_FILENO], STDOUT_FILENO);
    if (process->errors) {
        bool is_merged = process->errors == process->output;
        dup2(files[is_merged ? STDOUT_FILENO : STDERR_FILENO], STDERR_FILENO);
    }

    prctl(PR_SET_PDEATHSIG, SIGTERM); /* It must not outlive an interrupted parent. */
    (void)signal(SIGPIPE, SIG_DFL);
    if (process->seconds)
        process_limit(process->seconds);
    if (process->call)
        _exit(process->call(process->context));
    execvp(process->argv[0], (char *const *)process->argv);
    _exit(PROCESS_NOT_FOUND);
}

int process_run(const Process *process) {
    int files[STREAM_COUNT];
    bool ready = true;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        files[stream] = new_memory_file();
        ready &= files[stream] >= 0;
    }
    const Text *input = process->input;
    if (ready && input)
        ready =
            pwrite(files[STDIN_FILENO], input->chars, input->length, 0) == (ssize_t)input->length;

    pid_t child = ready ? fork() : -1;
    if (child == 0)
        become(process, files);
    int status = process_wait(child);

    read_back(files[STDOUT_FILENO], process->output);
    read_back(files[STDERR_FILENO], process->errors);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        close(files[stream]);
    return status;
}
