/* The network of steps that the planner makes, and what can be read off it. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

Planner *x86_start_plan(X86Backend *backend) {
    if (!backend->planner)
        backend->planner = NEW(&backend->arena, Planner);
    Planner *planner = backend->planner;
    planner->arena = planner->network.arena = &backend->arena;
    planner->network.inputs.count = planner->network.nodes.count = 0;
    planner->is_rough = false;
    return planner;
}

uint32_t x86_add_input(Planner *planner, Input input) {
    Network *network = &planner->network;
    VEC_PUSH(network->arena, network->inputs, input);
    VEC_PUSH(network->arena, network->nodes, {0});
    return network->nodes.count - 1;
}

void x86_thin_goals(Planner *planner, Goal *goals, uint32_t count) {
    uint32_t units = 4;
    VEC_EACH (input, planner->network.inputs)
        units |= input.size;
    for (uint32_t g = 0; g < count; g++)
        units |= x86_goal_traits(&goals[g], 1).grain;
    planner->unit = units & -units;
    for (uint32_t g = 0; g < count && planner->unit > 1; g++)
        goals[g] = x86_fill_lanes(&goals[g], planner->unit, planner->unit);
}

void x86_rename_sources(Goal *goals, uint32_t count, const uint32_t *nodes) {
    for (Goal *goal = goals; goal < goals + count; goal++)
        for (uint32_t i = 0; i < WIDTH; i++)
            if (goal->at[i] >= 0)
                goal->at[i] = byte_of(nodes[node_of(goal->at[i])], offset_of(goal->at[i]));
}

uint32_t x86_add_step(Network *network, Step step) {
    for (uint32_t n = 0; n < 2; n++)
        if (step.args[n] == ZERO_NODE)
            step.args[n] = x86_add_step(network, (Step){.move = &x86_moves[MOVE_VZERO]});
    for (uint32_t node = network->nodes.count; node-- > network->inputs.count;) {
        const Step *known = &network->nodes.items[node];
        if (known->args[0] == step.args[0] && !memcmp(known, &step, sizeof step))
            return node;
    }
    VEC_PUSH(network->arena, network->nodes, step);
    return network->nodes.count - 1;
}

int x86_network_cost(const Network *network, uint32_t first) {
    int cost = 0;
    for (uint32_t node = first; node < network->nodes.count; node++)
        cost += network->nodes.items[node].move->cost;
    return cost;
}

int32_t x86_source_byte(const Network *network, uint32_t node, uint32_t i) {
    const Step *step = &network->nodes.items[node];
    if (!step->move)
        return byte_of(node, i);
    int32_t byte = x86_step_byte(step, i);
    if (byte < 0)
        return byte;

    /* Only the second argument of an insertion can be memory. */
    uint32_t start = byte >= WIDTH || step->move->pattern != INSERT ? step->offset : 0;
    byte = x86_source_byte(network, step->args[byte >= WIDTH], start + (uint32_t)byte % WIDTH);
    return byte < 0 && step->move->op == X86_VPOR ? x86_source_byte(network, step->args[1], i)
                                                  : byte;
}

/* A bit for each byte of the first argument that these bytes depend on, and above them the same
 * for the second. */
static uint64_t bytes_read(const Step *step, uint32_t needed) {
    if (step->move->op == X86_VPOR)
        return (uint64_t)needed << WIDTH | needed;
    uint64_t read = 0;
    uint32_t grain = step->move->grain;
    for (uint32_t i = 0; i < WIDTH; i++) {
        int32_t byte = needed >> i & 1 ? x86_step_byte(step, i) : MASK_UNDEF;
        if (byte < 0)
            continue;
        read |= (uint64_t)1 << byte;
        if (step->move->pattern == PACK) /* It would saturate without the zeros above. */
            read |= low_bits(grain) << (((uint32_t)byte & -grain) + grain);
    }
    return read;
}

void x86_find_needed_bytes(const Network *network, uint32_t *needed) {
    for (uint32_t node = network->nodes.count; node-- > network->inputs.count;) {
        const Step *step = &network->nodes.items[node];
        uint64_t read = bytes_read(step, needed[node]);
        if (read) {
            needed[step->args[0]] |= (uint32_t)read;
            needed[step->args[1]] |= (uint32_t)(read >> WIDTH);
        }
    }
}

uint32_t x86_step_size(const Step *step, uint32_t needed) {
    uint32_t properties = step->move->properties;
    return properties & ONLY_YMM || (needed >> HALF && !(properties & ONLY_XMM)) ? WIDTH : HALF;
}

void x86_describe_step(Text *text, const Step *step, uint32_t size, const char *const names[2]) {
    uint32_t grain = MIN(step->move->grain, 8);
    const char *open = NULL;
    for (uint32_t i = 0; i < size; i += grain) {
        int32_t byte = x86_step_byte(step, i);
        const char *name = byte < 0 ? NULL : names[byte >= WIDTH];
        if (open && name != open)
            text_char(text, ']');
        if (i)
            text_char(text, ',');
        if (name && name != open) {
            text_add(text, name);
            text_char(text, '[');
        }
        if (name)
            text_int(text, (uint32_t)byte % WIDTH / grain);
        else
            text_add(text, "zero");
        open = name;
    }
    if (open)
        text_char(text, ']');
}
