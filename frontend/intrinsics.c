/* Turns a call of llvm.NAME.TYPES into the opcode of that name, or has it expanded. */
#include <ctype.h>

#include "base/bits.h"
#include "frontend/reader.h"
#include "ir/print.h"
#include "ir/verify.h"

static bool starts_type_suffix(const char *text) {
    return (text[0] == '.' && text[1] && strchr("aifpv", text[1]) && isdigit((uint8_t)text[2])) ||
           text_starts_with(text, ".bf16") || text_starts_with(text, ".nxv");
}

const Word *find_intrinsic(Reader *r, const Node *callee) {
    if (callee->kind != NODE_GLOBAL)
        return NULL;
    const char *name = find_symbol(r, &r->globals, callee->span)->name;
    if (!text_starts_with(name, "llvm."))
        return NULL;
    name += 5;
    size_t length = 0;
    while (name[length] && !starts_type_suffix(name + length))
        length++;
    const Word *word = find_word(&r->intrinsics, name, length);
    bool is_x86 = text_starts_with(name, "x86."); /* A near name there is another instruction. */
    if (!word)
        refuse_because(r, callee->span, "the intrinsic '%.*s' is not supported%s",
                       QUOTE(r, callee->span),
                       is_x86 ? "" : suggest_word(r, arena_string(&r->nodes, name, length), NULL));
    return word;
}

static uint64_t take_immediate(Reader *r, IrValue *call, uint32_t n) {
    const IrValue *immediate = call->args[n];
    if (immediate->op != IR_CONST)
        fail(r, call->span, "argument %u of this intrinsic must be a constant", n + 1);
    memmove(&call->args[n], &call->args[n + 1], (--call->arg_count - n) * sizeof(IrValue *));
    return immediate->bits;
}

/* The alignment of all its pointers. Before LLVM 22, a masked access had it as an argument. */
static uint32_t take_alignment(Reader *r, IrValue *call, IrOp op) {
    bool is_store = op == IR_MASKED_STORE || op == IR_MASKED_SCATTER;
    if ((is_store || op == IR_MASKED_LOAD || op == IR_MASKED_GATHER) && call->arg_count == 4) {
        uint64_t align = take_immediate(r, call, is_store ? 2 : 1);
        return is_power_of_two(align) ? (uint32_t)MIN(align, LIMIT_ALIGNMENT) : 1;
    }
    uint32_t align = LIMIT_ALIGNMENT;
    const char *letters = ir_op_info[op].signature + 2;
    for (uint32_t i = 0; i < call->arg_count && letters[i]; i++)
        if (letters[i] == 'p' || letters[i] == 'P')
            align = MIN(align, MAX(call->signature->params[i].align, 1));
    return strpbrk(letters, "pP") ? align : 0;
}

static void check_types(Reader *r, const IrValue *call, IrOpInfo row) {
    if (!ir_verify_signature(r->module, call, &row, r->diags))
        give_up(r);
}

static IrValue *build_opcode(Reader *r, IrOp op, const char *name, IrValue *call) {
    uint32_t flag = ir_flag_argument(op), count = (uint32_t)strlen(ir_op_info[op].signature + 2);
    uint32_t align = ir_op_is(op, OP_READS | OP_WRITES) ? take_alignment(r, call, op) : 0;
    if (call->arg_count != count + !!flag)
        fail(r, call->span, "'%s' takes %u arguments, but is given %u", name, count + !!flag,
             call->arg_count);
    uint32_t flags = flag && take_immediate(r, call, count) ? flag : 0;
    check_types(
        r, call,
        (IrOpInfo){name, ir_op_info[op].signature, .properties = ir_op_info[op].properties});
    for (uint32_t i = 1; op == IR_PREFETCH && i < count; i++)
        if (call->args[i]->op != IR_CONST || call->args[i]->bits > 3)
            fail(r, call->span, "argument %u of '%s' must be a constant from 0 to 3", i + 1, name);
    if (op == IR_THREAD_ADDRESS && call->args[0]->op != op)
        fail(r, call->span, "'%s' needs a thread-local variable", name);
    if (op == IR_THREAD_ADDRESS) /* Naming the variable has built it already. */
        return call->args[0];
    if (op == IR_VA_START && !r->body.at.fn->signature->variadic)
        fail(r, call->span, "'%s' needs a function with '...'", name);
    IrValue *inst = ir_build(&r->body.at, op, call->type, call->args, count);
    inst->flags = flags | (call->flags & ir_allowed_flags(inst));
    if ((op == IR_MEMCPY || op == IR_MEMSET) && strstr(name, ".inline"))
        inst->flags |= FLAG_INLINE;
    inst->align = align;
    return checked(r, inst);
}

static bool fills_register(const IrType *type, uint32_t lane_bits) {
    uint32_t size = type->bits * type->lanes;
    return is_power_of_two(type->bits) && (type->bits & lane_bits & ~GENERAL_REGISTER) &&
           (lane_bits & GENERAL_REGISTER ? !ir_is_vector(type) : size == 128 || size == 256);
}

IrValue *read_intrinsic(Reader *r, Span name, const Word *word, IrValue *call) {
    const char *full_name = find_symbol(r, &r->globals, name)->name;
    call->args++;
    call->arg_count--;
    if (word->role == WORD_OPCODE)
        return build_opcode(r, word->value, full_name, call);
    const Expansion *expansion =
        &(word->role == WORD_EXPANSION ? expansions : x86_expansions)[word->value];
    check_types(r, call,
                (IrOpInfo){full_name, expansion->signature, .properties = expansion->properties});
    IrValue *result = NULL;
    if (!expansion->lane_bits || fills_register(call->args[0]->type, expansion->lane_bits))
        result = expansion->expand(
            &(Call){r, &r->body.at, call->type, call->args, word->spelling, expansion->variant});
    if (!result || result->type != call->type)
        fail(r, call->span, "'%s' cannot take these arguments and give %s", full_name,
             type_text(r, call->type));
    return result;
}
