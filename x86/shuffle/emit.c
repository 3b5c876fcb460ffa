/* Fulfils the demands: plans each family of siblings, and turns its network into instructions.
 *
 * A step goes just before the first demand that needs it, and a load beside the load that it
 * repeats, so that it passes no store. */
#include "base/bits.h"
#include "x86/shuffle/demand.h"
#include "x86/shuffle/plan.h"

enum { MANY_DEMANDS = 400 }; /* A function with more gets a rough search. */

/* Some bytes of a node. */
typedef struct {
    uint32_t node, offset, size;
} Piece;

/* What a demand takes from the network: a whole node, or the pieces that it stores. */
typedef struct {
    Piece pieces[5];
    uint32_t count;
} Delivery;

typedef struct {
    X86Selector *s;
    Planner *planner;
    const Network *network; /* The planner's. */
    X86Reg *regs;           /* By node, once it has been emitted. */
    uint32_t *needed;       /* By node. */
    bool is_float;
    Text comment;
} Emitter;

static X86Reg upper_half(X86Selector *s, X86Reg reg) {
    return x86_op_imm(s, X86_VEXTRACTI128, WIDTH, reg, 0, 1);
}

void x86_store_piece(X86Selector *s, X86Reg reg, uint32_t offset, uint32_t size, X86Address to) {
    static const X86Op ops[] = {X86_VSTORE_LANE8, X86_VSTORE_LANE16, X86_VSTORE_LANE32,
                                X86_VSTORE_HIGH64, X86_VSTORE_HIGH128};
    if (offset >= HALF && size < HALF) {
        reg = upper_half(s, reg);
        offset -= HALF;
    }
    if (!offset && size >= 4)
        x86_store(s, size, to, reg);
    else
        x86_memory_op(s, ops[trailing_zeros(size)], size == HALF ? WIDTH : HALF, to, reg, 0)
            ->immediate = offset / size;
}

X86Reg x86_extract_piece(X86Selector *s, X86Reg reg, uint32_t offset, uint32_t size) {
    static const X86Op ops[] = {X86_VPEXTRB, X86_VPEXTRW, X86_VPEXTRD, X86_VPEXTRQ};
    if (offset >= HALF)
        reg = upper_half(s, reg);
    if (offset % HALF == 0)
        return size == 8 ? x86_op(s, X86_VMOVQ_OUT, 8, reg, 0)
                         : x86_zero_from(s, x86_op(s, X86_VMOVD_OUT, 4, reg, 0), 32);
    reg = x86_op_imm(s, ops[trailing_zeros(size)], HALF, reg, 0, offset % HALF / size);
    return x86_zero_from(s, reg, 8 * size);
}

static uint32_t input_node(Emitter *emitter, Origin origin) {
    Input input = {IN_MEMORY, origin.extent, origin.reg};
    if (!origin.extent)
        input = emitter->s->fn->regs.items[origin.reg].is_vector
                    ? (Input){IN_VECTOR, 0, origin.reg}
                    : (Input){IN_SCALAR, 8, origin.reg};
    for (uint32_t node = emitter->network->inputs.count; node-- > 0;)
        if (!memcmp(&emitter->network->inputs.items[node], &input, sizeof input))
            return node;
    return x86_add_input(emitter->planner, input);
}

static void start_plan(Emitter *emitter) {
    emitter->planner = x86_start_plan(emitter->s->fn->backend);
    emitter->network = &emitter->planner->network;
}

/* Numbers other than zeros come from a constant that has them in place. */
static Goal goal_of(Emitter *emitter, const Part *part) {
    uint8_t numbers[WIDTH];
    bool all_zero = true;
    for (uint32_t i = 0; i < WIDTH; i++) {
        Origin origin = origin_in(part, i);
        numbers[i] = origin.reg ? 0 : (uint8_t)origin.offset;
        all_zero &= !numbers[i];
    }

    X86Reg constant =
        all_zero ? 0 : x86_vector_constant(emitter->s, numbers, part->size > HALF ? WIDTH : HALF);
    Goal goal;
    for (uint32_t i = 0; i < WIDTH; i++) {
        Origin origin = origin_in(part, i);
        if (origin.reg)
            goal.at[i] = byte_of(input_node(emitter, origin), origin.offset);
        else if (is_free(origin) || all_zero)
            goal.at[i] = is_free(origin) ? MASK_UNDEF : MASK_ZERO;
        else
            goal.at[i] = byte_of(input_node(emitter, (Origin){constant, 0, 0}), i);
    }
    return goal;
}

int x86_price_parts(X86Selector *s, const Part *parts, uint32_t count) {
    Emitter emitter = {.s = s};
    Goal goals[MAX_GOALS];
    uint32_t results[MAX_GOALS];
    start_plan(&emitter);
    count = MIN(count, MAX_GOALS);
    for (uint32_t g = 0; g < count; g++)
        goals[g] = goal_of(&emitter, &parts[g]);
    x86_thin_goals(emitter.planner, goals, count);
    x86_plan_loads(emitter.planner, goals, count, results);
    return x86_network_cost(emitter.network, emitter.network->inputs.count);
}

/* Finds a piece in an argument of the step that made it, if it lies there whole and aligned. */
static bool trace_back(const Network *network, Piece *piece) {
    const Step *step = &network->nodes.items[piece->node];
    if (!step->move || step->move->properties & (FROM_MEMORY | FROM_SCALAR | NEEDS_ZEROS))
        return false;
    int32_t first = x86_step_byte(step, piece->offset);
    if (first < 0 || (uint32_t)first % piece->size)
        return false;
    for (uint32_t i = 1; i < piece->size; i++)
        if (x86_step_byte(step, piece->offset + i) != first + (int32_t)i)
            return false;
    *piece = (Piece){step->args[first >= WIDTH], (uint32_t)first % WIDTH, piece->size};
    return true;
}

/* A store can pick its lane, which saves the steps that only bring that lane to the front. Two
 * stores also beat vinserti128 and one, unless a wide load may have to wait for them. */
static Delivery plan_store(Emitter *emitter, const Demand *demand, uint32_t node) {
    const Network *network = emitter->network;
    uint32_t size = demand->part->size;
    Delivery delivery = {0};
    for (uint32_t at = 0, piece; at < size; at += piece) {
        piece = 1U << (bit_length(size - at) - 1);
        delivery.pieces[delivery.count++] = (Piece){node, at, piece};
    }

    const X86Place *place = &demand->store->place;
    if (network->nodes.items[node].move == &x86_moves[MOVE_VINSERTI128] && size == WIDTH &&
        !place->is_volatile &&
        !table_get(&emitter->s->shuffles->loaded_regions, (uintptr_t)place->region))
        delivery = (Delivery){{{node, 0, HALF}, {node, HALF, HALF}}, 2};

    for (Delivery earlier = delivery;; delivery = earlier)
        for (uint32_t n = 0; n < earlier.count; n++)
            if (!trace_back(network, &earlier.pieces[n]))
                return delivery;
}

static X86Reg emit_node(Emitter *emitter, uint32_t node);

static X86Reg emit_loading_step(Emitter *emitter, const Step *step, uint32_t needed) {
    X86Selector *s = emitter->s;
    const Move *move = step->move;
    X86Reg source = emitter->regs[step->args[1]];
    bool is_memory = emitter->network->inputs.items[step->args[1]].kind == IN_MEMORY;
    uint32_t size = x86_step_size(step, needed);
    int32_t offset = (int32_t)step->offset;
    if (move->pattern == INSERT) {
        if (is_memory) { /* A later pass folds this load. */
            Origin first = {source, (uint16_t)offset, 1};
            X86Op op = x86_load_op(!(move->properties & FROM_SCALAR), move->grain);
            source = x86_load_again(s, op, move->grain, source, offset);
            x86_trace_load(s, source, first, move->grain);
        }
        return x86_op_imm(s, x86_step_opcode(step, emitter->is_float), size,
                          emit_node(emitter, step->args[0]), source, step->field[0]);
    }

    if (is_memory)
        return x86_load_again(s, move->op, move->pattern == KEEP ? MIN(size, move->span) : size,
                              source, offset);
    return x86_op(s, needed >> 4 ? move->op : X86_VMOVD, HALF, source, 0);
}

/* The result of a step on constants, or 0 if they are none. */
static X86Reg fold_step(X86Selector *s, const Step *step, X86Reg a, X86Reg b, uint32_t size) {
    const uint8_t *args[2] = {x86_constant_bytes(s, a), x86_constant_bytes(s, b)};
    if (!args[0] || !args[1])
        return 0;
    uint8_t bytes[WIDTH];
    for (uint32_t i = 0; i < size; i++) {
        int32_t byte = x86_step_byte(step, i);
        bytes[i] = byte < 0 ? 0 : args[byte >= WIDTH][byte % WIDTH];
        bytes[i] |= step->move->op == X86_VPOR ? args[1][i] : 0;
    }
    return x86_vector_constant(s, bytes, size);
}

static void add_comment(Emitter *emitter, X86Inst *inst, const Step *step) {
    const char *first = step->move->op == X86_VPERMD ? "%b" : "%a";
    const char *names[2] = {first, step->args[0] == step->args[1] ? first : "%b"};
    Text *text = &emitter->comment;
    text->length = 0;
    text_add(text, "%v = ");
    x86_describe_step(text, step, step->move->op == X86_VEXTRACTI128 ? HALF : inst->size, names);
    inst->comment = arena_string(&emitter->s->fn->arena, text->chars, text->length);
}

static X86Reg emit_step(Emitter *emitter, uint32_t node) {
    X86Selector *s = emitter->s;
    Step step = emitter->network->nodes.items[node];
    const Move *move = step.move;
    uint32_t size = x86_step_size(&step, emitter->needed[node]);
    uint8_t control[WIDTH] = {0};
    if (move->op == X86_VZERO)
        return x86_vector_constant(s, control, size);
    if (move->properties & (FROM_MEMORY | FROM_SCALAR))
        return emit_loading_step(emitter, &step, emitter->needed[node]);

    X86Reg args[3] = {emit_node(emitter, step.args[0])};
    uint32_t count = move->properties & TWO_ARGUMENTS ? 2 : 1;
    args[count - 1] = emit_node(emitter, step.args[count - 1]);
    X86Reg known = fold_step(s, &step, args[0], args[count - 1], size);
    if (known)
        return known;
    if (move->pattern == BLEND && x86_loaded_bytes(s, args[0]) >= size &&
        x86_loaded_bytes(s, args[1]) < size) {
        SWAP(args[0], args[1]); /* Only the second can be memory. */
        for (uint32_t field = 0; field < move->fields; field++)
            step.field[field] ^= 1;
    }
    if (move->properties & CONTROLLED) {
        x86_step_control(&step, control);
        args[count] = x86_vector_constant(s, control, size);
    }
    if (move->op == X86_VPERMD)
        SWAP(args[0], args[1]);
    X86Op op = x86_step_opcode(&step, emitter->is_float);
    X86Inst *inst =
        x86_add_inst(s, op, size, args[0], args[1], args[2],
                     x86_op_info[op].operands[0] == 'i' ? x86_step_immediate(&step) : 0);
    if (move->op != X86_VPOR)
        add_comment(emitter, inst, &step);
    return inst->result;
}

static X86Reg emit_node(Emitter *emitter, uint32_t node) {
    if (emitter->regs[node])
        return emitter->regs[node];
    X86Reg reg = emitter->regs[node] = emit_step(emitter, node);
    if (x86_is_constant(emitter->s->fn, reg))
        return reg;

    uint32_t needed = emitter->needed[node];
    Origin bytes[WIDTH] = {0};
    for (uint32_t i = 0; i < WIDTH; i++) {
        int32_t byte = needed >> i & 1 ? x86_source_byte(emitter->network, node, i) : MASK_UNDEF;
        const Input *input = byte < 0 ? NULL : &emitter->network->inputs.items[node_of(byte)];
        if (input)
            bytes[i] = (Origin){input->reg, (uint16_t)offset_of(byte), input->kind == IN_MEMORY};
    }
    x86_trace_bytes(emitter->s, reg, bytes, needed >> HALF ? WIDTH : HALF);
    return reg;
}

static bool is_float(const IrValue *inst) {
    return inst &&
           (ir_is_float(inst->type) || (inst->arg_count && ir_is_float(inst->args[0]->type)));
}

/* A placeholder notes in its first argument the register that takes its place. */
static void deliver(Emitter *emitter, const Demand *demand, const Delivery *delivery) {
    X86Selector *s = emitter->s;
    s->block = demand->placeholder->block;
    s->before = demand->placeholder;
    s->origin = demand->part->made_for;
    emitter->is_float = is_float(s->origin);
    if (!demand->store) {
        uint32_t node = delivery->pieces[0].node;
        bool is_new = !emitter->regs[node];
        X86Reg reg = demand->placeholder->uses[USE_A] = emit_node(emitter, node);
        /* An extension is a scalar of its own, which the last step stands for. */
        if (is_new && s->origin && s->origin->op == IR_ZEXT && !x86_is_constant(s->fn, reg))
            x86_def(s->fn, reg)->origin = s->origin;
        return;
    }

    for (uint32_t n = 0; n < delivery->count; n++)
        emit_node(emitter, delivery->pieces[n].node);
    uint32_t at = 0;
    for (const Piece *piece = delivery->pieces; piece < delivery->pieces + delivery->count;
         piece++) {
        s->origin = x86_origin_of_piece(s, demand->placeholder->origin, at, piece->size);
        x86_store_piece(s, emitter->regs[piece->node], piece->offset, piece->size,
                        x86_displace(*demand->store, at));
        at += piece->size;
    }
}

static void mark_needed(Emitter *emitter, const Goal *goal, const Delivery *delivery) {
    uint32_t at = 0;
    for (const Piece *piece = delivery->pieces; piece < delivery->pieces + delivery->count; piece++)
        for (uint32_t i = 0; i < piece->size; i++, at++)
            if (goal->at[at] != MASK_UNDEF)
                emitter->needed[piece->node] |= 1U << (piece->offset + i);
}

/* Fulfils as many siblings as can be planned together, and returns the rest. */
static Demand *fulfil(Emitter *emitter, Demand *first) {
    start_plan(emitter);
    emitter->planner->is_rough = emitter->s->shuffles->demand_count > MANY_DEMANDS;
    Goal goals[MAX_GOALS];
    Delivery deliveries[MAX_GOALS];
    uint32_t goal_index[MAX_GOALS], results[MAX_GOALS], goal_count = 0, count = 0;
    uint32_t unstored = 0;
    Demand *rest = first;
    for (; rest && count < MAX_GOALS; rest = rest->sibling) {
        uint32_t g = 0;
        goals[goal_count] = goal_of(emitter, rest->part);
        while (memcmp(&goals[g], &goals[goal_count], sizeof *goals) != 0)
            g++;
        goal_count += g == goal_count;
        unstored |= (uint32_t)!rest->store << g;
        goal_index[count++] = g;
    }
    x86_plan(emitter->planner, goals, goal_count, ~unstored, results);

    const Network *network = emitter->network;
    emitter->regs = NEW_ARRAY(emitter->s->arena, X86Reg, network->nodes.count);
    emitter->needed = NEW_ARRAY(emitter->s->arena, uint32_t, network->nodes.count);
    for (uint32_t node = 0; node < network->inputs.count; node++)
        emitter->regs[node] = network->inputs.items[node].reg;
    Demand *demand = first;
    for (uint32_t n = 0; n < count; n++, demand = demand->sibling) {
        uint32_t node = results[goal_index[n]];
        deliveries[n] =
            demand->store ? plan_store(emitter, demand, node) : (Delivery){{{node, 0, WIDTH}}, 1};
        mark_needed(emitter, &goals[goal_index[n]], &deliveries[n]);
    }
    x86_find_needed_bytes(network, emitter->needed);
    demand = first;
    for (uint32_t n = 0; n < count; n++, demand = demand->sibling)
        deliver(emitter, demand, &deliveries[n]);
    return rest;
}

/* One placeholder may stand for another. Shortens the path, so that long chains are walked once. */
static X86Reg resolve(const X86Function *fn, X86Reg reg) {
    X86Reg end = reg;
    while (end && x86_def(fn, end)->op == X86_DEMAND)
        end = x86_def(fn, end)->uses[USE_A];
    while (reg != end) {
        X86Inst *placeholder = x86_def(fn, reg);
        reg = placeholder->uses[USE_A];
        placeholder->uses[USE_A] = end;
    }
    return end;
}

static void replace_placeholders(X86Function *fn) {
    VEC_EACH (block, fn->blocks) {
        X86_EACH_INST (inst, block) {
            for (X86Reg *use = inst->uses; use < inst->uses + inst->use_count; use++)
                *use = resolve(fn, *use);
            if (inst->op == X86_DEMAND)
                x86_remove(inst);
        }
    }
}

void x86_finish_shuffles(X86Selector *s) {
    if (!s->shuffles || !s->shuffles->families.count)
        return;
    X86Selector detour = *s;
    Emitter emitter = {.s = &detour};
    VEC_EACH (family, s->shuffles->families)
        for (Demand *demand = family->first; demand;)
            demand = fulfil(&emitter, demand);
    text_free(&emitter.comment);
    replace_placeholders(s->fn);
}
