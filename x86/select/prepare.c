/* Changes to the shape of the IR that let selection make better branches. */
#include "ir/transform/edges.h"
#include "x86/select/scalar.h"

enum { MAX_PHI_DEPTH = 3 };

/* A conditional move waits for its condition; a branch that is predicted well does not. */
static bool is_predictable_select(const IrValue *inst) {
    return inst->op == IR_SELECT && inst->flags & (FLAG_RARELY_TRUE | FLAG_RARELY_FALSE) &&
           !ir_is_vector(inst->type) && inst->type->bits > 1 && !ir_is_constant(inst->args[0]);
}

/* Both ways lead to a phi, the true one through a block of its own, which is returned. */
static IrBlock *turn_into_branch(IrFunction *fn, IrValue *select) {
    IrBuilder b = ir_builder_before(fn, select);
    IrBlock *head = b.block, *tail = ir_cut_block(&b), *side = ir_new_block(fn, "chosen");
    side->fallback = head->fallback;
    ir_branch(&b, select->args[0], side, tail);
    head->unlikely = select->flags & FLAG_RARELY_TRUE ? 1 : 2;
    b.block = side;
    ir_jump(&b, tail);

    b.block = tail;
    IrValue *phi = ir_phi(&b, select->type);
    phi->args[ir_pred_index(tail, side)] = select->args[1];
    phi->args[ir_pred_index(tail, head)] = select->args[2];
    ir_replace(select, phi);
    return side;
}

static bool calls_square_root(const IrFunction *fn, const IrValue *inst) {
    if (inst->op != IR_CALL || inst->arg_count != 2 || inst->args[0]->op != IR_ADDRESS ||
        !ir_is_float(inst->type) || ir_is_vector(inst->type) || inst->args[1]->type != inst->type)
        return false;
    const IrGlobal *callee = inst->args[0]->global;
    return !callee->body && !(inst->flags & FLAG_MUSTTAIL) &&
           !((inst->signature->attributes | fn->signature->attributes) & ATTR_NO_BUILTIN) &&
           strcmp(callee->name, inst->type->bits == 32 ? "sqrtf" : "sqrt") == 0;
}

/* The library is needed only to set errno for a negative number. */
static void inline_square_root(IrFunction *fn, IrValue *call) {
    IrBuilder b = ir_builder_before(fn, call);
    IrValue *x = call->args[1], *root = ir_unary(&b, IR_SQRT, x);
    IrValue *fails = ir_compare(&b, FCMP_OLT, x, ir_const_zero(fn->module, x->type));
    IrValue *rare_call = ir_copy_inst(fn, call), *select = ir_select(&b, fails, rare_call, root);
    select->flags = FLAG_RARELY_TRUE;

    IrBlock *side = turn_into_branch(fn, select);
    ir_insert(side, side->last, rare_call);
    ir_replace(call, ir_resolve(select));
}

/* Whether `address` is that of an entry of one global on each way here. The first entry that is met
 * says which. A phi is followed only from the block after it, so each is visited once. */
static bool is_entry(const IrValue *address, const IrValue **first, int depth) {
    if (address->op == IR_GEP) {
        *first = *first ? *first : address;
        return address->args[0]->op == IR_ADDRESS && address->args[0] == (*first)->args[0] &&
               address->element->size == (*first)->element->size;
    }
    if (address->op != IR_PHI || depth == MAX_PHI_DEPTH)
        return false;

    VEC_EACH (pred, address->block->preds) {
        const IrValue *way = address->args[pred_index];
        bool is_far = way->op == IR_PHI && (way->block != pred || pred->succs.count > 1);
        if (is_far || !is_entry(way, first, depth + 1))
            return false;
    }
    return true;
}

static IrValue *build_index(IrFunction *fn, IrValue *entry) {
    if (entry->op == IR_GEP)
        return entry->args[1];
    IrBuilder b = ir_builder_before(fn, entry);
    IrValue *index = ir_phi(&b, ir_int_type(fn->module, 64));
    for (uint32_t i = 0; i < entry->arg_count; i++)
        index->args[i] = build_index(fn, entry->args[i]);
    return index;
}

/* If each way to a jump brings the address of an entry of one table, lets it bring the index. */
static void merge_entries(IrFunction *fn, IrValue *load) {
    const IrValue *first = NULL;
    if (load->args[0]->op != IR_PHI || !is_entry(load->args[0], &first, 0) || !first)
        return;

    IrValue *args[] = {first->args[0], build_index(fn, load->args[0])};
    IrBuilder b = ir_builder_before(fn, load);
    load->args[0] = ir_build(&b, IR_GEP, first->type, args, 2);
    load->args[0]->element = first->element;
}

IrValue *x86_loaded_label(const IrValue *terminator) {
    if (terminator->op != IR_SWITCH ||
        terminator->block->succs.items[0]->first->op != IR_UNREACHABLE)
        return NULL;
    IrValue *value = terminator->args[0];
    if (value->op == IR_PTRTOINT && value->type->bits == 64)
        value = value->args[0];
    bool is_plain_load = value->op == IR_LOAD && !ir_has_effect(value);
    return is_plain_load && value->type->bits == 64 ? value : NULL;
}

void x86_prepare_branches(IrFunction *fn) {
    bool has_split = false;
    for (uint32_t id = fn->blocks.count; id--;) {
        IrBlock *block = fn->blocks.items[id];
        if (x86_loaded_label(block->last))
            merge_entries(fn, x86_loaded_label(block->last));

        /* Backwards, so that each split moves only what no earlier one has moved. */
        for (IrValue *inst = block->last, *prev; inst; inst = prev) {
            prev = inst->prev;
            if (is_predictable_select(inst)) {
                turn_into_branch(fn, inst);
                has_split = true;
            } else if (calls_square_root(fn, inst)) {
                inline_square_root(fn, inst);
                has_split = true;
            }
        }
    }
    if (has_split)
        ir_apply_replacements(fn);
}
