/* Splits stack slots into variables, which ssa.c then keeps in values.
 *
 * A slot qualifies if its address is only used to load, store, copy and fill at constant offsets.
 * Copies and fills first become loads and stores of scalars. Then the slot
 * is cut wherever an access starts or ends, and each piece becomes a slot of its own. An access
 * that spans several pieces puts its value together from them, or takes it apart. */
#include <stdlib.h>

#include "base/bits.h"
#include "base/sort.h"
#include "ir/analysis/alias.h"
#include "ir/transform/steps.h"

enum { MAX_PARTS = 64 }; /* That one copy or fill may become. */

typedef struct {
    IrValue *inst;
    uint64_t start, end;
} SlotAccess;

typedef struct {
    IrValue *alloca;
    VEC(SlotAccess) accesses;
    bool pinned;   /* It must stay in memory. */
    bool has_bulk; /* Some access is a copy or a fill. */
} Slot;

typedef struct {
    uint64_t start;
    const IrType *type;
    IrValue *alloca;
} SlotPart;

typedef struct {
    IrFunction *fn;
    Arena arena;
    IrLinears *linears;
    VEC(Slot *) slots;
    IrValues variables;
} SlotSplitter;

/* How many bytes an instruction touches through this operand, or 0 if it does anything else.
 * The aggregates that open.c has left are too large. */
static uint64_t access_size(const IrValue *inst, uint32_t operand) {
    if ((inst->flags & FLAG_VOLATILE) || ir_is_aggregate(ir_data_type(inst)))
        return 0;
    if (ir_is_plain_access(inst))
        return operand == (inst->op == IR_STORE) ? ir_data_type(inst)->store_size : 0;
    bool bulk = inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE ||
                (inst->op == IR_MEMSET && inst->args[1]->op == IR_CONST);
    return bulk && inst->args[2]->op == IR_CONST ? inst->args[2]->bits : 0;
}

static void note_use(SlotSplitter *s, Slot *slot, IrValue *inst, uint32_t operand) {
    IrLinear form = ir_linear_form(s->linears, inst->args[operand], false);
    if (inst->op == IR_GEP) {
        slot->pinned = ir_linear_form(s->linears, inst, false).sum != form.sum;
        return;
    }

    uint64_t start = (uint64_t)form.offset, size = access_size(inst, operand);
    uint64_t room = slot->alloca->element->size * slot->alloca->args[0]->bits;
    slot->pinned = !size || size > room || start > room - size;
    slot->has_bulk |= !ir_is_plain_access(inst);
    VEC_PUSH(&s->arena, slot->accesses, (SlotAccess){inst, start, start + size});
}

static void note_uses(SlotSplitter *s, Slot *const *targets, IrValue *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        Slot *slot = targets[inst->args[i]->id];
        if (slot && !slot->pinned)
            note_use(s, slot, inst, i);
    }
}

static void find_slots(SlotSplitter *s, const IrCfg *cfg) {
    s->slots.count = 0;
    Slot **targets = NEW_ARRAY(&s->arena, Slot *, s->fn->value_count); /* Of pointers, by id. */
    IR_EACH_INST (inst, s->fn->blocks.items[0])
        if (ir_is_static_slot(inst)) {
            Slot *slot = targets[inst->id] = NEW(&s->arena, Slot);
            slot->alloca = inst;
            VEC_PUSH(&s->arena, s->slots, slot);
        }

    VEC_EACH (block, cfg->order)
        IR_EACH_INST (inst, block) {
            ir_resolve_args(inst);
            /* After a second return from setjmp, memory holds later values than registers do. */
            if (inst->op == IR_CALL && (inst->signature->attributes & ATTR_RETURNS_TWICE))
                s->slots.count = 0;
            if (inst->op == IR_GEP)
                targets[inst->id] = targets[inst->args[0]->id];
            if (inst->op != IR_PHI)
                note_uses(s, targets, inst);
        }

    VEC_EACH (block, cfg->order) /* Only now are the pointers on back edges known. */
        IR_EACH_PHI (phi, block)
            note_uses(s, targets, phi);
}

/* The type in which to copy the bytes at `offset`: the declared one, or an integer. */
static const IrType *part_type(IrModule *module, const IrType *type, uint64_t offset,
                               uint64_t left) {
    offset %= type->size;
    while (ir_is_aggregate(type) && offset < type->size) {
        uint64_t index = ir_member_at(type, offset);
        offset -= ir_member_offset(type, index);
        type = ir_member_type(type, index);
    }
    bool declared = offset == 0 && ir_fills_bytes(type) && type->store_size <= left;
    return declared ? type : ir_int_type(module, 8);
}

static IrValue *filled(IrModule *module, const IrType *type, const IrValue *byte) {
    return ir_const(module, type, byte->bits * (UINT64_MAX / 0xff));
}

/* All loads come before all stores, which is right for memmove too. */
static bool expand_bulk(IrBuilder *b, const Slot *slot, SlotAccess access) {
    const IrType *types[MAX_PARTS];
    IrValue *values[MAX_PARTS], *const *args = access.inst->args;
    bool fills = access.inst->op == IR_MEMSET;
    uint32_t count = 0;
    for (uint64_t at = access.start; at < access.end; at += types[count++]->store_size) {
        if (count == MAX_PARTS)
            return false;
        types[count] = part_type(b->fn->module, slot->alloca->element, at, access.end - at);
        if (fills && args[1]->bits && (ir_is_ptr(types[count]) || types[count]->bits > 64))
            return false;
    }

    for (uint32_t i = 0, at = 0; i < count; at += (uint32_t)types[i++]->store_size)
        values[i] = fills ? filled(b->fn->module, types[i], args[1])
                          : ir_load(b, types[i], ir_offset(b, args[1], at), 1);

    for (uint32_t i = 0, at = 0; i < count; at += (uint32_t)types[i++]->store_size)
        ir_store(b, values[i], ir_offset(b, args[0], at), 1);
    return true;
}

static bool expand_accesses(SlotSplitter *s, const Slot *slot) {
    bool changed = false;
    VEC_EACH (access, slot->accesses) {
        IrValue *inst = access.inst;
        if (!inst->block || ir_is_plain_access(inst))
            continue;
        IrBuilder b = ir_builder_before(s->fn, inst);
        if (!expand_bulk(&b, slot, access))
            break;
        ir_remove(inst);
        changed = true;
    }
    return changed;
}

static int by_start(const void *a, const void *b) {
    return ORDER(((const SlotPart *)a)->start, ((const SlotPart *)b)->start);
}

/* Each piece ends where the next starts; the last is only an end. */
static SlotPart *cut(SlotSplitter *s, const Slot *slot, uint32_t *count) {
    SlotPart *pieces = NEW_ARRAY(&s->arena, SlotPart, 2 * slot->accesses.count);
    uint32_t ends = 0;
    VEC_EACH (access, slot->accesses)
        if (!ends || access.start != pieces[ends - 2].start ||
            access.end != pieces[ends - 1].start) {
            pieces[ends++].start = access.start;
            pieces[ends++].start = access.end;
        }

    qsort(pieces, ends, sizeof *pieces, by_start);
    for (uint32_t i = *count = 0; i < ends; i++)
        if (!i || pieces[i].start != pieces[*count - 1].start)
            pieces[(*count)++] = pieces[i];
    return pieces;
}

static SlotPart *piece_at(SlotPart *pieces, uint32_t count, uint64_t start) {
    return bsearch(&(SlotPart){.start = start}, pieces, count, sizeof *pieces, by_start);
}

/* Whether the pieces from `piece` on are the lanes of a vector, one each. */
static bool are_lanes(const SlotPart *piece, const IrType *type) {
    for (uint32_t i = 0; i < type->lanes; i++)
        if (piece[i + 1].start - piece[i].start != type->bits / 8)
            return false;
    return ir_is_vector(type);
}

static bool converts(const IrType *type) {
    return ir_fills_bytes(type) && !(ir_is_vector(type) && ir_is_ptr(type));
}

/* Gives a piece the type of the first access to it alone. Fails if the access cannot be split. */
static bool fit_access(SlotPart *piece, SlotAccess access) {
    const IrType *type = ir_data_type(access.inst);
    if (piece[1].start == access.end) {
        piece->type = piece->type ? piece->type : type;
        return piece->type == type || (converts(type) && converts(piece->type));
    }
    bool fits = converts(type) && (type->store_size <= 8 || are_lanes(piece, type));
    for (; fits && piece->start < access.end; piece++)
        fits = !piece->type || converts(piece->type);
    return fits;
}

/* The same bits as another type. In memory a poison lane spoils no other, but in a cast it does. */
static IrValue *convert(IrBuilder *b, IrValue *value, const IrType *type) {
    if (value->type == type)
        return value;
    if (type->lanes % value->type->lanes)
        value = ir_unary(b, IR_FREEZE, value);
    const IrType *word = ir_int_type(b->fn->module, 64);
    if (ir_is_ptr(value->type))
        value = ir_cast(b, IR_PTRTOINT, value, word);
    if (ir_is_ptr(type))
        return ir_cast(b, IR_INTTOPTR, ir_cast(b, IR_BITCAST, value, word), type);
    return ir_cast(b, IR_BITCAST, value, type);
}

static IrValue *to_bits(IrBuilder *b, IrValue *value) {
    return convert(b, value, ir_int_type(b->fn->module, 8 * (uint32_t)value->type->store_size));
}

static IrValue *load_pieces(IrBuilder *b, const SlotPart *first, SlotAccess access) {
    const IrType *type = access.inst->type;
    bool by_lanes = first[1].start != access.end && are_lanes(first, type);
    IrValue *whole = by_lanes ? ir_poison(b->fn->module, type) : NULL;
    for (const SlotPart *piece = first; piece->start < access.end; piece++) {
        IrValue *part = ir_load(b, piece->type, piece->alloca, 1);
        if (by_lanes) {
            part = convert(b, part, type->lane);
            whole = ir_insert_lane(b, whole, part, (uint32_t)(piece - first));
        } else if (first[1].start == access.end) {
            whole = part;
        } else {
            part = ir_is_vector(type) ? ir_unary(b, IR_FREEZE, part) : part;
            part = ir_resize(b, to_bits(b, part), 8 * (uint32_t)type->store_size, false);
            part = ir_binary_const(b, IR_SHL, part, 8 * (piece->start - access.start));
            whole = whole ? ir_binary(b, IR_OR, whole, part) : part;
        }
    }
    return convert(b, whole, type);
}

static void store_pieces(IrBuilder *b, const SlotPart *first, SlotAccess access) {
    IrValue *whole = access.inst->args[0];
    bool spans = first[1].start != access.end, by_lanes = spans && are_lanes(first, whole->type);
    for (const SlotPart *piece = first; piece->start < access.end; piece++) {
        IrValue *part = by_lanes ? ir_extract(b, whole, (uint32_t)(piece - first)) : whole;
        if (spans && !by_lanes) {
            part = ir_binary_const(b, IR_LSHR, to_bits(b, part), 8 * (piece->start - access.start));
            part = ir_resize(b, part, 8 * (uint32_t)piece->type->store_size, false);
        }
        ir_store(b, convert(b, part, piece->type), piece->alloca, 1);
    }
}

static void make_variable(SlotSplitter *s, const Slot *slot, SlotPart *piece, const IrType *lane) {
    IrModule *module = s->fn->module;
    uint64_t size = piece[1].start - piece->start;
    if (!piece->type)
        piece->type = lane->store_size == size ? lane : ir_int_type(module, 8 * (uint32_t)size);
    IrBuilder b = ir_builder_before(s->fn, slot->alloca);
    piece->alloca = ir_slot(&b, piece->type);
    piece->alloca->name = slot->alloca->name;
    VEC_PUSH(&s->arena, s->variables, piece->alloca);
}

static void split_slot(SlotSplitter *s, const Slot *slot) {
    uint32_t count = 0;
    SlotPart *pieces = cut(s, slot, &count);
    /* The second sweep sees the types that the first gave. */
    for (uint32_t sweep = 0; sweep < 2; sweep++)
        VEC_EACH (access, slot->accesses)
            if (!fit_access(piece_at(pieces, count, access.start), access))
                return;

    VEC_EACH (access, slot->accesses) {
        SlotPart *first = piece_at(pieces, count, access.start);
        for (SlotPart *piece = first; piece->start < access.end; piece++)
            if (!piece->alloca)
                make_variable(s, slot, piece, ir_data_type(access.inst)->lane);
        IrBuilder b = ir_builder_before(s->fn, access.inst);
        if (access.inst->op == IR_LOAD)
            access.inst->replacement = load_pieces(&b, first, access);
        else
            store_pieces(&b, first, access);
        ir_remove(access.inst);
    }
}

bool ir_promote_slots(IrFunction *fn, const IrCfg *cfg) {
    SlotSplitter s = {.fn = fn};
    s.linears = ir_new_linears(fn, &s.arena);
    find_slots(&s, cfg);
    bool expanded = false;
    VEC_EACH (slot, s.slots)
        if (!slot->pinned && slot->has_bulk)
            expanded |= expand_accesses(&s, slot);

    if (expanded)
        find_slots(&s, cfg);
    VEC_EACH (slot, s.slots)
        if (!slot->pinned && !slot->has_bulk && slot->accesses.count)
            split_slot(&s, slot);

    bool promoted = s.variables.count && ir_build_ssa(fn, cfg, s.variables);
    arena_free(&s.arena);
    return promoted;
}
