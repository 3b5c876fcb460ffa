/* Address modes: folds pointer arithmetic into base + index * scale + offset. */
#include "x86/select/scalar.h"

enum {
    MAX_DEPTH = 8,
    MAX_SHARERS = 4,      /* More accesses than this share one `lea` rather than an index. */
    MAX_OFFSET = 1 << 29, /* Leaves room for the frame and for x86_displace. */
    MAX_SYMBOL_OFFSET = 1 << 24,
};

static bool is_within(uint64_t offset, uint64_t limit) {
    return offset + limit < 2 * limit;
}

bool x86_only_addresses(const X86Selector *s, const IrValue *gep) {
    uint32_t count = ir_use_count(&s->uses, gep);
    if (count > MAX_SHARERS || gep->args[1]->op != IR_CONST)
        return false;
    for (uint32_t n = 0; n < count; n++) {
        const IrValue *user = ir_user(&s->uses, gep, n);
        if (!ir_is_access(user) || (ir_is_store(user) && user->args[0] == gep))
            return false;
    }
    return true;
}

/* Looks at so few users that all calls take linear time. */
static bool only_indexes(const X86Selector *s, const IrValue *value) {
    for (uint32_t n = 0; n < MIN(ir_use_count(&s->uses, value), 4 * MAX_SHARERS); n++)
        if (ir_user(&s->uses, value, n)->op != IR_GEP)
            return false;
    return true;
}

/* Looking through a value that is needed anyway would keep its operands alive beside it, and
 * looking out of a loop would undo its hoisting. */
static bool is_worth_folding(const X86Selector *s, const IrValue *value, bool is_constant_step) {
    uint32_t count = ir_use_count(&s->uses, value);
    if (count > MAX_SHARERS)
        return is_constant_step && (value->op == IR_GEP || only_indexes(s, value));
    for (uint32_t n = 0; n < count; n++) {
        const IrValue *user = ir_user(&s->uses, value, n);
        bool is_address = ir_is_access(user) || user->op == IR_GEP || user->op == IR_MEMSET;
        if (user->op == IR_PHI || (!is_constant_step && !is_address))
            return false;
    }

    /* Each block would have to scale the index again. */
    bool needs_product = value->op == IR_GEP && value->element->size > 8;
    if (!is_constant_step && needs_product && count > 1 && value->block != s->block->source)
        return false;

    const IrBlockInfo *info = s->fn->cfg.info;
    return is_constant_step || value->block == &s->scalars->scratch ||
           info[value->block->id].loop == info[s->block->source->id].loop;
}

static X86Reg thread_local_address(X86Selector *s, const IrGlobal *global) {
    X86Place place = {.anchor = AT_GOT_TPOFF, .global = global};
    if (global->tls == TLS_INITIAL_EXEC || global->tls == TLS_LOCAL_EXEC) {
        X86Reg distance = x86_address_constant(s, X86_LOAD, place);
        return x86_op(s, X86_ADD, 8, x86_op(s, X86_THREAD_POINTER, 8, 0, 0), distance);
    }
    x86_add_inst(s, X86_TLS_CALL, 8, 0, 0, 0, 0)->place = place;
    s->fn->frame.has_calls = true;
    return x86_result(s, RAX, 8);
}

X86Reg x86_global_address(X86Selector *s, const IrGlobal *global, int64_t offset) {
    X86Place place = {.anchor = AT_GLOBAL, .global = global};
    if (global->tls)
        return x86_add_constant(s, 8, thread_local_address(s, global), offset);
    if (!x86_is_local(global)) {
        place.anchor = AT_GOT;
        return x86_add_constant(s, 8, x86_address_constant(s, X86_LOAD, place), offset);
    }
    place.offset = is_within((uint64_t)offset, MAX_SYMBOL_OFFSET) ? (int32_t)offset : 0;
    return x86_add_constant(s, 8, x86_address_constant(s, X86_LEA, place), offset - place.offset);
}

/* Takes `index * step` into the address. Arithmetic on 64 bits wraps as addresses do. */
static void add_index(X86Selector *s, X86Address *address, uint64_t *offset, IrValue *index,
                      uint64_t step) {
    for (int depth = 0; depth < 3 && index->arg_count == 2 && index->args[1]->op == IR_CONST;
         depth++) {
        uint64_t number = index->args[1]->bits;
        bool adds = index->op == IR_ADD || (index->op == IR_OR && index->flags & FLAG_DISJOINT);
        if (adds && is_within(*offset + number * step, MAX_OFFSET) &&
            is_worth_folding(s, index, true))
            *offset += number * step;
        else if (index->op == IR_SHL && number < 4 && step << number <= 8)
            step <<= number;
        else if (index->op == IR_MUL && is_power_of_two(number) && number <= 8 / step)
            step *= number;
        else
            break;
        index = index->args[0];
    }

    address->place.scale = (uint8_t)(1 << MIN(trailing_zeros(step), 3));
    if (is_power_of_two(step) && step > 8)
        address->place.scale = 1; /* One shift does it all. */
    address->index = x86_multiply_constant(s, 8, x86_extended(s, index, false, 8),
                                           (int64_t)(step / address->place.scale));
}

/* Puts the place of a slot or a global in the stead of a register that holds its address. */
static void add_base(X86Selector *s, X86Address *address, uint64_t offset, IrValue *pointer) {
    if (pointer->op == IR_ADDRESS && is_within(offset + (uint64_t)pointer->offset, MAX_OFFSET)) {
        offset += (uint64_t)pointer->offset;
        address->base = x86_global_address(s, pointer->global, 0);
    } else {
        address->base = x86_reg(s, pointer);
    }
    if (!is_within(offset, MAX_OFFSET)) {
        address->base = x86_add_constant(s, 8, address->base, (int64_t)offset);
        offset = 0;
    }
    address->place.offset = (int32_t)offset;
    const X86Inst *def = x86_def(s->fn, address->base);
    if (def->block || def->op != X86_LEA)
        return;
    offset += (uint64_t)def->place.offset;
    if (def->place.anchor == AT_GLOBAL ? address->index || !is_within(offset, MAX_SYMBOL_OFFSET)
                                       : !is_within(offset, MAX_OFFSET))
        return;
    uint8_t scale = address->place.scale;
    address->base = 0;
    address->place = def->place;
    address->place.scale = scale;
    address->place.offset = (int32_t)offset;
}

static X86Address match(X86Selector *s, IrValue *pointer, bool takes_first) {
    X86Address address = {0};
    uint64_t offset = 0;
    for (int depth = 0; depth < MAX_DEPTH && pointer->op == IR_GEP; depth++) {
        IrValue *index = pointer->args[1];
        bool is_constant = index->op == IR_CONST;
        if ((depth || !takes_first) && !is_worth_folding(s, pointer, is_constant))
            break;
        if (is_constant)
            offset += index->bits * pointer->element->size;
        else if (address.index)
            break;
        else if (pointer->element->size)
            add_index(s, &address, &offset, index, pointer->element->size);
        pointer = pointer->args[0];
    }
    add_base(s, &address, offset, pointer);
    return address;
}

X86Address x86_address(X86Selector *s, IrValue *pointer) {
    return match(s, pointer, false);
}

X86Address x86_access(X86Selector *s, const IrValue *access) {
    X86Address address = x86_address(s, access->args[access->op == IR_STORE]);
    address.place.is_volatile = access->flags & FLAG_VOLATILE;
    if (access->block != &s->scalars->scratch) {
        IrAddress bytes = ir_address_of(s->fn->aliases, access);
        address.place.region = bytes.base;
        address.place.position = bytes.offset;
    }
    return address;
}

X86Reg x86_address_value(X86Selector *s, X86Address address) {
    address.place.region = NULL;
    if (!address.base && !address.index)
        return x86_address_constant(s, X86_LEA, address.place);
    if (address.place.anchor == AT_REGISTERS && !address.index)
        return x86_add_constant(s, 8, address.base, address.place.offset);
    if (address.base && address.place.scale == 1 && !address.place.offset)
        return x86_op(s, X86_ADD, 8, address.base, address.index);
    return x86_memory_op(s, X86_LEA, 8, address, 0, 0)->result;
}

void x86_select_gep(X86Selector *s, IrValue *gep) {
    x86_set_reg(s, gep, x86_address_value(s, match(s, gep, true)));
}

X86Address x86_stack_temporary(X86Selector *s, uint64_t size, uint32_t align) {
    /* No instruction that is selected needs aligned memory, so this never realigns the frame. */
    return (X86Address){
        .place = {.anchor = AT_SLOT, .slot = x86_new_slot(s->fn, size, MIN(align, 16))}};
}
