/* What the record calls a value. No name may pass for one of the input unless it is one.
 *
 *   %sum         as in the input; with debug information also its C variable
 *   %sum'2       a further copy of it, as from unrolling
 *   (fmul)       a value that slpc made
 *   %out[3]      a store, by the element that it writes; in C also a load that has no variable
 *   %out[?+3]    the same, where the index is not a constant */
#include "ir/location.h"
#include "ir/print.h"
#include "slp/record/recorder.h"

void slp_number_copies(const Recorder *r) {
    Table counts = {0}, *numbers = &r->record->piece.copy_numbers;
    *numbers = (Table){0};
    VEC_EACH (block, r->g->cfg.order)
        IR_EACH_INST (inst, block) {
            if (!inst->name || block->fallback)
                continue;
            uint32_t *count =
                table_record(&r->g->arena, &counts, (uintptr_t)inst->name, sizeof *count);
            if (*count)
                table_put(r->arena, numbers, inst->id, COPY_ARRAY(r->arena, uint32_t, count, 1));
            ++*count;
        }
}

bool slp_is_argument(const Recorder *r, const IrValue *value) {
    const char *text = r->record->source->chars + value->span.start;
    return value->op == IR_PARAM && value->span.length && !memchr(text, '=', value->span.length);
}

/* A vector from an earlier graph has a name that slpc gave it. */
static const char *input_name(const IrValue *value) {
    return value->lane_spans ? NULL : value->name;
}

/* With `variable`, that takes the place of the name. */
static const char *spell(const Recorder *r, const IrValue *value, const char *variable) {
    if (value->op == IR_CONST && ir_is_float(value->type))
        return arena_format(r->arena, "%g", ir_float_value(value));

    Text text = {0};
    const char *name = input_name(value);
    if (variable)
        text_add(&text, variable);
    else if (ir_is_constant(value))
        ir_print_operand(&text, NULL, value);
    else if (name && !name[strspn(name, "0123456789")])
        text_format(&text, "%%%s", name);
    else if (name)
        ir_print_name(&text, '%', name);
    else
        text_format(&text, "(%s)", value->block ? ir_op_info[value->op].spelling : "earlier");

    const uint32_t *copy = table_get(&r->record->piece.copy_numbers, value->id);
    if (copy)
        text_format(&text, "'%u", *copy);
    return text_finish(&text, r->arena);
}

static const char *variable_of(const Recorder *r, const IrValue *value) {
    return input_name(value) ? ir_variable_at(r->g->module, value->span) : NULL;
}

/* Elements are those of the access, which may not be the pointer's in C. So the % stays. */
static const char *spell_address(const Recorder *r, const IrValue *inst, bool in_c) {
    IrAddress address = ir_address_of(r->g->aliases, inst);
    const IrValue *root = address.base->sum->root;
    bool varies = address.base->sum->term_count > 0;
    if (!root->name && !ir_is_constant(root)) {
        varies |= root != address.base->object;
        root = address.base->object;
    }

    const char *variable = in_c ? variable_of(r, root) : NULL;
    const char *array = variable ? arena_format(r->arena, "%%%s", variable) : spell(r, root, NULL);
    long long offset = address.offset, size = (long long)MAX(address.size, 1);
    if (offset % size)
        return arena_format(r->arena, varies ? "%s+?%+lldB" : "%s%+lldB", array, offset);
    return arena_format(r->arena, varies ? "%s[?%+lld]" : "%s[%lld]", array, offset / size);
}

static const char *name_in_c(const Recorder *r, const IrValue *value) {
    if (variable_of(r, value))
        return spell(r, value, variable_of(r, value));
    bool is_access = value->op == IR_LOAD || value->op == IR_STORE;
    return is_access && r->g->module->files.count ? spell_address(r, value, true) : NULL;
}

SlpLane slp_lane_of(const Recorder *r, Term term) {
    if (!term.value)
        return (SlpLane){0};
    const IrValue *value = slp_original(r->g, term.value);
    SlpLane lane = {.variable = name_in_c(r, value),
                    .id = value->id,
                    .negated = term.negated != slp_stood_for(r->g, term.value).negated};

    lane.name = value->op == IR_STORE ? spell_address(r, value, false) : spell(r, value, NULL);
    if (!ir_is_constant(value) && !slp_is_argument(r, value))
        lane.span = value->span;
    return lane;
}

SlpLane *slp_lanes_of(const Recorder *r, const Term *terms, uint32_t count) {
    SlpLane *lanes = NEW_ARRAY(r->arena, SlpLane, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = slp_lane_of(r, terms[i]);
    return lanes;
}

const char *slp_name_of(const Recorder *r, const IrValue *value) {
    SlpLane lane = slp_lane_of(r, (Term){(IrValue *)value, false});
    return lane.variable ? lane.variable : lane.name;
}

const char *slp_names_of(const Recorder *r, Some some) {
    const char *first = slp_name_of(r, some.first), *last = slp_name_of(r, some.last);
    if (some.first == some.last)
        return first;
    if (strcmp(first, last) == 0)
        return arena_format(r->arena, "%u values such as %s", some.count, first);
    return arena_format(r->arena, some.count == 2 ? "%s and %s" : "%s, ..., %s", first, last);
}

const char *slp_describe_at(SlpRecord *record, const IrValue *inst, const char *what) {
    Text text = {0};
    const char *opcode = inst->op == IR_BRANCH ? "branch" : ir_op_info[inst->op].spelling;
    text_format(&text, "the %s", what ? what : opcode);
    if (inst->op == IR_CALL && inst->args[0]->op == IR_ADDRESS) {
        text_add(&text, " of ");
        ir_print_operand(&text, NULL, inst->args[0]);
    } else if (inst->op == IR_CALL) {
        text_add(&text, " through a pointer");
    }

    const IrLocation *location = ir_line_at(record->module, inst->span);
    if (location != ir_location_at(record->module, inst->span) && location)
        text_add(&text, " in the code inlined");
    if (location)
        text_format(&text, " at %s:%u:%u", location->file->name, location->line,
                    MAX(location->column, 1));
    else if (inst->span.length && !record->module->files.count)
        text_format(&text, " on line %u", source_line(record->source, inst->span));
    return text_finish(&text, &record->arena);
}

const char *slp_describe(const Recorder *r, const IrValue *inst) {
    const char *what = NULL;
    if (r->g->module->files.count && (inst->op == IR_LOAD || inst->op == IR_STORE))
        what = arena_format(r->arena, "%s %s", inst->op == IR_LOAD ? "load of" : "store to",
                            spell_address(r, inst, true));
    return slp_describe_at(r->record, inst, what);
}
