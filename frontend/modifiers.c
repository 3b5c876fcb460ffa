/* Reads flags and attributes, and gives each the fate that attributes.c lists. */
#include "base/bits.h"
#include "frontend/attributes.h"
#include "frontend/reader.h"
#include "ir/atomic.h"
#include "ir/print.h"

enum {
    PARAM_ATTRIBUTES = ATTR_ZEROEXT | ATTR_SIGNEXT | ATTR_NOALIAS | ATTR_BYVAL | ATTR_SRET |
                       ATTR_NOUNDEF | ATTR_ELEMENTTYPE,
    FIRST_SEGMENT_SPACE = 256, /* The address spaces below are plain memory on x86. */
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
    case WORD_COMDAT:
        global->comdat = read_comdat(r, node, global);
        global->is_comdat_unique =
            symbol_named(r, &r->unique_comdats, global->comdat, strlen(global->comdat))->defined;
        break;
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

void add_hint(Reader *r, const IrHint **hints, const char *text) {
    Arena *arena = &r->module->arena;
    if (r->module->for_checking)
        *hints = COPY_ARRAY(arena, IrHint, (&(IrHint){arena_format(arena, "%s", text), *hints}), 1);
}

static void add_word_as_hint(Reader *r, Span word, Modifiers *into) {
    if (r->module->for_checking)
        add_hint(r, &into->param.hints, span_text(r, word));
}

static void warn_once(Reader *r, Span name, const char *reason) {
    if (table_add(&r->arena, &r->warned, hash_bytes(0, r->chars + name.start, name.length)))
        diag_warning(r->diags, name, "'%.*s' is ignored: %s", QUOTE(r, name), reason);
}

/* Returns the bits that the rule sets. */
static uint32_t apply_rule(Reader *r, const AttributeRule *rule, Span name) {
    const char *format = "'%.*s' is not supported: %s";
    if (rule->fate == FATE_REFUSED)
        refuse_because(r, name, format, QUOTE(r, name), rule->reason);
    if (rule->fate == FATE_NO_CODE)
        refuse_code(r, name, format, QUOTE(r, name), rule->reason);
    if (rule->fate == FATE_WARNED)
        warn_once(r, name, rule->reason);
    return rule->sets;
}

/* clang lists every feature that a function has. A list without SSE2 only adds to some default. */
static uint32_t read_features(Reader *r, Span string) {
    for (Span list = {string.start + 1, string.length - 2}; list.length;) {
        Span feature = take_item(r, &list);

        for (const AttributeRule *rule = attribute_rules; rule->names; rule++)
            if (rule->place == IN_FEATURES &&
                text_is_listed(rule->names, " ", r->chars + feature.start, feature.length))
                apply_rule(r, rule, feature);
    }

    if (span_contains(r, string, "+avx"))
        return span_contains(r, string, "+avx512") ? ATTR_HAS_AVX512 : 0;
    bool lacks_avx = span_contains(r, string, "+sse2") || span_contains(r, string, "-avx,") ||
                     span_contains(r, string, "-avx\"");
    return lacks_avx ? ATTR_LACKS_AVX : 0;
}

static bool is_switched_off(const Reader *r, Span value) {
    return text_is_listed("\"false\" \"none\" \"skip\" \"xray-never\"", " ", r->chars + value.start,
                          value.length);
}

static void read_attribute(Reader *r, const Node *node, Modifiers *into) {
    const AttributeRule *rule = &attribute_rules[node->word->value];
    Span value = node->argument ? node->argument->span : (Span){0};
    if (rule->fate == FATE_DROPPED) {
        if (!is_switched_off(r, value))
            add_word_as_hint(r, node->span, into);
        return;
    }

    if (!is_switched_off(r, value))
        into->param.attributes |= apply_rule(r, rule, node->span);
    if (value.length && span_starts_with(r, node->span, "\"target-features\""))
        into->param.attributes |= read_features(r, value);

    uint32_t length =
        MAX(node->span.length, value.length ? value.start + value.length - node->span.start : 0);
    into->passed_on =
        arena_format(&r->module->arena, "%s %.*s", into->passed_on ? into->passed_on : "",
                     (int)length, r->chars + node->span.start);
}

/* `weak` and the updates, such as `add`, mean something else or nothing in all other places. */
static bool read_atomic_word(const Word *word, Modifiers *into) {
    for (IrUpdate update = 0; into->op == IR_ATOMIC_UPDATE && update < UPDATE_COUNT; update++)
        if (strcmp(ir_update_info[update].spelling, word->spelling) == 0) {
            into->atomic.update = update;
            return into->has_update = true;
        }
    return into->atomic.is_weak =
               into->op == IR_COMPARE_EXCHANGE && strcmp(word->spelling, "weak") == 0;
}

static void read_word(Reader *r, const Node *node, Modifiers *into) {
    switch (node->word->role) {
    case WORD_INERT: add_word_as_hint(r, node->span, into); break;
    case WORD_RULE: read_attribute(r, node, into); break;
    case WORD_ATOMIC: into->is_atomic = true; break;
    case WORD_SYNCSCOPE:
        into->atomic.is_one_thread = span_contains(r, node->span, "\"singlethread\"");
        break;
    case WORD_ORDERING:
        *(into->atomic.ordering ? &into->atomic.on_failure : &into->atomic.ordering) =
            node->word->value;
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
        if (node->argument && node->argument->kind != NODE_STRING)
            into->param.pointee = read_type(r, node->argument);
        break;
    case WORD_MEMORY:
        add_word_as_hint(r, node->span, into);
        if (!span_contains(r, node->span, "write"))
            into->param.attributes |=
                span_contains(r, node->span, "read") ? ATTR_READONLY : ATTR_READNONE;
        break;
    case WORD_ADDRSPACE:
        if (number_in(r, node->span) >= FIRST_SEGMENT_SPACE)
            refuse(r, node->span);
        break;
    default:
        if (read_atomic_word(node->word, into))
            break;
        if (!into->global)
            FAIL_QUOTING(r, node->span, "cannot stand here");
        into->has_linkage |= node->word->role == WORD_LINKAGE;
        read_global_modifier(r, node, into->global);
    }
}

void read_modifiers(Reader *r, const Node *first, Modifiers *into) {
    EACH_NODE (node, first) {
        if (node->kind == NODE_WORD) {
            read_word(r, node, into);
        } else if (node->kind == NODE_INTEGER) {
            bool is_result = node->span.start < into->result_start;
            *(is_result ? &into->result_align : &into->param.align) = read_alignment(r, node->span);
        } else if (node->kind == NODE_ATTRIBUTE_GROUP) {
            /* As in LLVM, a group that is not defined is empty. */
            EACH_NODE (member, find_symbol(r, &r->attribute_groups, node->span)->node)
                if (member->kind == NODE_WORD)
                    read_word(r, member, into);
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
    IrParam returned = modifiers->param;
    returned.attributes &= ~(uint32_t)(ATTR_BYVAL | ATTR_SRET | ATTR_ELEMENTTYPE);
    returned.pointee = NULL;
    returned.align = modifiers->result_align;
    signature->passed_on = modifiers->passed_on;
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
        if (own.param.attributes & (ATTR_READNONE | ATTR_READONLY))
            add_hint(r, &own.param.hints,
                     own.param.attributes & ATTR_READNONE ? "readnone" : "readonly");
        signature->params[signature->param_count++] =
            fit_param(r, param->span, own.param, read_value_type(r, param->type));
    }
    signature->fixed_count = signature->param_count;
    return signature;
}

/* Vectors of up to 16 bytes, and with AVX those of 32, are passed alike under all features. */
static bool has_vector_above(const IrType *type, uint64_t bytes) {
    if (!ir_is_aggregate(type))
        return ir_is_vector(type) && MAX(type->store_size, type->lanes) > bytes;
    for (uint64_t i = 0; i < type->count; i++)
        if (has_vector_above(ir_member_type(type, i), bytes))
            return true;
    return false;
}

void check_vector_abi(Reader *r, Span span, const IrSignature *signature) {
    uint32_t features = r->body.at.fn->signature->attributes & (ATTR_LACKS_AVX | ATTR_HAS_AVX512);
    bool lacks_avx = features & ATTR_LACKS_AVX;
    for (uint32_t i = 0; features && i <= signature->param_count; i++) {
        const IrType *type = i ? signature->params[i - 1].type : signature->result.type;
        if (has_vector_above(type, lacks_avx ? 16 : 32))
            refuse_code(r, span,
                        "passing %s %s is not supported; make the IR with -march=x86-64-v3",
                        type_text(r, type), lacks_avx ? "without AVX" : "with AVX-512");
    }
}

/* Each flag is a node of three items: how it merges, its name and its value. */
void read_module_flags(Reader *r) {
    for (Span flags = metadata_items(r, r->module_flags); flags.length;) {
        Span flag = resolve_metadata(r, take_item(r, &flags));
        Span name = item_at(r, flag, 1), value = item_at(r, flag, 2);
        if (!span_starts_with(r, name, "!\"") || name.length < strlen("!\"x\""))
            continue;

        name = (Span){name.start + 1, name.length - 1};
        const char *text = span_text(r, name);
        const AttributeRule *rule = attribute_rules;
        while (rule->names && !(rule->place == ON_MODULE && strstr(rule->names, text)))
            rule++;
        if (!rule->names || rule->fate == FATE_DROPPED)
            continue;

        bool is_number = span_starts_with(r, value, "i");
        if (is_number || span_starts_with(r, value, "!\""))
            VEC_PUSH(&r->module->arena, r->module->flag_texts,
                     arena_string(&r->module->arena, r->chars + flag.start, flag.length));
        bool is_small_model = !strcmp(text, "\"Code Model\"") && metadata_number(r, value) == 1;
        if (!is_small_model && !(is_number && metadata_number(r, value) == 0))
            r->module->flags |= apply_rule(r, rule, name);
    }
}
