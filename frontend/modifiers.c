/* Reads flags, attributes and metadata. What only informs is dropped. */
#include "base/bits.h"
#include "frontend/reader.h"
#include "ir/print.h"

enum {
    PARAM_ATTRIBUTES =
        ATTR_ZEROEXT | ATTR_SIGNEXT | ATTR_NOALIAS | ATTR_BYVAL | ATTR_SRET | ATTR_NOUNDEF,
    FIRST_SEGMENT_SPACE = 256, /* The address spaces below are plain memory on x86. */
    UNLIKELY_RATIO = 64,
};

static uint32_t read_alignment(Reader *r, Span span) {
    uint64_t align = number_in(r, span);
    if (!is_power_of_two(align))
        fail(r, span, "the alignment %llu is not a power of two", (unsigned long long)align);
    return (uint32_t)MIN(align, 2ULL * LIMIT_ALIGNMENT); /* Of an access, less is always true. */
}

static const char *read_comdat(Reader *r, const Node *node, const IrGlobal *global) {
    uint32_t before = (uint32_t)strlen("comdat($");
    if (node->span.length <= before + 1)
        return global->name;
    Span name = {node->span.start + before, node->span.length - before - 1};
    return decode_text(r, &r->module->arena, name, NULL);
}

static void read_global_modifier(Reader *r, const Node *node, IrGlobal *global) {
    switch (node->word->role) {
    case WORD_LINKAGE: global->linkage = node->word->value; break;
    case WORD_VISIBILITY: global->visibility = node->word->value; break;
    case WORD_DSO_LOCAL: global->dso_local = true; break;
    case WORD_UNNAMED_ADDR: global->unnamed_addr = true; break;
    case WORD_CONSTANT: global->constant = true; break;
    case WORD_COMDAT: global->comdat = read_comdat(r, node, global); break;
    case WORD_SECTION:
        global->section = decode_text(r, &r->module->arena, node->argument->span, NULL);
        break;
    case WORD_THREAD_LOCAL:
        global->tls = TLS_GENERAL_DYNAMIC;
        for (IrTlsModel model = TLS_LOCAL_DYNAMIC; model <= TLS_LOCAL_EXEC; model++)
            if (span_contains(r, node->span, ir_tls_spelling[model]))
                global->tls = model;
        break;
    default: break;
    }
}

static void read_word(Reader *r, const Node *node, Modifiers *into) {
    switch (node->word->role) {
    case WORD_INERT:
        into->atomic |= node->span.length == 6 && span_contains(r, node->span, "atomic");
        break;
    case WORD_REFUSED: refuse(r, node->span);
    case WORD_FLAG: into->flags |= node->word->value; break;
    case WORD_BOOLEAN:
    case WORD_PREDICATE: into->predicate = node; break;
    case WORD_DEREFERENCEABLE:
        into->param.dereferenceable = MIN(number_in(r, node->span), LIMIT_OBJECT_SIZE);
        break;
    case WORD_ATTRIBUTE:
        into->param.attributes |= node->word->value;
        if (node->argument)
            into->param.pointee = read_type(r, node->argument);
        break;
    case WORD_MEMORY:
        if (!span_contains(r, node->span, "write"))
            into->param.attributes |=
                span_contains(r, node->span, "read") ? ATTR_READONLY : ATTR_READNONE;
        break;
    case WORD_ADDRSPACE:
        if (number_in(r, node->span) >= FIRST_SEGMENT_SPACE)
            refuse(r, node->span);
        break;
    default:
        if (!into->global)
            fail(r, node->span, "'%.*s' cannot stand here", QUOTE(r, node->span));
        into->has_linkage |= node->word->role == WORD_LINKAGE;
        read_global_modifier(r, node, into->global);
    }
}

void read_modifiers(Reader *r, const Node *first, Modifiers *into) {
    EACH_NODE (node, first) {
        if (node->kind == NODE_WORD) {
            read_word(r, node, into);
        } else if (node->kind == NODE_INTEGER) {
            into->param.align = read_alignment(r, node->span);
        } else if (node->kind == NODE_ATTRIBUTE_GROUP) {
            /* As in LLVM, a group that is not defined is empty. */
            EACH_NODE (member, find_symbol(r, &r->attribute_groups, node->span)->node)
                if (member->kind == NODE_WORD)
                    read_word(r, member, into);
        } else if (node->kind == NODE_METADATA && span_contains(r, node->span, "!prof")) {
            into->profile = node->argument;
        } else if (node->kind == NODE_ARRAY) {
            into->bundles = node;
        }
    }
}

/* Keeps the attributes that mean something for the type. */
static IrParam fit_param(Reader *r, Span span, IrParam param, const IrType *type) {
    param.type = type;
    param.attributes &= PARAM_ATTRIBUTES;
    if (type->kind != TYPE_INT)
        param.attributes &= ~(uint32_t)(ATTR_ZEROEXT | ATTR_SIGNEXT);
    if (type->kind != TYPE_PTR &&
        (param.pointee || param.dereferenceable || (param.attributes & ATTR_NOALIAS)))
        fail(r, span, "only a pointer can have this attribute, and the type is %s",
             type_text(r, type));
    if (param.attributes & ATTR_BYVAL)
        check_limit(r, span, param.pointee->size, LIMIT_STACK_SIZE,
                    "bytes in a function's stack slots");
    return param;
}

IrSignature *read_signature(Reader *r, const Node *result, const Node *params, uint32_t count,
                            const Modifiers *modifiers) {
    IrSignature *signature = NEW(&r->module->arena, IrSignature);
    IrParam returned = {.attributes =
                            modifiers->param.attributes & ~(uint32_t)(ATTR_BYVAL | ATTR_SRET)};
    signature->result = fit_param(r, result->span, returned, read_value_type(r, result));
    signature->attributes = modifiers->param.attributes & ~(uint32_t)PARAM_ATTRIBUTES;
    signature->params = NEW_ARRAY(&r->module->arena, IrParam, count);
    EACH_NODE (param, params) {
        if (param->kind == NODE_METADATA)
            fail(r, param->span, "only an intrinsic can take metadata");
        if (param->kind == NODE_ELLIPSIS && param->next)
            fail(r, param->span, "'...' must come last");
        signature->variadic = param->kind == NODE_ELLIPSIS;
        if (signature->variadic)
            break;
        Modifiers own = {0};
        read_modifiers(r, param->modifiers, &own);
        signature->params[signature->param_count++] =
            fit_param(r, param->span, own.param, read_value_type(r, param->type));
    }
    signature->fixed_count = signature->param_count;
    return signature;
}

void note_metadata(Reader *r, Span name, Span contents) {
    if (span_contains(r, (Span){contents.start, MIN(contents.length, 24)}, "\"branch_weights\""))
        *table_slot(&r->arena, &r->branch_weights, number_in(r, name), NULL, NULL) =
            COPY_ARRAY(&r->arena, Span, &contents, 1);
}

uint8_t read_branch_weights(Reader *r, const Node *profile) {
    const Span *found =
        profile ? table_find(&r->branch_weights, number_in(r, profile->span), NULL, NULL) : NULL;
    uint64_t weights[2] = {0};
    Span rest = found ? *found : (Span){0};
    for (size_t count = 0; count < 2 && rest.length > 4; rest.start++, rest.length--)
        if (memcmp(r->chars + rest.start, "i32 ", 4) == 0)
            weights[count++] = number_in(r, (Span){rest.start + 4, rest.length - 4});
    if (weights[0] < weights[1] / UNLIKELY_RATIO)
        return 1;
    return weights[1] < weights[0] / UNLIKELY_RATIO ? 2 : 0;
}
