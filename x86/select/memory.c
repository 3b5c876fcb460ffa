/* Loads, stores, stack allocation, and the copying and filling of memory. */
#include "x86/select/scalar.h"

enum {
    INLINE_BYTES = 256,         /* A copy or a fill of up to so many needs no call. */
    FORCED_INLINE_BYTES = 4096, /* The same for one that must make none, and else takes a loop. */
    MAX_STATIC_BYTES = 1 << 28,
};

X86Reg x86_load(X86Selector *s, bool is_vector, uint32_t size, X86Address address) {
    return x86_memory_op(s, x86_load_op(is_vector, size), size, address, 0, 0)->result;
}

void x86_store(X86Selector *s, uint32_t size, X86Address address, X86Reg value) {
    const X86Inst *def = x86_def(s->fn, value);
    bool is_vector = s->fn->regs.items[value].is_vector;
    int64_t number = sign_extend((uint64_t)def->immediate, MIN(size, 8) * 8);
    if (def->op == X86_MOV_I && x86_fits_immediate(number))
        x86_memory_op(s, X86_STORE_I, size, address, 0, 0)->immediate = number;
    else
        x86_memory_op(s, x86_store_op(is_vector, size), size, address, value, 0);
}

uint32_t x86_loaded_bytes(const X86Selector *s, X86Reg reg) {
    const X86Inst *def = x86_def(s->fn, reg);
    return def->block && x86_is_plain_load(def) ? x86_memory_width(s->fn, def) : 0;
}

X86Reg x86_load_again(X86Selector *s, X86Op op, uint32_t size, X86Reg loaded, int32_t offset) {
    X86Inst *first = x86_def(s->fn, loaded);
    X86Selector beside = *s;
    beside.block = first->block;
    beside.before = first;
    return x86_memory_op(&beside, op, size, x86_displace(x86_address_in(first), offset), 0, 0)
        ->result;
}

static uint32_t largest_piece(uint64_t size, uint32_t limit) {
    return (uint32_t)MIN((uint64_t)1 << (bit_length(size) - 1), limit);
}

/* An integer of 1 to 8 bytes, in pieces that touch nothing else. */
static X86Reg load_integer(X86Selector *s, X86Address address, uint32_t size) {
    X86Reg whole = 0;
    for (uint32_t at = 0, piece; at < size; at += piece) {
        piece = largest_piece(size - at, 8);
        X86Reg part = x86_load(s, false, piece, x86_displace(address, at));
        uint32_t width = size > 4 ? 8 : 4;
        whole =
            at ? x86_op(s, X86_OR, width, x86_op_imm(s, X86_SHL_I, width, part, 0, at * 8L), whole)
               : part;
    }
    return x86_zero_from(s, whole, size * 8);
}

static void store_integer(X86Selector *s, X86Address address, uint32_t size, X86Reg value) {
    for (uint32_t at = 0, piece; at < size; at += piece) {
        piece = largest_piece(size - at, 8);
        X86Reg part = at ? x86_op_imm(s, X86_RORX, 8, value, 0, at * 8L) : value;
        x86_store(s, piece, x86_displace(address, at), part);
    }
}

static void load_aggregate(X86Selector *s, const IrValue *load) {
    X86Leaves leaves = x86_leaves(s, load->type);
    X86Reg *parts = x86_new_parts(s, load);
    VEC_EACH (leaf, leaves) {
        IrValue *address = ir_offset(s->builder, load->args[0], (int64_t)leaf.offset);
        IrValue *member = ir_load(s->builder, leaf.type, address, 1);
        member->flags = load->flags;
        memcpy(parts, x86_parts(s, member), x86_part_count(leaf.type) * sizeof *parts);
        parts += x86_part_count(leaf.type);
    }
}

static void store_aggregate(X86Selector *s, IrValue *value, IrValue *pointer) {
    X86Leaves leaves = x86_leaves(s, value->type);
    const X86Reg *parts = x86_parts(s, value);
    VEC_EACH (leaf, leaves) {
        ir_store(s->builder, x86_wrap(s, leaf.type, parts),
                 ir_offset(s->builder, pointer, (int64_t)leaf.offset), 1);
        parts += x86_part_count(leaf.type);
    }
}

static void select_load(X86Selector *s, IrValue *load) {
    const IrType *type = load->type;
    if (ir_is_aggregate(type)) {
        load_aggregate(s, load);
        return;
    }
    X86Address address = x86_access(s, load);
    X86Reg *parts = x86_new_parts(s, load);
    uint32_t size = (uint32_t)type->store_size;
    if (type->kind == TYPE_FLOAT) {
        parts[0] = x86_load(s, true, size, address);
        s->fn->regs.items[parts[0]].size = (uint8_t)size;
        return;
    }
    for (uint32_t at = 0; at < size; at += 8)
        parts[at / 8] = load_integer(s, x86_displace(address, at), MIN(size - at, 8));
}

bool x86_is_written_out(const IrValue *inst) {
    const IrValue *size = inst->args[2];
    return size->op == IR_CONST &&
           size->bits <= (inst->flags & FLAG_INLINE ? FORCED_INLINE_BYTES : INLINE_BYTES);
}

typedef struct {
    uint32_t start, width;
} Piece;

/* The piece that holds byte `at`. All have one width, and the last may overlap the one before. A
 * short tail takes a narrower piece. */
static Piece piece_at(uint32_t size, uint32_t at) {
    uint32_t width = (uint32_t)MIN(largest_piece(size, 32), next_power_of_two(size - at));
    return (Piece){MIN(at, size - width), width};
}

/* Loads everything before it stores anything, so the two may overlap. */
static void copy_pieces(X86Selector *s, X86Address to, X86Address from, uint32_t size) {
    X86Reg loaded[INLINE_BYTES]; /* By where each starts. */
    for (uint32_t at = 0; at < size; at += largest_piece(size, 32)) {
        Piece piece = piece_at(size, at);
        loaded[at] = x86_load(s, piece.width > 8, piece.width, x86_displace(from, piece.start));
    }
    for (uint32_t at = 0; at < size; at += largest_piece(size, 32)) {
        Piece piece = piece_at(size, at);
        x86_store(s, piece.width, x86_displace(to, piece.start), loaded[at]);
    }
}

static void fill_pieces(X86Selector *s, X86Address to, IrValue *byte, uint32_t size) {
    const uint64_t every_byte = UINT64_MAX / 255;
    uint32_t lanes = size < 32 ? 16 : 32;
    X86Reg word = 0, vector = 0;
    if (byte->op == IR_CONST) {
        word = x86_int_constant(s, byte->bits * every_byte);
        vector = x86_splat_constant(s, byte->bits, 8, lanes);
    } else {
        word = x86_multiply_constant(s, 8, x86_extended(s, byte, false, 8), (int64_t)every_byte);
        vector = x86_reg(s, ir_splat(s->builder, byte, lanes));
    }

    for (uint32_t at = 0; at < size; at += largest_piece(size, 32)) {
        Piece piece = piece_at(size, at);
        x86_store(s, piece.width, x86_displace(to, piece.start), piece.width > 8 ? vector : word);
    }
}

static void select_bulk(X86Selector *s, const IrValue *inst) {
    IrValue *args[] = {inst->args[0], inst->args[1], inst->args[2]};
    if (!x86_is_written_out(inst)) {
        if (inst->op == IR_MEMSET)
            args[1] = ir_resize(s->builder, args[1], 32, false);
        args[2] = ir_resize(s->builder, args[2], 64, false);
        x86_call_library(s, ir_op_info[inst->op].spelling, inst->type, args, COUNT(args));
        return;
    }

    uint32_t size = (uint32_t)args[2]->bits;
    X86Address to = x86_address(s, args[0]);
    to.place.is_volatile = inst->flags & FLAG_VOLATILE;
    if (inst->op == IR_MEMSET) {
        fill_pieces(s, to, args[1], size);
        return;
    }
    X86Address from = x86_address(s, args[1]);
    from.place.is_volatile = to.place.is_volatile;
    for (uint32_t at = 0; at < size; at += INLINE_BYTES)
        copy_pieces(s, x86_displace(to, at), x86_displace(from, at), MIN(size - at, INLINE_BYTES));
}

void x86_write_bytes(X86Selector *s, IrOp op, IrValue *to, IrValue *from, uint64_t size) {
    IrValue *args[] = {to, from, ir_const(s->module, ir_int_type(s->module, 64), size)};
    ir_build(s->builder, op, ir_void_type(s->module), args, COUNT(args));
    x86_flush(s);
}

static void select_store(X86Selector *s, IrValue *store) {
    IrValue *value = store->args[0];
    const IrType *type = value->type;
    uint32_t size = (uint32_t)type->store_size;
    if (ir_is_undefined(value) && !(store->flags & FLAG_VOLATILE))
        return;
    if (ir_is_aggregate(type)) {
        if (value->op == IR_ZEROS || ir_is_undefined(value))
            x86_write_bytes(s, IR_MEMSET, store->args[1],
                            ir_const(s->module, ir_int_type(s->module, 8), 0), type->store_size);
        else
            store_aggregate(s, value, store->args[1]);
        return;
    }
    X86Address address = x86_access(s, store);

    if (value->op == IR_CONST && type->bits <= 64) {
        store_integer(s, address, size, x86_int_constant(s, value->bits));
        return;
    }
    const X86Reg *parts = x86_parts(s, value);
    for (uint32_t at = 0; at < size; at += 8) {
        X86Reg part = parts[at / 8];
        if (at + 8 >= size && type->bits % 8)
            part = x86_extend_reg(s, part, type->bits % 64, false, 8);
        store_integer(s, x86_displace(address, at), MIN(size - at, 8), part);
    }
}

static bool is_static(const IrValue *alloca) {
    const IrValue *count = alloca->args[0];
    return !alloca->block->preds.count && count->op == IR_CONST && count->type->bits <= 64 &&
           count->bits <= MAX_STATIC_BYTES && alloca->element->size <= MAX_STATIC_BYTES &&
           count->bits * alloca->element->size <= MAX_STATIC_BYTES;
}

/* Settles, at the first need, whether the stack pointer moves: slots then go by %rbp. */
static void survey_stack(X86Selector *s) {
    X86Frame *frame = &s->fn->frame;
    if (s->scalars->is_stack_surveyed)
        return;
    s->scalars->is_stack_surveyed = true;
    uint64_t total = 0;
    VEC_EACH (block, s->fn->cfg.order) {
        IR_EACH_INST (inst, block) {
            if (inst->op == IR_ALLOCA && is_static(inst))
                total += inst->args[0]->bits * inst->element->size + inst->align;
            else if (inst->op == IR_ALLOCA || inst->op == IR_STACK_RESTORE)
                frame->is_dynamic = true;
        }
    }
    frame->is_dynamic |= total > MAX_STATIC_BYTES;
    s->scalars->static_room = MAX_STATIC_BYTES;
    if (frame->is_dynamic)
        x86_reserve_outgoing(s);
}

static void select_alloca(X86Selector *s, IrValue *alloca) {
    X86Frame *frame = &s->fn->frame;
    survey_stack(s);
    uint32_t align = alloca->align ? alloca->align : alloca->element->align;
    uint64_t bytes = MAX(alloca->args[0]->bits * alloca->element->size, 1);
    uint32_t base_align = s->fn->ir->signature->attributes & ATTR_REALIGNS ? 1 : 16; /* Of %rbp. */
    if (is_static(alloca) &&
        !(frame->is_dynamic && (align > base_align || bytes > s->scalars->static_room))) {
        s->scalars->static_room -= bytes;
        frame->align = MAX(frame->align, align);
        X86Place place = {.anchor = AT_SLOT, .slot = x86_new_slot(s->fn, bytes, align)};
        if (s->scalars->guard_slot)
            frame->slots.items[place.slot].kind = SLOT_BUFFER;
        x86_set_reg(s, alloca, x86_address_constant(s, X86_LEA, place));
        return;
    }
    X86Reg count = x86_reg(s, ir_resize(s->builder, alloca->args[0], 64, false));
    X86Reg size = x86_multiply_constant(s, 8, count, (int64_t)alloca->element->size);
    X86Reg start = x86_op(s, X86_SUB, 8, x86_op(s, X86_GET_STACK, 8, 0, 0), size);
    start = x86_op_number(s, X86_AND, 8, start, -(uint64_t)MAX(align, frame->align));
    /* The arguments of calls stay at the top of the stack, below it. */
    int64_t outgoing = (int64_t)round_up(frame->outgoing, frame->align);
    X86Op move =
        s->fn->ir->signature->attributes & ATTR_PROBES_STACK ? X86_PROBE_STACK : X86_SET_STACK;
    x86_op(s, move, 8, x86_add_constant(s, 8, start, -outgoing), 0);
    x86_set_reg(s, alloca, start);
}

void x86_select_memory(X86Selector *s, IrValue *inst) {
    IrValue **args = inst->args;
    switch (inst->op) {
    case IR_LOAD: select_load(s, inst); break;
    case IR_STORE: select_store(s, inst); break;
    case IR_ALLOCA: select_alloca(s, inst); break;
    case IR_MEMCPY:
    case IR_MEMMOVE:
    case IR_MEMSET: select_bulk(s, inst); break;
    case IR_STACK_SAVE: x86_set_reg(s, inst, x86_op(s, X86_GET_STACK, 8, 0, 0)); break;
    case IR_STACK_RESTORE:
        survey_stack(s);
        x86_op(s, X86_SET_STACK, 8, x86_reg(s, args[0]), 0);
        break;
    case IR_PREFETCH:
        x86_memory_op(s, X86_PREFETCH, 1, x86_address(s, args[0]), 0, 0)->immediate =
            (int64_t)(args[2]->bits & 3);
        break;
    case IR_TRAP: x86_op(s, X86_TRAP, 0, 0, 0); break;
    default: assert(ir_op_is(inst->op, OP_ATOMIC)); x86_select_atomic(s, inst);
    }
}
