/* Reads metadata: hints for branches and loops, and places in the C source.
 *
 * The lexer leaves a node as one token, and most are never looked at. So a node stays text, and is
 * cut at its commas when something asks for an item or a field of it. */
#include <ctype.h>

#include "frontend/reader.h"
#include "ir/location.h"

enum { UNLIKELY_RATIO = 64 };

static bool is_numbered(const Reader *r, Span node) {
    return node.length > 1 && r->chars[node.start] == '!' &&
           isdigit((uint8_t)r->chars[node.start + 1]);
}

void note_metadata(Reader *r, Span name, Span contents) {
    if (span_starts_with(r, name, "!llvm.module.flags"))
        r->module_flags = contents;
    else if (is_numbered(r, name))
        *(Span *)table_record(&r->arena, &r->metadata, number_in(r, name), sizeof(Span)) = contents;
}

Span resolve_metadata(const Reader *r, Span node) {
    if (!is_numbered(r, node))
        return node;
    const Span *contents = table_get(&r->metadata, number_in(r, node));
    return contents ? *contents : (Span){0};
}

Span metadata_items(const Reader *r, Span node) {
    node = resolve_metadata(r, node);
    for (uint32_t at = 0; at + 1 < node.length; at++)
        if (r->chars[node.start + at] == '{' || r->chars[node.start + at] == '(')
            return (Span){node.start + at + 1, node.length - at - 2};
    return (Span){0};
}

static Span skip(Span span, uint32_t count) {
    return (Span){span.start + count, span.length - count};
}

static Span skip_blanks(const Reader *r, Span span) {
    while (span.length && (uint8_t)r->chars[span.start] <= ' ')
        span = skip(span, 1);
    return span;
}

Span take_item(const Reader *r, Span *items) {
    Span item = skip_blanks(r, *items);
    uint32_t length = 0, depth = 0;
    for (bool is_quoted = false; length < item.length; length++) {
        char c = r->chars[item.start + length];
        is_quoted ^= c == '"';
        if (is_quoted)
            continue;
        if (c == ',' && !depth)
            break;
        depth += c == '(' || c == '{' || c == '[' || c == '<';
        depth -= c == ')' || c == '}' || c == ']' || c == '>';
    }
    *items = skip(item, MIN(length + 1, item.length));
    return (Span){item.start, length};
}

Span item_at(const Reader *r, Span node, uint32_t index) {
    Span items = metadata_items(r, node);
    while (index--)
        take_item(r, &items);
    return take_item(r, &items);
}

/* Of an item such as `i32 7` or `metadata !7`, the 7 or the !7. */
static Span last_word(const Reader *r, Span item) {
    uint32_t at = item.length;
    while (at && r->chars[item.start + at - 1] != ' ')
        at--;
    return skip(item, at);
}

uint64_t metadata_number(const Reader *r, Span item) {
    Span word = last_word(r, item);
    return span_starts_with(r, word, "true") ? 1 : number_in(r, word);
}

/* The value that follows `label`, such as "line:", or nothing. */
static Span field(const Reader *r, Span node, const char *label) {
    for (Span items = metadata_items(r, node); items.length;) {
        Span item = take_item(r, &items);
        if (span_starts_with(r, item, label))
            return skip_blanks(r, skip(item, (uint32_t)strlen(label)));
    }
    return (Span){0};
}

static const char *text_field(Reader *r, Span node, const char *label) {
    Span text = field(r, node, label);
    bool is_string = text.length >= 2 && span_starts_with(r, text, "\"");
    return is_string ? decode_text(r, &r->module->arena, text, NULL) : "";
}

static uint32_t number_field(const Reader *r, Span node, const char *label) {
    return (uint32_t)MIN(number_in(r, field(r, node, label)), INT32_MAX);
}

/* Hints. */

static uint32_t read_weights(const Reader *r, Span node) {
    Span items = metadata_items(r, node);
    if (!span_starts_with(r, take_item(r, &items), "!\"branch_weights\""))
        return 0;
    Span first = take_item(r, &items);
    if (span_starts_with(r, first, "!\"expected\""))
        first = take_item(r, &items);

    uint64_t yes = metadata_number(r, first), no = metadata_number(r, take_item(r, &items));
    if (yes < no / UNLIKELY_RATIO)
        return FLAG_RARELY_TRUE;
    return no < yes / UNLIKELY_RATIO ? FLAG_RARELY_FALSE : 0;
}

static bool keeps_loop_scalar(const Reader *r, Span loop) {
    for (Span properties = metadata_items(r, loop); properties.length;) {
        Span property = take_item(r, &properties), name = item_at(r, property, 0);
        uint64_t value = metadata_number(r, item_at(r, property, 1));
        if ((value == 0 && span_starts_with(r, name, "!\"llvm.loop.vectorize.enable\"")) ||
            (value == 1 && (span_starts_with(r, name, "!\"llvm.loop.vectorize.width\"") ||
                            span_starts_with(r, name, "!\"llvm.loop.isvectorized\""))))
            return true;
    }
    return false;
}

static bool is_attachment(const Reader *r, const Node *node, const char *name) {
    uint32_t length = (uint32_t)strlen(name);
    return node->kind == NODE_METADATA && node->span.length >= length &&
           span_starts_with(r, skip(node->span, node->span.length - length), name);
}

Span find_attachment(const Reader *r, const Node *modifiers, const char *name) {
    EACH_NODE (node, modifiers)
        if (is_attachment(r, node, name))
            return node->argument->span;
    return (Span){0};
}

uint32_t read_hint_flags(const Reader *r, const Node *modifiers) {
    uint32_t flags = read_weights(r, find_attachment(r, modifiers, "!prof"));
    if (find_attachment(r, modifiers, "!unpredictable").length)
        flags |= FLAG_UNPREDICTABLE;
    if (keeps_loop_scalar(r, find_attachment(r, modifiers, "!llvm.loop")))
        flags |= FLAG_KEEP_SCALAR;
    return flags;
}

/* A hash of a node and of all that it refers to, however the file numbers those. */
static uint64_t fingerprint(Reader *r, Span node, uint32_t depth) {
    node = resolve_metadata(r, node);
    if (!span_starts_with(r, node, "!{") || depth > LIMIT_NESTING)
        return hash_bytes(0, r->chars + node.start, node.length);

    uint64_t *hash = table_get(&r->fingerprints, node.start);
    if (hash)
        return *hash;
    hash = table_record(&r->arena, &r->fingerprints, node.start, sizeof *hash);
    for (Span items = metadata_items(r, node); items.length;)
        *hash = hash_mix(*hash + 1, fingerprint(r, take_item(r, &items), depth + 1));
    return *hash;
}

/* The hint has a number for the tag, which is 0 for that of C's `char`: that promises nothing. */
static const char *type_tag_hint(Reader *r, Span tag) {
    Span base = metadata_items(r, item_at(r, tag, 0));
    bool is_char = span_starts_with(r, base, "!\"omnipotent char\"") && !item_at(r, tag, 3).length;
    return arena_format(&r->nodes, "!tbaa %llu",
                        is_char ? 0 : (unsigned long long)fingerprint(r, tag, 0));
}

void keep_attachments(Reader *r, const Node *modifiers, const IrHint **hints) {
    EACH_NODE (node, modifiers) {
        if (node->kind != NODE_METADATA || is_attachment(r, node, "!dbg"))
            continue;
        if (is_attachment(r, node, "!tbaa")) {
            add_hint(r, hints, type_tag_hint(r, node->argument->span));
            continue;
        }
        Span name = skip_blanks(r, skip(node->span, 1));
        Span contents = resolve_metadata(r, node->argument->span);
        add_hint(r, hints,
                 arena_format(&r->nodes, "%.*s %.*s", QUOTE(r, name), (int)contents.length,
                              r->chars + contents.start));
    }
}

/* Places in the source. Each node is read once, and then found by where its text starts. */

static const IrFile *read_file(Reader *r, Span node) {
    node = resolve_metadata(r, node);
    void **known = table_at(&r->arena, &r->debug_files, node.start);
    if (!*known) {
        IrFile *file = *known = NEW(&r->module->arena, IrFile);
        *file = (IrFile){r->module->files.count, text_field(r, node, "filename:"),
                         text_field(r, node, "directory:"), NULL};
        if (field(r, node, "source:").length)
            file->source = text_field(r, node, "source:");
        VEC_PUSH(&r->module->arena, r->module->files, file);
    }
    return *known;
}

/* Reads a DILocation or a scope, which gives the file and the function to all within it. */
static const IrLocation *read_place(Reader *r, Span node, uint32_t depth) {
    node = resolve_metadata(r, node);
    if (!node.length || depth > LIMIT_NESTING)
        return NULL;
    void **known = table_at(&r->arena, &r->debug_places, node.start);
    if (*known)
        return ((IrLocation *)*known)->file ? *known : NULL; /* With no file, it is in a cycle. */
    IrLocation *result = *known = NEW(&r->module->arena, IrLocation);

    IrLocation place = {.function = ""};
    if (span_starts_with(r, node, "!DISubprogram")) {
        place.function = text_field(r, node, "name:");
    } else {
        const IrLocation *scope = read_place(r, field(r, node, "scope:"), depth + 1);
        place = scope ? *scope : place;
    }
    Span file = field(r, node, "file:");
    if (file.length)
        place.file = read_file(r, file);
    place.line = number_field(r, node, "line:");
    place.column = number_field(r, node, "column:");
    place.inlined_at = read_place(r, field(r, node, "inlinedAt:"), depth + 1);

    *result = place;
    return place.file ? result : NULL;
}

/* A loop's metadata lists the node itself, and then where its statement starts. */
static const IrLocation *read_loop_start(Reader *r, const Node *modifiers) {
    Span start = resolve_metadata(r, item_at(r, find_attachment(r, modifiers, "!llvm.loop"), 1));
    return span_starts_with(r, start, "!DILocation") ? read_place(r, start, 0) : NULL;
}

void read_location(Reader *r, const Node *modifiers, Span span) {
    EACH_NODE (node, modifiers) {
        /* A function's attachments are two nodes in a row, like its attributes. */
        bool is_function = node->kind == NODE_STRING && span_starts_with(r, node->span, "!dbg");
        if (!(is_function && node->next) && !is_attachment(r, node, "!dbg"))
            continue;
        const IrLocation *place = is_function ? NULL : read_loop_start(r, modifiers);
        if (!place)
            place = read_place(r, (is_function ? node->next : node->argument)->span, 0);
        if (place)
            table_put(&r->module->arena, &r->module->locations, span.start, place);
    }
}

void note_debug_record(Reader *r, Span record) {
    if (r->body.at.fn)
        VEC_PUSH(&r->body.arena, r->body.debug_records, record);
}

/* Whether a variable belongs to the function that computes the value, or to one of its callers. */
static bool is_in_reach(Reader *r, Span variable, const IrValue *value) {
    const IrLocation *declared = read_place(r, variable, 0);
    const IrLocation *frame = ir_location_at(r->module, value->span);
    if (!declared || !frame)
        return true;
    while (frame && strcmp(frame->function, declared->function) != 0)
        frame = frame->inlined_at;
    return frame != NULL;
}

/* A record lists a value, a variable, and an expression, which is empty if the one is the other. */
void read_variables(Reader *r) {
    VEC_EACH (record, r->body.debug_records) {
        Span items = metadata_items(r, record);
        Span name = last_word(r, take_item(r, &items));
        Span variable = last_word(r, take_item(r, &items));
        if (!span_starts_with(r, name, "%") || r->chars[name.start + name.length - 1] == '"' ||
            !span_contains(r, take_item(r, &items), "!DIExpression()"))
            continue;

        const IrValue *value = find_symbol(r, &r->body.locals, name)->value;
        const char *text = text_field(r, variable, "name:");
        /* A variable that holds the address of a slot is not the one that lives there. */
        bool only_points =
            value && value->op == IR_ALLOCA && span_starts_with(r, record, "#dbg_value");
        if (value && *text && !only_points && is_in_reach(r, variable, value) &&
            !ir_variable_at(r->module, value->span))
            table_put(&r->module->arena, &r->module->variables, value->span.start, text);
    }
}
