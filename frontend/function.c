/* Builds a function's body statement by statement: its blocks, its names and its edges.
 *
 * A value that is used before its definition gets a stand-in, which the definition replaces. */
#include <stdlib.h>

#include "frontend/reader.h"
#include "ir/verify.h"

enum { NODES_KEPT = 32 << 10 }; /* The bytes of old trees that may pile up before they are freed. */

enum { BYTES_PER_NAME = 64 }; /* A body seldom has fewer names than its length over this. */

static void expect_type(Reader *r, const Symbol *symbol, Span use, const IrType *expected) {
    const IrType *has = symbol->value->type;
    if (has == expected)
        return;
    diag_error(r->diags, use, "'%.*s' has type %s, expected %s", QUOTE(r, use), type_text(r, has),
               type_text(r, expected));
    diag_note(r->diags, symbol->span, "'%%%s' is defined here", symbol->name);
    give_up(r);
}

IrValue *use_local(Reader *r, Span name, const IrType *type) {
    Symbol *symbol = find_symbol(r, &r->body.locals, name);
    if (symbol->failed)
        return ir_poison(r->module, type);
    if (symbol->block)
        FAIL_QUOTING(r, name, "is a label, not a value");
    if (!symbol->value) {
        symbol->value = ir_new_inst(r->body.at.fn, IR_PARAM, type, NULL, 0);
        symbol->value->span = name;
        r->body.has_stand_ins = true;
    }
    if (symbol->value->type != type && symbol->value->op == IR_PARAM && !symbol->defined)
        FAIL_QUOTING(r, name, "is used as %s here, and as %s before", type_text(r, type),
                     type_text(r, symbol->value->type));
    expect_type(r, symbol, name, type);
    return symbol->value;
}

static IrBlock *block_of(Reader *r, Symbol *symbol) {
    if (!symbol->block) {
        symbol->block = NEW(&r->body.at.fn->arena, IrBlock);
        symbol->block->name = symbol->name;
    }
    return symbol->block;
}

IrBlock *use_block(Reader *r, const Node *label) {
    Symbol *symbol = find_symbol(r, &r->body.locals, label->span);
    if (symbol->value)
        FAIL_QUOTING(r, label->span, "is a value, not a label");
    return block_of(r, symbol);
}

/* With an empty `name`, it takes the next number. Returns NULL if the name is taken. */
static Symbol *define_local(Reader *r, Span name, Span place) {
    Body *body = &r->body;
    const char *number =
        name.length ? NULL : arena_format(&r->nodes, "%llu", (unsigned long long)body->next_number);
    Symbol *symbol = number ? symbol_named(r, &body->locals, number, strlen(number))
                            : find_symbol(r, &body->locals, name);
    if (symbol->name[0] >= '0' && symbol->name[0] <= '9') {
        char *end = NULL;
        uint64_t value = strtoull(symbol->name, &end, 10);
        body->next_number = *end ? body->next_number : MAX(body->next_number, value + 1);
    }
    if (symbol->defined) {
        report_redefinition(r, symbol, place);
        return NULL;
    }
    symbol->span = place;
    symbol->defined = true;
    return symbol;
}

void end_block(Reader *r, Span next) {
    IrBlock *block = r->body.at.block;
    if (block && !r->body.block_is_damaged)
        diag_error(r->diags, next,
                   "the block '%%%s' must end with a terminator, such as 'br' or 'ret'",
                   block->name);
    if (!r->body.at.fn->blocks.count && !r->body.block_is_damaged)
        diag_error(r->diags, next, "a function needs at least one block");
    r->body.at.block = NULL;
    r->body.block_is_damaged = false;
}

void start_block(Reader *r, Span name, Span place) {
    IrFunction *fn = r->body.at.fn;
    if (r->body.at.block)
        end_block(r, place);
    Symbol *symbol = define_local(r, name, place);
    if (symbol && symbol->value)
        diag_error(r->diags, symbol->value->span, "'%%%s' is a label, not a value", symbol->name);
    IrBlock *block = block_of(r, symbol ? symbol : &(Symbol){.name = "?"});
    block->span = place;
    block->id = fn->blocks.count;
    VEC_PUSH(&fn->arena, fn->blocks, block);
    r->body.at.block = block;
    r->body.block_is_damaged = false;
}

void name_result(Reader *r, Span name) {
    if (!r->body.at.block)
        start_block(r, (Span){0}, name);
    r->body.result = name;
}

static void bind(Reader *r, Symbol *symbol, IrValue *value) {
    IrValue *stand_in = symbol->value;
    symbol->value = value;
    if (symbol->block)
        fail(r, symbol->span, "'%%%s' is a value here, but is used as a label", symbol->name);
    if (!stand_in)
        return;
    expect_type(r, symbol, stand_in->span, stand_in->type);
    if (ir_resolve(value) == stand_in)
        fail(r, symbol->span, "'%%%s' is defined as itself", symbol->name);
    stand_in->replacement = value;
}

static void build_statement(Reader *r, void *operation) {
    Body *body = &r->body;
    uint32_t first_id = body->at.fn->value_count;
    IrValue *value = read_operation(r, operation);
    if (!value || value->type->kind == TYPE_VOID) {
        if (body->result.length)
            fail(r, body->result, "this instruction has no result to name '%.*s'",
                 QUOTE(r, body->result));
        return;
    }
    Symbol *symbol =
        define_local(r, body->result, body->result.length ? body->result : body->at.span);
    if (!symbol)
        return;
    if (value->id >= first_id && value->block)
        value->name = symbol->name;
    bind(r, symbol, value);
}

void abandon_statement(Reader *r) {
    Body *body = &r->body;
    Symbol *symbol = body->result.length ? find_symbol(r, &body->locals, body->result) : NULL;
    if (symbol)
        symbol->failed = true;
    body->result = (Span){0};
    body->at.before = NULL;
    body->block_is_damaged = true;
}

void add_statement(Reader *r, Span span, Node *operation) {
    Body *body = &r->body;
    if (!body->at.block)
        start_block(r, (Span){0}, span);
    IrBlock *block = body->at.block;
    body->at.span = span;
    read_location(r, operation->modifiers, span);
    if (!attempt(r, build_statement, operation))
        abandon_statement(r);
    body->result = (Span){0};
    body->at.block = ir_op_is(operation->word->value, OP_TERMINATOR) ? NULL : block;
    if (r->nodes.total > NODES_KEPT)
        arena_free(&r->nodes);
}

/* Puts a phi's operands in the order of its block's predecessors. `slots` is by block id. */
static void close_phi(Reader *r, OpenPhi open, IrValue **slots) {
    IrValue *phi = open.phi;
    const IrBlock *block = phi->block;
    uint32_t errors = r->diags->error_count;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        IrValue **slot = &slots[open.from[i]->id];
        /* What a constant expression leaves as instructions is built anew for each mention. */
        bool rebuilt = *slot && !ir_is_constant(*slot) && (*slot)->span.start == phi->span.start &&
                       *slot != phi;
        if (*slot && *slot != phi->args[i] && !rebuilt)
            diag_error(r->diags, phi->span, "this phi has two different values for '%%%s'",
                       open.from[i]->name);
        *slot = phi->args[i];
    }
    uint32_t given = phi->arg_count;
    if (given < block->preds.count)
        phi->args = NEW_ARRAY(&r->body.at.fn->arena, IrValue *, block->preds.count);
    phi->arg_count = block->preds.count;
    VEC_EACH (pred, block->preds) {
        phi->args[pred_index] = slots[pred->id];
        if (!slots[pred->id] && r->diags->error_count == errors) {
            diag_error(r->diags, phi->span, "this phi has no value for the predecessor '%%%s'",
                       pred->name);
            diag_note(r->diags, pred->last->span, "'%%%s' branches to '%%%s' here", pred->name,
                      block->name);
        }
        slots[pred->id] = NULL;
    }
    for (uint32_t i = 0; i < given; i++) {
        if (slots[open.from[i]->id] && r->diags->error_count == errors)
            diag_error(r->diags, phi->span,
                       "this phi names '%%%s', which does not branch to '%%%s'", open.from[i]->name,
                       block->name);
        slots[open.from[i]->id] = NULL;
    }
}

static void link_blocks(Reader *r, IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        VEC_EACH (succ, block->succs)
            if (!succ->preds.count || VEC_LAST(succ->preds) != block)
                VEC_PUSH(&fn->arena, succ->preds, block);
    IrValue **slots = NEW_ARRAY(&r->body.arena, IrValue *, fn->blocks.count);
    VEC_EACH (open, r->body.phis)
        close_phi(r, open, slots);
}

void read_body(Reader *r, IrFunction *fn, const Node *definition) {
    Body *body = &r->body;
    uint32_t errors = r->diags->error_count, failures = r->failure_count;
    *body = (Body){.at.fn = fn};
    const Node *param = definition->children;
    for (uint32_t i = 0; i < fn->signature->param_count; i++, param = param->next) {
        Symbol *symbol =
            define_local(r, param->kind == NODE_LOCAL ? param->span : (Span){0}, param->span);
        fn->params[i]->span = param->span;
        if (symbol) {
            symbol->value = fn->params[i];
            symbol->value->name = symbol->name;
        }
    }
    table_reserve(&body->arena, &body->locals.table, definition->span.length / BYTES_PER_NAME);
    check_vector_abi(r, fn->global->span, fn->signature);
    parse_text(r, definition->span, true);
    read_variables(r);
    VEC_EACH (symbol, body->locals.symbols)
        if (!symbol->defined && (symbol->value || symbol->block))
            report_undefined(r, &body->locals, symbol, symbol->span,
                             symbol->block ? "label" : "value");
    if (r->diags->error_count == errors && r->failure_count == failures) {
        if (body->has_stand_ins)
            ir_apply_replacements(fn);
        link_blocks(r, fn);
        classify_accesses(r);
        if (r->diags->error_count == errors)
            ir_verify_flow(fn, r->diags);
    }
    arena_free(&body->arena);
    *body = (Body){0};
}
