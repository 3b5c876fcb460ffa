/* What the formats of `slpc explain` share: the graphs in a record, and ways to write its parts. */
#include "explain/report.h"

#include "base/sets.h"
#include "base/sort.h"

/* A set is known by its first node, so graphs come in the order of growth. */
static void find_graphs(Explanation *function, Arena *arena) {
    const SlpRecord *record = &function->record;
    uint32_t *leaders = NEW_ARRAY(arena, uint32_t, record->nodes.count);
    uint32_t *graph_of = function->graph_of = NEW_ARRAY(arena, uint32_t, record->nodes.count);

    VEC_EACH (node, record->nodes)
        VEC_EACH (operand, node.operands)
            VEC_EACH (source, operand.sources) {
                uint32_t a = set_of(leaders, node_index), b = set_of(leaders, source);
                join_sets(leaders, MAX(a, b), MIN(a, b));
            }
    VEC_EACH (node, record->nodes) {
        uint32_t leader = set_of(leaders, node_index);
        if (leader == node_index) {
            graph_of[leader] = function->graphs.count;
            VEC_PUSH(arena, function->graphs, (Graph){0});
        }
        graph_of[node_index] = graph_of[leader];
        Graph *graph = &function->graphs.items[graph_of[leader]];
        VEC_PUSH(arena, graph->nodes, node_index);
        if (node.emitted && !graph->emitted) /* Refused nodes that hang on to it do not count. */
            *graph = (Graph){.nodes = graph->nodes, .emitted = true};
        if (node.emitted != graph->emitted)
            continue;
        graph->scalar_cost += node.scalar_cost;
        graph->vector_cost += node.vector_cost + node.extract_cost;
        VEC_EACH (operand, node.operands)
            graph->vector_cost += operand.cost;
    }

    VEC_EACH (seed, record->seeds)
        if (seed.vectorized)
            function->graphs.items[graph_of[seed.node]].seed_count++;
}

static uint64_t copy_key(Span span, uint32_t id) {
    return (uint64_t)span.start << 32 | id;
}

static void number_lanes(Explanation *function, Arena *arena, const SlpLane *lanes,
                         uint32_t count) {
    for (const SlpLane *lane = lanes; lane < lanes + count; lane++) {
        if (!lane->span.length)
            continue;
        uint32_t *copy =
            table_record(arena, &function->copies, copy_key(lane->span, lane->id), sizeof *copy);
        uint32_t *total =
            table_record(arena, &function->copy_counts, lane->span.start, sizeof *total);
        if (!*copy)
            *copy = ++*total;
    }
}

uint32_t report_copy(const Explanation *function, Span span, uint32_t id) {
    const uint32_t *number = table_get(&function->copies, copy_key(span, id));
    const uint32_t *total = table_get(&function->copy_counts, span.start);
    return number && *total > 1 ? *number : 0;
}

static void add_expense(Explanation *function, Arena *arena, const char *kind, int cost) {
    uint32_t at = 0;
    while (at < function->expenses.count && strcmp(function->expenses.items[at].kind, kind) != 0)
        at++;
    if (at == function->expenses.count)
        VEC_PUSH(arena, function->expenses, (Expense){.kind = kind});

    function->expenses.items[at].count++;
    function->expenses.items[at].cost += cost;
}

static int compare_expenses(const void *a, const void *b, const void *context) {
    (void)context;
    return ((const Expense *)b)->cost - ((const Expense *)a)->cost;
}

static void rank_expenses(Explanation *function, Arena *arena) {
    VEC_EACH (node, function->record.nodes) {
        if (!node.emitted)
            continue;
        int cost = node.vector_cost + node.extract_cost;
        VEC_EACH (operand, node.operands) {
            if (strcmp(operand.how, "node") == 0)
                cost += operand.cost;
            else
                add_expense(function, arena, operand.how, operand.cost);
        }
        add_expense(function, arena, "node", cost);
    }
    sort_items(function->expenses.items, function->expenses.count, sizeof(Expense),
               compare_expenses, NULL);
}

void report_digest(Explanation *function, Arena *arena) {
    find_graphs(function, arena);
    rank_expenses(function, arena);
    VEC_EACH (node, function->record.nodes) {
        number_lanes(function, arena, node.lanes, node.lane_count);
        VEC_EACH (operand, node.operands)
            number_lanes(function, arena, operand.lanes, operand.lane_count);
    }
}

int64_t report_price(const IrFunction *fn, const char *tune) {
    X86Backend *backend = x86_new_backend(fn->module, tune);
    const IrTarget *target = x86_target(backend);
    IrFunction *copy = ir_clone_function(fn);
    int64_t price = target->price(target, copy, false);
    ir_free_function(copy);
    x86_free_backend(backend);
    return price;
}

uint32_t report_line(Report *report, Span span) {
    return span.length ? source_line(report->source, span) : 0;
}

const char *report_role(const SlpNode *node, uint32_t operand) {
    static const char *const of_select[] = {"condition", "if true", "if false"};
    static const char *const of_three[] = {"first", "second", "third"};
    if (node->operands.count == 1)
        return "value";
    if (node->operands.count > 3 || !strcmp(node->kind, "phi") || !strcmp(node->kind, "reduction"))
        return "input";
    if (node->operands.count == 2)
        return operand ? "right" : "left";
    return (strcmp(node->operation, "select") ? of_three : of_select)[operand];
}

/* The bytes of the character past ASCII that starts here, or 0 if they are no UTF-8. */
static size_t utf8_length(const unsigned char *bytes, size_t left) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > left)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void report_escape(Text *out, const char *chars, size_t length, void (*escape)(Text *, char)) {
    const unsigned char *bytes = (const unsigned char *)chars;
    for (size_t at = 0; at < length;) {
        size_t size = bytes[at] < 0x80 ? 0 : utf8_length(bytes + at, length - at);
        if (size)
            text_bytes(out, chars + at, size);
        else if (bytes[at] < 0x80)
            escape(out, chars[at]);
        else
            text_add(out, "\uFFFD");
        at += MAX(size, 1);
    }
}
