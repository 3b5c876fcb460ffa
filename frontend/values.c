/* Turns trees into values: names, literals, aggregates and constant expressions.
 *
 * A constant expression is built as instructions, which are then folded. What does not fold stays
 * in the function; an initializer, which is built in a scratch function, must fold entirely. */
#include "frontend/reader.h"
#include "ir/transform/evaluate.h"

uint64_t block_address(Reader *r, const IrGlobal *function, const char *label) {
    const char *name = arena_format(&r->nodes, "%u %s", function->id, label ? label : "");
    Symbol *symbol = symbol_named(r, &r->block_addresses, name, strlen(name));
    if (!symbol->number)
        symbol->number = r->block_addresses.symbols.count;
    return symbol->number;
}

/* The arithmetic on addresses that the linker can do. */
static IrValue *fold_address(Reader *r, const IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count - 1];
    bool is_word = !ir_is_vector(inst->type) && inst->type->bits == 64 && !ir_is_float(inst->type);
    if (inst->op == IR_TRUNC && x->op == IR_DISTANCE && inst->type->bits == 32)
        return ir_const_distance(r->module, inst->type, x->args[0], x->args[1]);
    if (inst->op == IR_SUB && x->op == IR_ADDRESS && y->op == IR_ADDRESS && r->in_initializer)
        return ir_const_distance(r->module, inst->type, x, y);
    if (inst->op == IR_ADD && y->op == IR_ADDRESS)
        SWAP(x, y);
    uint64_t offset = 0;
    if (inst->op == IR_GEP && y->op == IR_CONST)
        offset = y->bits * inst->element->size;
    else if ((inst->op == IR_ADD || inst->op == IR_SUB) && y->op == IR_CONST)
        offset = inst->op == IR_ADD ? y->bits : -y->bits;
    else if (inst->op != IR_PTRTOINT && inst->op != IR_INTTOPTR)
        return NULL;
    if (x->op != IR_ADDRESS || !is_word)
        return NULL;
    return ir_const_address(r->module, inst->type, x->global,
                            (int64_t)((uint64_t)x->offset + offset));
}

static IrValue *fold_number(Reader *r, const IrValue *inst) {
    IrNumber args[3] = {0}, result = {0};
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        if (inst->args[i]->op != IR_CONST)
            return NULL;
        args[i].bits = inst->args[i]->bits;
    }
    IrOperation operation = ir_operation_of(inst);
    if (ir_is_vector(inst->type) || ir_evaluate(&operation, args, &result) != FOLD_DONE)
        return NULL;
    return result.poison ? ir_poison(r->module, inst->type)
                         : ir_const(r->module, inst->type, result.bits);
}

static IrValue *read_expression(Reader *r, const Node *node) {
    IrBuilder *at = &r->body.at;
    if (ir_op_is(node->word->value, OP_READS | OP_WRITES))
        fail(r, node->span, "a constant expression cannot touch memory");
    uint32_t first_id = at->fn->value_count;
    IrValue *result = read_operation(r, node), *first = result;
    if (result->id < first_id)
        return result;
    while (first->prev && first->prev->id >= first_id)
        first = first->prev;
    for (IrValue *inst = first, *next = NULL; inst != at->before; inst = next) {
        next = inst->next;
        ir_resolve_args(inst);
        IrValue *folded = fold_address(r, inst);
        if (!folded)
            folded = fold_number(r, inst);
        if (folded)
            ir_replace(inst, folded);
    }
    return ir_resolve(result);
}

static IrValue *read_global_address(Reader *r, Span name) {
    const IrType *ptr = ir_ptr_type(r->module);
    IrGlobal *global = use_global(r, name);
    IrValue *address = ir_const_address(r->module, ptr, global, 0);
    /* Before LLVM 16, a thread-local's name stood for its address in the running thread. */
    return global->tls && !r->in_alias ? ir_unary(&r->body.at, IR_THREAD_ADDRESS, address)
                                       : address;
}

static IrValue *read_member(Reader *r, const Node *node, const IrType *expected) {
    const IrType *type = read_type(r, node->type);
    if (type != expected)
        fail(r, node->type->span, "this element has type %s, expected %s", type_text(r, type),
             type_text(r, expected));
    if (node->kind == NODE_LOCAL)
        FAIL_QUOTING(r, node->span, "is no constant; put it in with insertelement or insertvalue");
    return read_value(r, node, type);
}

static IrValue *read_elements(Reader *r, const Node *node, const IrType *type) {
    uint64_t count = ir_is_vector(type) ? type->lanes : type->count;
    if (node->count != count)
        fail(r, node->span, "the number of elements is %u, but %s has %llu", node->count,
             type_text(r, type), (unsigned long long)count);
    IrValue **elements = NEW_ARRAY(&r->nodes, IrValue *, count),
            **known = NEW_ARRAY(&r->nodes, IrValue *, count);
    uint32_t i = 0;
    EACH_NODE (child, node->children) {
        IrValue *element = elements[i] =
            read_member(r, child, ir_is_vector(type) ? type->lane : ir_member_type(type, i));
        known[i++] = ir_is_constant(element) ? element : ir_poison(r->module, element->type);
    }
    IrValue *whole = ir_const_elements(r->module, type, known);
    for (i = 0; i < count; i++) {
        if (elements[i] == known[i])
            continue;
        whole = ir_is_vector(type) ? ir_insert_lane(&r->body.at, whole, elements[i], i)
                                   : ir_insert_member(&r->body.at, whole, elements[i], i);
    }
    return whole;
}

static IrValue *read_string(Reader *r, Span span, const IrType *type) {
    size_t length = 0;
    const char *bytes = decode_text(r, &r->nodes, span, &length);
    if (length != type->count)
        fail(r, span, "this string has %zu bytes, but the type is %s", length, type_text(r, type));
    return ir_const_string(r->module, type, bytes);
}

static IrValue *read_literal(Reader *r, const Word *word, const IrType *type) {
    if (word->role == WORD_BOOLEAN)
        return type == ir_int_type(r->module, 1) ? ir_const(r->module, type, word->value) : NULL;
    if (word->value == IR_UNDEF)
        return ir_undef(r->module, type);
    if (word->value == IR_POISON)
        return ir_poison(r->module, type);
    return word->value == IR_ZEROS || type->kind == TYPE_PTR ? ir_const_zero(r->module, type)
                                                             : NULL;
}

/* Returns NULL if this kind of constant never has the type. */
static IrValue *read_constant(Reader *r, const Node *node, const IrType *type) {
    switch (node->kind) {
    case NODE_INTEGER:
        if (type->kind == TYPE_INT)
            return read_integer(r, node->span, type);
        return type->kind == TYPE_FLOAT ? read_float(r, node->span, type) : NULL;
    case NODE_FLOAT:
        if (type->kind == TYPE_FLOAT)
            return read_float(r, node->span, type);
        return r->in_initializer ? read_foreign_float(r, node->span, type) : NULL;
    case NODE_WORD: return read_literal(r, node->word, type);
    case NODE_GLOBAL: return read_global_address(r, node->span);
    case NODE_STRING:
        if (type->kind != TYPE_ARRAY || type->members[0] != ir_int_type(r->module, 8))
            return NULL;
        return read_string(r, node->span, type);
    case NODE_SPLAT:
        if (!ir_is_vector(type))
            return NULL;
        return ir_splat(&r->body.at, read_member(r, node->children, type->lane), type->lanes);
    case NODE_BLOCK_ADDRESS: {
        const char *label = find_symbol(r, &r->labels_taken, node->children->span)->name;
        return ir_const(r->module, ir_ptr_type(r->module),
                        block_address(r, use_global(r, node->argument->span), label));
    }
    case NODE_OPERATION: return read_expression(r, node);
    case NODE_VECTOR: return ir_is_vector(type) ? read_elements(r, node, type) : NULL;
    case NODE_ARRAY: return type->kind == TYPE_ARRAY ? read_elements(r, node, type) : NULL;
    default: return type->kind == TYPE_STRUCT ? read_elements(r, node, type) : NULL;
    }
}

IrValue *read_value(Reader *r, const Node *node, const IrType *type) {
    if (node->kind == NODE_LOCAL) {
        if (r->in_initializer || r->depth)
            FAIL_QUOTING(r, node->span, "is no constant");
        return use_local(r, node->span, type);
    }
    if (node->children)
        descend(r, node->span);
    IrValue *value = read_constant(r, node, type);
    if (node->children)
        ascend(r);
    if (!value && ir_is_vector(type) && (node->kind == NODE_INTEGER || node->kind == NODE_FLOAT))
        FAIL_QUOTING(r, node->span, "is no constant of type %s; write 'splat (%s %.*s)'",
                     type_text(r, type), type_text(r, type->lane), QUOTE(r, node->span));
    if (!value)
        FAIL_QUOTING(r, node->span, "is no constant of type %s", type_text(r, type));
    if (value->type != type)
        FAIL_QUOTING(r, node->span, "has type %s, expected %s", type_text(r, value->type),
                     type_text(r, type));
    if (r->in_initializer && !ir_is_constant(value))
        fail(r, node->span, "the linker cannot compute this constant");
    return value;
}

IrValue *read_operand(Reader *r, const Node *node) {
    return read_value(r, node, read_value_type(r, node->type));
}
