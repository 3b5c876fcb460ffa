/* Turns trees into types, and keeps types within the limits. */
#include "frontend/reader.h"

static void build_named_type(Reader *r, void *subject) {
    Symbol *symbol = subject;
    bool is_alias = symbol->node->kind == NODE_LOCAL;
    if (is_alias)
        descend(r, symbol->span);
    Span outer = r->foreign;
    r->foreign = (Span){0};
    symbol->type = read_type(r, symbol->node);
    symbol->foreign = r->foreign;
    r->foreign = symbol->foreign.length ? symbol->foreign : outer;
    if (is_alias)
        ascend(r);
    if (symbol->node->kind == NODE_STRUCT || symbol->node->kind == NODE_PACKED_STRUCT)
        ir_name_struct(r->module, symbol->type, symbol->name);
}

static const IrType *read_named_type(Reader *r, Span name) {
    Symbol *symbol = find_symbol(r, &r->types, name);
    if (symbol->foreign.length)
        r->foreign = symbol->foreign;
    if (symbol->type)
        return symbol->type;
    if (!symbol->defined) {
        if (r->body.at.fn && find_symbol(r, &r->body.locals, name)->defined)
            fail(r, name, "expected a type before the value '%.*s'", QUOTE(r, name));
        report_undefined(r, &r->types, symbol, name, "type");
    }
    if (symbol->failed)
        give_up(r);
    if (!symbol->node)
        fail(r, name, "the type '%.*s' is opaque, so it has no size", QUOTE(r, name));
    if (symbol->busy)
        fail(r, name, "the type '%.*s' contains itself", QUOTE(r, name));
    symbol->busy = true;
    symbol->failed = !attempt(r, build_named_type, symbol);
    if (symbol->failed)
        give_up(r);
    return symbol->type;
}

static const IrType *read_vector_type(Reader *r, const Node *node) {
    if (node->argument->kind != NODE_INTEGER)
        refuse(r, node->argument->span);
    uint64_t lanes = number_in(r, node->argument->span);
    if (!lanes)
        fail(r, node->span, "a vector needs at least one lane");
    check_limit(r, node->span, lanes, LIMIT_LANES, "lanes in a vector");
    descend(r, node->span);
    const IrType *lane = read_type(r, node->children);
    ascend(r);
    if (ir_is_vector(lane) || ir_is_aggregate(lane))
        fail(r, node->children->span, "a lane must be an integer, a float or a pointer, not %s",
             type_text(r, lane));
    return ir_vector_type(r->module, lane, (uint32_t)lanes);
}

static const IrType *read_aggregate_type(Reader *r, const Node *node) {
    uint64_t count = node->argument ? number_in(r, node->argument->span) : 1, size = 0;
    const IrType **members = NEW_ARRAY(&r->nodes, const IrType *, node->count), **next = members;
    descend(r, node->span);
    EACH_NODE (member, node->children) {
        *next = read_type(r, member);
        size += (*next++)->size;
        check_limit(r, node->span, size, LIMIT_OBJECT_SIZE, "bytes in an object");
    }
    ascend(r);
    if (count > LIMIT_OBJECT_SIZE / MAX(size, 1))
        check_limit(r, node->span, UINT64_MAX, LIMIT_OBJECT_SIZE, "bytes in an object");
    const IrType *type =
        node->kind == NODE_ARRAY
            ? ir_array_type(r->module, members[0], count)
            : ir_struct_type(r->module, members, node->count, node->kind == NODE_PACKED_STRUCT);
    check_limit(r, node->span, type->depth, LIMIT_NESTING, "levels of nesting");
    return type;
}

/* One of ours with the same size and alignment stands in for it. read_value_type refuses it. */
static const IrType *read_foreign_type(Reader *r, const Node *node) {
    r->foreign = node->span;
    if (node->word->value <= 64)
        return ir_int_type(r->module, node->word->value);
    return ir_int_vector(r->module, 64, node->word->value / 64);
}

const IrType *read_type(Reader *r, const Node *node) {
    switch (node->kind) {
    case NODE_VOID: return ir_void_type(r->module);
    case NODE_INT_TYPE: {
        uint64_t bits = number_in(r, node->span);
        if (!bits)
            fail(r, node->span, "an integer needs at least one bit");
        check_limit(r, node->span, bits, LIMIT_INT_BITS, "bits in an integer");
        return ir_int_type(r->module, (uint32_t)bits);
    }
    case NODE_WORD:
        if (node->word->role == WORD_REFUSED)
            refuse(r, node->span);
        if (node->word->role == WORD_FOREIGN_TYPE)
            return read_foreign_type(r, node);
        return node->word->value ? ir_float_type(r->module, node->word->value)
                                 : ir_ptr_type(r->module);
    case NODE_POINTER_TYPE:
        read_modifiers(r, node->modifiers, &(Modifiers){0});
        return ir_ptr_type(r->module);
    case NODE_LOCAL: return read_named_type(r, node->span);
    case NODE_VECTOR: return read_vector_type(r, node);
    case NODE_FUNCTION_TYPE:
        fail(r, node->span, "a function type cannot stand here; a pointer to a function is 'ptr'");
    default: return read_aggregate_type(r, node);
    }
}

/* Counts down, and stops at 0: the tree of a type can be exponential in its text. */
static void count_parts(const IrType *type, uint64_t *left) {
    for (uint64_t i = 0; i < type->count && *left; i++) {
        --*left;
        count_parts(ir_member_type(type, i), left);
    }
}

const IrType *read_value_type(Reader *r, const Node *node) {
    r->foreign = (Span){0};
    const IrType *type = read_type(r, node);
    if (r->foreign.length)
        refuse(r, r->foreign);

    uint64_t left = LIMIT_VALUE_PARTS + 1;
    count_parts(type, &left);
    check_limit(r, node->span, LIMIT_VALUE_PARTS + 1 - left, LIMIT_VALUE_PARTS,
                "members in a value");
    return type;
}

void reserve_stack(Reader *r, Span span, const IrType *type, uint64_t count) {
    uint64_t size = 0, too_much = LIMIT_STACK_SIZE + 1;
    if (__builtin_mul_overflow(type->size, count, &size))
        size = too_much;
    size = r->body.stack_size + MIN(size, too_much);
    check_limit(r, span, size, LIMIT_STACK_SIZE, "bytes in a function's stack slots");
    r->body.stack_size = size;
}
