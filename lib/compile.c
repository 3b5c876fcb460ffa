/* From text to assembly, IR or the record. Nothing on these paths needs an operating system. */
#include "explain/report.h"
#include "ir/print.h"
#include "lib/call.h"

static bool parse(LibCall *call) {
    const SlpcOptions *options = &call->options;
    bool ok = pipeline_parse(&call->input, &call->text, options->name, options->function);
    call->input.module.function_sections = options->function_sections;
    call->input.module.data_sections = options->data_sections;
    return ok;
}

/* The same decisions are made again on a second copy, this time with a record. */
static void add_remarks(LibCall *call) {
    Input twin = {0};

    Compilation compilation = {&twin, .options = call->options};
    compilation.options.after_pass = NULL;
    if (pipeline_parse(&twin, &call->text, call->options.name, call->options.function))
        report_explain(&call->input.diags.text, &compilation, "remarks");

    pipeline_end(&compilation);
    pipeline_unload(&twin);
}

static SlpcStatus write_assembly(LibCall *call) {
    if (!parse(call) || !pipeline_compile_to_assembly(&call->compilation))
        return SLPC_BAD_INPUT;
    SWAP(call->output, call->compilation.assembly);
    if (call->options.remarks)
        add_remarks(call);
    return SLPC_DONE;
}

static SlpcStatus write_ir(LibCall *call) {
    if (!parse(call) || !pipeline_compile_to_ir(&call->compilation))
        return SLPC_BAD_INPUT;
    ir_print_module(&call->output, &call->input.module);
    if (call->options.remarks)
        add_remarks(call);
    return SLPC_DONE;
}

static SlpcStatus write_record(LibCall *call) {
    if (!lib_expect(call, "format", call->format, LIB_EXPLAIN_FORMATS))
        return SLPC_BAD_USAGE;

    bool ok = parse(call) && report_explain(&call->output, &call->compilation, call->format);
    return ok ? SLPC_DONE : SLPC_BAD_INPUT;
}

SlpcResult slpc_assembly(const char *text, size_t length, const SlpcOptions *options) {
    return lib_call(&(LibCall){.work = write_assembly}, text, length, options);
}

SlpcResult slpc_ir(const char *text, size_t length, const SlpcOptions *options) {
    return lib_call(&(LibCall){.work = write_ir}, text, length, options);
}

SlpcResult slpc_explain(const char *text, size_t length, const char *format,
                        const SlpcOptions *options) {
    return lib_call(&(LibCall){write_record, .format = format}, text, length, options);
}
