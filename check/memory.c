/* The interpreter's memory: objects whose bytes come into being when they are first touched.
 *
 * So a huge global costs nothing, and a run can find out how far a pointer reaches by using it. */
#include "check/input.h"

enum { LEAST_CELLS = 256, MOST_CELLS = 1 << 24, MOST_NATIVE_SLOT = 1 << 18 };

Lane check_read_cells(const Cell *cells, uint32_t size) {
    Lane lane = {0, EXACT};
    bool one_float = cells[0].float_size == size;
    for (uint32_t i = 0; i < size; i++) {
        lane.bits |= (uint64_t)cells[i].value << 8 * i;
        lane.certainty = MAX(lane.certainty, (Certainty)cells[i].certainty);
        one_float &= cells[i].certainty == ANY_SIGN && (i == 0 || !cells[i].float_size);
    }
    for (uint32_t i = 0; !one_float && lane.certainty != EXACT && i < size; i++)
        if (cells[i].certainty == ANY_SIGN)
            lane.certainty = MAX(lane.certainty, LOOSE);
    return lane;
}

void check_write_cells(Cell *cells, uint32_t size, Lane lane) {
    for (uint32_t i = 0; i < size; i++) {
        cells[i].value = (uint8_t)(lane.bits >> 8 * i);
        cells[i].certainty = lane.certainty;
        cells[i].float_size = lane.certainty == ANY_SIGN && i == 0 ? size : 0;
    }
}

Cell *check_cells_at(const Object *object, uint64_t address, uint64_t size) {
    if (!object || address < object->start || address + size > object->start + object->size)
        return NULL;
    return object->cells + (address - object->start);
}

Object *check_object_at(const Run *run, uint64_t address) {
    return table_get(&run->by_region, region_of(address));
}

static Object *add_object(Run *run, uint64_t lower, uint64_t size) {
    Object *object = check_object_at(run, lower);
    if (!object) {
        object = NEW(run->arena, Object);
        table_put(run->arena, &run->by_region, region_of(lower), object);
        if (region_of(lower) < FIRST_STACK_REGION)
            VEC_PUSH(run->arena, run->objects, object);
    }
    *object = (Object){.lower = lower, .upper = lower + size, .align = 1};
    if (region_of(lower) < FIRST_STACK_REGION)
        object->last_call = run->last_call;
    return object;
}

uint64_t check_add_slot(Run *run, uint64_t size) {
    uint64_t address = region_home(FIRST_STACK_REGION + run->stack_count++);
    if (size > REGION_SIZE / 2)
        check_stop(run, RUN_UNSUPPORTED, "needs too large a stack slot");
    if (size > MOST_NATIVE_SLOT)
        run->not_native = "might overflow the stack";
    run->steps += sizeof(Object) / 8;
    return add_object(run, address, size)->lower;
}

Object *check_meet_object(Run *run, uint64_t address) {
    uint64_t region = region_of(address);
    Object *object = check_object_at(run, address);
    if (object || region >= FIRST_STACK_REGION)
        return region < FIRST_STACK_REGION + run->stack_count ? object : NULL;
    if (run->inventor && region < run->inventor->draft.region_count)
        return add_object(run, region_home(region) - REGION_SIZE / 2, REGION_SIZE);

    const IrGlobal *global = check_global_in(run->program, region);
    if (!global || global->kind != GLOBAL_VARIABLE)
        return NULL;
    object = add_object(run, region_home(region), global->type->size);
    object->global = global;
    object->is_private = global->constant;
    object->last_call = global->constant ? NULL : object->last_call;
    return object;
}

static Cell *make_cells(Run *run, Object *object, uint64_t address, uint64_t size) {
    uint64_t start = address, end = address + size, slack = MAX(object->size, LEAST_CELLS);
    Cell *cells = check_cells_at(object, address, size);
    if (cells)
        return cells;

    if (object->size) {
        start = start < object->start ? start - slack : object->start;
        end = MAX(end, object->start + object->size);
    }
    start = MAX(start, object->lower);
    end = MIN(end + slack, object->upper);
    if (end - start > MOST_CELLS) {
        check_stop(run, RUN_UNSUPPORTED, "touches too much memory");
        return NULL;
    }
    run->steps += (end - start) / 8;
    cells = NEW_ARRAY(run->arena, Cell, end - start);
    if (object->size)
        memcpy(cells + (object->start - start), object->cells, object->size * sizeof(Cell));
    object->cells = cells, object->start = start, object->size = end - start;
    return cells + (address - start);
}

void check_add_buffers(Run *run, const RunInput *input) {
    VEC_EACH (buffer, input->buffers) {
        Object *object = region_of(buffer.address) < FIRST_GLOBAL_REGION && !run->inventor
                             ? add_object(run, buffer.address, buffer.size)
                             : check_meet_object(run, buffer.address);
        if (!object || buffer.address + buffer.size > object->upper)
            continue;
        Cell *cells = make_cells(run, object, buffer.address, buffer.size);
        for (uint64_t i = 0; cells && i < buffer.size; i++)
            cells[i] = (Cell){buffer.bytes[i], buffer.bytes[i], .marks = CELL_FILLED};
    }
}

/* Gives the cells that have no contents yet those that they had all along. */
static void fill_cells(Run *run, const Object *object, uint64_t address, uint64_t size,
                       Piece type) {
    const IrGlobal *global = object->global;
    bool fixed = global && global->initializer && (global->constant || !run->inventor);
    bool invented = !fixed && run->inventor && region_of(address) < FIRST_STACK_REGION;
    Cell *cells = object->cells + (address - object->start);
    uint64_t word = 0;
    for (uint64_t i = 0; i < size; i++, word >>= 8) {
        if (invented && i % (type.bits / 8) == 0)
            word = check_invent_contents(run->inventor, type, address + i);
        if (cells[i].marks & CELL_FILLED)
            continue;
        Lane byte = invented ? (Lane){word, EXACT} : (Lane){0xa5, LOOSE};
        if (fixed)
            byte =
                check_initial_byte(run->program, global->initializer, address + i - object->lower);
        check_write_cells(&cells[i], 1, byte);
        cells[i].initial = cells[i].value;
        cells[i].marks |= CELL_FILLED;
    }
}

/* Decides what the last call left in the cells that are read for the first time since. Mostly that
 * is what they held, as a function may rely on what it has just set up. */
static void catch_up(Run *run, const Object *object, uint64_t address, uint64_t size, Piece type) {
    Cell *cells = object->cells + (address - object->start);
    bool changes = cells->certainty >= LOOSE || check_invent_change(run->inventor, type);
    uint64_t word = 0;
    for (uint64_t i = 0; i < size; i++, word >>= 8) {
        if (cells[i].marks & CELL_RECENT)
            continue;
        if (changes && i % (type.bits / 8) == 0)
            word = check_invent_result(run->inventor, type);
        if (changes || cells[i].certainty == ANY_SIGN)
            check_write_cells(&cells[i], 1, (Lane){word, EXACT});
        VEC_PUSH(run->arena, object->last_call->written,
                 {address + i, 1, check_read_cells(&cells[i], 1)});
    }
}

/* A variable may be read anywhere, but memory from the caller only where the reference went. */
static bool reference_allows(const Run *run, uint64_t address, uint64_t size, uint8_t mark) {
    if (region_of(address) >= (mark == CELL_READ ? FIRST_GLOBAL_REGION : FIRST_STACK_REGION))
        return true;
    uint8_t allowing = CELL_WRITTEN | (mark == CELL_READ ? CELL_READ | CELL_PROMISED : 0);
    const Cell *twins = check_cells_at(check_object_at(run->reference, address), address, size);
    for (uint64_t i = 0; twins && i < size; i++)
        if (!(twins[i].marks & allowing))
            return false;
    return twins;
}

static const char *access_fault(const Run *run, const Object *object, uint64_t address,
                                uint64_t size, uint8_t mark) {
    bool reads = mark == CELL_READ;
    if (run->reference && !reference_allows(run, address, size, mark))
        return reads ? "reads a byte that the source does not touch"
                     : "writes a byte that the source does not write";
    bool is_endless = object && run->inventor && region_of(address) < FIRST_GLOBAL_REGION;
    uint64_t first = is_endless && object->size ? object->start : address;
    if (!object || address < object->lower || address > object->upper ||
        size > object->upper - address ||
        (is_endless && (address < first - PROBE_REACH || address + size > first + PROBE_REACH)))
        return reads ? "reads outside any object" : "writes outside any object";
    return !reads && object->global && object->global->constant ? "writes to a constant" : NULL;
}

Cell *check_access(Run *run, uint64_t address, uint64_t size, Piece type, uint32_t align,
                   uint8_t mark) {
    Object *object = check_meet_object(run, address);
    const char *fault = access_fault(run, object, address, size, mark);
    if (fault)
        check_stop(run, RUN_UNDEFINED, fault);
    Cell *cells = fault ? NULL : make_cells(run, object, address, size);
    if (!cells)
        return NULL;
    run->steps += size / 16;
    if (!object->element.bits)
        object->element = type;
    object->align = MAX(object->align, align);
    uint8_t common = CELL_FILLED | CELL_RECENT;
    for (uint64_t i = 0; i < size; i++)
        common &= cells[i].marks;
    if (!(common & CELL_FILLED))
        fill_cells(run, object, address, size, type);
    if (!(common & CELL_RECENT) && mark == CELL_READ && object->last_call)
        catch_up(run, object, address, size, type);

    mark |= CELL_RECENT | (mark == CELL_WRITTEN ? CELL_UNSEEN : 0);
    for (uint64_t i = 0; i < size; i++)
        cells[i].marks |= mark;
    bool has_recent = object->recent_start < object->recent_end;
    object->recent_start = has_recent ? MIN(object->recent_start, address) : address;
    object->recent_end = MAX(has_recent ? object->recent_end : 0, address + size);
    return cells;
}

static bool holds(const Object *object, uint64_t address) {
    return object && address >= object->lower && address < object->upper;
}

void check_poke(Run *run, uint64_t address, Lane byte) {
    Object *object = check_meet_object(run, address);
    Cell *cell = holds(object, address) ? make_cells(run, object, address, 1) : NULL;
    if (!cell)
        return;
    check_write_cells(cell, 1, byte);
    cell->marks |= CELL_FILLED;
}

void check_promise(Run *run, uint64_t address, uint64_t size) {
    Object *object = check_meet_object(run, address);
    if (!holds(object, address))
        return;
    size = MIN(size, object->upper - address);
    Cell *cells = make_cells(run, object, address, size);
    for (uint64_t i = 0; cells && i < size; i++)
        cells[i].marks |= CELL_PROMISED;
}

uint32_t check_unit_at(const Object *object, uint64_t address) {
    const Cell *cells = object->cells + (address - object->start);
    uint64_t left = object->start + object->size - address;
    if (cells->certainty == PLACED && left >= 8 && check_read_cells(cells, 8).certainty == PLACED)
        return 8;
    return MIN(MAX(cells->float_size, 1), left);
}

Lane check_peek(const Run *run, uint64_t address, uint32_t size) {
    const Cell *cells = check_cells_at(check_object_at(run, address), address, size);
    return cells ? check_read_cells(cells, size) : (Lane){0, LOOSE};
}

Buffer check_used_part(Arena *arena, const Object *object) {
    uint64_t first = 0, end = object->size;
    while (first < end && !object->cells[first].marks)
        first++;
    while (first < end && !object->cells[end - 1].marks)
        end--;
    Buffer buffer = {object->start + first, end - first, arena_alloc(arena, end - first),
                     object->element.bits ? object->element : byte_type, object->align};
    for (uint64_t i = first; i < end; i++)
        buffer.bytes[i - first] = object->cells[i].initial;
    return buffer;
}
