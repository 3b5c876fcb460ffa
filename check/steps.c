/* Takes a function apart into scalar steps.
 *
 * Each value becomes a list of slots, one for each piece. What only moves pieces about (a shuffle,
 * an insert, most bitcasts) just makes another list of the same slots, and costs no step. */
#include "check/steps.h"

#include "check/promises.h"
#include "check/twins.h"
#include "ir/analysis/cfg.h"
#include "ir/atomic.h"
#include "ir/transform/expand.h"

enum { MOST_SLOTS = 1 << 23 };

/* The flags that steps stand for, or that only advise. Any other is an unread promise. */
enum {
    KNOWN_FLAGS = FLAG_NSW | FLAG_NUW | FLAG_EXACT | FLAG_DISJOINT | FLAG_NNEG | FLAG_INBOUNDS |
                  FLAG_EDGE_POISON | FLAG_SAMESIGN | FLAGS_FAST | FLAG_VOLATILE | FLAG_TAIL |
                  FLAG_MUSTTAIL | FLAG_INLINE | FLAG_RARELY_TRUE | FLAG_RARELY_FALSE |
                  FLAG_UNPREDICTABLE | FLAG_KEEP_SCALAR | FLAG_LOST_SCOPE
};

typedef struct {
    Program *program;
    Arena *arena;
    Routine *routine;
    Slots *values; /* By value id. */
    Table constants, compared;
    Stretch **stretches, *stretch; /* By block id, and the current one. */
    const IrValue *inst;
    Promise promise; /* What the hints on `inst` say. */
} Splitter;

/* Slots and steps. */

static Slot new_slot(Splitter *s, Lane start) {
    VEC_PUSH(s->arena, s->routine->slots, start);
    return s->routine->slots.count - 1;
}

static Slot number(Splitter *s, uint64_t bits) {
    return new_slot(s, (Lane){bits, EXACT});
}

static Slot poison(Splitter *s, uint32_t bits) {
    return new_slot(s, (Lane){GARBAGE & low_bits(bits), POISON});
}

static Slots fresh_slots(Splitter *s, const IrType *type) {
    Slots slots = {0};
    for (uint32_t i = check_pieces(s->program, type).count; i; i--)
        VEC_PUSH(s->arena, slots, poison(s, 1));
    return slots;
}

static void append(Splitter *s, Slots *to, Slots from) {
    VEC_EACH (slot, from)
        VEC_PUSH(s->arena, *to, slot);
}

static Slots one_slot(Splitter *s, Slot slot) {
    Slots slots = {0};
    VEC_PUSH(s->arena, slots, slot);
    return slots;
}

static void add_constant(Splitter *s, Slots *slots, IrValue *constant) {
    const IrType *type = constant->type;
    if (ir_is_aggregate(type) || ir_is_vector(type)) {
        for (uint64_t i = 0; type->size && i < (ir_is_vector(type) ? type->lanes : type->count);
             i++)
            add_constant(s, slots, ir_const_element(s->program->module, constant, i));
        return;
    }
    for (uint32_t word = 0; 64 * word < type->bits; word++)
        VEC_PUSH(s->arena, *slots, new_slot(s, check_constant(s->program, constant, word)));
}

static Slots slots_of(Splitter *s, IrValue *value) {
    if (!ir_is_constant(value))
        return s->values[value->id];
    void **known = table_at(s->arena, &s->constants, (uintptr_t)value);
    if (*known)
        return *(Slots *)*known;

    if (s->program->module != s->program->reference && value->op != IR_CONST)
        s->routine->has_unread_promise |= check_leads_to_change(s->program, &s->compared, value);
    add_constant(s, *known = NEW(s->arena, Slots), value);
    return *(Slots *)*known;
}

static Slots operand(Splitter *s, uint32_t n) {
    return slots_of(s, s->inst->args[n]);
}

/* The piece of an operand that goes with one of `count` in the result. A scalar is the same in
 * every lane, and a condition in every word. */
static Slot operand_piece(Splitter *s, uint32_t n, uint32_t index, uint32_t count) {
    Slots slots = operand(s, n);
    return slots.items[(uint64_t)index * slots.count / count];
}

/* The pieces of one of the `lanes` lanes of a value. */
static Slots lane_of(Slots whole, uint32_t lane, uint32_t lanes) {
    uint32_t count = whole.count / lanes;
    return (Slots){whole.items + lane * count, count, count};
}

static Slots all_operands(Splitter *s) {
    Slots slots = {0};
    for (uint32_t n = 0; n < s->inst->arg_count; n++)
        append(s, &slots, operand(s, n));
    return slots;
}

static Slot emit(Splitter *s, Step step) {
    s->routine->writes |=
        step.kind == STEP_STORE || step.kind == STEP_FILL || step.kind == STEP_CALL;
    s->routine->reads |= step.kind == STEP_LOAD || s->routine->writes;
    step.inst = s->inst;
    step.result = poison(s, 1);
    VEC_PUSH(s->arena, s->stretch->steps, step);
    return step.result;
}

static Slot emit_plain(Splitter *s, StepKind kind, Slot x, Slot y) {
    return emit(s, (Step){.does.arg_count = 2, .kind = kind, .args = {x, y}});
}

static Slots emit_lists(Splitter *s, Step step, Slots operands, Slots results) {
    step.lists =
        COPY_ARRAY(s->arena, struct StepLists, (&(struct StepLists){operands, results}), 1);
    emit(s, step);
    return results;
}

/* A step on all the pieces of the instruction's operands. */
static Slots emit_whole(Splitter *s, StepKind kind) {
    return emit_lists(s, (Step){.kind = kind}, all_operands(s), fresh_slots(s, s->inst->type));
}

static Slot binary(Splitter *s, IrOp op, uint32_t bits, uint32_t flags, Slot x, Slot y) {
    return emit(s, (Step){ir_binary_operation(op, bits, flags), .args = {x, y}});
}

static Slot compare(Splitter *s, IrPredicate predicate, uint32_t bits, Slot x, Slot y) {
    return emit(s, (Step){{IR_ICMP, predicate, 0, 2, bits, bits, 1, 0}, .args = {x, y}});
}

static Slot choose(Splitter *s, uint32_t bits, Slot condition, Slot yes, Slot no) {
    return emit(s, (Step){{IR_SELECT, 0, 0, 3, 1, bits, bits, 0}, .args = {condition, yes, no}});
}

static Slot resize(Splitter *s, Slot x, uint32_t from, uint32_t to) {
    IrOperation cast = {to < from ? IR_TRUNC : IR_ZEXT, 0, 0, 1, from, from, to, 0};
    return from == to ? x : emit(s, (Step){cast, .args = {x}});
}

/* Cuts the bits that `slots` hold as the pieces `from` into the pieces `to`. Gaps are zero. */
static Slots repack(Splitter *s, Slots slots, Pieces from, Pieces to) {
    Slots result = {0};
    uint32_t first = 0;
    VEC_EACH (goal, to) {
        while (first < from.count &&
               from.items[first].offset + from.items[first].bits <= goal.offset)
            first++;
        Slot whole = number(s, 0);
        for (uint32_t i = first; i < from.count && from.items[i].offset < goal.offset + goal.bits;
             i++) {
            Slot part = slots.items[i];
            uint32_t offset = from.items[i].offset, bits = from.items[i].bits;
            if (offset < goal.offset)
                part = binary(s, IR_LSHR, bits, 0, part, number(s, goal.offset - offset));
            part = resize(s, part, bits, goal.bits);
            if (offset > goal.offset)
                part = binary(s, IR_SHL, goal.bits, 0, part, number(s, offset - goal.offset));
            whole = i == first ? part : binary(s, IR_OR, goal.bits, 0, whole, part);
        }
        VEC_PUSH(s->arena, result, whole);
    }
    return result;
}

/* Promises. */

static Slot is_multiple(Splitter *s, Slot pointer, uint32_t align) {
    return compare(s, ICMP_EQ, 64, binary(s, IR_AND, 64, 0, pointer, number(s, align - 1)),
                   number(s, 0));
}

static Slot keep_promise(Splitter *s, const Promise *promise, Piece piece, Slot slot) {
    uint64_t mask = low_bits(piece.bits);
    if (promise->has_range) {
        Slot above = binary(s, IR_SUB, piece.bits, 0, slot, number(s, promise->low & mask));
        Slot length = number(s, (promise->high - promise->low) & mask);
        slot = emit_plain(s, STEP_PROMISE, slot, compare(s, ICMP_ULT, piece.bits, above, length));
    }
    if (promise->nonnull)
        slot = emit_plain(s, STEP_PROMISE, slot, compare(s, ICMP_NE, 64, slot, number(s, 0)));

    if (promise->align > 1 && promise->noundef)
        emit(s, (Step){{.arg_count = 1}, STEP_ALIGNED, .args = {slot}, .offset = promise->align});
    else if (promise->align > 1)
        slot = emit_plain(s, STEP_PROMISE, slot, is_multiple(s, slot, promise->align));

    if (promise->noundef)
        emit_plain(s, STEP_ASSUME, slot, number(s, 1));
    return slot;
}

/* The value as it is once the promise about it counts. */
static Slots promised(Splitter *s, Promise promise, const IrType *type, Slots slots) {
    s->routine->has_unread_promise |= promise.has_range && type->bits > 64;
    promise.has_range &= type->bits <= 64;
    if (!promise.has_range && !promise.nonnull && !promise.noundef && promise.align <= 1)
        return slots;

    Slots result = {0};
    VEC_EACH (piece, check_pieces(s->program, type))
        VEC_PUSH(s->arena, result, keep_promise(s, &promise, piece, slots.items[piece_index]));
    return result;
}

/* Instructions. Each of these returns the slots of the result. */

static bool has_wide_integers(const IrValue *inst) {
    bool wide = inst->type->bits > 64;
    for (uint32_t n = 0; n < inst->arg_count; n++)
        wide |= inst->args[n]->type->bits > 64;
    return wide;
}

static Slots split_lanewise(Splitter *s, Pieces pieces) {
    Slots result = {0};
    VEC_EACH (piece, pieces) {
        Step step = {.does = ir_operation_of(s->inst)};
        if (s->inst->type->bits > 64 || ir_is_aggregate(s->inst->type))
            step.does = ir_binary_operation(s->inst->op, piece.bits, s->inst->flags);
        step.does.arg_count = s->inst->arg_count;
        step.does.bits = s->inst->op == IR_SELECT ? 1 : step.does.bits;
        for (uint32_t n = 0; n < s->inst->arg_count; n++)
            step.args[n] = operand_piece(s, n, piece_index, pieces.count);
        VEC_PUSH(s->arena, result, emit(s, step));
    }
    return result;
}

static Slots split_shuffle(Splitter *s) {
    const IrType *type = s->inst->type;
    uint32_t count = s->inst->args[0]->type->lanes;
    Slots result = {0};
    for (uint32_t i = 0; i < type->lanes; i++) {
        uint32_t lane = s->inst->mask[i];
        if (s->inst->mask[i] < 0)
            append(s, &result, slots_of(s, ir_poison(s->program->module, type->lane)));
        else
            append(s, &result, lane_of(operand(s, lane >= count), lane % count, count));
    }
    return result;
}

/* With a variable index, an extract or an insert is a select for each lane. */
static Slots split_variable_element(Splitter *s, const IrValue *index, Slot at) {
    bool inserts = s->inst->op == IR_INSERT;
    uint32_t bits = s->inst->type->bits;
    Slots vector = operand(s, 0), result = {0};
    Slot picked = poison(s, bits);
    at = resize(s, at, index->type->bits, 64);
    Slot inside = compare(s, ICMP_ULT, 64, at, number(s, vector.count));
    VEC_EACH (lane, vector) {
        Slot hit = compare(s, ICMP_EQ, 64, at, number(s, lane_index));
        if (inserts)
            VEC_PUSH(s->arena, result,
                     choose(s, bits, inside, choose(s, bits, hit, operand(s, 1).items[0], lane),
                            picked));
        else
            picked = choose(s, bits, hit, lane, picked);
    }
    return inserts ? result : one_slot(s, picked);
}

static Slots split_element(Splitter *s) {
    bool inserts = s->inst->op == IR_INSERT;
    const IrValue *index = s->inst->args[1 + inserts];
    uint32_t lanes = s->inst->args[0]->type->lanes;
    if (index->op != IR_CONST || index->type->bits > 64 || index->bits >= lanes)
        return has_wide_integers(s->inst)
                   ? emit_whole(s, STEP_UNKNOWN)
                   : split_variable_element(s, index, operand(s, 1 + inserts).items[0]);

    if (!inserts)
        return lane_of(operand(s, 0), index->bits, lanes);
    Slots result = {0};
    for (uint32_t i = 0; i < lanes; i++)
        append(s, &result, i == index->bits ? operand(s, 1) : lane_of(operand(s, 0), i, lanes));
    return result;
}

static Slots split_member(Splitter *s, Pieces pieces) {
    Slots whole = operand(s, 0), result = {0};
    uint32_t first = 0;
    for (uint32_t i = 0; i < s->inst->index; i++)
        first += check_pieces(s->program, ir_member_type(s->inst->args[0]->type, i)).count;
    bool inserts = s->inst->op == IR_INSERT_VALUE;
    for (uint32_t i = 0; i < pieces.count; i++)
        VEC_PUSH(s->arena, result, whole.items[inserts ? i : first + i]);
    for (uint32_t i = 0; inserts && i < operand(s, 1).count; i++)
        result.items[first + i] = operand(s, 1).items[i];
    return result;
}

static Slots split_reduction(Splitter *s, uint32_t bits) {
    Slots inputs = all_operands(s);
    IrOp op = ir_op_step(s->inst->op);
    s->routine->has_unread_promise |= inputs.count == 1 && s->inst->flags;
    for (uint32_t i = 1; i < inputs.count; i++)
        inputs.items[0] = binary(s, op, bits, s->inst->flags, inputs.items[0], inputs.items[i]);
    inputs.count = 1;
    return inputs;
}

/* The results of all lanes, then their flags. */
static Slots split_overflow(Splitter *s, uint32_t bits) {
    IrOp ops[] = {ir_op_step(s->inst->op), s->inst->op};
    Slots x = operand(s, 0), y = operand(s, 1), result = {0};
    for (uint32_t part = 0; part < COUNT(ops); part++)
        for (uint32_t i = 0; i < x.count; i++)
            VEC_PUSH(s->arena, result, binary(s, ops[part], bits, 0, x.items[i], y.items[i]));
    return result;
}

/* The pieces in which a value travels to and from memory: its own, or else its bytes. */
static Pieces stored_pieces(Splitter *s, Pieces pieces) {
    Pieces bytes = {0};
    bool whole_bytes = true;
    VEC_EACH (piece, pieces) {
        whole_bytes &= piece.bits % 8 == 0;
    }
    VEC_EACH (piece, pieces)
        for (uint32_t at = round_up(piece.offset, 8);
             !whole_bytes && at < piece.offset + piece.bits; at += 8)
            VEC_PUSH(s->arena, bytes, {at, 8, TYPE_INT});
    return whole_bytes ? pieces : bytes;
}

/* An aggregate is loaded and stored with its padding, which a store makes undef. */
static void split_padding(Splitter *s, Pieces pieces, bool stores) {
    uint32_t next = 0;
    for (uint32_t at = 0; at < ir_data_type(s->inst)->store_size; at++) {
        while (next < pieces.count && pieces.items[next].offset + pieces.items[next].bits <= 8 * at)
            next++;
        if (next < pieces.count && pieces.items[next].offset <= 8 * at)
            continue;
        Slot pointer = operand(s, stores).items[0];
        emit(s, (Step){{.arg_count = 3},
                       stores ? STEP_STORE : STEP_LOAD,
                       .args = {pointer, number(s, 1), new_slot(s, (Lane){GARBAGE & 0xff, LOOSE})},
                       .type = byte_type,
                       .offset = at});
    }
}

/* Any load or store: plain, masked, or through a vector of pointers. */
static Slots split_access(Splitter *s) {
    const IrValue *inst = s->inst;
    bool stores = ir_op_is(inst->op, OP_WRITES), masked = ir_op_is(inst->op, OP_INTRINSIC);
    bool scattered = ir_is_vector(inst->args[stores]->type);
    Pieces own = check_pieces(s->program, stores ? inst->args[0]->type : inst->type);
    Pieces pieces = stored_pieces(s, own);
    if (masked && pieces.items != own.items)
        return emit_whole(s, STEP_UNKNOWN);

    IrClasses *all = stores ? &s->routine->written : &s->routine->read;
    *all = check_unite(*all, check_classes_of(inst));
    Slots values = stores ? repack(s, operand(s, 0), own, pieces) : (Slots){0}, loaded = {0};
    VEC_EACH (piece, pieces) {
        Step step = {{.arg_count = 2 + stores}, stores ? STEP_STORE : STEP_LOAD, .type = piece};
        step.args[0] = operand_piece(s, stores, piece_index, pieces.count);
        step.args[1] =
            masked ? operand_piece(s, stores + 1, piece_index, pieces.count) : number(s, 1);
        step.args[2] = stores ? values.items[piece_index] : 0;
        step.offset = scattered ? 0 : piece.offset / 8;
        step.tag = s->promise.tag;
        Slot slot = emit(s, step);
        if (masked && !stores)
            slot = choose(s, piece.bits, step.args[1], slot, operand(s, 2).items[piece_index]);
        VEC_PUSH(s->arena, loaded, slot);
    }
    if (ir_is_aggregate(ir_data_type(inst)))
        split_padding(s, pieces, stores);
    return stores ? loaded : repack(s, loaded, pieces, own);
}

/* The opcode that a call of the C library's mathematics stands for, or IR_OP_COUNT. */
static IrOp library_op(const IrValue *call) {
    const IrValue *callee = call->args[0];
    bool fits = callee->op == IR_ADDRESS && !callee->global->body && call->type->kind == TYPE_FLOAT;
    for (uint32_t n = 1; n < call->arg_count; n++)
        fits &= call->args[n]->type == call->type;
    for (IrOp op = 0; fits && op < IR_OP_COUNT; op++) {
        const char *name = callee->global->name, *spelling = ir_op_info[op].spelling;
        const char *signature = ir_op_info[op].signature;
        if ((ir_op_info[op].properties & FLOAT_CALL) == FLOAT_CALL && op != IR_CANONICALIZE &&
            !ir_op_is(op, OP_MINIMUM | OP_MAXIMUM) && text_starts_with(name, spelling) &&
            strcmp(name + strlen(spelling), call->type->bits == 32 ? "f" : "") == 0 &&
            strlen(signature) == strspn(signature, "T:") &&
            strlen(signature) == strlen("T:") + call->arg_count - 1)
            return op;
    }
    return IR_OP_COUNT;
}

static bool calls_name(const IrValue *call, const char *start) {
    const IrValue *callee = call->args[0];
    return callee->op == IR_ADDRESS && text_starts_with(callee->global->name, start);
}

/* An operand of a call, as it is once the promise about it counts. */
static Slots argument(Splitter *s, uint32_t i) {
    const IrParam *param = &s->inst->signature->params[i];
    return promised(s, check_read_param(param), param->type, operand(s, i + 1));
}

static Slots split_plain_call(Splitter *s) {
    Slots operands = one_slot(s, operand(s, 0).items[0]);
    for (uint32_t i = 0; i < s->inst->signature->param_count; i++)
        append(s, &operands, argument(s, i));
    s->routine->has_unread_promise |= s->inst->flags & FLAGS_FAST;
    return emit_lists(s, (Step){.kind = STEP_CALL}, operands, fresh_slots(s, s->inst->type));
}

static Slots split_library_call(Splitter *s, IrOp op) {
    const IrGlobal *callee = s->inst->args[0]->global;
    const IrGlobal *twin = ir_find_global(s->program->reference, callee->name);
    s->routine->has_unread_promise |=
        !twin || twin->body || !twin->signature || !callee->signature ||
        !check_call_fits(callee->signature, twin->signature) ||
        !check_call_fits(twin->signature, callee->signature) ||
        check_header_promises_more(twin->signature, callee->signature);

    Step step = {.does = ir_binary_operation(op, s->inst->type->bits, s->inst->flags & FLAGS_FAST)};
    step.does.arg_count = s->inst->arg_count - 1;
    for (uint32_t i = 0; i < step.does.arg_count; i++)
        step.args[i] = argument(s, i).items[0];
    return one_slot(s, emit(s, step));
}

static Slots split_call(Splitter *s) {
    const IrSignature *signature = s->inst->signature;
    s->routine->has_unread_promise |= check_header_promises_more(NULL, signature);
    if (calls_name(s->inst, "llvm.assume"))
        return one_slot(s, emit_plain(s, STEP_ASSUME, number(s, 0), operand(s, 1).items[0]));
    if (calls_name(s->inst, "llvm.lifetime.")) {
        s->routine->has_unread_promise = true;
        return (Slots){0};
    }

    IrOp op = library_op(s->inst);
    Slots results = op == IR_OP_COUNT ? split_plain_call(s) : split_library_call(s, op);
    return promised(s, check_read_param(&signature->result), s->inst->type, results);
}

/* An instruction that is one step as it stands. */
static Slots split_as(Splitter *s, StepKind kind) {
    Step step = {ir_operation_of(s->inst), .kind = kind};
    for (uint32_t n = 0; n < s->inst->arg_count; n++)
        step.args[n] = operand(s, n).items[0];
    return one_slot(s, emit(s, step));
}

/* A step for each lane, on all its words. */
static Slots split_wide(Splitter *s) {
    const IrValue *inst = s->inst;
    uint32_t lanes = inst->args[0]->type->lanes;
    bool gives_flag = ir_op_is(inst->op, OP_OVERFLOWS);
    if (!ir_op_is(inst->op, OP_LANEWISE) && !(gives_flag && lanes == 1))
        return emit_whole(s, STEP_UNKNOWN);

    Slots result = fresh_slots(s, inst->type);
    Step step = {ir_operation_of(inst), .kind = STEP_WIDE};
    step.does.result_bits = gives_flag ? step.does.bits : step.does.result_bits;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        Slots operands = {0};
        for (uint32_t n = 0; n < inst->arg_count; n++)
            append(s, &operands, lane_of(operand(s, n), lane, lanes));
        emit_lists(s, step, operands, lane_of(result, lane, lanes));
    }
    return result;
}

static Slots split_instruction(Splitter *s) {
    const IrValue *inst = s->inst;
    Pieces pieces = check_pieces(s->program, inst->type);
    if (ir_op_is(inst->op, OP_ATOMIC))
        return emit_whole(s, STEP_EVENT);
    if ((inst->flags & FLAG_VOLATILE) || inst->op == IR_ASM)
        emit_whole(s, STEP_EVENT);

    switch (inst->op) {
    case IR_BITCAST:
        return repack(s, operand(s, 0), check_pieces(s->program, inst->args[0]->type), pieces);
    case IR_LOAD:
    case IR_STORE: return split_access(s);
    case IR_CALL: return split_call(s);
    case IR_ASM: return inst->type->kind == TYPE_VOID ? (Slots){0} : operand(s, 0);
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return split_member(s, pieces);
    case IR_SHUFFLE: return split_shuffle(s);
    case IR_EXTRACT:
    case IR_INSERT: return split_element(s);
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
    case IR_FREEZE: return split_lanewise(s, pieces);
    default: break;
    }
    if (has_wide_integers(inst))
        return split_wide(s);

    switch (inst->op) {
    case IR_MASKED_LOAD:
    case IR_MASKED_STORE:
    case IR_MASKED_GATHER:
    case IR_MASKED_SCATTER: return split_access(s);
    case IR_ALLOCA: return split_as(s, STEP_ALLOCA);
    case IR_MEMCPY:
    case IR_MEMMOVE:
    case IR_MEMSET: return split_as(s, STEP_FILL);
    case IR_TRAP: return split_as(s, STEP_TRAP);
    case IR_VA_START: return split_as(s, STEP_VA_START);
    case IR_THREAD_ADDRESS: return operand(s, 0);
    case IR_PREFETCH: return fresh_slots(s, inst->type);
    case IR_STACK_SAVE:
    case IR_STACK_RESTORE: /* The slots that it frees stay valid here. */
        s->routine->has_unread_promise = true;
        return fresh_slots(s, inst->type);
    default: break;
    }
    if (ir_op_is(inst->op, OP_OVERFLOWS))
        return split_overflow(s, pieces.items[0].bits);
    if (ir_op_is(inst->op, OP_REDUCES))
        return split_reduction(s, pieces.items[0].bits);
    return ir_can_evaluate(inst->op) ? split_lanewise(s, pieces) : emit_whole(s, STEP_UNKNOWN);
}

/* With `inbounds`, `nuw` says that no index is negative. The front end makes a GEP for each. */
static void split_forward_gep(Splitter *s) {
    const IrValue *gep = s->inst;
    Slots *result = &s->values[gep->id];
    s->routine->has_unread_promise |= ir_is_vector(gep->type) || !ir_is_ptr(gep->type);
    for (; gep->op == IR_GEP && gep->span.start == s->inst->span.start; gep = gep->args[0]) {
        IrValue *index = gep->args[1];
        bool is_natural = index->op == IR_ZEXT || (index->op == IR_CONST && !(index->bits >> 63));
        s->routine->has_unread_promise |= !(gep->flags & FLAG_INBOUNDS);
        if (is_natural || result->count > 1 || !gep->element->size || !(gep->flags & FLAG_INBOUNDS))
            continue;
        Slot holds = compare(s, ICMP_SGE, 64, slots_of(s, index).items[0], number(s, 0));
        *result = one_slot(s, emit_plain(s, STEP_PROMISE, result->items[0], holds));
    }
}

/* What the hints on an instruction say counts once it has run. */
static void split_hints(Splitter *s) {
    const IrValue *inst = s->inst;
    Promise promise = s->promise;
    s->routine->has_unread_promise |= promise.is_unread || (inst->flags & ~(uint32_t)KNOWN_FLAGS);
    /* Poison in one word of such an integer would be poison in all. */
    s->routine->has_unread_promise |= inst->type->bits > 64;
    s->values[inst->id] = promised(s, promise, inst->type, s->values[inst->id]);
    if (promise.goes_forward)
        split_forward_gep(s);
    s->routine->has_unread_promise |= promise.tag && inst->op != IR_LOAD && inst->op != IR_STORE;

    bool fills = inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE || inst->op == IR_MEMSET;
    for (uint32_t n = 0; n < COUNT(promise.operand_aligns); n++) {
        uint32_t align = promise.operand_aligns[n];
        if (align > 1 && fills && inst->args[2]->op == IR_CONST && inst->args[2]->bits)
            emit(s, (Step){{.arg_count = 1},
                           STEP_ALIGNED,
                           .args = {operand(s, n).items[0]},
                           .offset = align});
        else if (align > 1)
            s->routine->has_unread_promise |= fills || align > inst->align;
    }
}

/* A phi with fast-math flags is a phi, and then a select that has them. */
static void split_phi_flags(Splitter *s) {
    Slots result = {0};
    uint32_t bits = s->inst->type->bits;
    IrOperation select = {IR_SELECT, 0, s->inst->flags, 3, 1, bits, bits, 0};
    VEC_EACH (slot, s->values[s->inst->id])
        VEC_PUSH(s->arena, result, emit(s, (Step){select, .args = {number(s, 1), slot, slot}}));
    s->values[s->inst->id] = result;
}

/* Control flow. */

static void add_exit(Splitter *s, Slot condition, const IrBlock *target, uint32_t pred_index) {
    Exit exit = {condition, s->stretches[target->id], {0}};
    IR_EACH_PHI (phi, target)
        append(s, &exit.values, slots_of(s, phi->args[pred_index]));
    exit.target->is_header |= exit.target->rank <= s->stretch->rank;
    s->routine->has_loop |= exit.target->is_header;
    VEC_PUSH(s->arena, s->stretch->exits, exit);
}

static void split_terminator(Splitter *s, const IrBlock *block) {
    const IrValue *inst = s->stretch->terminator = s->inst;
    if (inst->op == IR_UNREACHABLE)
        emit_plain(s, STEP_ASSUME, number(s, 0), number(s, 0));
    if (inst->op == IR_RET && inst->arg_count) {
        const IrParam *result = &s->routine->fn->signature->result;
        s->stretch->returned = promised(s, check_read_param(result), result->type, operand(s, 0));
    }
    if (inst->op == IR_SWITCH && has_wide_integers(inst))
        emit_whole(s, STEP_UNKNOWN);
    if (inst->op == IR_SWITCH && block->succs.count == 1) /* No exit looks at its value. */
        emit_plain(s, STEP_ASSUME, operand(s, 0).items[0], number(s, 1));

    for (uint32_t count = block->succs.count, i = 0; i < count; i++) {
        Slot condition = i + 1 < count ? operand(s, 0).items[0] : number(s, 1);
        if (inst->op == IR_SWITCH && i + 1 < count) /* Its default goes last. */
            condition = compare(s, ICMP_EQ, inst->args[0]->type->bits, condition,
                                operand(s, i + 1).items[0]);
        const IrBlock *target = block->succs.items[inst->op == IR_SWITCH ? (i + 1) % count : i];
        add_exit(s, condition, target,
                 target->first->op == IR_PHI ? ir_pred_index(target, block) : 0);
    }
}

static void add_stretch(Splitter *s, const IrBlock *block, const IrBlock *dominator) {
    Stretch *stretch = s->stretches[block->id] = NEW(s->arena, Stretch);
    stretch->rank = s->routine->stretches.count;
    stretch->dominator = dominator ? s->stretches[dominator->id] : NULL;
    VEC_PUSH(s->arena, s->routine->stretches, stretch);
    IR_EACH_PHI (phi, block) {
        s->values[phi->id] = fresh_slots(s, phi->type);
        append(s, &stretch->phis, s->values[phi->id]);
    }
}

static void split_block(Splitter *s, const IrBlock *block) {
    s->stretch = s->stretches[block->id];
    for (s->inst = block->first; s->inst; s->inst = s->inst->next) {
        if ((s->routine->is_too_large |= s->routine->slots.count > MOST_SLOTS))
            return;
        s->promise = check_read_instruction(s->routine->fn, s->inst);
        if (s->inst == block->last)
            split_terminator(s, block);
        else if (s->inst->op != IR_PHI)
            s->values[s->inst->id] = split_instruction(s);
        else if (s->inst->flags & FLAGS_FAST)
            split_phi_flags(s);
        split_hints(s);
    }
}

static void split_params(Splitter *s, const IrFunction *fn) {
    s->stretch = s->routine->stretches.items[0];
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        const IrValue *param = s->inst = fn->params[i];
        Slots slots = fresh_slots(s, param->type);
        s->routine->first_piece[i] = s->routine->params.count;
        append(s, &s->routine->params, slots);
        s->values[param->id] =
            promised(s, check_read_param(&fn->signature->params[i]), param->type, slots);
    }
}

static void split_function(Splitter *s, const IrFunction *fn) {
    Routine *routine = s->routine;
    IrCfg cfg = ir_analyze_cfg(fn, s->arena);
    s->values = NEW_ARRAY(s->arena, Slots, fn->value_count);
    s->stretches = NEW_ARRAY(s->arena, Stretch *, fn->blocks.count);
    routine->first_piece = NEW_ARRAY(s->arena, uint32_t, fn->signature->param_count);
    routine->result_pieces = check_pieces(s->program, fn->signature->result.type);
    VEC_EACH (block, cfg.order)
        add_stretch(s, block, cfg.info[block->id].dominator);
    split_params(s, fn);
    VEC_EACH (block, cfg.order)
        split_block(s, block);
}

/* For one thread, an atomic instruction is plain accesses. It stays after them, as an event. */
static void expand_atomic(IrFunction *fn, IrValue *inst) {
    IrBuilder b = ir_builder_before(fn, inst);
    if (inst->op == IR_ATOMIC_STORE) {
        ir_store(&b, inst->args[0], inst->args[1], inst->align);
        return;
    }

    const IrType *type = inst->arg_count > 1 ? inst->args[1]->type : inst->type;
    IrValue *old = inst->replacement = ir_load(&b, type, inst->args[0], inst->align);
    if (inst->op == IR_ATOMIC_UPDATE)
        ir_store(&b, ir_atomic_update(&b, inst, old), inst->args[0], inst->align);
    if (inst->op != IR_COMPARE_EXCHANGE)
        return;

    IrValue *matches = ir_compare(&b, ICMP_EQ, old, inst->args[1]);
    ir_store(&b, ir_select(&b, matches, inst->args[2], old), inst->args[0], inst->align);
    IrValue *half = ir_insert_member(&b, ir_poison(fn->module, inst->type), old, 0);
    inst->replacement = ir_insert_member(&b, half, matches, 1);
}

static void expand_atomics(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (ir_op_is(inst->op, OP_ATOMIC) && inst->arg_count)
                expand_atomic(fn, inst);
    ir_apply_replacements(fn);
}

const Routine *check_routine(Program *program, IrFunction *fn) {
    Arena *arena = &program->arena;
    void **known = table_at(arena, &program->routines, (uintptr_t)fn);
    if (!*known) {
        Routine *routine = *known = NEW(arena, Routine);
        *routine = (Routine){program, .fn = fn};
        ir_expand_idioms(fn);
        expand_atomics(fn);
        split_function(&(Splitter){.program = program, .arena = arena, .routine = routine}, fn);
    }
    return *known;
}
