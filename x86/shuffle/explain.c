/* Lists the steps of one shuffle for a reader, with their costs and the lanes after each. */
#include "x86/shuffle/plan.h"

/* The `size` bytes of a source take `registers` inputs. */
typedef struct {
    const Network *network;
    uint32_t lane_size, size, registers;
} Listing;

static void name_node(Text *out, const Listing *listing, uint32_t node) {
    uint32_t inputs = listing->network->inputs.count;
    if (node >= inputs)
        text_format(out, "t%u", node - inputs + 1);
    else if (listing->registers == 1)
        text_char(out, "ab"[node]);
    else
        text_format(out, "%c.%u", "ab"[node / listing->registers], node % listing->registers);
}

static void describe_lane(Text *out, const Listing *listing, const int32_t *bytes) {
    bool is_whole = bytes[0] < 0 || offset_of(bytes[0]) % listing->lane_size == 0;
    for (uint32_t i = 1; i < listing->lane_size; i++)
        is_whole &= bytes[i] == bytes[0] + (bytes[0] < 0 ? 0 : (int32_t)i);
    if (!is_whole || bytes[0] < 0) {
        text_add(out, !is_whole ? " *" : bytes[0] == MASK_ZERO ? " z" : " u");
        return;
    }
    uint32_t input = node_of(bytes[0]);
    text_format(out, " %c%u", "ab"[input / listing->registers],
                (input % listing->registers * WIDTH + offset_of(bytes[0])) / listing->lane_size);
}

static void describe_node(Text *out, const Listing *listing, uint32_t node, uint32_t needed,
                          bool is_float) {
    enum { COST_COLUMN = 36 };
    const Step *step = &listing->network->nodes.items[node];
    uint32_t size = x86_step_size(step, needed), properties = step->move->properties;
    X86Op op = x86_step_opcode(step, is_float);
    size_t start = out->length;
    text_add(out, "  ");
    name_node(out, listing, node);
    text_format(out, " = %s", x86_op_info[op].mnemonic);

    for (uint32_t n = 0; n < (op == X86_VZERO ? 0 : properties & TWO_ARGUMENTS ? 2 : 1); n++) {
        text_add(out, n ? ", " : " ");
        name_node(out, listing, step->args[n]);
    }

    if (properties & CONTROLLED)
        text_add(out, ", constant");
    else if (x86_op_info[op].operands[0] == 'i')
        text_format(out, ", 0x%02X", (unsigned)x86_step_immediate(step));

    text_format(out, "%*s cost %-4g  ", MAX(COST_COLUMN - (int)(out->length - start), 0), "",
                (double)step->move->cost / COST_UNIT);
    int32_t bytes[WIDTH];
    for (uint32_t i = 0; i < WIDTH; i++)
        bytes[i] = needed >> i & 1 ? x86_source_byte(listing->network, node, i) : MASK_UNDEF;
    for (uint32_t i = 0; i < size; i += listing->lane_size)
        describe_lane(out, listing, &bytes[i]);
    text_char(out, '\n');
}

void x86_explain_shuffle(X86Backend *backend, const IrType *type, const int32_t *mask,
                         uint32_t lanes, Text *out) {
    Planner *planner = x86_start_plan(backend);
    const Network *network = &planner->network;
    Listing listing = {network, type->bits / 8, (uint32_t)type->store_size, 0};
    listing.registers = (listing.size + WIDTH - 1) / WIDTH;
    while (network->inputs.count < 2 * listing.registers)
        x86_add_input(planner, (Input){IN_VECTOR, WIDTH, 0});

    Goal goals[MAX_GOALS];
    uint32_t count = (lanes * listing.lane_size + WIDTH - 1) / WIDTH, results[MAX_GOALS];
    memset(goals, MASK_UNDEF, sizeof goals);
    for (uint32_t i = 0; i < lanes * listing.lane_size; i++) {
        int32_t lane = mask[i / listing.lane_size];
        uint32_t from = (uint32_t)lane % type->lanes * listing.lane_size + i % listing.lane_size;
        uint32_t input = (uint32_t)lane / type->lanes * listing.registers + from / WIDTH;
        goals[i / WIDTH].at[i % WIDTH] = lane < 0 ? lane : byte_of(input, from % WIDTH);
    }
    x86_plan(planner, goals, count, 0, results);

    uint32_t *needed = NEW_ARRAY(planner->arena, uint32_t, network->nodes.count);
    for (uint32_t i = 0; i < count * WIDTH; i++)
        needed[results[i / WIDTH]] |= (uint32_t)(goals[i / WIDTH].at[i % WIDTH] != MASK_UNDEF)
                                      << i % WIDTH;
    x86_find_needed_bytes(network, needed);
    int cost = 0;
    for (uint32_t node = network->inputs.count; node < network->nodes.count; node++)
        if (needed[node]) {
            describe_node(out, &listing, node, needed[node], ir_is_float(type));
            cost += network->nodes.items[node].move->cost;
        }
    text_add(out, "result:");
    for (uint32_t g = 0; g < count; g++) {
        text_char(out, ' ');
        if (needed[results[g]])
            name_node(out, &listing, results[g]);
        else
            text_add(out, "anything");
    }
    text_format(out, "\ncost: %g\n", (double)cost / COST_UNIT);
}
