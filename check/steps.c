/* Takes a function apart into scalar steps.
 *
 * Each value becomes a list of slots, one for each piece. What only moves pieces about (a shuffle,
 * an insert, most bitcasts) just makes another list of the same slots, and costs no step. */
#include "check/steps.h"

#include "ir/cfg.h"
#include "ir/idiom.h"

/* What undef reads as: a pattern that is unlikely to pass for a right answer. */
#define GARBAGE 0xa5c396e1d2b4879bU

enum { MOST_SLOTS = 1 << 23 };

typedef struct {
    Program *program;
    Arena *arena;
    Routine *routine;
    Slots *values; /* By value id. */
    Table constants;
    Stretch **stretches, *stretch; /* By block id, and the current one. */
    const IrValue *inst;
} Splitter;

/* Globals. */

uint64_t check_global_address(const Program *program, const IrGlobal *global) {
    const IrGlobal *twin = ir_find_global(program->reference, global->name);
    uint32_t index = twin ? twin->id : program->reference->globals.count + global->id;
    return region_home(FIRST_GLOBAL_REGION + index);
}

const IrGlobal *check_global_in(const Program *program, uint64_t region) {
    uint64_t index = region - FIRST_GLOBAL_REGION, shared = program->reference->globals.count;
    if (index < shared)
        return ir_find_global(program->module, program->reference->globals.items[index]->name);
    index -= shared;
    return index < program->module->globals.count ? program->module->globals.items[index] : NULL;
}

Lane check_constant(const Program *program, const IrValue *constant) {
    uint64_t mask = low_bits(constant->type->bits), offset = 0;
    if (constant->op == IR_CONST)
        return (Lane){constant->bits, EXACT};
    if (constant->op == IR_DISTANCE) {
        uint64_t to = check_constant(program, constant->args[0]).bits;
        return (Lane){(to - check_constant(program, constant->args[1]).bits) & mask, PLACED};
    }
    for (uint32_t hops = 0; constant->op == IR_ADDRESS && hops <= program->module->globals.count;
         hops++, constant = constant->global->initializer) {
        offset += (uint64_t)constant->offset;
        if (constant->global->kind != GLOBAL_ALIAS)
            return (Lane){(check_global_address(program, constant->global) + offset) & mask,
                          PLACED};
    }
    return (Lane){GARBAGE & mask, constant->op == IR_POISON ? POISON : LOOSE};
}

bool check_call_fits(const IrSignature *call, const IrSignature *callee) {
    bool fits =
        call->result.type == callee->result.type && call->param_count >= callee->param_count;
    for (uint32_t i = 0; fits && i < callee->param_count; i++)
        fits = call->params[i].type == callee->params[i].type;
    return fits;
}

/* Pieces. */

static void add_pieces(Arena *arena, Pieces *pieces, const IrType *type, uint32_t offset) {
    for (uint64_t i = 0; ir_is_aggregate(type) && type->size && i < type->count; i++)
        add_pieces(arena, pieces, ir_member_type(type, i), offset + 8 * ir_member_offset(type, i));
    for (uint32_t i = 0; !ir_is_aggregate(type) && i < type->lanes; i++)
        for (uint32_t low = 0; low < type->bits; low += 64)
            VEC_PUSH(arena, *pieces,
                     {offset + i * type->bits + low, MIN(type->bits - low, 64), type->lane->kind});
}

Pieces check_pieces(Program *program, const IrType *type) {
    Arena *arena = &program->arena;
    void **known = table_slot(arena, &program->pieces, (uintptr_t)type, NULL, NULL);
    if (!*known)
        add_pieces(arena, *known = NEW(arena, Pieces), type, 0);
    return *(Pieces *)*known;
}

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

static void append(Splitter *s, Slots *to, Slots from, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++)
        VEC_PUSH(s->arena, *to, from.items[i]);
}

static void add_constant(Splitter *s, Slots *slots, IrValue *constant) {
    const IrType *type = constant->type;
    if (ir_is_aggregate(type) || ir_is_vector(type)) {
        for (uint64_t i = 0; type->size && i < (ir_is_vector(type) ? type->lanes : type->count);
             i++)
            add_constant(s, slots, ir_const_element(s->program->module, constant, i));
        return;
    }
    for (uint32_t low = 0; low < type->bits; low += 64) {
        Lane lane = check_constant(s->program, constant);
        if (type->bits > 64 && constant->op == IR_CONST)
            lane.bits = constant->words[low / 64];
        lane.bits &= low_bits(type->bits - low);
        VEC_PUSH(s->arena, *slots, new_slot(s, lane));
    }
}

static Slots slots_of(Splitter *s, IrValue *value) {
    if (!ir_is_constant(value))
        return s->values[value->id];
    void **known = table_slot(s->arena, &s->constants, (uintptr_t)value, NULL, NULL);
    if (!*known)
        add_constant(s, *known = NEW(s->arena, Slots), value);
    return *(Slots *)*known;
}

static Slots operand(Splitter *s, uint32_t n) {
    return slots_of(s, s->inst->args[n]);
}

/* A scalar operand is the same in every lane. */
static Slot operand_lane(Splitter *s, uint32_t n, uint32_t lane) {
    Slots slots = operand(s, n);
    return slots.items[slots.count == 1 ? 0 : lane];
}

static Slot emit(Splitter *s, Step step) {
    step.inst = s->inst;
    step.result = poison(s, 1);
    VEC_PUSH(s->arena, s->stretch->steps, step);
    return step.result;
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

/* Instructions. Each of these returns the slots of the result. */

static Slots split_lanewise(Splitter *s, Pieces pieces) {
    Slots result = {0};
    VEC_EACH (piece, pieces) {
        Step step = {.does = ir_operation_of(s->inst)};
        if (s->inst->type->bits > 64 || ir_is_aggregate(s->inst->type))
            step.does = ir_binary_operation(s->inst->op, piece.bits, s->inst->flags);
        step.does.arg_count = s->inst->arg_count;
        step.does.bits = s->inst->op == IR_SELECT ? 1 : step.does.bits;
        for (uint32_t n = 0; n < s->inst->arg_count; n++)
            step.args[n] = operand_lane(s, n, piece_index);
        VEC_PUSH(s->arena, result, emit(s, step));
    }
    return result;
}

static Slots split_shuffle(Splitter *s, Pieces pieces) {
    Slots result = {0};
    VEC_EACH (piece, pieces) {
        int32_t lane = s->inst->mask[piece_index], count = (int32_t)operand(s, 0).count;
        VEC_PUSH(s->arena, result,
                 lane < 0 ? poison(s, piece.bits) : operand(s, lane >= count).items[lane % count]);
    }
    return result;
}

/* An extract or an insert. With a variable index it is a select for each lane. */
static Slots split_element(Splitter *s, uint32_t bits) {
    bool inserts = s->inst->op == IR_INSERT;
    IrValue *index = s->inst->args[1 + inserts];
    Slots vector = operand(s, 0), result = {0};
    Slot picked = poison(s, bits), at = operand(s, 1 + inserts).items[0];
    if (index->op == IR_CONST && index->bits < vector.count) {
        append(s, &result, vector, inserts ? 0 : index->bits, inserts ? vector.count : 1);
        if (inserts)
            result.items[index->bits] = operand(s, 1).items[0];
        return result;
    }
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
    if (!inserts)
        VEC_PUSH(s->arena, result, picked);
    return result;
}

static Slots split_member(Splitter *s, Pieces pieces) {
    Slots whole = operand(s, 0), result = {0};
    uint32_t first = 0;
    for (uint32_t i = 0; i < s->inst->index; i++)
        first += check_pieces(s->program, ir_member_type(s->inst->args[0]->type, i)).count;
    bool inserts = s->inst->op == IR_INSERT_VALUE;
    append(s, &result, whole, inserts ? 0 : first, pieces.count);
    for (uint32_t i = 0; inserts && i < operand(s, 1).count; i++)
        result.items[first + i] = operand(s, 1).items[i];
    return result;
}

static Slots split_reduction(Splitter *s, uint32_t bits) {
    Slots inputs = {0};
    for (uint32_t n = 0; n < s->inst->arg_count; n++)
        append(s, &inputs, operand(s, n), 0, operand(s, n).count);
    IrOp op = ir_reduction_step(s->inst->op);
    for (uint32_t i = 1; i < inputs.count; i++)
        inputs.items[0] = binary(s, op, bits, s->inst->flags, inputs.items[0], inputs.items[i]);
    inputs.count = 1;
    return inputs;
}

/* The results of all lanes, then their flags. */
static Slots split_overflow(Splitter *s, uint32_t bits) {
    bool is_signed = false;
    IrOp ops[] = {ir_overflow_step(s->inst->op, &is_signed), s->inst->op};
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

/* Any load or store: plain, masked, or through a vector of pointers. */
static Slots split_access(Splitter *s) {
    const IrValue *inst = s->inst;
    bool stores = ir_op_is(inst->op, OP_WRITES), masked = ir_op_is(inst->op, OP_INTRINSIC);
    bool scattered = ir_is_vector(inst->args[stores]->type);
    Pieces own = check_pieces(s->program, stores ? inst->args[0]->type : inst->type);
    Pieces pieces = stored_pieces(s, own);
    if (masked && pieces.items != own.items)
        s->routine->unsupported = inst;
    if (s->routine->unsupported)
        return fresh_slots(s, inst->type);
    Slots values = stores ? repack(s, operand(s, 0), own, pieces) : (Slots){0}, loaded = {0};
    VEC_EACH (piece, pieces) {
        Step step = {{stores ? IR_STORE : IR_LOAD, .arg_count = 2 + stores}, .type = piece};
        step.args[0] = operand_lane(s, stores, piece_index);
        step.args[1] = masked ? operand_lane(s, stores + 1, piece_index) : number(s, 1);
        step.args[2] = stores ? values.items[piece_index] : 0;
        step.offset = scattered ? 0 : piece.offset / 8;
        Slot slot = emit(s, step);
        if (masked && !stores)
            slot = choose(s, piece.bits, step.args[1], slot, operand(s, 2).items[piece_index]);
        VEC_PUSH(s->arena, loaded, slot);
    }
    return stores ? loaded : repack(s, loaded, pieces, own);
}

/* The opcode that a call of the C library's mathematics stands for, or IR_OP_COUNT. */
static IrOp library_op(const IrValue *call) {
    const IrValue *callee = call->args[0];
    bool fits = callee->op == IR_ADDRESS && !callee->global->body && call->type->kind == TYPE_FLOAT;
    for (uint32_t n = 1; n < call->arg_count; n++)
        fits &= call->args[n]->type == call->type;
    for (IrOp op = IR_FMA; fits && op <= IR_POW; op++) {
        const char *name = callee->global->name, *spelling = ir_op_info[op].spelling;
        if (strncmp(name, spelling, strlen(spelling)) == 0 &&
            strcmp(name + strlen(spelling), call->type->bits == 32 ? "f" : "") == 0 &&
            strlen(ir_op_info[op].signature) == strlen("T:") + call->arg_count - 1)
            return op;
    }
    return IR_OP_COUNT;
}

static Slots split_call(Splitter *s) {
    Step step = {{IR_CALL, .arg_count = 1}, .args = {operand(s, 0).items[0]}};
    struct CallSlots *call = NEW(s->arena, struct CallSlots);
    for (uint32_t n = 1; n < s->inst->arg_count; n++)
        append(s, &call->arguments, operand(s, n), 0, operand(s, n).count);
    call->results = fresh_slots(s, s->inst->type);
    step.call = call;
    IrOp op = library_op(s->inst);
    if (op == IR_OP_COUNT) {
        emit(s, step);
        return call->results;
    }
    step.does = ir_binary_operation(op, s->inst->type->bits, s->inst->flags & FLAGS_FAST);
    step.does.arg_count = call->arguments.count;
    VEC_EACH (slot, call->arguments)
        step.args[slot_index] = slot;
    call->results.items[0] = emit(s, step);
    return call->results;
}

/* An instruction that is one step as it stands. */
static Slots split_whole(Splitter *s, IrOp op) {
    Step step = {.does = ir_operation_of(s->inst)};
    step.does.op = op;
    for (uint32_t n = 0; n < s->inst->arg_count; n++)
        step.args[n] = operand(s, n).items[0];
    Slots result = {0};
    VEC_PUSH(s->arena, result, emit(s, step));
    return result;
}

/* Integers above 64 bits can be moved, cut and combined bit by bit, but not computed with. */
static bool has_wide_integers(const IrValue *inst) {
    bool wide = inst->type->bits > 64;
    for (uint32_t n = 0; n < inst->arg_count; n++)
        wide |= inst->args[n]->type->bits > 64;
    return wide;
}

static Slots split_instruction(Splitter *s) {
    const IrValue *inst = s->inst;
    Pieces pieces = check_pieces(s->program, inst->type);
    bool wide = has_wide_integers(inst), scalar = !ir_is_vector(inst->type);
    bool cuts = wide && scalar && (inst->op == IR_TRUNC || inst->op == IR_ZEXT) && !inst->flags;
    if (inst->op == IR_BITCAST || cuts)
        return repack(s, operand(s, 0), check_pieces(s->program, inst->args[0]->type), pieces);
    switch (inst->op) {
    case IR_LOAD:
    case IR_STORE: return split_access(s);
    case IR_CALL: return split_call(s);
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return split_member(s, pieces);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return split_lanewise(s, pieces);
    default: break;
    }
    switch (wide ? IR_OP_COUNT : inst->op) {
    case IR_SHUFFLE: return split_shuffle(s, pieces);
    case IR_EXTRACT:
    case IR_INSERT: return split_element(s, pieces.items[0].bits);
    case IR_SADD_OVERFLOW ... IR_UMUL_OVERFLOW: return split_overflow(s, pieces.items[0].bits);
    case IR_MASKED_LOAD ... IR_MASKED_SCATTER: return split_access(s);
    case IR_ALLOCA:
    case IR_MEMCPY ... IR_MEMSET: return split_whole(s, inst->op);
    case IR_TRAP: return split_whole(s, IR_UNREACHABLE);
    case IR_THREAD_ADDRESS: return operand(s, 0);
    case IR_PREFETCH:
    case IR_STACK_SAVE:
    case IR_STACK_RESTORE: return fresh_slots(s, inst->type);
    default: break;
    }
    if (!wide && ir_op_is(inst->op, OP_REDUCES))
        return split_reduction(s, pieces.items[0].bits);
    if (!wide && (ir_op_is(inst->op, OP_LANEWISE) || inst->op == IR_POWI))
        return split_lanewise(s, pieces);
    s->routine->unsupported = inst;
    return fresh_slots(s, inst->type);
}

/* Control flow. */

static void add_exit(Splitter *s, Slot condition, const IrBlock *target, uint32_t pred_index) {
    Exit exit = {condition, s->stretches[target->id], {0}};
    IR_EACH_PHI (phi, target) {
        Slots values = slots_of(s, phi->args[pred_index]);
        append(s, &exit.values, values, 0, values.count);
    }
    s->routine->has_loop |= exit.target->rank <= s->stretch->rank;
    VEC_PUSH(s->arena, s->stretch->exits, exit);
}

static void split_terminator(Splitter *s, const IrBlock *block) {
    const IrValue *inst = s->stretch->terminator = s->inst;
    if (inst->op == IR_UNREACHABLE)
        split_whole(s, IR_UNREACHABLE);
    if (inst->op == IR_RET && inst->arg_count)
        s->stretch->returned = operand(s, 0);
    if (inst->op == IR_SWITCH && has_wide_integers(inst))
        s->routine->unsupported = inst;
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
        append(s, &stretch->phis, s->values[phi->id], 0, s->values[phi->id].count);
    }
}

static void split_function(Splitter *s, const IrFunction *fn) {
    Routine *routine = s->routine;
    IrCfg cfg = ir_analyze_cfg(fn, s->arena);
    s->values = NEW_ARRAY(s->arena, Slots, fn->value_count);
    s->stretches = NEW_ARRAY(s->arena, Stretch *, fn->blocks.count);
    routine->result_pieces = check_pieces(s->program, fn->signature->result.type);
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        Slots slots = s->values[fn->params[i]->id] = fresh_slots(s, fn->params[i]->type);
        append(s, &routine->params, slots, 0, slots.count);
    }
    VEC_EACH (block, cfg.order)
        add_stretch(s, block, cfg.info[block->id].dominator);
    VEC_EACH (block, cfg.order) {
        s->stretch = s->stretches[block->id];
        for (s->inst = ir_first_non_phi(block); s->inst; s->inst = s->inst->next) {
            if (routine->slots.count > MOST_SLOTS)
                routine->unsupported = s->inst;
            if (routine->unsupported)
                return;
            if (s->inst == block->last)
                split_terminator(s, block);
            else
                s->values[s->inst->id] = split_instruction(s);
        }
    }
}

const Routine *check_routine(Program *program, IrFunction *fn) {
    Arena *arena = &program->arena;
    void **known = table_slot(arena, &program->routines, (uintptr_t)fn, NULL, NULL);
    if (!*known) {
        Routine *routine = *known = NEW(arena, Routine);
        routine->fn = fn;
        ir_expand_idioms(fn);
        split_function(&(Splitter){.program = program, .arena = arena, .routine = routine}, fn);
    }
    return *known;
}
