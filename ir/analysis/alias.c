/* Tells addresses apart by their offsets, by the objects that they point into, or by metadata.
 *
 * A stack slot or a noalias parameter is a local object: another pointer reaches it only if its
 * address escapes, which one sweep over the function finds out when it is first asked. */
#include "ir/analysis/alias.h"

enum { MAX_MERGED_POINTERS = 32 }; /* Phis and selects followed on the way to an object. */

struct IrAliases {
    IrFunction *fn;
    Arena *arena;
    IrLinears *linears;
    Table bases;   /* By sum, scope and group. */
    Table objects; /* By root. */
    Table escaped; /* The set of local objects that escape. */
    bool knows_escapes;
};

IrAliases *ir_analyze_aliases(IrFunction *fn, Arena *arena) {
    IrAliases *aliases = NEW(arena, IrAliases);
    *aliases = (IrAliases){.fn = fn, .arena = arena, .linears = ir_new_linears(fn, arena)};
    return aliases;
}

IrLinears *ir_linears_of(IrAliases *aliases) {
    return aliases->linears;
}

static IrValue *root_of(IrAliases *aliases, IrValue *pointer) {
    return ir_linear_form(aliases->linears, pointer, false).sum->root;
}

/* Whether it points into the same object as one of its pointer operands. */
static bool passes_pointer_on(const IrValue *value) {
    return value->type->kind == TYPE_PTR &&
           (value->op == IR_GEP || value->op == IR_PHI || value->op == IR_SELECT);
}

/* The one object that all ways back from `root` end at, or `root` itself. */
static IrValue *trace_object(IrAliases *aliases, IrValue *root) {
    IrValue *seen[MAX_MERGED_POINTERS] = {root}, *object = NULL;
    for (uint32_t next = 0, count = 1; next < count; next++) {
        IrValue *value = seen[next];
        if (!passes_pointer_on(value)) {
            if (object)
                return root;
            object = value;
            continue;
        }
        if (value->arg_count > MAX_MERGED_POINTERS)
            return root;
        for (uint32_t i = 0; i < value->arg_count; i++) {
            if (!value->args[i] || !ir_is_ptr(value->args[i]->type))
                continue;
            IrValue *source = root_of(aliases, value->args[i]);
            uint32_t at = 0;
            while (at < count && seen[at] != source)
                at++;
            if (at == MAX_MERGED_POINTERS)
                return root;
            seen[at] = source;
            count += at == count;
        }
    }
    return object ? object : root;
}

static const IrParam *declaration_of(const IrAliases *aliases, const IrValue *value) {
    return value->op == IR_PARAM ? &aliases->fn->signature->params[value->index] : NULL;
}

static IrValue *behind_parameter(const IrAliases *aliases, IrValue *pointer) {
    const IrParam *param = declaration_of(aliases, pointer);
    return param && param->derived_from ? aliases->fn->params[param->derived_from - 1] : pointer;
}

static IrValue *object_of(IrAliases *aliases, IrValue *root) {
    if (!passes_pointer_on(root))
        return behind_parameter(aliases, root);
    void **slot = table_at(aliases->arena, &aliases->objects, (uintptr_t)root);
    if (!*slot)
        *slot = behind_parameter(aliases, trace_object(aliases, root));
    return *slot;
}

IrValue *ir_object_of(IrAliases *aliases, IrValue *pointer) {
    return object_of(aliases, root_of(aliases, pointer));
}

IrAddress ir_address_of(IrAliases *aliases, const IrValue *access) {
    uint16_t scope = access->scope, group = access->group;
    IrLinear form = ir_linear_form(aliases->linears, access->args[ir_is_store(access)], false);
    uint64_t key = (uint64_t)form.sum->id << 32 | (uint32_t)scope << 16 | group;
    IrBase *base = table_get(&aliases->bases, key);
    if (!base) {
        base = NEW(aliases->arena, IrBase);
        *base = (IrBase){
            aliases->bases.count, object_of(aliases, form.sum->root), scope, group, form.sum,
            access->classes};
        table_put(aliases->arena, &aliases->bases, key, base);
    }
    base->classes = ir_merge_classes(base->classes, access->classes);
    return (IrAddress){base, form.offset, ir_accessed_type(access)->store_size};
}

bool ir_is_local(const IrAliases *aliases, const IrValue *object) {
    const IrParam *param = declaration_of(aliases, object);
    return param ? param->attributes & (ATTR_NOALIAS | ATTR_BYVAL) : object->op == IR_ALLOCA;
}

static bool is_variable(const IrValue *object) {
    return object->op == IR_ADDRESS && object->global->kind == GLOBAL_VARIABLE;
}

static bool lets_escape(IrAliases *aliases, IrValue *user, uint32_t operand, IrValue *object) {
    if (user->op == IR_LOAD || user->op == IR_ICMP || user->op == IR_STORE)
        return user->op == IR_STORE && operand == 0;
    return !passes_pointer_on(user) || ir_object_of(aliases, user) != object;
}

static void find_escapes(IrAliases *aliases) {
    IR_EACH_BLOCK (block, aliases->fn)
        IR_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++) {
                IrValue *pointer = inst->args[i];
                if (!pointer || pointer->type->kind != TYPE_PTR || ir_is_constant(pointer))
                    continue;
                IrValue *object = ir_object_of(aliases, pointer);
                if (ir_is_local(aliases, object) && lets_escape(aliases, inst, i, object))
                    table_put(aliases->arena, &aliases->escaped, object->id, object);
            }
    aliases->knows_escapes = true;
}

bool ir_is_private(IrAliases *aliases, const IrBase *base) {
    const IrParam *param = declaration_of(aliases, base->object);
    if (!ir_is_local(aliases, base->object) || (param && param->escapes))
        return false;
    if (!aliases->knows_escapes)
        find_escapes(aliases);
    return !table_get(&aliases->escaped, base->object->id);
}

/* Whether what is known of `a`'s object keeps it from the different object of `b`. */
static bool stands_apart(IrAliases *aliases, const IrBase *a, const IrValue *other) {
    if (is_variable(a->object))
        return a->object->global->constant || is_variable(other);
    if (!ir_is_local(aliases, a->object))
        return false;
    const IrParam *param = declaration_of(aliases, other);
    return (param && !param->is_opaque) || other->op == IR_ALLOCA || other->op == IR_ADDRESS ||
           ir_is_private(aliases, a);
}

bool ir_bases_may_alias(IrAliases *aliases, const IrBase *a, const IrBase *b) {
    if (a->scope && a->scope == b->scope && a->group != b->group)
        return false;
    /* Within one object the metadata is not trusted, so that type punning keeps working. */
    return a->object == b->object ||
           !(ir_classes_differ(a->classes, b->classes) || stands_apart(aliases, a, b->object) ||
             stands_apart(aliases, b, a->object));
}

bool ir_may_alias(IrAliases *aliases, IrAddress a, IrAddress b) {
    if (a.base->sum != b.base->sum)
        return ir_bases_may_alias(aliases, a.base, b.base);
    uint64_t distance = (uint64_t)b.offset - (uint64_t)a.offset;
    return distance < a.size || -distance < b.size;
}

uint64_t ir_known_size(const IrAliases *aliases, const IrValue *root) {
    const IrParam *param = declaration_of(aliases, root);
    if (param)
        return param->attributes & ATTR_BYVAL ? param->pointee->size : param->dereferenceable;
    if (ir_is_static_slot(root))
        return root->args[0]->bits * root->element->size;
    if (is_variable(root) && root->global->linkage != LINK_EXTERN_WEAK && !root->global->tls)
        return root->global->type->size;
    return 0;
}

bool ir_is_dereferenceable(IrAliases *aliases, IrAddress address) {
    const IrSum *sum = address.base->sum;
    uint64_t size = sum->term_count ? 0 : ir_known_size(aliases, sum->root);
    return address.size <= size && (uint64_t)address.offset <= size - address.size;
}
