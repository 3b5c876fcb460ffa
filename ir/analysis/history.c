/* Through one base, offsets tell exactly which accesses meet, so each byte remembers its latest
 * event. Between two bases that may alias, any two accesses may meet, so each base remembers its
 * latest event too. Whatever finds no room becomes a barrier. */
#include "ir/analysis/history.h"

enum { LINE_BYTES = 16, LARGEST_ACCESS = 512 };

typedef struct {
    const IrEvent *bytes[LINE_BYTES];
} Line;

/* Two lines that get the same key only seem to conflict. */
static uint64_t key_of_line(const IrBase *base, uint64_t offset) {
    return ((uint64_t)base->id << 40) + offset / LINE_BYTES;
}

static const IrEvent *later(const IrEvent *a, const IrEvent *b) {
    return !a || (b && b->time > a->time) ? b : a;
}

static void note_base(IrHistory *history, const IrEvent *event) {
    const IrEvent **bases = history->bases;
    uint32_t at = 0, oldest = 0;
    for (; at < history->base_count && bases[at]->address.base != event->address.base; at++)
        if (bases[at]->time < bases[oldest]->time)
            oldest = at;

    if (at == IR_TRACKED_BASES) {
        history->barrier = later(history->barrier, bases[oldest]);
        bases[oldest] = event;
    } else {
        history->base_count = MAX(history->base_count, at + 1);
        bases[at] = later(bases[at], event);
    }
}

void ir_note_event(IrHistory *history, IrEvent event) {
    const IrEvent *kept = COPY_ARRAY(history->arena, IrEvent, &event, 1);
    IrAddress address = event.address;
    if (!address.base || address.size > LARGEST_ACCESS) {
        history->barrier = later(history->barrier, kept);
        return;
    }

    note_base(history, kept);
    Line *line = NULL;
    for (uint64_t i = 0, at = (uint64_t)address.offset; i < address.size; i++, at++) {
        if (!line || at % LINE_BYTES == 0)
            line = table_record(history->arena, &history->lines, key_of_line(address.base, at),
                                sizeof *line);
        line->bytes[at % LINE_BYTES] = later(line->bytes[at % LINE_BYTES], kept);
    }
}

IrEvent ir_last_conflict(const IrHistory *history, IrAddress address) {
    const IrEvent *last = history->barrier;
    const Line *line = NULL;
    bool is_large = address.size > LARGEST_ACCESS;
    for (uint64_t i = 0, at = (uint64_t)address.offset; !is_large && i < address.size; i++, at++) {
        if (!i || at % LINE_BYTES == 0)
            line = table_get(&history->lines, key_of_line(address.base, at));
        if (line)
            last = later(last, line->bytes[at % LINE_BYTES]);
    }

    for (uint32_t i = 0; i < history->base_count; i++) {
        const IrEvent *event = history->bases[i];
        const IrBase *other = event->address.base;
        if (later(last, event) != last &&
            (other == address.base ? is_large
                                   : ir_bases_may_alias(history->aliases, address.base, other)))
            last = event;
    }
    return last ? *last : (IrEvent){0};
}

IrEvent ir_last_touch(const IrHistory *history, const IrBase *base, uint64_t offset) {
    const Line *line = table_get(&history->lines, key_of_line(base, offset));
    const IrEvent *event = line ? line->bytes[offset % LINE_BYTES] : NULL;
    bool touches = event && event->address.base == base &&
                   offset - (uint64_t)event->address.offset < event->address.size;
    return touches ? *event : (IrEvent){0};
}
