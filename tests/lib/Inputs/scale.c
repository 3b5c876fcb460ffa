#include <slpc.h>
#include <stdio.h>
#include <string.h>

static const char kernel[] = "define void @scale(ptr %p) {\n"
                             "  %q = getelementptr double, ptr %p, i64 1\n"
                             "  %a = load double, ptr %p\n  %b = load double, ptr %q\n"
                             "  %x = fmul double %a, 2.5\n  %y = fmul double %b, 2.5\n"
                             "  store double %x, ptr %p\n  store double %y, ptr %q\n"
                             "  ret void\n}\n";

int main(void) {
    SlpcOptions options = {.name = "kernel", .tune = "skylake"};
    SlpcResult result = slpc_assembly(kernel, strlen(kernel), &options);
    fputs(result.messages, stderr);
    fputs(result.output, stdout);
    int status = result.status;
    slpc_free(&result);
    return status;
}
