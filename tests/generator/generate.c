/* generate FIRST COUNT: prints COUNT random functions, each of which depends only on its seed.
 *
 * A function is built from rows: one value for each lane, all made in nearly the same way. That is
 * what a vectorizer looks for, and the lanes that differ are where it goes wrong. A function called
 * @sSEED keeps each row in scalars. One called @vSEED keeps it in a vector, for the back end. */
#include <stdio.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/table.h"
#include "base/text.h"

enum { MOST_LANES = 32, MOST_SQUARE = 8, POINTERS = 4 };

typedef struct {
    uint32_t bits;
    bool is_float;
} Type;

/* `lane` is the last lane that the value depends on. */
typedef struct {
    const char *name;
    uint32_t lane;
} Value;

typedef struct {
    Type type;
    Value at[MOST_LANES];
} Row;

typedef struct {
    Arena arena;
    uint64_t state;
    Text out;
    VEC(Value) lines; /* Those of the current block, each with its lane. */
    uint32_t names, lane;
    const char *block;
    VEC(Row) rows;     /* Those that may be used again. */
    VEC(Value) extras; /* Lanes, as i64, that the result depends on. */
    const char *bases[POINTERS];
    uint32_t stored; /* The bytes of the output that are taken. */
    /* The character of this function: */
    uint32_t lanes, count; /* A row has `count` values: one for each lane, or one vector. */
    bool is_vector, lane_by_lane;
    uint32_t oddness, flagginess; /* In percent. */
    const char *fast_math;
    const char *index_sum; /* NULL, or how some indices are added to %n. */
} Generator;

static const Type i1 = {1, false}, i32 = {32, false}, i64 = {64, false};

/* Chance. */

static uint64_t draw(Generator *g) {
    g->state += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, g->state), g->state >> 32);
}

static uint32_t below(Generator *g, uint32_t end) {
    return (uint32_t)(draw(g) % end);
}

static bool chance(Generator *g, uint32_t percent) {
    return below(g, 100) < percent;
}

static bool odd(Generator *g) {
    return chance(g, g->oddness);
}

/* One of the words of a list. */
static const char *pick(Generator *g, const char *words) {
    const char *chosen = words;
    for (uint32_t seen = 1; (words = strchr(words, ' ')); words++)
        chosen = below(g, ++seen) ? chosen : words + 1;
    return arena_string(&g->arena, chosen, strcspn(chosen, " "));
}

static uint32_t pick_number(Generator *g, const char *numbers) {
    return (uint32_t)strtoul(pick(g, numbers), NULL, 10);
}

static bool is_among(const char *word, const char *words) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static Type any_int(Generator *g) {
    return (Type){pick_number(g, chance(g, 3) ? "1 7 24 33 48" : "8 8 16 16 32 32 32 64"), false};
}

static Type any_type(Generator *g) {
    return chance(g, 35) ? (Type){pick_number(g, "32 32 64"), true} : any_int(g);
}

/* Text. */

static const char *scalar_name(Generator *g, Type type) {
    return !type.is_float    ? arena_format(&g->arena, "i%u", type.bits)
           : type.bits == 32 ? "float"
                             : "double";
}

static const char *vector_name(Generator *g, Type type, uint32_t lanes) {
    return arena_format(&g->arena, "<%u x %s>", lanes, scalar_name(g, type));
}

static const char *type_name(Generator *g, Type type) {
    return g->is_vector ? vector_name(g, type, g->lanes) : scalar_name(g, type);
}

/* As the name of an intrinsic has it. */
static const char *mangled(Generator *g, Type type) {
    const char *lanes = g->is_vector ? arena_format(&g->arena, "v%u", g->lanes) : "";
    return arena_format(&g->arena, "%s%c%u", lanes, type.is_float ? 'f' : 'i', type.bits);
}

static const char *new_name(Generator *g, const char *prefix) {
    return arena_format(&g->arena, "%s%u", prefix, g->names++);
}

static const char *use(Generator *g, Value value) {
    g->lane = MAX(g->lane, value.lane);
    return value.name;
}

/* Adds a line in lane `lane`, or in that of an operand that was passed through `use`. */
PRINTF_LIKE(3) static Value emit(Generator *g, uint32_t lane, const char *format, ...) {
    Value value = {new_name(g, "%t"), MAX(g->lane, lane)};
    Text line = {0};
    if (strncmp(format, "store", 5) != 0 && strncmp(format, "call void", 9) != 0)
        text_format(&line, "%s = ", value.name);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    VEC_PUSH(&g->arena, g->lines, {text_finish(&line, &g->arena), value.lane});
    g->lane = 0;
    return value;
}

/* Writes the lines so far: row by row, or lane by lane as an unrolled loop has them. */
static void flush(Generator *g) {
    for (uint32_t lane = 0; lane < (g->lane_by_lane ? MOST_LANES : 1); lane++)
        VEC_EACH (line, g->lines)
            if (line.lane == lane || !g->lane_by_lane)
                text_format(&g->out, "  %s\n", line.name);
    g->lines.count = g->lane = 0;
}

static void jump(Generator *g, const char *condition, const char *yes, const char *no,
                 const char *next) {
    flush(g);
    if (condition)
        text_format(&g->out, "  br i1 %s, label %%%s, label %%%s\n%s:\n", condition, yes, no, next);
    else
        text_format(&g->out, "  br label %%%s\n%s:\n", yes, next);
    g->block = next;
}

/* Rows that take no other rows. */

static const char *number(Generator *g, Type type, int64_t value) {
    if (type.is_float)
        return arena_format(&g->arena, "%lld.0", (long long)value);
    if (type.bits == 1)
        return value & 1 ? "true" : "false";
    return arena_format(&g->arena, "%lld", (long long)sign_extend(value, type.bits));
}

static const char *any_number(Generator *g, Type type) {
    if (type.is_float)
        return pick(g, "0.0 -0.0 1.0 1.0 -1.0 2.0 0.5 -3.0 0.25 7.0 255.0 1.5 0x3FE6A09E60000000");
    uint64_t power = (uint64_t)1 << below(g, type.bits);
    uint64_t choices[] = {below(g, 9), below(g, 9) - 4ULL, below(g, 300), power, power - 1, -power,
                          draw(g)};
    return number(g, type, (int64_t)choices[below(g, COUNT(choices))]);
}

static Row constant_row(Generator *g, Type type, const char *const *lanes) {
    Row row = {.type = type};
    Text list = {0};
    for (uint32_t i = 0; i < g->lanes; i++) {
        row.at[i].name = lanes[i];
        text_format(&list, "%s%s %s", i ? ", " : "<", scalar_name(g, type), lanes[i]);
    }
    text_char(&list, '>');
    const char *vector = text_finish(&list, &g->arena);
    row.at[0].name = g->is_vector ? vector : lanes[0];
    return row;
}

/* `value` in each lane, but for a near miss now and then. */
static Row about(Generator *g, Type type, int64_t value, bool may_miss) {
    const char *lanes[MOST_LANES] = {0};
    for (uint32_t i = 0; i < g->lanes; i++)
        lanes[i] = number(
            g, type, (int64_t)((uint64_t)value + (may_miss && odd(g) ? below(g, 3) - 1ULL : 0)));
    return constant_row(g, type, lanes);
}

/* With `end`, numbers from `least` up to it. */
static Row constants(Generator *g, Type type, uint32_t least, uint32_t end) {
    const char *lanes[MOST_LANES] = {0};
    uint32_t period = pick_number(g, "1 1 1 2 32 32");
    for (uint32_t i = 0; i < g->lanes; i++)
        lanes[i] = i >= period && !odd(g) ? lanes[i - period]
                   : end                  ? number(g, type, least + below(g, end - least))
                                          : any_number(g, type);
    return constant_row(g, type, lanes);
}

/* Each lane's source, among `end`: in order, reversed, rotated, swapped, reused or jumbled. */
static void choose_order(Generator *g, uint32_t *order, uint32_t end, bool may_repeat) {
    uint32_t kind = below(g, may_repeat ? 8 : 4), turn = below(g, end), lanes = g->lanes;
    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t swapped = (i ^ turn) < lanes ? i ^ turn : i;
        uint32_t kinds[] = {lanes - 1 - i, i + turn, swapped,       i,
                            i / 2,         turn,     below(g, end), 2 * i + turn % 2};
        order[i] = kinds[kind] % end;
        uint32_t other = kind == 3 ? below(g, i + 1) : i;
        SWAP(order[i], order[other]);
    }
}

static Row shuffled(Generator *g, Row x, Row y) {
    uint32_t order[MOST_LANES] = {0};
    choose_order(g, order, chance(g, 60) ? g->lanes : 2 * g->lanes, true);
    Row row = {.type = x.type};
    Text mask = {0};
    for (uint32_t i = 0; i < g->lanes; i++) {
        row.at[i] = (order[i] < g->lanes ? &x : &y)->at[order[i] % g->lanes];
        text_format(&mask, "%si32 %s", i ? ", " : "",
                    g->is_vector && chance(g, 2) ? "poison" : number(g, i32, order[i]));
    }
    const char *type = type_name(g, x.type), *list = text_finish(&mask, &g->arena);
    if (g->is_vector)
        row.at[0] = emit(g, 0, "shufflevector %s %s, %s %s, %s <%s>", type, x.at[0].name, type,
                         y.at[0].name, type_name(g, i32), list);
    return row;
}

static uint32_t size_of(Type type) {
    return (uint32_t)next_power_of_two((type.bits + 7) / 8);
}

static Value address(Generator *g, uint32_t lane, uint32_t pointer, Type type, uint32_t index) {
    if (g->index_sum && pointer % 2) {
        Value sum = emit(g, lane, "%s i32 %%n, %u", g->index_sum, index);
        Value wide =
            emit(g, lane, "%cext i32 %s to i64", strstr(g->index_sum, "nuw") ? 'z' : 's', sum.name);
        return emit(g, lane, "getelementptr %s, ptr %s, i64 %s", scalar_name(g, type),
                    g->bases[pointer], wide.name);
    }
    return emit(g, lane, "getelementptr inbounds %s, ptr %s, i64 %u", scalar_name(g, type),
                g->bases[pointer], index);
}

/* Lanes at `first`, `first + stride` and so on; with `order`, in that order. */
static Row load_at(Generator *g, Type type, uint32_t pointer, uint32_t first, uint32_t stride,
                   const uint32_t *order) {
    Row row = {.type = type};
    Type stored = type.bits % 8 ? (Type){8 * size_of(type), false} : type;
    for (uint32_t i = 0; i < g->count; i++) {
        Value at = address(g, i, pointer, type, first + stride * (order ? order[i] : i));
        row.at[i] =
            emit(g, i, "load %s, ptr %s, align %u", type_name(g, stored), at.name, size_of(type));
        if (stored.bits != type.bits)
            row.at[i] = emit(g, i, "trunc %s %s to %s", type_name(g, stored), row.at[i].name,
                             type_name(g, type));
    }
    return row;
}

static uint32_t input_pointer(Generator *g, Type type) {
    return chance(g, 10) ? below(g, POINTERS) : type.is_float ? 1 : 2 + below(g, 2);
}

static Row loaded(Generator *g, Type type) {
    uint32_t order[MOST_LANES] = {0}, stride = chance(g, 15) ? 2 + below(g, 3) : 1;
    uint32_t first = chance(g, 25) ? below(g, 5) : g->lanes * below(g, 3);
    choose_order(g, order, g->lanes, true);
    return load_at(g, type, input_pointer(g, type), first, stride, chance(g, 15) ? order : NULL);
}

static Row splat(Generator *g, Type type, Value value) {
    Row row = {.type = type};
    if (g->is_vector) {
        const char *vector = type_name(g, type);
        value = emit(g, 0, "insertelement %s poison, %s %s, i32 0", vector, scalar_name(g, type),
                     value.name);
        value = emit(g, 0, "shufflevector %s %s, %s poison, %s zeroinitializer", vector, value.name,
                     vector, type_name(g, i32));
    }
    for (uint32_t i = 0; i < g->count; i++)
        row.at[i] = value;
    return row;
}

static Value parameter(Generator *g, Type type) {
    if (type.is_float || type.bits == 64)
        return (Value){!type.is_float ? "%x" : type.bits == 32 ? "%f" : "%d", 0};
    return emit(g, 0, "trunc i64 %%x to %s", scalar_name(g, type));
}

/* Operations on rows. */

static const char *flags_for(Generator *g, const char *op, Type type) {
    if (type.is_float)
        return g->fast_math;
    const char *choices = is_among(op, "add sub mul shl trunc") ? "nsw nsw nuw"
                          : is_among(op, "lshr ashr udiv sdiv") ? "exact"
                          : is_among(op, "or")                  ? "disjoint"
                          : is_among(op, "zext uitofp")         ? "nneg"
                                                                : NULL;
    return choices && chance(g, g->flagginess) ? arena_format(&g->arena, "%s ", pick(g, choices))
                                               : "";
}

static Value operate(Generator *g, uint32_t lane, const char *op, const char *flags, Type type,
                     const Value *args, uint32_t count) {
    const char *name = type_name(g, type);
    bool is_call = !is_among(
        op, "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv fneg");
    Text list = {0};
    for (uint32_t n = 0; n < count; n++)
        text_format(&list, "%s%s%s%s", n ? ", " : "", is_call || !n ? name : "",
                    is_call || !n ? " " : "", use(g, args[n]));
    if (is_among(op, "abs ctlz cttz"))
        text_add(&list, chance(g, g->flagginess) ? ", i1 true" : ", i1 false");
    const char *operands = text_finish(&list, &g->arena);
    if (is_call)
        return emit(g, lane, "call %s%s @llvm.%s.%s(%s)", flags, name, op, mangled(g, type),
                    operands);
    return emit(g, lane, "%s %s%s", op, flags, operands);
}

static const char *relative_of(Generator *g, const char *op) {
    static const char *const families[] = {"add sub",
                                           "fadd fsub",
                                           "fmul fdiv",
                                           "shl lshr ashr",
                                           "and or xor",
                                           "mul add",
                                           "smin smax umin umax",
                                           "udiv sdiv urem srem",
                                           "sadd.sat uadd.sat ssub.sat usub.sat",
                                           "minnum maxnum minimum maximum",
                                           "fshl fshr",
                                           "zext sext",
                                           "sitofp uitofp",
                                           "fptosi fptoui",
                                           "fneg fabs",
                                           "eq ne slt sle sgt sge ult ule ugt uge"};
    for (size_t i = 0; i < COUNT(families); i++)
        if (is_among(op, families[i]))
            return pick(g, families[i]);
    return op;
}

/* An odd lane has its operands swapped, a related opcode, other flags, or no operation at all. */
static Row apply(Generator *g, const char *op, const Row *args, uint32_t count,
                 bool may_alternate) {
    Row row = args[0];
    const char *ops[] = {op, may_alternate && chance(g, 20) ? relative_of(g, op) : op};
    const char *flags = ops[0] == ops[1] ? flags_for(g, op, row.type) : NULL;
    bool commutes = is_among(op, "add mul and or xor fadd fmul fma smin smax umin umax");
    for (uint32_t i = 0; i < g->count; i++) {
        Value operands[3] = {0};
        for (uint32_t n = 0; n < count; n++)
            operands[n] = args[n].at[i];
        if (count > 1 && (commutes ? odd(g) : odd(g) && chance(g, 10)))
            SWAP(operands[0], operands[1]);
        const char *own = odd(g) && chance(g, 25) ? relative_of(g, op) : ops[i % 2];
        const char *own_flags = flags && own == op ? flags : flags_for(g, own, row.type);
        if (!odd(g) || chance(g, 70))
            row.at[i] = operate(g, i, own, odd(g) ? "" : own_flags, row.type, operands, count);
    }
    return row;
}

static Row apply2(Generator *g, const char *op, Row x, Row y) {
    return apply(g, op, (Row[]){x, y}, 2, false);
}

static Row cast(Generator *g, const char *op, Row x, Type type) {
    Row row = {.type = type};
    if (x.type.bits == type.bits && x.type.is_float == type.is_float)
        return x;
    const char *flags = x.type.is_float ? "" : flags_for(g, op, x.type);
    for (uint32_t i = 0; i < g->count; i++) {
        const char *own = odd(g) && chance(g, 25) ? relative_of(g, op) : op;
        row.at[i] = emit(g, i, "%s %s%s %s to %s", own, own == op && !odd(g) ? flags : "",
                         type_name(g, x.type), use(g, x.at[i]), type_name(g, type));
    }
    return row;
}

static Row convert(Generator *g, Row x, Type type) {
    bool narrows = type.bits < x.type.bits;
    const char *ops = type.is_float
                          ? (x.type.is_float ? narrows ? "fptrunc" : "fpext" : "sitofp uitofp")
                      : x.type.is_float ? "fptosi fptosi fptoui"
                      : narrows         ? "trunc"
                                        : "zext sext";
    bool keeps_bits = type.bits == x.type.bits && chance(g, 25);
    return cast(g, keeps_bits ? "bitcast" : pick(g, ops), x, type);
}

static Row compare(Generator *g, const char *predicate, Row x, Row y) {
    const char *floats = "oeq ogt oge olt olt ole one ord uno ueq ugt uge ult ule une";
    Row row = {.type = i1};
    if (!predicate)
        predicate = x.type.is_float ? pick(g, floats) : relative_of(g, "eq");
    for (uint32_t i = 0; i < g->count; i++) {
        const char *own = !odd(g)           ? predicate
                          : x.type.is_float ? pick(g, floats)
                                            : relative_of(g, "eq");
        if (odd(g))
            SWAP(x.at[i], y.at[i]);
        row.at[i] = emit(g, i, "%ccmp %s %s %s, %s", x.type.is_float ? 'f' : 'i', own,
                         type_name(g, x.type), use(g, x.at[i]), use(g, y.at[i]));
    }
    return row;
}

static Row choose(Generator *g, Row condition, Row yes, Row no) {
    const char *type = type_name(g, yes.type);
    for (uint32_t i = 0; i < g->count; i++)
        yes.at[i] = emit(g, i, "select %s %s, %s %s, %s %s", type_name(g, i1),
                         use(g, condition.at[i]), type, use(g, yes.at[i]), type, use(g, no.at[i]));
    return yes;
}

static Value lane_of(Generator *g, Row row, uint32_t lane) {
    if (!g->is_vector)
        return row.at[lane];
    const char *index = number(g, i32, lane);
    if (chance(g, 20))
        index = emit(g, 0, "urem i32 %%n, %u", g->lanes).name;
    return emit(g, 0, "extractelement %s %s, i32 %s", type_name(g, row.type), row.at[0].name,
                index);
}

/* In a chain, whose partial results replace the lanes, or as a tree. */
static Value reduce(Generator *g, const char *op, Row *row, bool as_chain) {
    Type type = row->type;
    const char *flags = flags_for(g, op, type);
    if (g->is_vector) {
        const char *start = is_among(op, "fadd fmul")
                                ? arena_format(&g->arena, "%s 1.0, ", scalar_name(g, type))
                                : "";
        return emit(g, 0, "call %s%s @llvm.vector.reduce.%s%.*s.%s(%s%s %s)",
                    type.is_float ? flags : "", scalar_name(g, type),
                    type.is_float && *op == 'm' ? "f" : "", strstr(op, "num") ? 3 : 9, op,
                    mangled(g, type), start, type_name(g, type), row->at[0].name);
    }
    for (uint32_t i = 1; as_chain && i < g->lanes; i++) {
        const char *own = odd(g) && chance(g, 25) ? relative_of(g, op) : op;
        row->at[i] = operate(g, i, own, own == op ? flags : "", type, &row->at[i - 1], 2);
    }
    for (uint32_t step = 1; !as_chain && step < g->lanes; step *= 2)
        for (uint32_t i = 0; i + step < g->lanes; i += 2 * step)
            row->at[i] =
                operate(g, i, op, flags, type, (Value[]){row->at[i], row->at[i + step]}, 2);
    return row->at[as_chain ? g->lanes - 1 : 0];
}

static const char *reducing_op(Generator *g, Type type) {
    return pick(g, type.is_float ? "fadd fadd fadd fmul minnum maxnum minimum maximum"
                                 : "add add add add mul and or xor smin smax umin umax");
}

/* Expressions. These recurse no deeper than `depth`. */

static Row expression(Generator *g, Type type, uint32_t depth);

/* Idioms in postfix. x is a narrow row; p0 and p1 are the even and odd elements of one array, and
 * q0 and q1 of another. u, s and e widen (e as the coin fell) and t narrows again. B is the narrow
 * width, b one less, H half the unit of b bits, U and S the greatest narrow numbers, L the
 * least. */
static const char *const idioms[] = {
    "x e x e add 1 add 1 lshr t",
    "x e x e add 1 ashr t",
    "x dup x dup rot or rot rot xor 1 lshr sub",
    "x e x e mul B lshr t",
    "x e K mul B ashr t",
    "x s x s mul H add b ashr t",
    "x s x s mul H add b ashr S smin L smax t",
    "x e x e sub abs",
    "x e x e sub abs t",
    "x x over over umax rot rot umin sub",
    "x u x u add U umin t",
    "x u x u sub 0 smax t",
    "x s x s add S smin L smax t",
    "x s x s sub L smax S smin t",
    "X 0 smax U smin t",
    "X 0 smax U umin t",
    "X L smax S smin t",
    "X dup U ugt swap dup 0 slt 0 U select swap select t",
    "X dup 0 slt swap 0 swap select dup U sgt swap U swap select t",
    "p0 s q0 s mul p1 s q1 s mul add",
    "p0 u q0 s mul p1 u q1 s mul add",
    "p0 u q0 s mul p1 u q1 s mul add S smin L smax t",
    "p0 e K mul p1 e K mul add",
    "p0 e p1 e add",
    "p0 u p1 u B shl or",
    "p0 u B shl p1 u or",
    "x e x e mul",
    "x e k mul x e k mul add x e add H add B lshr t",
    "x e x e add k ashr t",
    "x e k shl x e sub k lshr t",
    "x u x u mul U udiv t",
    "x e x e smax x e umin t",
    "x e x e slt x x select",
    "x dup 0 slt swap dup 0 swap sub swap select",
    "x 0 slt x dup 0 swap sub swap select",
    "x dup 3 shl swap B 3 sub lshr or",
    "x 15 and dup 10 ult swap dup 48 add swap 87 add select",
    "x k lshr 3 and 1 sub",
};

typedef struct {
    Type narrow, wide;
    const char *extension;
    uint32_t pointers[2], depth, count;
    Row stack[8];
} Postfix;

/* A constant takes the type of the row below it, or of the one below a condition. */
static bool push_operand(Generator *g, Postfix *p, const char *word) {
    uint32_t bits = p->narrow.bits;
    int64_t most = (int64_t)low_bits(bits - 1);
    int64_t named[] = {bits, bits - 1, (most + 1) / 2, 2 * most + 1, most, -most - 1};
    const char *letters = "BbHUSL", *letter = word[1] ? NULL : strchr(letters, *word);
    Type type = p->narrow;
    for (uint32_t i = 0; i < p->count; i++)
        type = p->stack[i].type.bits > 1 ? p->stack[i].type : type;
    Row *row = &p->stack[p->count];
    if (is_among(word, "x X"))
        *row = expression(g, *word == 'x' ? p->narrow : p->wide, p->depth);
    else if (is_among(word, "p0 p1 q0 q1"))
        *row = load_at(g, p->narrow, p->pointers[*word == 'q'], word[1] - '0', 2, NULL);
    else if (is_among(word, "k K"))
        *row = constants(g, type, 0,
                         *word == 'k' ? 8 : (uint32_t)(most + 1) / pick_number(g, "1 1 4 64"));
    else if (letter || (*word >= '0' && *word <= '9'))
        *row = about(g, type,
                     (letter ? named[letter - letters] : strtol(word, NULL, 10)) +
                         (chance(g, 6) ? (int64_t)below(g, 3) - 1 : 0),
                     true);
    else
        return false;
    p->count++;
    return true;
}

static void follow_word(Generator *g, Postfix *p, const char *word) {
    if (push_operand(g, p, word))
        return;
    Row *top = &p->stack[p->count - 1];
    if (is_among(word, "dup over")) {
        p->stack[p->count++] = *word == 'd' ? top[0] : top[-1];
    } else if (is_among(word, "swap rot")) {
        if (*word == 'r')
            SWAP(top[-2], top[-1]);
        SWAP(top[-1], top[0]);
    } else if (is_among(word, "u s e")) {
        const char *op = *word == 'e' ? p->extension : *word == 'u' ? "zext" : "sext";
        *top = cast(g, chance(g, 8) ? relative_of(g, op) : op, *top, p->wide);
    } else if (is_among(word, "t abs")) {
        *top = *word == 't' ? cast(g, "trunc", *top, p->narrow) : apply(g, word, top, 1, false);
    } else if (is_among(word, "select")) {
        top[-2] = choose(g, top[-2], top[-1], top[0]);
        p->count -= 2;
    } else {
        bool compares = is_among(word, "slt sgt ult ugt");
        word = chance(g, 5) ? relative_of(g, word) : word;
        top[-1] = compares ? compare(g, word, top[-1], top[0]) : apply2(g, word, top[-1], top[0]);
        p->count--;
    }
}

static Row idiom(Generator *g, Type type, uint32_t depth) {
    uint32_t bits = type.bits == 8 || (type.bits == 16 && chance(g, 70))
                        ? type.bits
                        : pick_number(g, "8 8 16 16 32");
    Postfix p = {{bits, false},
                 {chance(g, 70)   ? MAX(32, 2 * bits)
                  : chance(g, 70) ? 2 * bits
                                  : 64,
                  false},
                 .depth = depth};
    p.extension = pick(g, "zext sext");
    p.pointers[0] = input_pointer(g, type), p.pointers[1] = input_pointer(g, type);
    for (const char *at = idioms[below(g, COUNT(idioms))]; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        follow_word(g, &p, arena_string(&g->arena, at, length));
        at += length;
    }
    return convert(g, p.stack[0], type);
}

static Row second_operand(Generator *g, const char *op, Type type, uint32_t depth) {
    bool shifts = is_among(op, "shl lshr ashr"), divides = is_among(op, "udiv sdiv urem srem");
    if (chance(g, shifts || divides ? 70 : 30))
        return constants(g, type, divides,
                         shifts    ? type.bits
                         : divides ? pick_number(g, "12 12 300 70000")
                                   : 0);
    Row row = expression(g, type, depth);
    if ((shifts || divides) && chance(g, 90))
        row = apply2(g, shifts ? "and" : "or", row,
                     about(g, type, shifts ? type.bits - 1 : 1, false));
    return row;
}

static Row arithmetic(Generator *g, Type type, uint32_t depth) {
    static const char *const ops[2][3] = {
        {"abs abs ctpop ctlz cttz bswap bitreverse",
         "add add add add add sub sub sub mul mul mul and and or or xor xor shl shl lshr lshr ashr "
         "ashr "
         "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat udiv sdiv urem srem",
         "fshl fshr"},
        {"fneg fneg fneg fneg fabs fabs sqrt floor ceil trunc rint round",
         "fadd fadd fadd fadd fadd fsub fsub fsub fsub fmul fmul fmul fmul fmul fdiv minnum maxnum "
         "minimum maximum copysign",
         "fma fmuladd"}};
    uint32_t count =
        pick_number(g, type.is_float ? "1 2 2 2 2 3" : "1 2 2 2 2 2 2 2 2 2 2 2 2 2 2 3");
    const char *op = pick(g, ops[type.is_float][count - 1]);
    Row args[3] = {expression(g, type, depth)};
    for (uint32_t n = 1; n < count; n++)
        args[n] =
            n == 1 && count == 3 && chance(g, 30) ? args[0] : second_operand(g, op, type, depth);
    return apply(g, is_among(op, "bswap") && type.bits % 16 ? "ctpop" : op, args, count, true);
}

static Row condition(Generator *g, Type type, uint32_t depth) {
    Row x = expression(g, type, depth);
    Row row = compare(g, NULL, x, second_operand(g, "icmp", type, depth));
    if (chance(g, 85))
        return row;
    Row other = condition(g, any_type(g), 0);
    if (chance(g, 50))
        return apply2(g, pick(g, "and or xor"), row, other);
    return chance(g, 50) ? choose(g, row, other, about(g, i1, 0, false))
                         : choose(g, row, about(g, i1, 1, false), other);
}

static Row selection(Generator *g, Type type, uint32_t depth) {
    Row yes = expression(g, type, depth), no = second_operand(g, "select", type, depth);
    if (chance(g, 35))
        return choose(g, compare(g, NULL, yes, no), yes, no);
    return choose(g, condition(g, chance(g, 70) ? type : any_type(g), depth / 2), yes, no);
}

/* The bits of a wider integer as lanes. */
static Row fields(Generator *g, Type type) {
    uint32_t width = 1 + below(g, 64 / g->lanes);
    Type whole = width * g->lanes <= 32 ? i32 : i64;
    const char *shifts[MOST_LANES] = {0};
    for (uint32_t i = 0; i < g->lanes; i++)
        shifts[i] = number(g, whole, (int64_t)i * width);
    Row row = splat(g, whole, parameter(g, whole));
    row = apply2(g, "lshr", row, constant_row(g, whole, shifts));
    return convert(g, apply2(g, "and", row, about(g, whole, (int64_t)low_bits(width), true)), type);
}

/* Sums and differences of lanes of one row, as in a butterfly or a complex product. */
static Row butterfly(Generator *g, Type type, uint32_t depth) {
    Row x = expression(g, type, depth), y = shuffled(g, x, x), sums = x;
    for (uint32_t i = 0, bit = 1 << below(g, 3); i < g->count; i++) {
        const char *op = &(i & bit ? "fsub" : "fadd")[!type.is_float];
        Value pair[] = {i & bit ? y.at[i] : x.at[i], i & bit ? x.at[i] : y.at[i]};
        sums.at[i] = operate(g, i, op, flags_for(g, op, type), type, pair, 2);
    }
    return sums;
}

/* Elements of a table, at indices that the lanes give. */
static Row looked_up(Generator *g, Type type, uint32_t depth) {
    Row row = apply2(g, "and", expression(g, i32, depth), about(g, i32, 15, false));
    const char *table = chance(g, 50) ? "@table" : g->bases[input_pointer(g, type)];
    for (uint32_t i = 0; i < g->count; i++) {
        Value at = emit(g, i, "getelementptr i8, ptr %s, i32 %s", table, use(g, row.at[i]));
        row.at[i] = emit(g, at.lane, "load i8, ptr %s", at.name);
    }
    row.type.bits = 8;
    return convert(g, row, type);
}

static Row fresh_expression(Generator *g, Type type, uint32_t depth) {
    uint32_t kind = below(g, 100);
    if (depth-- == 0)
        return kind < 88                    ? loaded(g, type)
               : kind < 97 || type.is_float ? splat(g, type, parameter(g, type))
                                            : fields(g, type);
    if (kind < 12)
        return convert(
            g, chance(g, 15) ? condition(g, any_type(g), depth) : expression(g, any_type(g), depth),
            type);
    if (kind < 14 && !g->is_vector)
        return looked_up(g, type, depth / 2);
    if (kind < 22)
        return selection(g, type, depth);
    if (kind < 28)
        return butterfly(g, type, depth);
    if (kind >= 39)
        return kind < 60 && !type.is_float ? idiom(g, type, depth / 2) : arithmetic(g, type, depth);
    Row row = expression(g, type, depth);
    if (kind < 36)
        return shuffled(g, row, expression(g, type, depth / 2));
    Value total = reduce(g, reducing_op(g, type), &row, true);
    return chance(g, 50) && !g->is_vector ? row : splat(g, type, total);
}

static Row expression(Generator *g, Type type, uint32_t depth) {
    for (uint32_t tries = 0; tries < 2 && g->rows.count; tries++) {
        const Row *row = &g->rows.items[below(g, g->rows.count)];
        if (row->type.bits == type.bits && row->type.is_float == type.is_float && chance(g, 12))
            return *row;
    }
    Row row = fresh_expression(g, type, depth - (depth && chance(g, 30)));
    VEC_PUSH(&g->arena, g->rows, row);
    return row;
}

/* Statements. */

static void store(Generator *g, Row row) {
    uint32_t order[MOST_LANES] = {0}, size = size_of(row.type),
             pointer = chance(g, 85) ? 0 : below(g, POINTERS);
    uint32_t stride = chance(g, 8) ? 2 + below(g, 2) : 1, jumbled = chance(g, 20);
    uint32_t first = chance(g, 85) ? (g->stored + size - 1) / size : below(g, g->lanes);
    choose_order(g, order, g->lanes, false);
    if (row.type.bits % 8)
        row = cast(g, "zext", row, (Type){8 * size, false});
    for (uint32_t i = 0; i < g->count; i++) {
        Value at = address(g, i, pointer, row.type, first + stride * (jumbled ? order[i] : i));
        if (!odd(g) || chance(g, 85))
            emit(g, i, "store %s %s, ptr %s, align %u", type_name(g, row.type), use(g, row.at[i]),
                 at.name, size);
        if (odd(g) && chance(g, 15))
            emit(g, i, "call void @%s(ptr %s)", pick(g, "bump peek"), g->bases[below(g, POINTERS)]);
    }
    g->stored = MAX(g->stored, (first + (stride > 1 && chance(g, 70) ? 1 : g->lanes)) * size);
}

static void keep(Generator *g, Type type, Value value) {
    const char *name = scalar_name(g, type);
    if (type.is_float || chance(g, 50)) {
        Value at = address(g, value.lane, 0, type, (g->stored + size_of(type) - 1) / size_of(type));
        g->stored += 2 * size_of(type) - 1;
        if (type.bits % 8 == 0)
            emit(g, value.lane, "store %s %s, ptr %s, align %u", name, value.name, at.name,
                 size_of(type));
        return;
    }
    if (type.bits < 64)
        value = emit(g, value.lane, "%s %s %s to i64", pick(g, "zext sext"), name, value.name);
    VEC_PUSH(&g->arena, g->extras, value);
}

static void pack_bits(Generator *g, Row bits) {
    Type whole = {g->is_vector ? g->lanes : MAX(8, (uint32_t)next_power_of_two(g->lanes)), false};
    const char *weights[MOST_LANES] = {0};
    for (uint32_t i = 0; i < g->lanes; i++)
        weights[i] = number(g, whole, (int64_t)1 << i);
    if (g->is_vector) {
        keep(g, whole,
             emit(g, 0, "bitcast %s %s to i%u", type_name(g, i1), bits.at[0].name, g->lanes));
        return;
    }
    Row row = choose(g, bits, constant_row(g, whole, weights), about(g, whole, 0, false));
    keep(g, whole, reduce(g, pick(g, "or or add"), &row, true));
}

/* Lanes go into a vector, which is stored whole; a vector is stored as lanes of another width. */
static void store_vector(Generator *g, Row row) {
    const char *type = vector_name(g, row.type, g->lanes);
    Value vector = g->is_vector ? row.at[0] : (Value){"poison", 0};
    uint32_t bits = pick_number(g, "8 16 32 64"), total = row.type.bits * g->lanes;
    for (uint32_t i = 0; i < (g->is_vector ? 1 : g->lanes); i++) {
        uint32_t lane = g->is_vector ? below(g, g->lanes) : i;
        Value scalar = lane_of(g, row, i);
        vector = emit(g, i, "insertelement %s %s, %s %s, i32 %u", type, use(g, vector),
                      scalar_name(g, row.type), use(g, scalar), lane);
    }
    if (total % bits == 0 && g->is_vector && !row.type.is_float) {
        const char *other = vector_name(g, (Type){bits, false}, total / bits);
        vector = emit(g, 0, "bitcast %s %s to %s", type, vector.name, other);
        vector = emit(g, 0, "add %s %s, %s", type = other, vector.name, vector.name);
    }
    Value at = address(g, 0, 0, (Type){8, false}, g->stored);
    if (total % 8 == 0)
        emit(g, vector.lane, "store %s %s, ptr %s, align 1", type, vector.name, at.name);
    g->stored += total / 8;
}

/* A branch around all lanes at once, or one around each lane in turn. */
static Row branches(Generator *g, Type type, uint32_t depth) {
    Row tests = condition(g, any_type(g), 0), row = expression(g, type, depth / 2);
    Row other = expression(g, type, 0);
    const char *op = pick(g, type.is_float ? "fadd fmul fdiv" : "add sub mul udiv sdiv shl");
    bool each = !g->is_vector && chance(g, 50), loads = chance(g, 30), stores = chance(g, 20);
    for (uint32_t i = 0; i < (each ? g->lanes : 1); i++) {
        const char *test = lane_of(g, tests, i).name, *from = g->block;
        const char *then = new_name(g, "then"), *join = new_name(g, "join");
        uint32_t visible = g->rows.count;
        jump(g, test, then, join, then);
        Row changed = each ? other : expression(g, type, depth);
        if (each && loads && type.bits % 8 == 0)
            changed.at[i] = emit(g, 0, "load %s, ptr %s, align 1", type_name(g, type),
                                 address(g, 0, 2, type, i).name);
        if (each)
            changed.at[i] = operate(g, 0, op, "", type, (Value[]){row.at[i], changed.at[i]}, 2);
        if (stores && each && type.bits % 8 == 0) {
            Value at = address(g, 0, 3, type, i);
            emit(g, 0, "store %s %s, ptr %s, align 1", type_name(g, type), use(g, changed.at[i]),
                 at.name);
        }
        if (stores && !each)
            store(g, changed);
        jump(g, NULL, join, NULL, join);
        g->rows.count = visible;
        for (uint32_t k = i; k < (each ? i + 1 : g->count); k++)
            row.at[k] = emit(g, 0, "phi %s [ %s, %%%s ], [ %s, %%%s ]", type_name(g, type),
                             changed.at[k].name, then, row.at[k].name, from);
    }
    flush(g);
    return row;
}

/* A row goes round a loop, in which the pointers may advance. */
static Row loop(Generator *g, Type type, uint32_t depth) {
    Row start = chance(g, 50) ? constants(g, type, 0, 0) : expression(g, type, 0),
        phis = {.type = type};
    const char *trips = chance(g, 50) ? pick(g, "1 2 3 4 5 8") : emit(g, 0, "and i64 %%x, 3").name;
    const char *from = g->block, *body = new_name(g, "loop"), *done = new_name(g, "done");
    const char *counter = new_name(g, "%i"), *bases[POINTERS];
    jump(g, NULL, body, NULL, body);
    for (uint32_t i = 0; i < g->count; i++)
        phis.at[i].name = new_name(g, "%carried");
    memcpy((void *)bases, (void *)g->bases, sizeof bases);
    for (uint32_t i = 0, step = size_of(type) * g->lanes; i < POINTERS; i++)
        if (chance(g, 60))
            g->bases[i] = emit(g, 0, "getelementptr inbounds [%u x i64], ptr %s, i64 %s",
                               (step + 7) / 8, bases[i], counter)
                              .name;
    for (uint32_t copies = 0; copies < 3; copies++)
        VEC_PUSH(&g->arena, g->rows, phis);
    Row next = chance(g, 30) ? shuffled(g, phis, phis) : phis;
    next = apply2(g, reducing_op(g, type), next, expression(g, type, depth));
    if (chance(g, 40))
        store(g, chance(g, 50) ? next : expression(g, type, 1));
    const char *count = emit(g, 0, "add nuw nsw i64 %s, 1", counter).name;
    const char *more = emit(g, 0, "icmp ult i64 %s, %s", count, trips).name;
    text_format(&g->out, "  %s = phi i64 [ 0, %%%s ], [ %s, %%%s ]\n", counter, from, count, body);
    for (uint32_t i = 0; i < g->count; i++)
        text_format(&g->out, "  %s = phi %s [ %s, %%%s ], [ %s, %%%s ]\n", phis.at[i].name,
                    type_name(g, type), start.at[i].name, from, next.at[i].name, body);
    jump(g, more, body, done, done);
    memcpy((void *)g->bases, (void *)bases, sizeof bases);
    return chance(g, 85) ? next : phis;
}

/* Two arms that both compute the row. The first may branch again. */
static Row diamond(Generator *g, Type type, uint32_t depth) {
    const char *arms[] = {new_name(g, "yes"), new_name(g, "no")}, *join = new_name(g, "join");
    const char *test = lane_of(g, condition(g, any_type(g), 0), 0).name, *ends[2];
    uint32_t visible = g->rows.count;
    bool stores = chance(g, 30);
    Row rows[2];
    jump(g, test, arms[0], arms[1], arms[0]);
    for (uint32_t n = 0, stored = g->stored; n < 2; n++) {
        rows[n] = !n && chance(g, 25) ? branches(g, type, 0) : expression(g, type, depth / 2);
        g->stored = stored;
        if (stores)
            store(g, rows[n]);
        ends[n] = g->block;
        g->rows.count = visible;
        jump(g, NULL, join, NULL, n ? join : arms[1]);
    }
    for (uint32_t i = 0; i < g->count; i++)
        rows[0].at[i] = emit(g, 0, "phi %s [ %s, %%%s ], [ %s, %%%s ]", type_name(g, type),
                             rows[0].at[i].name, ends[0], rows[1].at[i].name, ends[1]);
    flush(g);
    return rows[0];
}

/* A square of values that is mixed along its columns, then along its rows, as in a 2D transform. */
static void transform(Generator *g, Type type) {
    Row rows[MOST_SQUARE];
    uint32_t size = g->lanes, pointer = input_pointer(g, type);
    for (uint32_t i = 0; i < size; i++)
        rows[i] = load_at(g, type, pointer, i * size, 1, NULL);
    for (uint32_t passes = 1 + below(g, 2); passes; passes--) {
        for (uint32_t step = 1 + below(g, 2), i = 0; i + step < size; i += 1 + below(g, 2)) {
            Row sum = apply2(g, type.is_float ? "fadd" : "add", rows[i], rows[i + step]);
            rows[i + step] = apply2(g, type.is_float ? "fsub" : "sub", rows[i], rows[i + step]);
            rows[i] = chance(g, 70) ? sum
                                    : apply2(g, type.is_float ? "fmul" : "mul", sum,
                                             constants(g, type, 0, 0));
        }
        for (uint32_t i = 0; i < size; i++)
            for (uint32_t k = 0; k < i; k++)
                SWAP(rows[i].at[k], rows[k].at[i]);
    }
    bool sums = chance(g, 25);
    for (uint32_t i = 0; i < size; i++)
        if (sums)
            keep(g, type, reduce(g, type.is_float ? "fadd" : "add", &rows[i], true));
        else
            store(g, rows[i]);
}

static void statement(Generator *g, Type type, uint32_t depth) {
    uint32_t source = below(g, 100), sink = below(g, 100);
    if (source > 93 && !g->is_vector && g->lanes <= MOST_SQUARE) {
        transform(g, type);
        return;
    }
    Row row = source < 5    ? diamond(g, type, depth)
              : source < 14 ? branches(g, type, depth)
              : source < 24 ? loop(g, type, depth)
                            : expression(g, type, depth);
    VEC_PUSH(&g->arena, g->rows, row);
    if (sink < 15)
        keep(g, type, reduce(g, reducing_op(g, type), &row, chance(g, 70)));
    else if (sink < 19)
        pack_bits(g, compare(g, NULL, row, second_operand(g, "icmp", type, 0)));
    else if (sink < 24)
        store_vector(g, row);
    else
        store(g, row);
    while (chance(g, 20)) {
        row = g->rows.items[below(g, g->rows.count)];
        keep(g, row.type, lane_of(g, row, below(g, g->lanes)));
    }
}

static void choose_character(Generator *g) {
    g->is_vector = chance(g, 20);
    g->lanes = pick_number(g, g->is_vector ? "2 3 4 4 5 7 8 8 12 16 16 24 32"
                                           : "2 3 4 4 4 4 4 5 6 7 8 8 8 8 8 12 16 16 32");
    g->count = g->is_vector ? 1 : g->lanes;
    g->index_sum =
        chance(g, 8) ? (const char *[]){"add", "add nsw", "add nuw", "or"}[below(g, 4)] : NULL;
    g->lane_by_lane = chance(g, 50);
    g->oddness = pick_number(g, "0 0 0 2 5 15");
    g->flagginess = pick_number(g, "0 0 10 40");
    const char *fast_math = pick(g, "fast reassoc nsz nnan ninf contract arcp fast");
    g->fast_math = chance(g, 25) ? arena_format(&g->arena, "%s ", fast_math) : "";
}

static void generate(Generator *g, unsigned long long seed) {
    g->state = hash_mix(1, seed);
    choose_character(g);
    text_format(&g->out, "define i64 @%c%llu(", g->is_vector ? 'v' : 's', seed);
    uint32_t apart = pick_number(g, "100 100 100 50 0");
    const char *promise = chance(g, 10) ? "dereferenceable(256) " : "";
    for (uint32_t i = 0; i < POINTERS; i++) {
        g->bases[i] = arena_format(&g->arena, "%%p%u", i);
        text_format(&g->out, "ptr %s%s%s, ", chance(g, apart) ? "noalias " : "", promise,
                    g->bases[i]);
    }
    text_format(&g->out, "i32 %%n, i64 %%x, float %%f, double %%d) {\n%s:\n", g->block = "entry");
    for (uint32_t i = 0; i < POINTERS; i++)
        if (chance(g, 6))
            g->bases[i] =
                emit(g, 0, "getelementptr inbounds i64, ptr %s, i32 %%n", g->bases[i]).name;
    if (chance(g, 5))
        g->bases[below(g, POINTERS)] = "@memory";
    Type type = any_type(g);
    for (uint32_t count = pick_number(g, "1 1 1 2 2 3 4"); count; count--) {
        statement(g, type, 1 + below(g, g->count > 8 ? 2 : 3));
        type = chance(g, 70) ? type : any_type(g);
    }
    Value result = {"0", 0};
    VEC_EACH (extra, g->extras)
        result = emit(g, 0, "xor i64 %s, %s", use(g, result), use(g, extra));
    flush(g);
    text_format(&g->out, "  ret i64 %s\n}\n", result.name);
}

static const char helpers[] = "@table = constant [16 x i8] c\"0123456789\\80bcde\\FF\"\n"
                              "@memory = global [512 x i64] zeroinitializer\n"
                              "define void @bump(ptr %p) {\n"
                              "  %old = load i16, ptr %p, align 1\n"
                              "  %new = add i16 %old, 257\n"
                              "  store i16 %new, ptr %p, align 1\n"
                              "  ret void\n"
                              "}\n"
                              "define void @peek(ptr %p) {\n"
                              "  %at = getelementptr i8, ptr %p, i64 5\n"
                              "  %seen = load i8, ptr %at\n"
                              "  store i8 %seen, ptr %p\n"
                              "  ret void\n"
                              "}\n";

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: generate FIRST COUNT\n", stderr);
        return 2;
    }
    unsigned long long seed = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
    bool written = fputs(helpers, stdout) >= 0;
    for (; written && count; seed++, count--) {
        Generator g = {0};
        generate(&g, seed);
        written = fwrite(g.out.chars, 1, g.out.length, stdout) == g.out.length;
        text_free(&g.out);
        arena_free(&g.arena);
    }
    return !written;
}
