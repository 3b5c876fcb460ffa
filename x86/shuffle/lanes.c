/* Rows of bytes: making them, composing their maps, and recording what is demanded of them. */
#include "base/bits.h"
#include "x86/shuffle/demand.h"

/* Memory is cut into stretches whose offsets fit an Origin. */
enum { MAX_EXTENT = 1 << 15 };

struct X86Lanes {
    uint32_t size;
    Part parts[];
};

static struct X86Shuffles *state(X86Selector *s) {
    if (!s->shuffles)
        s->shuffles = NEW(s->arena, struct X86Shuffles);
    return s->shuffles;
}

static Origin number(uint8_t value) {
    return (Origin){0, value, 1};
}

static X86Lanes *new_row(X86Selector *s, uint32_t size) {
    uint32_t count = (size + WIDTH - 1) / WIDTH;
    X86Lanes *row = arena_alloc(s->arena, sizeof *row + count * sizeof(Part));
    row->size = size;
    bool is_result = s->origin && s->origin->type->store_size == size;
    for (uint32_t n = 0; n < count; n++) {
        Part *part = &row->parts[n];
        *part =
            (Part){.size = MIN(size - n * WIDTH, WIDTH), .block = s->block, .made_for = s->origin};
        if (is_result)
            part->made_for = x86_origin_of_piece(s, s->origin, n * WIDTH, part->size);
    }
    return row;
}

/* Sets byte `i` of a new row, in order. `pending` gathers those of the current part. */
static void append(X86Selector *s, X86Lanes *row, Origin *pending, uint32_t i, Origin origin) {
    Part *part = &row->parts[i / WIDTH];
    pending[i % WIDTH] = origin;
    if (i % WIDTH + 1 < part->size)
        return;
    part->first = pending[0];
    bool runs_on = part->first.reg;
    for (uint32_t k = 1; k < part->size && runs_on; k++) {
        Origin next = origin_in(part, k);
        runs_on = !memcmp(&next, &pending[k], sizeof next);
    }
    if (!runs_on)
        part->bytes = COPY_ARRAY(s->arena, Origin, pending, part->size);
}

static X86Reg part_reg(X86Selector *s, Part *part);

/* A shuffle stays in its own block, lest a loop repeat it: other blocks see only its result. */
static inline Origin origin_at(X86Selector *s, X86Lanes *row, uint32_t i) {
    if (!row || i >= row->size)
        return (Origin){0};
    Part *part = &row->parts[i / WIDTH];
    Origin origin = origin_in(part, i % WIDTH);
    if (part->bytes && origin.reg && part->block != s->block)
        return (Origin){part_reg(s, part), (uint16_t)(i % WIDTH), 0};
    return origin;
}

uint32_t x86_lanes_size(const X86Lanes *row) {
    return row->size;
}

X86Lanes *x86_lanes_free(X86Selector *s, uint32_t size) {
    return x86_lanes_slice(s, NULL, 0, size);
}

X86Lanes *x86_lanes_of_constant(X86Selector *s, const void *bytes, uint32_t size) {
    X86Lanes *row = new_row(s, size);
    Origin pending[WIDTH];
    for (uint32_t i = 0; i < size; i++)
        append(s, row, pending, i, number(((const uint8_t *)bytes)[i]));
    return row;
}

X86Lanes *x86_lanes_of_regs(X86Selector *s, const X86Reg *regs, uint32_t size) {
    X86Lanes *row = new_row(s, size);
    for (uint32_t n = 0; n * WIDTH < size; n++) {
        Part *part = &row->parts[n];
        const uint8_t *constant = x86_constant_bytes(s, regs[n]);
        if (constant)
            *part = x86_lanes_of_constant(s, constant, part->size)->parts[0];
        else
            part->first.reg = regs[n];
    }
    return row;
}

X86Lanes *x86_lanes_of_scalar(X86Selector *s, X86Reg reg, uint32_t size) {
    X86Lanes *row = x86_lanes_of_regs(s, &reg, size);
    if (!row->parts[0].bytes && x86_loaded_bytes(s, reg) >= size)
        row->parts[0].first.extent = (uint16_t)size;
    return row;
}

/* Reads each byte once, and now. */
static X86Lanes *load_volatile(X86Selector *s, X86Address address, uint32_t size) {
    X86Lanes *row = new_row(s, size);
    Origin pending[WIDTH];
    for (uint32_t at = 0, piece; at < size; at += piece) {
        piece = MIN(WIDTH, 1U << (bit_length(size - at) - 1));
        X86Reg reg = x86_load(s, piece >= 4, piece, x86_displace(address, at));
        for (uint32_t i = 0; i < piece; i++)
            append(s, row, pending, at + i, (Origin){reg, (uint16_t)i, 0});
    }
    return row;
}

X86Lanes *x86_lanes_of_memory(X86Selector *s, X86Address address, uint32_t size) {
    if (address.place.is_volatile)
        return load_volatile(s, address, size);
    table_put(s->arena, &state(s)->loaded_regions, (uintptr_t)address.place.region, s);
    X86Lanes *row = new_row(s, size);
    Origin origin = {0};

    for (uint32_t at = 0; at < size; at += WIDTH) {
        /* This load is never used. It marks the time and the place for the real ones. */
        if (at % MAX_EXTENT == 0)
            origin = (Origin){x86_load(s, false, 1, x86_displace(address, at)), 0,
                              (uint16_t)MIN(size - at, MAX_EXTENT)};
        origin.offset = (uint16_t)(at % MAX_EXTENT);
        row->parts[at / WIDTH].first = origin;
    }
    return row;
}

X86Lanes *x86_lanes_shuffle(X86Selector *s, X86Lanes *a, X86Lanes *b, const int32_t *mask,
                            uint32_t count, uint32_t lane_size) {
    X86Lanes *row = new_row(s, count * lane_size);
    Origin pending[WIDTH];
    for (uint32_t lane = 0; lane < count; lane++) {
        uint32_t from = (uint32_t)mask[lane] * lane_size;
        for (uint32_t i = 0; i < lane_size; i++)
            append(s, row, pending, lane * lane_size + i,
                   mask[lane] == MASK_ZERO    ? number(0)
                   : mask[lane] == MASK_UNDEF ? (Origin){0}
                   : from < a->size           ? origin_at(s, a, from + i)
                                              : origin_at(s, b, from - a->size + i));
    }
    return row;
}

X86Lanes *x86_lanes_slice(X86Selector *s, X86Lanes *row, uint32_t offset, uint32_t size) {
    if (row && !offset && size == row->size)
        return row;
    X86Lanes *slice = new_row(s, size);
    Origin pending[WIDTH];
    for (uint32_t i = 0; i < size; i++)
        append(s, slice, pending, i, origin_at(s, row, offset + i));
    return slice;
}

X86Lanes *x86_lanes_insert(X86Selector *s, X86Lanes *row, X86Lanes *piece, uint32_t offset) {
    X86Lanes *result = new_row(s, row->size);
    Origin pending[WIDTH];
    for (uint32_t at = 0; at < row->size; at += WIDTH) {
        if (at + WIDTH <= offset || at >= offset + piece->size) {
            result->parts[at / WIDTH] = row->parts[at / WIDTH];
            continue;
        }
        for (uint32_t i = at; i < MIN(at + WIDTH, row->size); i++)
            append(s, result, pending, i,
                   i - offset < piece->size ? origin_at(s, piece, i - offset)
                                            : origin_at(s, row, i));
    }
    return result;
}

/* Puts each lane of `from` bytes at `start` in one of `to` bytes, or cuts it to that size. */
static X86Lanes *spread(X86Selector *s, X86Lanes *row, uint32_t from, uint32_t to, uint32_t start,
                        Origin filler) {
    X86Lanes *result = new_row(s, row->size / from * to);
    Origin pending[WIDTH];
    for (uint32_t lane = 0; lane * to < result->size; lane++)
        for (uint32_t i = 0; i < to; i++)
            append(s, result, pending, lane * to + i,
                   i - start < from ? origin_at(s, row, lane * from + i - start) : filler);
    return result;
}

/* Lanes that lie side by side take vpmovsx. Scattered ones may be cheaper to put at the top of the
 * wide lanes, and to shift down from there. */
static X86Lanes *extend_sign(X86Selector *s, X86Lanes *row, uint32_t from, uint32_t to) {
    static const X86Op ops[5][9] = {[1][2] = X86_VPMOVSXBW, [1][4] = X86_VPMOVSXBD,
                                    [1][8] = X86_VPMOVSXBQ, [2][4] = X86_VPMOVSXWD,
                                    [2][8] = X86_VPMOVSXWQ, [4][8] = X86_VPMOVSXDQ};
    X86Lanes *wide = new_row(s, row->size / from * to);
    uint32_t count = (wide->size + WIDTH - 1) / WIDTH, share = WIDTH / to * from;
    Part *parts = NEW_ARRAY(s->arena, Part, count);
    for (uint32_t n = 0; n < count; n++)
        parts[n] = *x86_lanes_slice(s, row, n * share, wide->parts[n].size / to * from)->parts;

    X86Lanes *high =
        parts->bytes && to < 8 ? spread(s, row, from, to, to - from, (Origin){0}) : NULL;
    bool shifts = high && x86_price_parts(s, high->parts, count) <=
                              x86_price_parts(s, parts, count) + 2 * (int)count;
    for (uint32_t n = 0; n < count; n++) {
        uint32_t size = wide->parts[n].size > HALF ? WIDTH : HALF;
        wide->parts[n].first.reg =
            shifts ? x86_op_imm(s, to == 2 ? X86_VPSRAW : X86_VPSRAD, size,
                                part_reg(s, &high->parts[n]), 0, 8L * (to - from))
                   : x86_op(s, ops[from][to], size, part_reg(s, &parts[n]), 0);
        x86_def(s->fn, wide->parts[n].first.reg)->origin = wide->parts[n].made_for;
    }
    return wide;
}

X86Lanes *x86_lanes_resize(X86Selector *s, X86Lanes *row, uint32_t from, uint32_t to,
                           bool is_signed) {
    return is_signed && to > from ? extend_sign(s, row, from, to)
                                  : spread(s, row, from, to, 0, number(0));
}

/* Files a demand with its siblings. The key does not depend on the order of the sources. */
static void record(X86Selector *s, const Part *part, X86Inst *placeholder,
                   const X86Address *store) {
    X86Reg seen[WIDTH + 1];
    uint32_t count = 0;
    uint64_t key = (uintptr_t)placeholder->block;
    for (uint32_t i = 0; i < part->size; i++) {
        uint32_t n = 0;
        seen[count] = origin_in(part, i).reg;
        while (seen[n] != seen[count])
            n++;
        if (n == count && seen[n])
            key += hash_mix(0, seen[count++]);
    }

    Demand *demand = NEW(s->arena, Demand);
    *demand = (Demand){part, placeholder, store, NULL};
    Siblings **family = (Siblings **)table_at(s->arena, &state(s)->families_by_sources, key);
    if (!*family || (*family)->first->placeholder->block != placeholder->block) {
        *family = NEW(s->arena, Siblings);
        (*family)->first = demand;
        VEC_PUSH(s->arena, s->shuffles->families, *family);
    } else {
        (*family)->last->sibling = demand;
    }
    (*family)->last = demand;
    s->shuffles->demand_count++;
}

/* The first of the instructions that end a block, or NULL. */
static X86Inst *ending_of(const X86Block *block) {
    X86Inst *inst = block->last;
    if (!inst || !x86_is(inst, X86_ENDS_BLOCK))
        return NULL;
    while (x86_is(inst, X86_GLUED))
        inst = inst->prev;
    return inst;
}

static X86Reg demand_reg(X86Selector *s, const Part *part) {
    X86Selector home = *s;
    home.origin = part->made_for;
    if (part->block != s->block) {
        home.block = part->block;
        home.before = ending_of(part->block);
    }
    X86Inst *placeholder =
        x86_add_inst(&home, X86_DEMAND, part->size > HALF ? WIDTH : HALF, 0, 0, 0, 0);
    record(s, part, placeholder, NULL);
    return placeholder->result;
}

/* If no byte comes from a register or from memory, gives their values. Free bytes repeat the first
 * eight, so that a splat stays one. */
static bool find_numbers(const Part *part, uint8_t bytes[WIDTH]) {
    for (uint32_t i = 0; i < WIDTH; i++) {
        Origin origin = origin_in(part, i);
        if (origin.reg)
            return false;
        bytes[i] = is_free(origin) && i >= 8 ? bytes[i - 8] : (uint8_t)origin.offset;
    }
    return true;
}

static bool is_vector_reg(const X86Selector *s, Origin origin) {
    return origin.reg && !origin.extent && s->fn->regs.items[origin.reg].is_vector;
}

/* Whether one instruction can take the part out of a vector register. */
static bool is_piece(const X86Selector *s, const Part *part) {
    return !part->bytes && is_vector_reg(s, part->first) && is_power_of_two(part->size) &&
           part->first.offset % part->size == 0;
}

/* A register that needs no planning, or 0. */
static X86Reg plain_reg(X86Selector *s, const Part *part) {
    uint8_t bytes[WIDTH];
    Origin first = part->first;
    if (part->bytes)
        return find_numbers(part, bytes)
                   ? x86_vector_constant(s, bytes, part->size > HALF ? WIDTH : HALF)
                   : 0;
    if (first.extent && part->size >= 4 && is_power_of_two(part->size)) {
        X86Op op = x86_load_op(true, part->size);
        X86Reg reg = x86_load_again(s, op, part->size, first.reg, first.offset);
        return x86_trace_load(s, reg, first, part->size);
    }
    return is_vector_reg(s, first) && !first.offset ? first.reg : 0;
}

static X86Reg part_reg(X86Selector *s, Part *part) {
    if (!part->reg)
        part->reg = plain_reg(s, part);
    if (!part->reg)
        part->reg = demand_reg(s, part);
    return part->reg;
}

X86Reg x86_lanes_reg(X86Selector *s, X86Lanes *row, uint32_t part) {
    return part_reg(s, &row->parts[part]);
}

X86Reg x86_lanes_scalar(X86Selector *s, X86Lanes *row, uint32_t offset, uint32_t size,
                        bool is_vector) {
    Part *part = x86_lanes_slice(s, row, offset, size)->parts;
    Origin first = part->first;
    if (is_vector)
        return part_reg(s, part);

    if (!part->bytes && first.extent)
        return x86_zero_from(
            s, x86_load_again(s, x86_load_op(false, size), size, first.reg, first.offset),
            8 * size);

    if (is_piece(s, part))
        return x86_extract_piece(s, first.reg, first.offset, size);
    if (!part->bytes && !is_vector_reg(s, first))
        return first.offset ? x86_op_imm(s, X86_SHR_I, 8, first.reg, 0, 8 * first.offset)
                            : first.reg;
    return x86_extract_piece(s, part_reg(s, part), 0, size);
}

static void store_part(X86Selector *s, Part *part, X86Address address) {
    if (is_piece(s, part)) {
        x86_store_piece(s, part->first.reg, part->first.offset, part->size, address);
        return;
    }

    if (part->size >= 4 && is_power_of_two(part->size)) {
        X86Reg reg = part->block != s->block ? part_reg(s, part)
                     : part->reg             ? part->reg
                                             : plain_reg(s, part);
        if (reg) {
            x86_store(s, part->size, address, reg);
            return;
        }
    }

    uint8_t bytes[WIDTH];
    if (part->block != s->block && !find_numbers(part, bytes)) {
        X86Reg reg = part_reg(s, part);
        part = x86_lanes_of_regs(s, &reg, part->size)->parts;
    }
    record(s, part, x86_add_inst(s, X86_DEMAND, WIDTH, 0, 0, 0, 0),
           COPY_ARRAY(s->arena, X86Address, &address, 1));
}

void x86_lanes_store(X86Selector *s, X86Lanes *row, X86Address address) {
    const IrValue *store = s->origin;
    for (uint32_t at = 0; at < row->size; at += WIDTH) {
        Part *part = &row->parts[at / WIDTH];
        uint32_t tail = part->size % HALF;
        s->origin = x86_origin_of_piece(s, store, at, part->size);
        if (__builtin_popcount(tail) < 3 || row->size < HALF || address.place.is_volatile) {
            store_part(s, part, x86_displace(address, at));
            continue;
        }
        /* One store that overlaps the one before does the work of three small ones. */
        if (part->size > HALF)
            store_part(s, x86_lanes_slice(s, row, at, HALF)->parts, x86_displace(address, at));
        uint32_t last = row->size - HALF;
        s->origin = x86_origin_of_piece(s, store, last, HALF);
        store_part(s, x86_lanes_slice(s, row, last, HALF)->parts, x86_displace(address, last));
    }
    s->origin = store;
}
