/* Runs compiled code where it can do no harm.
 *
 * The compiler itself builds a caller for each function, so this file knows nothing of the calling
 * convention: it fills a frame, which is a struct of the result and the arguments, and calls. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "check/native.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check/tool.h"
#include "ir/build.h"

enum { PAGE = 4096, FILLER = 0xcb, ASSEMBLER_SECONDS = 300, CALL_SECONDS = 10 };
enum { TIMING_ROUNDS = 31, ROUND_NANOSECONDS = 300000 };

typedef void Caller(void *frame, uint64_t repeats);

/* Callers. */

static const char *caller_name(Arena *arena, const IrFunction *fn) {
    return arena_format(arena, "slpc.call.%s", fn->global->name);
}

/* Where part `n` of a frame starts: the result is part 0, and the arguments follow. */
static uint64_t frame_offset(const IrSignature *signature, uint32_t n) {
    uint64_t offset = n ? signature->result.type->size : 0;
    for (uint32_t i = 1; i < n; i++)
        offset += signature->params[i - 1].type->size;
    return offset;
}

static void add_caller(IrModule *module, IrFunction *callee, const IrSignature *own) {
    const IrSignature *signature = callee->signature;
    IrGlobal *global = ir_add_global(module, caller_name(&module->arena, callee));
    global->kind = GLOBAL_FUNCTION, global->signature = own;
    IrFunction *fn = ir_new_function(module, global);
    IrBlock *entry = ir_new_block(fn, NULL), *loop = ir_new_block(fn, NULL);
    IrBuilder b = {.fn = fn, .block = entry};
    IrValue *frame = fn->params[0];
    IrValue **args = NEW_ARRAY(&fn->arena, IrValue *, signature->param_count + 1);
    args[0] = ir_const_address(module, frame->type, callee->global, 0);
    ir_jump(&b, loop);
    b.block = loop;
    IrValue *left = ir_phi(&b, fn->params[1]->type);
    for (uint32_t n = 1; n <= signature->param_count; n++)
        args[n] = ir_load(&b, signature->params[n - 1].type,
                          ir_offset(&b, frame, (int64_t)frame_offset(signature, n)), 1);
    IrValue *call = ir_build(&b, IR_CALL, signature->result.type, args, signature->param_count + 1);
    call->signature = signature;
    if (call->type->kind != TYPE_VOID)
        ir_store(&b, call, frame, 1);
    IrValue *next = ir_binary_const(&b, IR_SUB, left, 1);
    IrBlock *done = ir_new_block(fn, NULL);
    ir_branch(&b, ir_compare(&b, ICMP_NE, next, ir_const_zero(module, next->type)), loop, done);
    left->args[0] = fn->params[1], left->args[1] = next;
    b.block = done;
    ir_build(&b, IR_RET, own->result.type, NULL, 0);
}

void check_add_callers(IrModule *module) {
    IrParam params[] = {{.type = ir_ptr_type(module)}, {.type = ir_int_type(module, 64)}};
    IrSignature *own = NEW(&module->arena, IrSignature);
    *own = (IrSignature){{.type = ir_void_type(module)},
                         COPY_ARRAY(&module->arena, IrParam, params, 2),
                         2,
                         .fixed_count = 2};
    for (uint32_t count = module->globals.count, i = 0; i < count; i++) {
        IrGlobal *global = module->globals.items[i];
        bool is_variable = global->kind == GLOBAL_VARIABLE;
        if (is_variable && !global->initializer)
            global->initializer = ir_const_zero(module, global->type), global->constant = false;
        if (is_variable) /* The loader would run the constructors in .init_array. */
            global->section = NULL;
        if (global->body)
            add_caller(module, global->body, own);
        global->linkage = global->body || global->initializer ? LINK_EXTERNAL : LINK_EXTERN_WEAK;
        global->dso_local &= global->linkage == LINK_EXTERNAL;
        global->visibility = VISIBILITY_DEFAULT;
        global->tls = global->tls ? TLS_GENERAL_DYNAMIC : TLS_NONE;
    }
}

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
    ToolStatus status = check_run_tool(argv, assembly, &said, ASSEMBLER_SECONDS);
    const char *complaint = text_finish(&said, arena);
    if (status == TOOL_MISSING) {
        native.why_not = "there is no assembler (cc) on the PATH";
    } else if (status == TOOL_FAILED) {
        native.is_fault = check_run_tool(argv, &said, &said, ASSEMBLER_SECONDS) == TOOL_SUCCEEDED;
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
    uint32_t index;
    bool finished, unable;
    double nanoseconds[2];
    char message[1024];
} Report;

typedef struct {
    const Native *native;
    Program *program;
    const IrFunction *fn;
    Report *report;
} Child;

static void *required(const Child *child, void *pointer) {
    child->report->unable = !pointer || pointer == MAP_FAILED;
    if (child->report->unable)
        _exit(0);
    return pointer;
}

static Caller *find_caller(const Child *child) {
    const char *name = caller_name(&child->program->arena, child->fn);
    return (Caller *)required(child, dlsym(child->native->library, name));
}

static uint64_t page_span(const Buffer *buffer) {
    return round_up(buffer->address % PAGE + buffer->size, PAGE);
}

/* Where the buffer really is: a variable lies where the loader put it. */
static uint8_t *real_bytes(const Child *child, const Buffer *buffer) {
    const IrGlobal *global = check_global_in(child->program, region_of(buffer->address));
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

static uint8_t *make_frame(const Child *child, const RunInput *input, Arena *arena) {
    const IrSignature *signature = child->fn->signature;
    uint8_t *frame = arena_alloc(arena, frame_offset(signature, signature->param_count + 1) + 16);
    const uint64_t *arg = input->args;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        Pieces pieces = check_pieces(child->program, signature->params[i].type);
        uint8_t *start = frame + frame_offset(signature, i + 1);
        VEC_EACH (piece, pieces) {
            unsigned __int128 bits = (unsigned __int128)*arg++ << piece.offset % 8;
            for (uint8_t *at = start + piece.offset / 8; bits; bits >>= 8)
                *at++ |= (uint8_t)bits;
        }
    }
    return frame;
}

static Lane *read_result(const Child *child, const uint8_t *frame, Arena *arena) {
    Pieces pieces = check_pieces(child->program, child->fn->signature->result.type);
    Lane *result = NEW_ARRAY(arena, Lane, pieces.count);
    VEC_EACH (piece, pieces) {
        unsigned __int128 bits = 0;
        memcpy(&bits, frame + piece.offset / 8, sizeof bits);
        result[piece_index].bits = (uint64_t)(bits >> piece.offset % 8) & low_bits(piece.bits);
    }
    return result;
}

/* Returns true in the child, and false in the parent once the child has ended. */
static bool enter_child(Child *child, Report *copy, int *status) {
    *copy = (Report){.unable = true};
    child->report =
        mmap(NULL, sizeof(Report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->report == MAP_FAILED)
        return false;
    pid_t id = fork();
    if (id == 0) {
        check_limit_child(CALL_SECONDS);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
        return true;
    }
    *status = check_wait_for(id);
    if (id > 0)
        *copy = *child->report;
    munmap(child->report, sizeof(Report));
    return false;
}

int64_t check_call_natively(const Native *native, Program *program, const IrFunction *fn,
                            const RunInput *inputs, uint32_t count, NativeJudge *judge,
                            void *context, Text *why) {
    Child child = {native, program, fn, NULL};
    Report report;
    int status = 0;
    if (!enter_child(&child, &report, &status)) {
        if (WIFSIGNALED(status))
            text_format(why, "the native code is stopped: %s", strsignal(WTERMSIG(status)));
        text_format(why, "%.*s", (int)sizeof report.message, report.message);
        return report.unable     ? -1
               : report.finished ? (int64_t)count
                                 : (int64_t)MIN(report.index, count - 1);
    }
    Caller *caller = find_caller(&child);
    for (uint32_t i = 0; i < count; child.report->index = ++i) {
        Arena arena = {0};
        RunInput after = {0};
        uint8_t *frame = make_frame(&child, &inputs[i], &arena);
        place_buffers(&child, &inputs[i], false);
        caller(frame, 1);
        if (!collect_buffers(&child, &inputs[i], &arena, &after))
            text_add(why, "the native code writes outside its buffers");
        Run run = {
            .program = program, .arena = &arena, .result = read_result(&child, frame, &arena)};
        check_add_buffers(&run, &after);
        if (why->length || !judge(context, i, &run, why)) {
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
    caller(frame, repeats);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
}

bool check_time_natively(const Native natives[2], Program *program, const IrFunction *fn,
                         const RunInput *input, double nanoseconds[2]) {
    Child child = {natives, program, fn, NULL};
    Report report;
    int status = 0;
    if (!enter_child(&child, &report, &status)) {
        memcpy(nanoseconds, report.nanoseconds, sizeof report.nanoseconds);
        return report.finished;
    }
#ifdef __x86_64__
    /* Data that is updated in place can decay into subnormals, which take a slow path. */
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    uint8_t *frame = make_frame(&child, input, &program->arena);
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
