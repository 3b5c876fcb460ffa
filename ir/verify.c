/* Checks that IR keeps its rules. The messages are for users too: the front end relies on them. */
#include "ir/verify.h"

#include "ir/analysis/cfg.h"
#include "ir/print.h"

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    const IrValue *inst;
    const char *spelling;
    Arena scratch;
} Verifier;

PRINTF_LIKE(2) static bool complain(Verifier *v, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(v->diags, v->inst ? v->inst->span : (Span){0}, format, arguments);
    va_end(arguments);
    return false;
}

static const char *name_of(Verifier *v, const IrType *type) {
    return ir_type_name(&v->scratch, type);
}

static bool expect_result(Verifier *v, const IrType *type) {
    return v->inst->type == type || complain(v, "'%s' gives %s here, not %s", v->spelling,
                                             name_of(v, type), name_of(v, v->inst->type));
}

static bool reject_operand(Verifier *v, uint32_t n, const char *expected) {
    const IrValue *arg = v->inst->args[n];
    const char *name = arg->name ? arena_format(&v->scratch, " ('%%%s')", arg->name) : "";
    return complain(v, "operand %u of '%s'%s has type %s, expected %s", n + 1, v->spelling, name,
                    name_of(v, arg->type), expected);
}

static bool expect_operand(Verifier *v, uint32_t n, const IrType *type) {
    return v->inst->args[n]->type == type || reject_operand(v, n, name_of(v, type));
}

static bool expect_count(Verifier *v, uint32_t count) {
    return v->inst->arg_count == count || complain(v, "'%s' takes %u operands, but is given %u",
                                                   v->spelling, count, v->inst->arg_count);
}

/* The type that a letter of a signature stands for. `found` is what the instruction has there. */
static const IrType *type_for(IrModule *module, char letter, const IrType *t, const IrType *found) {
    switch (letter) {
    case '*': return found;
    case 'T': return t;
    case 'E': return t->lane;
    case 'M': return ir_with_int_bits(module, t, 1);
    case 'P': return ir_with_lane(module, t, ir_ptr_type(module));
    case 'U': return ir_with_lane(module, t, found->bits ? found->lane : t->lane);
    case 'O':
        return ir_struct_type(module, (const IrType *[]){t, ir_with_int_bits(module, t, 1)}, 2,
                              false);
    case 'n': return found->kind == TYPE_INT ? found : ir_int_type(module, 64);
    case 'b': return ir_int_type(module, 8);
    case 'w': return ir_int_type(module, 32);
    case 'p': return ir_ptr_type(module);
    default: return ir_void_type(module);
    }
}

static bool check_domain(Verifier *v, const IrType *t, uint32_t properties) {
    if ((properties & OP_INT) && !ir_is_int(t)) {
        static const char *const twins[IR_OP_COUNT] = {
            [IR_ADD] = "add",  [IR_SUB] = "sub",  [IR_MUL] = "mul", [IR_UDIV] = "div",
            [IR_SDIV] = "div", [IR_UREM] = "rem", [IR_SREM] = "rem"};
        const char *twin = ir_is_float(t) ? twins[v->inst->op] : NULL;
        return complain(v, "'%s' needs integers, not %s%s", v->spelling, name_of(v, t),
                        twin ? arena_format(&v->scratch, "; did you mean 'f%s'?", twin) : "");
    }
    if ((properties & OP_FLOAT) && !ir_is_float(t))
        return complain(v, "'%s' needs floats, not %s", v->spelling, name_of(v, t));
    return true;
}

static bool check_signature(Verifier *v, const IrOpInfo *row) {
    const IrValue *inst = v->inst;
    const char *letters = row->signature + 2, *first = strchr(letters, 'T');
    if (!expect_count(v, (uint32_t)strlen(letters)))
        return false;
    const IrType *t = first ? inst->args[first - letters]->type : inst->type;
    if (!check_domain(v, t, row->properties))
        return false;
    if (strpbrk(row->signature, "EP") && !ir_is_vector(t))
        return complain(v, "'%s' needs a vector, not %s", v->spelling, name_of(v, t));
    if (strpbrk(row->signature, "MU") && !t->bits)
        return complain(v, "'%s' cannot take %s", v->spelling, name_of(v, t));
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!expect_operand(v, i, type_for(v->module, letters[i], t, inst->args[i]->type)))
            return false;
    return expect_result(v, type_for(v->module, row->signature[0], t, inst->type));
}

/* What a conversion asks beyond its signature, or NULL if that holds. */
static const char *broken_conversion(IrOp op, const IrType *from, const IrType *to) {
    switch (op) {
    case IR_TRUNC: return ir_is_int(to) && to->bits < from->bits ? NULL : "a narrower integer";
    case IR_ZEXT:
    case IR_SEXT: return ir_is_int(to) && to->bits > from->bits ? NULL : "a wider integer";
    case IR_FPTRUNC: return ir_is_float(to) && to->bits < from->bits ? NULL : "a narrower float";
    case IR_FPEXT: return ir_is_float(to) && to->bits > from->bits ? NULL : "a wider float";
    case IR_FPTOUI:
    case IR_FPTOSI: return ir_is_int(to) ? NULL : "an integer";
    case IR_LRINT:
    case IR_LROUND:
        return ir_is_int(to) && (to->bits == 32 || to->bits == 64) ? NULL : "i32 or i64";
    case IR_UITOFP:
    case IR_SITOFP: return ir_is_float(to) ? NULL : "a float";
    case IR_PTRTOINT: return ir_is_ptr(from) && ir_is_int(to) ? NULL : "an integer, from a pointer";
    case IR_INTTOPTR: return ir_is_ptr(to) ? NULL : "a pointer";
    case IR_BITCAST:
        if (ir_is_ptr(from) != ir_is_ptr(to))
            return "a pointer only from a pointer; see ptrtoint and inttoptr";
        return from->bits && from->bits * from->lanes == to->bits * to->lanes
                   ? NULL
                   : "a scalar or a vector of as many bits";
    default: return NULL;
    }
}

static bool check_cases(Verifier *v) {
    const IrValue *inst = v->inst;
    if (!inst->arg_count || inst->args[0]->type->kind != TYPE_INT)
        return complain(v, "'switch' needs an integer");
    Table seen = {0};
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        if (!expect_operand(v, i, inst->args[0]->type))
            return false;
        bool is_new = table_add(&v->scratch, &seen, (uintptr_t)inst->args[i]);
        if (inst->args[i]->op != IR_CONST || !is_new)
            return complain(v, "case %u of this switch %s", i,
                            is_new ? "is no constant" : "repeats an earlier one");
    }
    return true;
}

static bool check_call(Verifier *v) {
    const IrSignature *signature = v->inst->signature;
    bool ok =
        expect_count(v, signature->param_count + 1) && expect_operand(v, 0, ir_ptr_type(v->module));
    for (uint32_t i = 0; ok && i < signature->param_count; i++)
        ok = expect_operand(v, i + 1, signature->params[i].type);
    return ok && expect_result(v, signature->result.type);
}

static bool check_shuffle(Verifier *v) {
    const IrValue *inst = v->inst;
    const IrType *source = inst->args[0]->type;
    if (!ir_is_vector(source))
        return reject_operand(v, 0, "a vector");
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        if (inst->mask[i] < MASK_ZERO || inst->mask[i] >= (int32_t)(2 * source->lanes))
            return complain(v, "the index %d is out of range", inst->mask[i]);
    return expect_operand(v, 1, source) &&
           expect_result(v, ir_vector_type(v->module, source->lane, inst->type->lanes));
}

static bool check_member(Verifier *v) {
    const IrValue *inst = v->inst;
    const IrType *whole = inst->args[0]->type;
    if (!ir_is_aggregate(whole) || inst->index >= whole->count)
        return complain(v, "%s has no member %u", name_of(v, whole), inst->index);
    const IrType *member = ir_member_type(whole, inst->index);
    return inst->op == IR_EXTRACT_VALUE ? expect_result(v, member)
                                        : expect_operand(v, 1, member) && expect_result(v, whole);
}

static bool check_own_rules(Verifier *v, const IrFunction *fn) {
    const IrValue *inst = v->inst;
    const IrType *type = inst->type,
                 *first = inst->arg_count ? inst->args[0]->type : ir_void_type(v->module);
    switch (inst->op) {
    case IR_ICMP:
        return !ir_is_float(first) ||
               complain(v, "'icmp' cannot compare %s; did you mean 'fcmp'?", name_of(v, first));
    case IR_SELECT:
        return expect_count(v, 3) && expect_operand(v, 1, type) && expect_operand(v, 2, type) &&
               (first == ir_int_type(v->module, 1) ||
                expect_operand(v, 0, ir_with_int_bits(v->module, type, 1)));
    case IR_GEP:
        return expect_count(v, 2) && (ir_is_ptr(first) || reject_operand(v, 0, "ptr")) &&
               expect_operand(v, 1, ir_with_int_bits(v->module, first, 64)) &&
               expect_result(v, first);
    case IR_BSWAP: return type->bits % 16 == 0 || reject_operand(v, 0, "an even number of bytes");
    case IR_LDEXP: return expect_operand(v, 1, ir_with_int_bits(v->module, type, 32));
    case IR_SHUFFLE: return expect_count(v, 2) && check_shuffle(v);
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return check_member(v);
    case IR_PHI:
        for (uint32_t i = 0; i < inst->arg_count; i++)
            if (!expect_operand(v, i, type))
                return false;
        return true;
    case IR_CALL: return check_call(v);
    case IR_BRANCH: return expect_count(v, 1) && expect_operand(v, 0, ir_int_type(v->module, 1));
    case IR_SWITCH: return check_cases(v);
    case IR_RET:
        return first == fn->signature->result.type ||
               complain(v, "this returns %s, but '@%s' returns %s", name_of(v, first),
                        fn->global->name, name_of(v, fn->signature->result.type));
    default: {
        const char *rule = broken_conversion(inst->op, first, type);
        return !rule || complain(v, "'%s' cannot turn %s into %s: it gives %s", v->spelling,
                                 name_of(v, first), name_of(v, type), rule);
    }
    }
}

static bool finish(Verifier *v, bool ok) {
    if (v->scratch.chunks)
        arena_free(&v->scratch);
    return ok;
}

bool ir_verify_signature(IrModule *module, const IrValue *inst, const IrOpInfo *row,
                         Diagnostics *diags) {
    Verifier v = {.module = module, .diags = diags, .inst = inst, .spelling = row->spelling};
    return finish(&v, check_signature(&v, row));
}

bool ir_verify_types(const IrFunction *fn, const IrValue *inst, Diagnostics *diags) {
    const IrOpInfo *row = &ir_op_info[inst->op];
    Verifier v = {.module = fn->module, .diags = diags, .inst = inst, .spelling = row->spelling};
    return finish(&v, (!row->signature[0] || check_signature(&v, row)) && check_own_rules(&v, fn));
}

static uint32_t successor_count(const IrValue *terminator) {
    if (terminator->op == IR_SWITCH)
        return terminator->arg_count;
    return terminator->op == IR_BRANCH ? 2 : terminator->op == IR_JUMP;
}

/* Also gives each instruction its `position`, by id, counting from 1. */
static bool check_block(Verifier *v, const IrBlock *block, uint32_t *position) {
    const IrValue *previous = NULL;
    IR_EACH_INST (inst, block) {
        v->inst = inst;
        if (inst->block != block || inst->prev != previous || position[inst->id] ||
            inst->replacement)
            return complain(v, "this instruction is not linked into its block");
        if (inst->op == IR_PHI && previous && previous->op != IR_PHI)
            return complain(v, "a phi must come before all other instructions of its block");
        if (inst->op == IR_PHI && (inst->arg_count != block->preds.count))
            return complain(v, "this phi has %u values for %u predecessors", inst->arg_count,
                            block->preds.count);
        if (ir_op_is(inst->op, OP_TERMINATOR) != !inst->next)
            return complain(v, "a block must have one terminator, at its end");
        position[inst->id] = previous ? position[previous->id] + 1 : 1;
        previous = inst;
    }
    if (!previous || previous != block->last || successor_count(previous) != block->succs.count)
        return complain(v, "block %u does not end in a terminator that fits its targets",
                        block->id);
    return true;
}

/* Each block must list just the blocks that branch to it. Equal sums of hashes show that. */
static bool check_edges(Verifier *v, const IrFunction *fn) {
    uint64_t *sum = NEW_ARRAY(&v->scratch, uint64_t, fn->blocks.count);
    const IrBlock **last_from = NEW_ARRAY(&v->scratch, const IrBlock *, fn->blocks.count);
    IR_EACH_BLOCK (block, fn) {
        v->inst = block->last;
        VEC_EACH (pred, block->preds)
            sum[block_index] -= hash_mix(0, (uintptr_t)pred);
        VEC_EACH (succ, block->succs) {
            if (succ->id >= fn->blocks.count || fn->blocks.items[succ->id] != succ)
                return complain(v, "this branches to a block that is not in the function");
            if (succ->id == 0)
                return complain(v, "nothing may branch to the entry block, '%%%s'",
                                succ->name ? succ->name : "0");
            sum[succ->id] += last_from[succ->id] == block ? 0 : hash_mix(0, (uintptr_t)block);
            last_from[succ->id] = block;
        }
    }
    IR_EACH_BLOCK (block, fn) {
        v->inst = block->first;
        if (block->id != block_index || sum[block_index])
            return complain(v, "block %u has a wrong id or a wrong list of predecessors",
                            block_index);
    }
    return true;
}

static bool check_use(Verifier *v, const IrCfg *cfg, const uint32_t *position, uint32_t n) {
    const IrValue *user = v->inst, *arg = user->args[n];
    if (ir_is_constant(arg) || (arg->op == IR_PARAM && !arg->replacement))
        return true;
    if (!arg->block || !position[arg->id])
        return complain(v, "operand %u of '%s' has been removed", n + 1,
                        ir_op_info[user->op].spelling);
    const IrBlock *place = user->op == IR_PHI ? user->block->preds.items[n] : user->block;
    bool is_local = arg->block == place;
    if (!cfg->info[place->id].reachable ||
        (is_local ? user->op == IR_PHI || position[arg->id] < position[user->id]
                  : cfg->info[arg->block->id].reachable && ir_dominates(cfg, arg->block, place)))
        return true;
    const char *name = arg->name ? arg->name : ir_op_info[arg->op].spelling;
    complain(v,
             is_local
                 ? "'%%%s' is used before it is defined"
                 : "'%%%s' is not defined on every path to this use; join the paths with a phi",
             name);
    diag_note(v->diags, arg->span, "'%%%s' is defined here", name);
    return false;
}

static bool check_flow(Verifier *v, const IrFunction *fn) {
    uint32_t *position = NEW_ARRAY(&v->scratch, uint32_t, fn->value_count);
    bool ok = true;
    IR_EACH_BLOCK (block, fn)
        ok &= check_block(v, block, position);
    if (!ok || !check_edges(v, fn))
        return false;
    IrCfg cfg = ir_analyze_cfg(fn, &v->scratch);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            v->inst = inst;
            for (uint32_t i = 0; i < inst->arg_count; i++)
                ok &= check_use(v, &cfg, position, i);
        }
    return ok;
}

bool ir_verify_flow(const IrFunction *fn, Diagnostics *diags) {
    Verifier v = {.module = fn->module, .diags = diags};
    return finish(&v, check_flow(&v, fn));
}

bool ir_verify_function(const IrFunction *fn, Diagnostics *diags) {
    bool ok = true;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            for (uint32_t i = 0; i < inst->arg_count; i++)
                if (!inst->args[i]) {
                    diag_error(diags, inst->span, "'%s' lacks operand %u",
                               ir_op_info[inst->op].spelling, i + 1);
                    return false;
                }
            ok &= ir_verify_types(fn, inst, diags);
        }
    return ok && ir_verify_flow(fn, diags);
}
