/* Loads compiled code, and runs it where it can do no harm. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "check/native.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"

enum { PAGE = 4096, FILLER = 0xcb, ASSEMBLER_SECONDS = 300, CALL_SECONDS = 10 };
enum { TIMING_ROUNDS = 31, ROUND_NANOSECONDS = 300000 };

typedef void Caller(void *frame, uint64_t repeats);

/* Loading. */

static bool has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

Native check_load(const Text *assembly, Arena *arena) {
    if (!has_avx2())
        return (Native){.why_not = "this processor lacks AVX2"};
    const char *temporary = getenv("TMPDIR");
    char *folder =
        arena_format(arena, "%s/slpc-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return (Native){.why_not = "there is no temporary folder to assemble in"};
    const char *path = arena_format(arena, "%s/code.so", folder);
    const char *argv[] = {"cc",  "-shared", "-Wl,-Bsymbolic", "-o", path, "-xassembler", "-",
                          "-lm", NULL};
    Text said = {0};
    Native native = {0};
    int status =
        process_run(&(Process){argv, assembly, &said, &said, .seconds = ASSEMBLER_SECONDS});
    const char *complaint = text_finish(&said, arena);
    if (status == PROCESS_NOT_FOUND) {
        native.why_not = "there is no assembler (cc) on the PATH";
    } else if (status) {
        native.is_fault =
            !process_run(&(Process){argv, &said, &said, &said, .seconds = ASSEMBLER_SECONDS});
        native.why_not = arena_format(arena, "the assembler failed:\n%.500s", complaint);
    } else if (!(native.library = dlopen(path, RTLD_LAZY | RTLD_LOCAL))) {
        native.why_not = arena_format(arena, "the code cannot be loaded: %s", dlerror());
    }
    text_free(&said);
    unlink(path), rmdir(folder);
    return native;
}

void check_unload(Native *native) {
    if (native->library)
        dlclose(native->library);
    *native = (Native){0};
}

/* In the child. */

/* What the child leaves for its parent. */
typedef struct {
    int status; /* Of the process. The parent adds it. */
    uint32_t index;
    bool finished, unable;
    double nanoseconds[2];
    char message[1024];
} Report;

typedef struct {
    const Native *native;
    const Routine *routine;
    Report *report;
    bool restores;
} Child;

static void *required(const Child *child, void *pointer) {
    child->report->unable = !pointer || pointer == MAP_FAILED;
    if (child->report->unable)
        _exit(0);
    return pointer;
}

static Caller *find_caller(const Child *child) {
    const char *name = check_caller_name(&child->routine->program->arena, child->routine->fn);
    return (Caller *)required(child, dlsym(child->native->library, name));
}

static uint64_t page_span(const Buffer *buffer) {
    return round_up(buffer->address % PAGE + buffer->size, PAGE);
}

/* Where the buffer really is: a variable lies where the loader put it. */
static uint8_t *real_bytes(const Child *child, const Buffer *buffer) {
    const IrGlobal *global = check_global_in(child->routine->program, region_of(buffer->address));
    if (!global)
        return (uint8_t *)buffer->address; // NOLINT(performance-no-int-to-ptr)
    return (uint8_t *)required(child, dlsym(child->native->library, global->name)) +
           (buffer->address - region_home(region_of(buffer->address)));
}

static void place_buffers(const Child *child, const RunInput *input, bool mapped) {
    VEC_EACH (buffer, input->buffers) {
        uint8_t *bytes = real_bytes(child, &buffer), *page = bytes - buffer.address % PAGE;
        if (!mapped && region_of(buffer.address) < FIRST_GLOBAL_REGION) {
            void *got = mmap(page, page_span(&buffer), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
            memset(required(child, got == page ? got : NULL), FILLER, page_span(&buffer));
        }
        memcpy(bytes, buffer.bytes, buffer.size);
    }
}

/* Copies the buffers back and unmaps them. Returns whether the rest of their pages is untouched. */
static bool collect_buffers(const Child *child, const RunInput *input, Arena *arena,
                            RunInput *after) {
    bool clean = true;
    VEC_EACH (buffer, input->buffers) {
        uint8_t *bytes = real_bytes(child, &buffer), *page = bytes - buffer.address % PAGE;
        buffer.bytes = arena_copy(arena, bytes, buffer.size);
        VEC_PUSH(arena, after->buffers, buffer);
        if (region_of(buffer.address) >= FIRST_GLOBAL_REGION)
            continue;
        memset(bytes, FILLER, buffer.size);
        clean &= *page == FILLER && memcmp(page, page + 1, page_span(&buffer) - 1) == 0;
        munmap(page, page_span(&buffer));
    }
    return clean;
}

static uint8_t *make_frame(const RunInput *input, Arena *arena) {
    const Routine *routine = input->routine;
    const IrType *type = check_frame_type(routine->fn);
    const Piece *pieces = check_pieces(routine->program, type).items;
    uint8_t *frame = arena_alloc(arena, type->size + 16);
    for (uint32_t i = 0; i < routine->params.count; i++) {
        uint32_t offset = pieces[routine->result_pieces.count + i].offset;
        unsigned __int128 bits = (unsigned __int128)input->args[i] << offset % 8;
        for (uint8_t *at = frame + offset / 8; bits; bits >>= 8)
            *at++ |= (uint8_t)bits;
    }
    return frame;
}

static Lane *read_result(const Child *child, const uint8_t *frame, Arena *arena) {
    Pieces pieces = child->routine->result_pieces;
    Lane *result = NEW_ARRAY(arena, Lane, pieces.count);
    VEC_EACH (piece, pieces) {
        unsigned __int128 bits = 0;
        memcpy(&bits, frame + piece.offset / 8, sizeof bits);
        result[piece_index].bits = (uint64_t)(bits >> piece.offset % 8) & low_bits(piece.bits);
    }
    return result;
}

/* Returns true in the child, and false in the parent once the child has ended. */
static bool enter_child(Child *child, Report *copy) {
    *copy = (Report){.unable = true};
    child->report =
        mmap(NULL, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->report == MAP_FAILED)
        return false;
    pid_t id = fork();
    if (id == 0) {
        process_limit(CALL_SECONDS);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
        return true;
    }
    child->report->status = process_wait(id);
    if (id > 0)
        *copy = *child->report;
    munmap(child->report, sizeof(Report));
    return false;
}

int64_t check_call_natively(const Native *native, const RunInput *inputs, const Run *expected,
                            uint32_t count, Text *why) {
    Child child = {native, .routine = inputs->routine};
    Report report;
    if (!enter_child(&child, &report)) {
        if (report.status > PROCESS_KILLED)
            text_format(why, "the native code is stopped: %s",
                        strsignal(report.status - PROCESS_KILLED));
        text_format(why, "%.*s", (int)sizeof report.message, report.message);
        return report.unable     ? -1
               : report.finished ? (int64_t)count
                                 : (int64_t)MIN(report.index, count - 1);
    }
    Caller *caller = find_caller(&child);
    for (uint32_t i = 0; i < count; child.report->index = ++i) {
        Arena arena = {0};
        RunInput after = {0};
        uint8_t *frame = make_frame(&inputs[i], &arena);
        place_buffers(&child, &inputs[i], false);
        caller(frame, 1);
        if (!collect_buffers(&child, &inputs[i], &arena, &after))
            text_add(why, "the native code writes outside its buffers");
        Run run = {.program = child.routine->program,
                   .arena = &arena,
                   .result = read_result(&child, frame, &arena)};
        check_add_buffers(&run, &after);
        if (why->length || !check_runs_agree(&inputs[i], &expected[i], &run, why)) {
            memcpy(child.report->message, why->chars, MIN(why->length, sizeof report.message));
            _exit(0);
        }
        arena_free(&arena);
    }
    child.report->finished = true;
    _exit(0);
}

static double time_calls(const Child *child, const RunInput *input, void *frame, uint64_t repeats) {
    Caller *caller = find_caller(child);
    struct timespec start, end;
    place_buffers(child, input, true);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (uint64_t i = 1; child->restores && i < repeats; i++) {
        caller(frame, 1);
        place_buffers(child, input, true);
    }
    caller(frame, child->restores ? 1 : repeats);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
}

bool check_time_natively(const Native natives[2], const RunInput *input, bool restores,
                         double nanoseconds[2]) {
    Child child = {natives, input->routine, .restores = restores};
    Report report;
    if (!enter_child(&child, &report)) {
        memcpy(nanoseconds, report.nanoseconds, sizeof report.nanoseconds);
        return report.finished;
    }
#ifdef __x86_64__
    /* Data that is updated in place can decay into subnormals, which take a slow path. */
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    uint8_t *frame = make_frame(input, &child.routine->program->arena);
    double *best = child.report->nanoseconds;
    uint64_t repeats = 1;
    place_buffers(&child, input, false);
    time_calls(&child, input, frame, repeats);
    while (time_calls(&child, input, frame, repeats) < ROUND_NANOSECONDS)
        repeats *= 2;
    best[0] = best[1] = INFINITY;
    for (uint32_t round = 0; round < 2 * TIMING_ROUNDS; round++) {
        child.native = &natives[round % 2];
        double each = time_calls(&child, input, frame, repeats) / (double)repeats;
        best[round % 2] = MIN(best[round % 2], each);
    }
    child.report->finished = true;
    _exit(0);
}
