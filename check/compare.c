/* Compares how two runs end: their results, and the memory that outlives them. */
#include "check/notation.h"

static void print_difference(Text *why, const char *side, Piece type, Lane source, Lane target) {
    target.certainty = target.certainty == POISON ? POISON : EXACT;
    text_add(why, " is ");
    check_print_lane(why, type, target);
    text_format(why, " in the %s but ", side);
    check_print_lane(why, type, source);
    text_add(why, " in the source");
}

/* The first address at which `actual` is wrong, or 0. */
static uint64_t find_wrong_byte(const Object *object, const Run *actual) {
    if (object->global && object->global->constant)
        return 0;
    for (uint64_t i = 0; i < object->size; i++) {
        const Cell *cell = &object->cells[i];
        bool is_callees = object->last_call && !(cell->marks & CELL_RECENT);
        if (!(cell->marks & CELL_FILLED) || is_callees)
            continue;
        uint64_t address = object->start + i;
        uint32_t size = check_unit_at(object, address);
        if (!check_refines(actual, check_read_cells(cell, size), check_peek(actual, address, size),
                           8 * size))
            return address;
    }
    return 0;
}

bool check_runs_agree(const RunInput *input, const Run *expected, const Run *actual, Text *why) {
    const char *side = actual->reference ? "output" : "native code";
    if (expected->outcome != actual->outcome)
        text_add(why, "the output does not return");
    if (expected->outcome == RUN_HALTED || why->length)
        return !why->length;

    Pieces pieces = input->routine->result_pieces;
    VEC_EACH (piece, pieces) {
        Lane source = expected->result[piece_index], target = actual->result[piece_index];
        if (check_refines(actual, source, target, piece.bits))
            continue;
        if (pieces.count > 1)
            text_format(why, "lane %u of ", piece_index);
        text_add(why, "the result");
        print_difference(why, side, piece, source, target);
        return false;
    }
    VEC_EACH (object, expected->objects) {
        uint64_t address = find_wrong_byte(object, actual);
        if (!address)
            continue;
        Buffer used = check_used_part(expected->arena, object);
        Piece type = check_shown_element(&used);
        uint32_t size = type.bits / 8;
        address -= (address - used.address) % size;
        check_print_place(why, input, address, size);
        print_difference(why, side, type, check_peek(expected, address, size),
                         check_peek(actual, address, size));
        return false;
    }
    return true;
}

static bool is_compared(const Run *run, Lane lane) {
    return lane.certainty <= ANY_SIGN ||
           (lane.certainty == PLACED && check_global_in(run->program, region_of(lane.bits)));
}

bool check_says_nothing(const Run *run, const Routine *routine) {
    uint32_t result_count = routine->result_pieces.count;
    bool open = result_count;
    if (run->events.count)
        return false;
    for (uint32_t i = 0; i < result_count; i++)
        if (is_compared(run, run->result[i]))
            return false;
    VEC_EACH (object, run->objects)
        for (uint64_t i = 0; i < object->size; i++) {
            if (!(object->cells[i].marks & CELL_WRITTEN))
                continue;
            uint64_t address = object->start + i;
            if (is_compared(run, check_peek(run, address, check_unit_at(object, address))))
                return false;
            open = true;
        }
    return open;
}
