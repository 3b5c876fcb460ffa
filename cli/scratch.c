/* A temporary folder that goes away however the work in it ends.
 *
 * The work runs in a child. The parent only waits, passes interrupts on, and removes the folder. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "cli/cli.h"

enum { OPEN_FOLDERS = 8 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

/* Returns the status as waitpid gives it. */
static int supervise(pid_t child, const sigset_t *awaited) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(child, number);
    }
    return status;
}

void cli_enter_scratch_folder(Arena *arena) {
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &usual);

    const char *parent = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/slpc-XXXXXX", parent && *parent ? parent : "/tmp");
    pid_t child = mkdtemp(folder) ? fork() : -1;
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &usual, NULL);
        setenv("TMPDIR", folder, true);
        memory_inherit_guard();
        return;
    }

    int status = 0;
    if (child < 0)
        cli_error("cannot work in '%s': %s", folder, strerror(errno));
    else
        status = supervise(child, &awaited);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);

    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (child < 0)
        exit(STATUS_BAD_INPUT);
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));

    /* Whoever waits for this process sees the same end. */
    int number = WTERMSIG(status);
    if (!sigismember(&awaited, number))
        cli_error("slpc crashed: %s", strsignal(number));
    (void)raise(number);
    exit(PROCESS_KILLED + number);
}
