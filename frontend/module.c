/* Builds the module from a file's outline: functions, variables and aliases.
 *
 * A global is built when it is first used. So what a file only declares, and all that the one
 * wanted function does not need, may use what slpc does not support. */
#include "base/sort.h"
#include "frontend/reader.h"

void read_target(Reader *r, Span key, Span value) {
    if (span_contains(r, key, "asm")) {
        if (!r->only)
            diag_error(r->diags, key,
                       "'module asm' is not supported: slpc leaves out inline assembly");
    } else if (span_contains(r, key, "triple")) {
        bool is_x86_64 = span_contains(r, value, "x86_64") || span_contains(r, value, "amd64");
        if (value.length > 2 &&
            (!is_x86_64 || span_contains(r, value, "windows") || span_contains(r, value, "x32")))
            diag_error(
                r->diags, value,
                "the target %.*s is not supported; make the IR with --target=x86_64-linux-gnu",
                QUOTE(r, value));
    } else if (span_contains(r, value, "\"E") || span_contains(r, value, "-p:32")) {
        diag_error(r->diags, value, "this data layout is not supported: it is not that of x86-64");
    } else {
        r->module->old_int_alignment = value.length > 2 && !span_contains(r, value, "i128:128");
    }
}

/* ELF has two kinds of comdat: those that the linker merges by name, and those that it does not. */
void note_comdat(Reader *r, Span line) {
    if (!span_contains(r, line, "comdat nodeduplicate") &&
        !span_contains(r, line, "comdat noduplicates"))
        return;
    const char *text = arena_string(&r->nodes, r->chars + line.start + 1, line.length - 1);
    const char *quote = *text == '"' ? strchr(text + 1, '"') : NULL;
    size_t length = quote ? (size_t)(quote + 1 - text) : strcspn(text, " \t=");
    find_symbol(r, &r->unique_comdats, (Span){line.start + 1, (uint32_t)length})->defined = true;
}

static bool is_reserved(const Symbol *symbol) {
    return text_starts_with(symbol->name, "llvm.");
}

/* The lists that LLVM gives a meaning stay in the module as variables. */
static bool is_reserved_list(const Symbol *symbol) {
    static const char names[] = "llvm.global_ctors llvm.global_dtors llvm.used llvm.compiler.used";
    return symbol->node->kind == NODE_VARIABLE &&
           text_is_listed(names, " ", symbol->name, strlen(symbol->name));
}

/* The name in the object file. A leading \01 only tells LLVM to leave a name as it is. */
static const char *link_name(Reader *r, const Symbol *symbol) {
    const char *name = symbol->name;
    if (r->chars[symbol->span.start + 1] != '"' && !name[strspn(name, "0123456789")])
        return arena_format(&r->arena, "__unnamed_%s", name);
    return name + (name[0] == '\1' && name[1]);
}

static void read_header(Reader *r, void *subject) {
    Symbol *symbol = subject;
    const Node *node = symbol->node;
    IrGlobal *global = ir_add_global(r->module, link_name(r, symbol));
    if (global->span.length)
        fail(r, symbol->span, "two globals have the name '%s' in the object file", global->name);
    global->span = symbol->span;
    global->type = ir_int_type(r->module, 8);
    Modifiers modifiers = {.global = global, .result_start = node->argument->span.start};
    read_modifiers(r, node->modifiers, &modifiers);
    read_location(r, node->modifiers, symbol->span);
    check_limit(r, symbol->span, modifiers.param.align, LIMIT_ALIGNMENT, "bytes of alignment");
    global->align = modifiers.param.align;
    if (node->kind == NODE_DECLARATION || node->kind == NODE_DEFINITION) {
        global->kind = GLOBAL_FUNCTION;
        global->tls = TLS_NONE;
        global->type = NULL;
        global->signature =
            read_signature(r, node->argument, node->children, node->count, &modifiers);
    } else if (node->kind == NODE_ALIAS) {
        if (!node->count)
            refuse(r, node->span);
        global->kind = GLOBAL_ALIAS;
    } else {
        const Node *type = node->argument;
        if (!node->count && !modifiers.has_linkage)
            FAIL_QUOTING(r, symbol->span,
                         "needs an initializer, such as zeroinitializer, or else 'external'");
        bool is_opaque = !node->count && type->kind == NODE_LOCAL &&
                         !find_symbol(r, &r->types, type->span)->node;
        global->type = is_opaque ? ir_int_type(r->module, 8) : read_type(r, type);
    }
    if (global->kind != GLOBAL_FUNCTION && node->count)
        VEC_PUSH(&r->arena, r->unfinished, symbol);
    symbol->global = global;
}

static IrGlobal *build_global(Reader *r, Symbol *symbol) {
    uint32_t depth = r->depth;
    Refusal outer = r->refusal;
    if (!symbol->global && !symbol->failed) {
        r->depth = 0;
        r->refusal = (Refusal){0};
        symbol->failed = !attempt(r, read_header, symbol);
        symbol->refusal = r->refusal;
    }
    r->depth = depth;
    r->refusal = outer.message ? outer : symbol->refusal;
    return symbol->global;
}

IrGlobal *use_global(Reader *r, Span name) {
    Symbol *symbol = find_symbol(r, &r->globals, name);
    if (!symbol->defined)
        report_undefined(r, &r->globals, symbol, name, "global");
    else if (is_reserved(symbol))
        FAIL_QUOTING(r, name, "has no address");
    if (build_global(r, symbol))
        return symbol->global;
    /* The error about it may have been taken back. */
    if (symbol->refusal.message && r->module->forgiving)
        refuse_because(r, symbol->refusal.span, "%s", symbol->refusal.message);
    give_up(r);
}

IrGlobal *use_library(Reader *r, const char *name, const IrSignature *signature) {
    Symbol *symbol = symbol_named(r, &r->globals, name, strlen(name));
    if (symbol->defined && !build_global(r, symbol))
        give_up(r);
    IrGlobal *global = ir_add_global(r->module, name);
    if (!global->span.length)
        *global = (IrGlobal){GLOBAL_FUNCTION, global->id, global->name, r->body.at.span,
                             .signature = signature};
    return global;
}

static void read_initializer(Reader *r, void *subject) {
    const Symbol *symbol = subject;
    IrGlobal *global = symbol->global;
    r->in_alias = global->kind == GLOBAL_ALIAS;
    r->body.at.span = symbol->node->children->span;
    global->initializer =
        read_value(r, symbol->node->children, r->in_alias ? ir_ptr_type(r->module) : global->type);
    if (r->in_alias && global->initializer->op != IR_ADDRESS)
        fail(r, symbol->node->children->span, "an alias must stand for a global");
}

/* Makes each alias name a definition directly. */
static void resolve_alias(Reader *r, void *subject) {
    IrGlobal *alias = subject;
    for (uint32_t steps = 0; alias->initializer->global->kind == GLOBAL_ALIAS; steps++) {
        const IrValue *from = alias->initializer, *to = from->global->initializer;
        if (from->global == alias)
            fail(r, alias->span, "this alias stands for itself");
        check_limit(r, alias->span, steps, LIMIT_NESTING, "levels of nesting");
        alias->initializer =
            ir_const_address(r->module, to->type, to->global,
                             (int64_t)((uint64_t)from->offset + (uint64_t)to->offset));
    }
    const IrGlobal *target = alias->initializer->global;
    if (!ir_is_defined(target) && !r->only)
        fail(r, alias->span, "an alias must stand for a definition, but '@%s' is only declared",
             target->name);
    if (!ir_is_defined(target))
        *alias = (IrGlobal){.id = alias->id,
                            .name = alias->name,
                            .span = alias->span,
                            .type = ir_int_type(r->module, 8)};
}

/* Checks llvm.global_ctors and llvm.global_dtors, and marks what llvm.used lists. */
static void read_reserved_list(Reader *r, void *subject) {
    const IrGlobal *list = subject;
    bool retains = !strcmp(list->name, "llvm.used");
    for (uint32_t i = 0; i < list->initializer->arg_count; i++) {
        const IrValue *entry = list->initializer->args[i];
        if (retains && entry->op == IR_ADDRESS)
            entry->global->is_retained = true;
        bool is_call = entry->op == IR_ELEMENTS && entry->arg_count >= 2 &&
                       entry->args[0]->op == IR_CONST && entry->args[1]->type->kind == TYPE_PTR;
        if (!is_call && strstr(list->name, "tors"))
            fail(r, list->span, "each entry needs a priority and a function");
    }
}

static void read_initializers(Reader *r) {
    IrGlobal holder = {.signature = &(IrSignature){.result.type = ir_void_type(r->module)}};
    IrFunction *scratch = ir_new_function(r->module, &holder);
    r->body = (Body){.at = {.fn = scratch, .block = ir_new_block(scratch, NULL)}};
    r->in_initializer = true;
    VEC_EACH (symbol, r->unfinished)
        attempt(r, read_initializer, symbol);
    VEC_EACH (symbol, r->unfinished) {
        if (r->diags->error_count)
            break;
        if (symbol->global->kind == GLOBAL_ALIAS)
            attempt(r, resolve_alias, symbol->global);
        else if (is_reserved(symbol))
            attempt(r, read_reserved_list, symbol->global);
    }
    arena_free(&r->body.arena);
    ir_free_function(scratch);
}

/* Takes back the errors of a function that is refused, and leaves a declaration that says why. */
static void forgive(Reader *r, const Symbol *symbol, const Diagnostics *before) {
    r->diags->error_count = before->error_count;
    r->diags->text.length = before->text.length;

    IrGlobal *global = ir_add_global(r->module, link_name(r, symbol));
    ir_free_function(global->body);
    global->body = NULL;
    global->kind = GLOBAL_FUNCTION;
    global->refusal = r->refusal.message;
    global->refusal_span = r->refusal.span;
    if (!global->signature) {
        IrSignature none = {.result.type = ir_void_type(r->module)};
        global->signature = COPY_ARRAY(&r->module->arena, IrSignature, &none, 1);
    }
}

static void read_definitions(Reader *r) {
    VEC_EACH (symbol, r->globals.symbols) {
        const Node *node = symbol->node;
        if (!node || node->kind == NODE_DECLARATION ||
            (is_reserved(symbol) && !is_reserved_list(symbol)))
            continue;
        bool is_function = node->kind == NODE_DEFINITION;
        bool is_wanted = r->only ? is_function && !strcmp(link_name(r, symbol), r->only)
                                 : is_function || node->count || node->kind == NODE_ALIAS;
        if (!is_wanted)
            continue;

        Diagnostics before = *r->diags;
        r->refusal = (Refusal){0};
        if (build_global(r, symbol) && is_function)
            read_body(r, ir_new_function(r->module, symbol->global), node);
        if (is_function && r->refusal.message && r->module->forgiving)
            forgive(r, symbol, &before);
    }
}

static int by_place(const void *a, const void *b, const void *context) {
    (void)context;
    return ORDER((*(IrGlobal *const *)a)->span.start, (*(IrGlobal *const *)b)->span.start);
}

static void finish_globals(IrModule *module) {
    sort_items(module->globals.items, module->globals.count, sizeof(IrGlobal *), by_place, NULL);
    VEC_EACH (global, module->globals) {
        global->id = global_index;
        if (ir_is_defined(global))
            continue;
        global->comdat = NULL;
        if (global->linkage != LINK_EXTERN_WEAK)
            global->linkage = LINK_EXTERNAL;
    }
}

static void check_wanted_function(Reader *r) {
    const IrGlobal *wanted = ir_find_global(r->module, r->only);
    if (wanted && (wanted->body || wanted->refusal))
        return;
    diag_error(r->diags, (Span){0}, "no function '@%s' is defined%s", r->only,
               suggest_symbol(r, &r->globals, &(Symbol){.name = r->only}, "@"));
}

bool frontend_parse(IrModule *module, Diagnostics *diags, const char *only) {
    Reader reader = {.module = module, .diags = diags, .chars = diags->source->chars, .only = only};
    Reader *r = &reader;
    if (reject_other_format(r, false))
        return false;
    add_words(r);
    parse_text(r, (Span){0, diags->source->length}, false);
    Arena outline = r->nodes;
    r->nodes = (Arena){0};
    if (!diags->error_count) {
        read_module_flags(r);
        read_definitions(r);
        read_initializers(r);
        finish_globals(module);
    }
    if (only && !diags->error_count)
        check_wanted_function(r);
    arena_free(&outline);
    arena_free(&r->nodes);
    arena_free(&r->arena);
    return !diags->error_count;
}
