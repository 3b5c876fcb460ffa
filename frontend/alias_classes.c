/* Turns type-based and scoped alias metadata into the classes of a function's loads and stores.
 *
 * A type is a class, and holds the accesses to it and to the types below it:
 *
 *   char +- int        an access to int    is within int and char, and outside float
 *        +- float      an access to char   is within char, and outside nothing
 *
 * A scope is a class too. An inlined `restrict` parameter has one, with the accesses that go
 * through it. A function gets only so many classes, which costs facts but never truth. */
#include "frontend/reader.h"

enum { MOST_CLASSES = 32, MOST_SCOPES = 16, NO_CLASS = MOST_CLASSES };

typedef struct {
    Reader *r;
    Table tags, lists; /* What was found for each node. */
    uint32_t count;
    struct {
        uint32_t node;   /* Where its text starts. */
        uint32_t within; /* Of a type: its own bit and those of the types above it. */
        uint32_t root;   /* Of a type: the bit of its tree. Two trees say nothing of each other. */
    } classes[MOST_CLASSES];
} Classifier;

static uint32_t find_class(const Classifier *c, Span node) {
    node = resolve_metadata(c->r, node);
    for (uint32_t i = 0; i < c->count; i++)
        if (c->classes[i].node == node.start)
            return i;
    return NO_CLASS;
}

/* Types. A scalar type is a name, its parent and a 0; a tag's second item is the type accessed. */

static uint32_t class_of_type(Classifier *c, Span type, uint32_t depth) {
    Reader *r = c->r;
    uint32_t index = find_class(c, type);
    if (index != NO_CLASS || depth == MOST_CLASSES ||
        !span_starts_with(r, item_at(r, type, 0), "!\"") || item_at(r, type, 3).length)
        return index;
    Span above = item_at(r, type, 1);
    uint32_t parent = above.length ? class_of_type(c, above, depth + 1) : NO_CLASS;
    if (c->count == MOST_CLASSES || (above.length && parent == NO_CLASS))
        return parent;

    index = c->count++;
    c->classes[index].within = c->classes[index].root = 1U << index;
    if (parent != NO_CLASS) {
        c->classes[index].within |= c->classes[parent].within;
        c->classes[index].root = c->classes[parent].root;
    }
    c->classes[index].node = resolve_metadata(r, type).start;
    return index;
}

/* Many accesses share a node, so each is read once. */
static uint32_t class_of_tag(Classifier *c, Span tag) {
    Reader *r = c->r;
    uint32_t *known =
        table_record(&r->body.arena, &c->tags, resolve_metadata(r, tag).start, sizeof *known);
    if (!*known) {
        bool has_path = !span_starts_with(r, item_at(r, tag, 0), "!\"");
        *known = 1 + (has_path ? class_of_type(c, item_at(r, tag, 1), 0) : NO_CLASS);
    }
    return *known - 1;
}

static IrClasses classes_of_type(const Classifier *c, uint32_t type) {
    if (type == NO_CLASS)
        return (IrClasses){0};
    IrClasses classes = {.within = c->classes[type].within};
    for (uint32_t other = 0; other < c->count; other++)
        if (c->classes[other].root == c->classes[type].root && !(classes.within >> other & 1) &&
            !(c->classes[other].within >> type & 1))
            classes.outside |= 1U << other;
    return classes;
}

/* Scopes. One that is declared in a loop holds within a trip only, and passes mix trips. */

/* However blocks are numbered, a cycle has an edge that leads back past each of its blocks. */
static bool *find_blocks_in_cycles(const IrFunction *fn, Arena *arena) {
    bool *in_cycle = NEW_ARRAY(arena, bool, fn->blocks.count);
    uint32_t lowest = UINT32_MAX;
    for (uint32_t id = fn->blocks.count; id--;) {
        VEC_EACH (succ, fn->blocks.items[id]->succs)
            lowest = MIN(lowest, succ->id);
        in_cycle[id] = lowest <= id;
    }
    return in_cycle;
}

static void add_scopes(Classifier *c) {
    Body *body = &c->r->body;
    const bool *in_cycle = find_blocks_in_cycles(body->at.fn, &body->arena);
    VEC_EACH (scope, body->scopes)
        if (!in_cycle[scope.block->id] && c->count < MOST_SCOPES)
            c->classes[c->count++].node =
                resolve_metadata(c->r, item_at(c->r, scope.list, 0)).start;

    VEC_EACH (scope, body->scopes) { /* It may be declared twice. */
        Span node = item_at(c->r, scope.list, 0);
        while (in_cycle[scope.block->id] && find_class(c, node) != NO_CLASS)
            c->classes[find_class(c, node)].node = UINT32_MAX;
    }
}

/* An access with two scopes of one domain goes through either, so it is within neither. */
static bool is_alone_in_domain(const Reader *r, Span scope, Span list) {
    uint32_t domain = resolve_metadata(r, item_at(r, scope, 1)).start, count = 0;
    for (Span items = metadata_items(r, list); items.length;)
        count += resolve_metadata(r, item_at(r, take_item(r, &items), 1)).start == domain;
    return count == 1;
}

typedef struct {
    uint32_t classes;
    bool is_read, has_lost_scope;
} Scopes;

static const Scopes *read_scopes(Classifier *c, Span list, bool is_within) {
    Reader *r = c->r;
    uint64_t key = (uint64_t)resolve_metadata(r, list).start << 1 | is_within;
    Scopes *scopes = table_record(&r->body.arena, &c->lists, key, sizeof *scopes);
    for (Span items = metadata_items(r, list); !scopes->is_read && items.length;) {
        Span scope = take_item(r, &items);
        uint32_t index = find_class(c, scope);
        if (index == NO_CLASS || c->classes[index].root)
            scopes->has_lost_scope = true;
        else if (!is_within || is_alone_in_domain(r, scope, list))
            scopes->classes |= 1U << index;
    }
    scopes->is_read = true;
    return scopes;
}

void note_alias_tags(Reader *r, IrValue *access, const Node *modifiers) {
    TaggedAccess tagged = {access, find_attachment(r, modifiers, "!tbaa"),
                           find_attachment(r, modifiers, "!alias.scope"),
                           find_attachment(r, modifiers, "!noalias")};
    if (tagged.type.length || tagged.within.length || tagged.outside.length)
        VEC_PUSH(&r->body.arena, r->body.tagged, tagged);
}

void classify_accesses(Reader *r) {
    Classifier c = {.r = r};
    if (r->body.scopes.count)
        add_scopes(&c);
    VEC_EACH (tagged, r->body.tagged)
        class_of_tag(&c, tagged.type);

    VEC_EACH (tagged, r->body.tagged) {
        IrClasses *classes = &tagged.access->classes;
        *classes = classes_of_type(&c, class_of_tag(&c, tagged.type));
        const Scopes *within = read_scopes(&c, tagged.within, true);
        classes->within |= within->classes;
        classes->outside |= read_scopes(&c, tagged.outside, false)->classes;
        tagged.access->flags |= within->has_lost_scope ? FLAG_LOST_SCOPE : 0;
    }
}
