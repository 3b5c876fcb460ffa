/* slpc shuffle: the properties of a mask, and the instructions that it takes. */
#include <stdlib.h>

#include "cli/cli.h"
#include "ir/mask.h"

typedef struct {
    const IrType *type;
    int32_t mask[X86_EXPLAINED_BYTES];
    uint32_t length;
} Shuffle;

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

static bool take(const char **at, const char *word) {
    if (strncmp(skip_spaces(*at), word, strlen(word)) != 0)
        return false;
    *at = skip_spaces(skip_spaces(*at) + strlen(word));
    return true;
}

/* -1 if there is none. */
static long take_number(const char **at) {
    char *end = NULL;
    long number = **at >= '0' && **at <= '9' ? strtol(*at, &end, 10) : -1;
    *at = end ? end : *at;
    return number;
}

static bool parse_type(IrModule *module, const char *text, Shuffle *shuffle) {
    static const struct {
        const char *name;
        uint32_t bits;
    } lanes[] = {{"i8", 8},   {"i16", 16},   {"i32", 32},   {"i64", 64},
                 {"ptr", 64}, {"float", 32}, {"double", 64}};
    const char *at = text;
    long count = take(&at, "<") ? take_number(&at) : 0;
    size_t n = count > 0 && take(&at, "x") ? 0 : COUNT(lanes);
    while (n < COUNT(lanes) && !take(&at, lanes[n].name))
        n++;
    if (n == COUNT(lanes) || !take(&at, ">") || *at) {
        cli_error("'%s' is not a vector of i8, i16, i32, i64, ptr, float or double, such as "
                  "'<8 x float>'",
                  text);
        return false;
    }
    if (count > X86_EXPLAINED_BYTES * 8 / lanes[n].bits) {
        cli_error("'%s' is past the limit of %d bytes", text, X86_EXPLAINED_BYTES);
        return false;
    }
    bool is_float = strchr("fd", lanes[n].name[0]);
    const IrType *lane = (is_float ? ir_float_type : ir_int_type)(module, lanes[n].bits);
    shuffle->type = ir_vector_type(module, lane, (uint32_t)count);
    return true;
}

/* False if there is none. */
static bool take_entry(const char **at, uint32_t end, int32_t *entry) {
    static const struct {
        const char *word;
        int32_t entry;
    } words[] = {
        {"poison", MASK_UNDEF}, {"undef", MASK_UNDEF}, {"u", MASK_UNDEF}, {"z", MASK_ZERO}};
    take(at, "i32");
    for (size_t i = 0; i < COUNT(words); i++) {
        *entry = words[i].entry;
        if (take(at, words[i].word))
            return true;
    }

    long index = take_number(at);
    *at = skip_spaces(*at);
    *entry = (int32_t)index;
    return index >= 0 && index < (long)end;
}

static bool add_entry(Shuffle *shuffle, int32_t entry) {
    if (shuffle->length == X86_EXPLAINED_BYTES * 8 / shuffle->type->bits) {
        cli_error("the result is past the limit of %d bytes", X86_EXPLAINED_BYTES);
        return false;
    }
    shuffle->mask[shuffle->length++] = entry;
    return true;
}

static bool parse_entries(const char *at, const char *closer, Shuffle *shuffle) {
    uint32_t end = 2 * shuffle->type->lanes;
    do {
        const char *start = at = skip_spaces(at);
        int32_t entry = 0;
        if (!take_entry(&at, end, &entry) || (*at && *at != ',' && *at != *closer)) {
            cli_error("entry %u of the mask is '%.*s': expected an index from 0 to %u, u or z",
                      shuffle->length, (int)strcspn(start, ",]>"), start, end - 1);
            return false;
        }
        if (!add_entry(shuffle, entry))
            return false;
    } while (take(&at, ","));

    bool is_closed = take(&at, closer) && !*at;
    if (!is_closed)
        cli_error("the mask must end with '%s'", closer);
    return is_closed;
}

/* Skips the `<N x i32>` that LLVM writes before a mask, and returns N, or 0 if there is none. */
static long take_mask_type(const char **at) {
    const char *rest = *at;
    long count = take(&rest, "<") ? take_number(&rest) : 0;
    if (count <= 0 || !take(&rest, "x") || !take(&rest, "i32") || !take(&rest, ">"))
        return 0;
    *at = rest;
    return count;
}

/* Takes 1,0,u,2, and the same as `explain` and LLVM print it. */
static bool parse_mask(const char *at, Shuffle *shuffle) {
    long count = take_mask_type(&at);
    bool is_zero = strcmp(at, "zeroinitializer") == 0;
    if (count && (is_zero || strcmp(at, "poison") == 0 || strcmp(at, "undef") == 0)) {
        bool ok = true;
        while (ok && count--)
            ok = add_entry(shuffle, is_zero ? 0 : MASK_UNDEF);
        return ok;
    }

    if (take(&at, "["))
        return parse_entries(at, "]", shuffle);
    if (take(&at, "<"))
        return parse_entries(at, ">", shuffle);
    return parse_entries(at, "", shuffle);
}

static void add_classes(Text *out, const int32_t *mask, uint32_t length, uint32_t n) {
    static const struct {
        bool (*holds)(const int32_t *mask, uint32_t length, uint32_t n);
        const char *name;
    } classes[] = {
        {ir_mask_is_single_source, "single-source"},
        {ir_mask_is_identity, "identity"},
        {ir_mask_is_select, "select"},
        {ir_mask_is_reverse, "reverse"},
        {ir_mask_is_zero_splat, "splat of lane 0"},
        {ir_mask_is_transpose, "transpose"},
        {ir_mask_is_padding, "identity with padding"},
        {ir_mask_is_prefix, "identity with extract"},
        {ir_mask_is_concat, "concat"},
    };
    static const char *const sources[] = {"no source", "a", "b", "a and b"};
    text_format(out, "  reads %s\n", sources[ir_mask_sources(mask, length, n)]);
    for (size_t i = 0; i < COUNT(classes); i++)
        if (classes[i].holds(mask, length, n))
            text_format(out, "  %s\n", classes[i].name);
    if (ir_mask_changes_length(length, n))
        text_format(out, "  %s the length\n",
                    ir_mask_increases_length(length, n) ? "increases" : "decreases");
    uint32_t count, at;
    if (ir_mask_is_extract(mask, length, n, &at))
        text_format(out, "  extracts a subvector from lane %u\n", at);
    if (ir_mask_is_insert(mask, length, n, &count, &at))
        text_format(out, "  inserts a subvector of length %u at lane %u\n", count, at);
    if (length > n && ir_mask_replicates(mask, length, n))
        text_format(out, "  replicates each lane %u times\n", length / n);
}

static void add_variants(Text *out, Arena *arena, const Shuffle *shuffle) {
    int32_t mask[X86_EXPLAINED_BYTES];
    uint32_t length = shuffle->length, n = shuffle->type->lanes, bits = shuffle->type->bits;
    ir_mask_commute(mask, shuffle->mask, length, n);
    text_format(out, "  commuted: %s\n", ir_mask_text(arena, mask, length));
    for (const int32_t *narrow = shuffle->mask; ir_mask_widen(mask, narrow, length, n); n /= 2) {
        narrow = mask;
        length /= 2;
        bits *= 2;
        text_format(out, "  on lanes of %u bits: %s\n", bits, ir_mask_text(arena, mask, length));
    }
}

static int run(const Options *options) {
    IrModule module = {0};
    Shuffle shuffle = {0};
    Text out = {0};
    bool ok = parse_type(&module, options->operands[0], &shuffle) &&
              parse_mask(options->operands[1], &shuffle);
    if (ok) {
        text_format(&out, "mask: %s\n", ir_mask_text(options->arena, shuffle.mask, shuffle.length));
        add_classes(&out, shuffle.mask, shuffle.length, shuffle.type->lanes);
        add_variants(&out, options->arena, &shuffle);
        text_add(&out, "instructions:\n");
        X86Backend *backend = x86_new_backend(&module, NULL);
        x86_explain_shuffle(backend, shuffle.type, shuffle.mask, shuffle.length, &out);
        x86_free_backend(backend);
        ok = cli_write(options->output, &out);
    }
    text_free(&out);
    ir_free_module(&module);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command cli_shuffle_command = {
    .name = "shuffle",
    .operands = "TYPE MASK",
    .summary = "Show a mask's properties and its AVX2 instructions",
    .details = "TYPE is that of the two sources, a and b. Each entry of MASK is a lane of a "
               "followed by b,\nu for a lane that may hold anything, or z for zero.\n",
    .example = "slpc shuffle '<8 x float>' 1,0,3,2,u,z,7,6",
    .options = "-o",
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
