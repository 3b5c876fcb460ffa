/* Reads and writes whole files, and says why when it cannot. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "frontend/frontend.h"

void cli_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("slpc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

/* Page faults would take a quarter of the time on a large input. So the heap is grown once, in huge
 * pages where the system has them, and never handed back. Only the pages that get used count. */
static void prepare_heap(size_t input_size) {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
    enum { SMALL_INPUT = 1 << 14, HEAP_PER_BYTE = 32, HUGE_PAGE = 2 << 20 };
    static void *skipped;
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    if (input_size < SMALL_INPUT || skipped)
        return;
    size_t size = MIN(HEAP_PER_BYTE * input_size, (size_t)256 << 20) + ((size_t)8 << 20);
    mallopt(M_MMAP_MAX, 0);
    char *heap = malloc(size + HUGE_PAGE);
    if (!heap)
        return;

    /* The part before the first huge page stays allocated, so that it is never touched. */
    size_t gap = HUGE_PAGE - (uintptr_t)heap % HUGE_PAGE;
    madvise(heap + gap, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    skipped = realloc(heap, gap);
#endif
    (void)input_size;
}

/* Returns 0, or the number of the error. */
static int read_all(int file, Text *contents) {
    struct stat status;
    bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    if (is_regular && status.st_size > LIMIT_FILE_SIZE)
        return EFBIG;
    size_t expected = is_regular ? (size_t)status.st_size : 0;
    prepare_heap(expected);
    text_reserve(contents, expected + 1);
    while (contents->length <= LIMIT_FILE_SIZE) {
        text_reserve(contents, 1);
        size_t room = MIN(contents->capacity, (size_t)LIMIT_FILE_SIZE + 1) - contents->length;
        ssize_t count = read(file, contents->chars + contents->length, room);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return count ? errno : 0;
        contents->length += (size_t)count;
    }
    return EFBIG;
}

bool cli_read(const char *path, Text *contents) {
    bool is_standard = strcmp(path, "-") == 0;
    int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY);
    int error = file < 0 ? errno : read_all(file, contents);
    if (file >= 0 && !is_standard)
        close(file);
    if (error == EFBIG)
        cli_error("'%s' is past the limit of %d MiB for a file", path, LIMIT_FILE_SIZE >> 20);
    else if (error)
        cli_error("cannot read '%s': %s", path, strerror(error));
    return !error;
}

static int write_all(int file, const Text *contents) {
    for (size_t done = 0; done < contents->length;) {
        ssize_t count = write(file, contents->chars + done, contents->length - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

static int write_and_close(int file, const Text *contents) {
    if (file < 0)
        return errno;
    int error = write_all(file, contents);
    return close(file) != 0 && !error ? errno : error;
}

static const char *folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_string(arena, path, (size_t)(slash + 1 - path)) : "./";
}

/* Writes beside the file and renames. A device or a pipe is written as it is. */
static int replace_file(Arena *arena, const char *path, const Text *contents) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_and_close(open(path, O_WRONLY), contents);
    if (exists && access(path, W_OK) != 0)
        return errno;

    char *temporary = arena_format(arena, "%s.slpc-XXXXXX", folder_of(arena, path));
    mode_t mask = umask(0);
    umask(mask);
    int file = mkstemp(temporary);
    if (file >= 0)
        fchmod(file, exists ? status.st_mode & 0777 : 0666 & ~mask);

    int error = write_and_close(file, contents);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error && file >= 0)
        unlink(temporary);
    return error;
}

/* Whether the entries of a folder are this process's open files, as those of /dev/fd are. */
static bool holds_open_files(const char *folder) {
    char real[PATH_MAX], own[PATH_MAX];
    return realpath(folder, real) && realpath("/proc/self/fd", own) && strcmp(real, own) == 0;
}

/* Follows links to their end, where there may be no file yet. */
static int write_to_path(Arena *arena, const char *path, const Text *contents) {
    enum { MOST_LINKS = 40 };
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            return replace_file(arena, path, contents);

        const char *folder = folder_of(arena, path), *slash = strrchr(path, '/');
        if (holds_open_files(folder))
            return write_all((int)strtol(slash ? slash + 1 : path, NULL, 10), contents);
        path = arena_format(arena, "%s%s", *target == '/' ? "" : folder, target);
    }
    return ELOOP;
}

bool cli_write(const char *path, const Text *contents) {
    Arena arena = {0};
    bool is_standard = !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    int error =
        is_standard ? write_all(STDOUT_FILENO, contents) : write_to_path(&arena, path, contents);
    arena_free(&arena);

    if (error && is_standard)
        cli_error("cannot write the output: %s", strerror(error));
    else if (error)
        cli_error("cannot write '%s': %s", path, strerror(error));
    return !error;
}

bool cli_print(Text *text) {
    bool written = cli_write(NULL, text);
    text_free(text);
    return written;
}

void cli_print_messages(Text *text) {
    write_all(STDERR_FILENO, text);
    text_free(text);
}
