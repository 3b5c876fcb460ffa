/* Turns the tree of an instruction into IR, and has the verifier check its types at once. */
#include "base/bits.h"
#include "frontend/parser.h"
#include "frontend/reader.h"
#include "ir/print.h"
#include "ir/verify.h"

IrValue *checked(Reader *r, IrValue *inst) {
    if (!ir_verify_types(r->body.at.fn, inst, r->diags))
        give_up(r);
    return inst;
}

static IrPredicate read_predicate(Reader *r, const Node *node, const Node *predicate) {
    bool is_integer = node->word->value == IR_ICMP;
    for (IrPredicate p = 0; predicate && p < IR_PREDICATE_END; p++) {
        const char *spelling = ir_predicate_spelling[p];
        if (spelling && !(p & CMP_INTEGER) == !is_integer &&
            text_is_listed(spelling, " ", r->chars + predicate->span.start, predicate->span.length))
            return p;
    }
    fail(r, predicate ? predicate->span : node->span, "%s",
         is_integer
             ? "'icmp' needs one of eq, ne, slt, sle, sgt, sge, ult, ule, ugt and uge"
             : "'fcmp' needs a predicate for floats, such as oeq, olt, ole, ogt, oge, one or une");
}

static IrValue *read_shuffle(Reader *r, const Node *node, IrValue *const *args) {
    IrValue *mask = args[2];
    const Node *written = node->children->next->next;
    if (!ir_is_constant(mask) || !ir_is_vector(mask->type) ||
        mask->type->lane != ir_int_type(r->module, 32))
        fail(r, written->span, "a shuffle's mask must be a constant vector of i32");
    if (!ir_is_vector(args[0]->type))
        fail(r, node->children->span, "'shufflevector' needs vectors, not %s",
             type_text(r, args[0]->type));
    int32_t *lanes = NEW_ARRAY(&r->body.at.fn->arena, int32_t, mask->type->lanes);
    const Node *entry = written->kind == NODE_VECTOR ? written->children : written;
    for (uint32_t i = 0; i < mask->type->lanes; i++, entry = entry->next ? entry->next : entry) {
        const IrValue *index = ir_const_element(r->module, mask, i);
        if (!ir_is_undefined(index) &&
            (index->op != IR_CONST || index->bits >= 2ULL * args[0]->type->lanes))
            fail(r, entry->span,
                 "the index %.*s is out of range: the two vectors have lanes 0 to %u",
                 QUOTE(r, entry->span), 2 * args[0]->type->lanes - 1);
        lanes[i] = ir_is_undefined(index) ? MASK_UNDEF : (int32_t)index->bits;
    }
    IrValue *shuffle =
        ir_build(&r->body.at, IR_SHUFFLE,
                 ir_vector_type(r->module, args[0]->type->lane, mask->type->lanes), args, 2);
    shuffle->mask = lanes;
    return shuffle;
}

/* The instructions whose result type follows from a few operands. */
static IrValue *read_plain(Reader *r, const Node *node, const Modifiers *modifiers) {
    IrOp op = node->word->value;
    IrValue *args[3] = {read_operand(r, node->children)};
    uint32_t count = 1;
    EACH_NODE (child, node->children->next)
        args[count++] = child->type ? read_operand(r, child) : read_value(r, child, args[0]->type);
    const IrType *type = node->argument ? read_value_type(r, node->argument) : args[0]->type;
    if (op == IR_SHUFFLE)
        return read_shuffle(r, node, args);
    if (op == IR_BITCAST && type == args[0]->type)
        return args[0];
    if (op == IR_ICMP || op == IR_FCMP)
        return ir_compare(&r->body.at, read_predicate(r, node, modifiers->predicate), args[0],
                          args[1]);
    if (op == IR_SELECT)
        type = args[1]->type;
    else if (op == IR_EXTRACT)
        type = type->lane;
    else if (op == IR_STORE)
        type = ir_void_type(r->module);
    return ir_build(&r->body.at, op, type, args, count);
}

static IrValue *read_access(Reader *r, const Node *node, const Modifiers *modifiers) {
    if (node->word->value == IR_LOAD && node->count != 1)
        fail(r, node->children->next->span, "'load' takes one operand");
    IrValue *access = read_plain(r, node, modifiers);
    access->align = modifiers->param.align ? modifiers->param.align : ir_data_type(access)->align;
    if (modifiers->is_atomic)
        make_atomic(r, access, modifiers->atomic);
    else if (modifiers->atomic.ordering)
        fail(r, node->span, "an access with an ordering needs the word 'atomic'");
    else
        note_alias_tags(r, access, node->modifiers);
    return access;
}

static IrValue *read_alloca(Reader *r, const Node *node, const Modifiers *modifiers) {
    const IrType *element = read_type(r, node->argument);
    IrValue *count = node->count ? read_operand(r, node->children)
                                 : ir_const(r->module, ir_int_type(r->module, 32), 1);
    reserve_stack(r, node->argument->span, element, count->op == IR_CONST ? count->bits : 1);
    IrValue *slot = ir_build(&r->body.at, IR_ALLOCA, ir_ptr_type(r->module), &count, 1);
    check_limit(r, node->span, modifiers->param.align, LIMIT_ALIGNMENT, "bytes of alignment");
    slot->element = element;
    slot->align = modifiers->param.align ? modifiers->param.align : element->align;
    return slot;
}

static IrValue *widen_index(Reader *r, IrValue *index) {
    uint64_t bits = 0;
    if (index->type->bits < 64 && ir_match_const(index, &bits))
        return ir_const(r->module, ir_with_int_bits(r->module, index->type, 64),
                        (uint64_t)sign_extend(bits, index->type->bits));
    return ir_resize(&r->body.at, index, 64, true);
}

static IrValue *build_step(Reader *r, IrValue *base, IrValue *index, const IrType *element,
                           uint32_t flags) {
    IrBuilder *at = &r->body.at;
    if (ir_is_vector(index->type) && !ir_is_vector(base->type))
        base = ir_splat(at, base, index->type->lanes);
    if (ir_is_vector(base->type) && !ir_is_vector(index->type))
        index = ir_splat(at, index, base->type->lanes);
    IrValue *step = ir_gep(at, base, index, element);
    step->flags = flags;
    return checked(r, step);
}

static IrValue *add_offset(Reader *r, IrValue *pointer, uint64_t offset, uint32_t flags) {
    IrValue *bytes = ir_const(r->module, ir_int_type(r->module, 64), offset);
    return offset ? build_step(r, pointer, bytes, ir_int_type(r->module, 8), flags) : pointer;
}

/* Makes a step for each variable index, and one last step for all the constant ones. The checker
 * gets a step for each of those too, as its flags hold for each pointer on the way. */
static IrValue *read_gep(Reader *r, const Node *node, uint32_t flags) {
    const IrType *type = read_type(r, node->argument);
    IrValue *pointer = read_operand(r, node->children);
    if (!ir_is_ptr(pointer->type))
        fail(r, node->children->span, "'getelementptr' needs a pointer, not %s",
             type_text(r, pointer->type));
    uint64_t offset = 0, bits = 0;
    EACH_NODE (child, node->children->next) {
        IrValue *index = read_operand(r, child);
        if (!ir_is_int(index->type))
            fail(r, child->span, "an index must be an integer, not %s", type_text(r, index->type));
        index = widen_index(r, index);
        bool is_first = child == node->children->next, is_known = ir_match_const(index, &bits);
        if (is_known && ir_is_vector(index->type) && !ir_is_vector(pointer->type))
            pointer = ir_splat(&r->body.at, pointer, index->type->lanes);
        if (!is_first && type->kind == TYPE_STRUCT) {
            if (!is_known || bits >= type->count)
                FAIL_QUOTING(r, child->span, "is not the number of a field of %s",
                             type_text(r, type));
            offset += type->offsets[bits];
            type = type->members[bits];
            if (r->module->for_checking)
                pointer = add_offset(r, pointer, offset, flags), offset = 0;
            continue;
        }
        if (!is_first && type->kind != TYPE_ARRAY && !ir_is_vector(type))
            fail(r, child->span, "one index too many: %s has no elements", type_text(r, type));
        if (!is_first)
            type = ir_is_vector(type) ? type->lane : type->members[0];
        if (is_known && node->count > 2 && !(bits && r->module->for_checking)) {
            offset += bits * type->size;
            continue;
        }
        /* With the constants put off, the pointer may leave its object on the way. */
        flags = offset ? 0 : flags;
        pointer = build_step(r, pointer, index, type, flags);
    }
    return add_offset(r, pointer, offset, flags);
}

/* Follows `index` and the indices after it into `whole`. With a `member`, puts that there. */
static IrValue *build_member(Reader *r, IrValue *whole, const Node *index, IrValue *member) {
    uint64_t number = number_in(r, index->span);
    if (!ir_is_aggregate(whole->type) || number >= whole->type->count)
        fail(r, index->span, "%s has no member %.*s", type_text(r, whole->type),
             QUOTE(r, index->span));
    IrValue *part = member;
    if (!member || index->next) {
        part = ir_extract_member(&r->body.at, whole, (uint32_t)number);
        part = index->next ? build_member(r, part, index->next, member) : part;
    }
    if (!member)
        return part;
    return checked(r, ir_insert_member(&r->body.at, whole, part, (uint32_t)number));
}

static IrValue *read_member_access(Reader *r, const Node *node) {
    bool inserts = node->word->value == IR_INSERT_VALUE;
    if (node->count != 1U + inserts)
        FAIL_QUOTING(r, node->span, "takes %s, then indices without types",
                     inserts ? "two operands" : "one operand");
    IrValue *whole = read_operand(r, node->children);
    return build_member(r, whole, node->argument,
                        inserts ? read_operand(r, node->children->next) : NULL);
}

static IrValue *read_phi(Reader *r, const Node *node) {
    Body *body = &r->body;
    IrBuilder here = body->at;
    OpenPhi open = {
        ir_new_inst(here.fn, IR_PHI, read_value_type(r, node->argument), NULL, node->count / 2),
        NEW_ARRAY(&body->arena, IrBlock *, node->count / 2)};
    /* A constant expression that does not fold is computed on entry to the function. */
    body->at.block = here.fn->blocks.items[0];
    body->at.before = body->at.block->first;
    const Node *child = node->children;
    for (uint32_t i = 0; child; i++, child = child->next->next) {
        open.phi->args[i] = read_value(r, child, open.phi->type);
        open.from[i] = use_block(r, child->next);
    }
    body->at = here;
    open.phi->span = here.span;
    ir_insert(here.block, NULL, open.phi);
    VEC_PUSH(&body->arena, body->phis, open);
    return open.phi;
}

/* A block's address is a small number, so an indirect branch is a switch. Its default is a
 * block of its own, which cannot be reached. */
static IrValue *read_indirect_branch(Reader *r, const Node *node) {
    IrBuilder *at = &r->body.at;
    const IrType *word = ir_int_type(r->module, 64);
    IrValue *address = read_operand(r, node->children);
    IrValue **args = NEW_ARRAY(&r->nodes, IrValue *, node->count);
    args[0] = checked(r, ir_build(at, IR_PTRTOINT, word, &address, 1));
    IrBuilder nowhere = {.fn = at->fn, .block = ir_new_block(at->fn, "nowhere"), .span = at->span};
    ir_build(&nowhere, IR_UNREACHABLE, ir_void_type(r->module), NULL, 0);
    VEC_PUSH(&at->fn->arena, at->block->succs, nowhere.block);

    Table seen = {0};
    EACH_NODE (label, node->children->next) {
        IrBlock *target = use_block(r, label);
        if (!table_add(&r->nodes, &seen, (uintptr_t)target))
            continue;
        args[at->block->succs.count] =
            ir_const(r->module, word, block_address(r, at->fn->global, target->name));
        VEC_PUSH(&at->fn->arena, at->block->succs, target);
    }
    return ir_build(at, IR_SWITCH, ir_void_type(r->module), args, at->block->succs.count);
}

/* Labels are the children that have no type. */
static IrValue *read_terminator(Reader *r, const Node *node) {
    IrBuilder *at = &r->body.at;
    IrValue **args = NEW_ARRAY(&r->nodes, IrValue *, node->count);
    uint32_t count = 0;
    EACH_NODE (child, node->children) {
        if (child->type)
            args[count++] = read_operand(r, child);
        else
            VEC_PUSH(&at->fn->arena, at->block->succs, use_block(r, child));
    }
    IrOp op = node->word->value == IR_JUMP && count ? IR_BRANCH : node->word->value;
    return ir_build(at, op, ir_void_type(r->module), args, count);
}

static IrValue *read_unchecked(Reader *r, const Node *node, const Modifiers *modifiers) {
    IrOp op = node->word->value;
    if (op == IR_LOAD || op == IR_STORE)
        return read_access(r, node, modifiers);
    if (op == IR_ALLOCA)
        return read_alloca(r, node, modifiers);
    if (op == IR_PHI)
        return read_phi(r, node);
    if (node->word->token == TOKEN_INDIRECTBR)
        return read_indirect_branch(r, node);
    return ir_op_is(op, OP_TERMINATOR) ? read_terminator(r, node) : read_plain(r, node, modifiers);
}

/* A branch keeps its rare side in its block, where the passes that change edges look. */
static void add_hint_flags(Reader *r, IrValue *inst, const Node *node) {
    const uint32_t rarely = FLAG_RARELY_TRUE | FLAG_RARELY_FALSE;
    uint32_t flags = read_hint_flags(r, node->modifiers);
    if (inst->op == IR_BRANCH && (flags & rarely))
        inst->block->unlikely = flags & FLAG_RARELY_TRUE ? 1 : 2;
    inst->flags |= inst->op == IR_SELECT ? flags : flags & ~rarely;
}

static IrValue *read_instruction(Reader *r, const Node *node, Modifiers *modifiers) {
    IrOp op = node->word->value;
    read_modifiers(r, node->modifiers, modifiers);
    if (ir_op_is(op, OP_ATOMIC))
        return read_atomic(r, node, modifiers);
    if (op == IR_CALL)
        return read_call(r, node, modifiers);
    if (op == IR_GEP)
        return read_gep(r, node, modifiers->flags & FLAG_INBOUNDS);
    if (node->word->token == TOKEN_MEMBER)
        return read_member_access(r, node);
    IrValue *inst = read_unchecked(r, node, modifiers);
    if (op == IR_BITCAST && (inst->op != op || inst->span.start != r->body.at.span.start))
        return inst; /* The cast changed nothing, and this is its operand. */
    checked(r, inst)->flags = modifiers->flags & ir_allowed_flags(inst);
    /* LLVM allows fast-math flags in ever more places, so those are never an error. */
    uint32_t unfit = modifiers->flags & ~inst->flags & ~(uint32_t)FLAGS_FAST;
    EACH_NODE (flag, unfit ? node->modifiers : NULL)
        if (flag->word && flag->word->role == WORD_FLAG && (flag->word->value & unfit))
            fail(r, flag->span, "'%s' cannot have the flag '%.*s'", ir_op_info[op].spelling,
                 QUOTE(r, flag->span));
    if (op == IR_SELECT || ir_op_is(op, OP_TERMINATOR))
        add_hint_flags(r, inst, node);
    return inst;
}

IrValue *read_operation(Reader *r, const Node *node) {
    IrBuilder *at = &r->body.at;
    uint32_t first_id = at->fn->value_count;
    Modifiers modifiers = {node->word->value,
                           .result_start = node->argument ? node->argument->span.start : 0};
    IrValue *result = read_instruction(r, node, &modifiers);
    if (!result || !r->module->for_checking)
        return result;

    const IrHint *hints = modifiers.param.hints;
    keep_attachments(r, node->modifiers, &hints);
    uint32_t lost = modifiers.flags & ~result->flags & (FLAG_NUW | FLAGS_FAST);
    for (; lost; lost &= lost - 1)
        add_hint(r, &hints, ir_flag_spelling[trailing_zeros(lost)]);
    if (hints && result->id < first_id) /* They must not come to hold for an operand. */
        result = ir_select(at, ir_const(r->module, ir_int_type(r->module, 1), 1), result, result);
    if (hints)
        table_put(&at->fn->arena, &at->fn->hints, (uintptr_t)result, hints);
    return result;
}
