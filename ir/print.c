/* Writes types, constants, instructions and modules in LLVM's syntax. */
#include "ir/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bits.h"
#include "ir/atomic.h"

static void print_quoted(Text *out, const char *bytes, size_t length) {
    text_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\')
            text_char(out, bytes[i]);
        else
            text_format(out, "\\%02X", byte);
    }
    text_char(out, '"');
}

void ir_print_name(Text *out, char sigil, const char *name) {
    bool plain = !isdigit((uint8_t)*name);
    for (const char *at = name; plain && *at; at++)
        plain = isalnum((uint8_t)*at) || strchr("-$._", *at);
    text_char(out, sigil);
    if (plain)
        text_add(out, name);
    else
        print_quoted(out, name, strlen(name));
}

static void print_fields(Text *out, const IrType *type) {
    text_add(out, type->packed ? "<{" : "{");
    for (uint64_t i = 0; i < type->count; i++) {
        text_add(out, i ? ", " : " ");
        ir_print_type(out, type->members[i]);
    }
    text_add(out, type->packed ? " }>" : " }");
}

void ir_print_type(Text *out, const IrType *type) {
    bool is_vector = ir_is_vector(type);
    switch (type->kind) {
    case TYPE_VOID: text_add(out, "void"); break;
    case TYPE_PTR: text_add(out, "ptr"); break;
    case TYPE_FLOAT: text_add(out, type->bits == 32 ? "float" : "double"); break;
    case TYPE_INT:
        text_char(out, 'i');
        text_int(out, type->bits);
        break;
    case TYPE_STRUCT:
        if (type->name)
            ir_print_name(out, '%', type->name);
        else
            print_fields(out, type);
        break;
    default:
        text_char(out, is_vector ? '<' : '[');
        text_int(out, is_vector ? type->lanes : (int64_t)type->count);
        text_add(out, " x ");
        ir_print_type(out, is_vector ? type->lane : type->members[0]);
        text_char(out, is_vector ? '>' : ']');
    }
}

const char *ir_type_name(Arena *arena, const IrType *type) {
    Text text = {0};
    ir_print_type(&text, type);
    return text_finish(&text, arena);
}

static void print_typed(Text *out, const IrNames *names, const IrValue *value) {
    ir_print_type(out, value->type);
    text_char(out, ' ');
    ir_print_operand(out, names, value);
}

static void print_list(Text *out, const IrNames *names, IrValue *const *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        text_add(out, i ? ", " : "");
        print_typed(out, names, values[i]);
    }
}

/* LLVM reads a decimal only if it is exact; the other way is the bits of the equal double. */
static void print_float(Text *out, const IrValue *value) {
    double number = ir_float_value(value);
    char decimal[32];
    snprintf(decimal, sizeof decimal, "%e", number);
    uint64_t bits = float_to_bits(number, 64);
    if (isnan(number) && value->type->bits == 32) /* Converting would have made it quiet. */
        bits = value->bits >> 31 << 63 | (uint64_t)0x7ff << 52 | (value->bits & low_bits(23)) << 29;
    if (isfinite(number) && strtod(decimal, NULL) == number)
        text_add(out, decimal);
    else
        text_format(out, "0x%016" PRIX64, bits);
}

static void print_number(Text *out, const IrValue *value) {
    const IrType *type = value->type;
    if (type->kind == TYPE_FLOAT) {
        print_float(out, value);
    } else if (type->kind == TYPE_PTR) {
        text_format(out, value->bits ? "inttoptr (i64 %" PRId64 " to ptr)" : "null",
                    (int64_t)value->bits);
    } else if (type->bits == 1) {
        text_add(out, value->bits ? "true" : "false");
    } else if (!value->words) {
        text_int(out, sign_extend(value->bits, type->bits));
    } else {
        uint32_t top = (type->bits - 1) / 64;
        while (top && !value->words[top])
            top--;
        text_format(out, top ? "u0x%" PRIX64 : "%" PRIu64, value->words[top]);
        while (top--)
            text_format(out, "%016" PRIX64, value->words[top]);
    }
}

static void print_address(Text *out, const IrValue *value, bool as_integer) {
    text_add(out, as_integer ? "ptrtoint (ptr " : "");
    text_add(out, value->offset ? "getelementptr (i8, ptr " : "");
    ir_print_name(out, '@', value->global->name);
    if (value->offset)
        text_format(out, ", i64 %" PRId64 ")", value->offset);
    if (as_integer)
        text_format(out, " to i%u)", value->type->bits);
}

static void print_distance(Text *out, const IrValue *value) {
    bool is_cut = value->type->bits < 64;
    text_add(out, is_cut ? "trunc (i64 sub (" : "sub (");
    print_list(out, NULL, value->args, 2);
    text_format(out, is_cut ? ") to i%u)" : ")", value->type->bits);
}

static void print_elements(Text *out, const IrValue *value) {
    const IrType *type = value->type;
    const IrValue *first = value->args[0];
    uint32_t alike = 1;
    while (alike < value->arg_count && value->args[alike] == first)
        alike++;
    bool is_splat = ir_is_vector(type) && alike == value->arg_count;
    if (is_splat && ir_is_const(first, 0)) {
        text_add(out, "zeroinitializer");
        return;
    }
    static const char *const brackets[][2] = {
        {"splat (", ")"}, {"<", ">"}, {"[", "]"}, {"{ ", " }"}, {"<{ ", " }>"}};
    int style = ir_is_vector(type) ? !is_splat : type->kind == TYPE_ARRAY ? 2 : 3 + type->packed;
    text_add(out, brackets[style][0]);
    print_list(out, NULL, value->args, is_splat ? 1 : value->arg_count);
    text_add(out, brackets[style][1]);
}

void ir_print_operand(Text *out, const IrNames *names, const IrValue *value) {
    switch (value->op) {
    case IR_CONST: print_number(out, value); break;
    case IR_ADDRESS: print_address(out, value, ir_is_int(value->type)); break;
    case IR_DISTANCE: print_distance(out, value); break;
    case IR_ELEMENTS: print_elements(out, value); break;
    case IR_STRING:
        text_char(out, 'c');
        print_quoted(out, value->bytes, value->type->size);
        break;
    default:
        if (ir_is_constant(value))
            text_add(out, ir_op_info[value->op].spelling);
        else /* Broken IR is printed too, so that it can be studied. */
            text_add(out,
                     names && names->values[value->id] ? names->values[value->id] : "%<removed>");
    }
}

/* Writes a space before each word. */
static void print_words(Text *out, const char *const *spellings, size_t count, uint32_t set) {
    for (size_t i = 0; i < count; i++)
        if ((set >> i & 1) && spellings[i]) {
            text_char(out, ' ');
            text_add(out, spellings[i]);
        }
}

static void print_flags(Text *out, const IrValue *inst) {
    uint32_t flags = inst->flags & ir_allowed_flags(inst);
    if ((flags & FLAGS_FAST) == FLAGS_FAST)
        text_add(out, " fast");
    else
        print_words(out, ir_flag_spelling, COUNT(ir_flag_spelling), flags);
}

static void print_attributes(Text *out, uint32_t attributes) {
    print_words(out, ir_attribute_spelling, COUNT(ir_attribute_spelling), attributes);
}

static void print_align(Text *out, const char *separator, uint32_t align) {
    if (align)
        text_format(out, "%s align %u", separator, align);
}

static void print_param(Text *out, const IrParam *param) {
    ir_print_type(out, param->type);
    const uint32_t typed = ATTR_BYVAL | ATTR_SRET | ATTR_ELEMENTTYPE;
    print_attributes(out, param->attributes & ~typed);
    if (param->pointee) {
        print_attributes(out, param->attributes & typed);
        text_char(out, '(');
        ir_print_type(out, param->pointee);
        text_char(out, ')');
    }
    print_align(out, "", param->align);
    if (param->dereferenceable)
        text_format(out, " dereferenceable(%" PRIu64 ")", param->dereferenceable);
}

static void print_result(Text *out, const IrSignature *signature) {
    print_attributes(out, signature->result.attributes);
    text_char(out, ' ');
    ir_print_type(out, signature->result.type);
    text_char(out, ' ');
}

/* With no `values`, it leaves them out. */
static void print_params(Text *out, const IrNames *names, const IrSignature *signature,
                         IrValue *const *values, bool is_call) {
    text_char(out, '(');
    for (uint32_t i = 0; i < signature->param_count; i++) {
        text_add(out, i ? ", " : "");
        print_param(out, &signature->params[i]);
        if (values) {
            text_char(out, ' ');
            ir_print_operand(out, names, values[i]);
        }
    }
    if (signature->variadic && !is_call)
        text_add(out, signature->param_count ? ", ..." : "...");
    text_char(out, ')');
    print_attributes(out, signature->attributes);
    if (signature->passed_on)
        text_add(out, signature->passed_on);
}

static void print_call(Text *out, const IrNames *names, const IrValue *call) {
    const IrSignature *signature = call->signature;
    text_add(out, call->flags & FLAG_MUSTTAIL ? "musttail call"
                  : call->flags & FLAG_TAIL   ? "tail call"
                                              : "call");
    print_flags(out, call);
    print_result(out, signature);
    if (signature->variadic) {
        text_char(out, '(');
        for (uint32_t i = 0; i < signature->fixed_count; i++) {
            ir_print_type(out, signature->params[i].type);
            text_add(out, ", ");
        }
        text_add(out, "...) ");
    }
    if (call->op == IR_ASM)
        text_add(out, signature->assembly);
    else
        ir_print_operand(out, names, call->args[0]);
    print_params(out, names, signature, call->args + (call->op == IR_CALL), true);
}

static void print_suffix(Text *out, const IrType *type) {
    text_char(out, '.');
    if (ir_is_vector(type))
        text_format(out, "v%u", type->lanes);
    text_char(out, ir_is_ptr(type) ? 'p' : ir_is_float(type) ? 'f' : 'i');
    text_int(out, ir_is_ptr(type) ? 0 : type->bits);
}

/* An intrinsic's name ends in each type that its signature leaves open. */
static void print_intrinsic_name(Text *out, const IrValue *inst) {
    const char *letters = ir_op_info[inst->op].signature;
    text_add(out, ir_op_is(inst->op, OP_INTRINSIC) ? "@llvm." : "@slpc.");
    text_add(out, ir_op_info[inst->op].spelling);
    if (inst->flags & FLAG_INLINE)
        text_add(out, ".inline");
    for (const char *at = letters; *at; at++) {
        bool is_open = strchr("pPn", *at) || (strchr("TU", *at) && strchr(letters, *at) == at) ||
                       (inst->op == IR_POWI && *at == 'w');
        if (is_open && !(inst->op == IR_THREAD_ADDRESS && at == letters))
            print_suffix(out, at == letters ? inst->type : inst->args[at - letters - 2]->type);
    }
}

/* With no `names`, it writes what a declaration needs. */
static void print_intrinsic(Text *out, const IrNames *names, const IrValue *inst) {
    ir_print_type(out, inst->type);
    text_char(out, ' ');
    print_intrinsic_name(out, inst);
    text_char(out, '(');
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        text_add(out, i ? ", " : "");
        ir_print_type(out, inst->args[i]->type);
        if (!names)
            continue;
        if (ir_op_is(inst->op, OP_READS | OP_WRITES) &&
            strchr("pP", ir_op_info[inst->op].signature[i + 2]))
            print_align(out, "", inst->align);
        text_char(out, ' ');
        ir_print_operand(out, names, inst->args[i]);
    }
    uint32_t flag = ir_flag_argument(inst->op);
    if (flag)
        text_add(out, !names ? ", i1" : inst->flags & flag ? ", i1 true" : ", i1 false");
    text_char(out, ')');
}

static void print_phi(Text *out, const IrNames *names, const IrValue *phi) {
    ir_print_type(out, phi->type);
    VEC_EACH (pred, phi->block->preds) {
        const uint32_t *repeats =
            table_get(&names->repeated_edges, (uint64_t)pred->id << 32 | phi->block->id);
        for (uint32_t i = 0; i <= (repeats ? *repeats : 0) && pred_index < phi->arg_count; i++) {
            text_add(out, pred_index || i ? ", [ " : " [ ");
            ir_print_operand(out, names, phi->args[pred_index]);
            text_format(out, ", %s ]", names->blocks[pred->id]);
        }
    }
}

static void print_targets(Text *out, const IrNames *names, const IrValue *inst) {
    print_list(out, names, inst->args, MIN(inst->arg_count, 1));
    VEC_EACH (succ, inst->block->succs) {
        if (inst->op == IR_SWITCH && succ_index) {
            text_char(out, ' ');
            print_typed(out, names, inst->args[succ_index]);
        }
        text_format(out, "%slabel %s", inst->arg_count ? ", " : "", names->blocks[succ->id]);
        text_add(out, inst->op == IR_SWITCH && !succ_index ? " [" : "");
    }
    text_add(out, inst->op == IR_SWITCH ? " ]" : "");
    if (inst->op == IR_BRANCH && inst->block->unlikely)
        text_format(out, ", !prof !%d", inst->block->unlikely - 1);
}

static void print_mask(Text *out, const IrValue *shuffle) {
    text_format(out, ", <%u x i32> <", shuffle->type->lanes);
    for (uint32_t i = 0; i < shuffle->type->lanes; i++) {
        text_add(out, i ? ", i32 " : "i32 ");
        if (shuffle->mask[i] < 0)
            text_add(out, shuffle->mask[i] == MASK_UNDEF ? "poison" : "zero");
        else
            text_int(out, shuffle->mask[i]);
    }
    text_char(out, '>');
}

static void print_operands(Text *out, const IrNames *names, const IrValue *inst) {
    IrOp op = inst->op;
    bool is_load = op == IR_LOAD || op == IR_ATOMIC_LOAD;
    if (op == IR_GEP || op == IR_ALLOCA || is_load) {
        ir_print_type(out, is_load ? inst->type : inst->element);
        if (op == IR_ALLOCA && ir_is_const(inst->args[0], 1))
            return;
        text_add(out, ", ");
    }
    if (op == IR_ICMP || op == IR_FCMP)
        text_format(out, "%s ", ir_predicate_spelling[inst->predicate]);
    if (strcmp(ir_op_info[op].signature + (ir_op_info[op].signature[0] != 0), ":TT") == 0) {
        print_typed(out, names, inst->args[0]);
        text_add(out, ", ");
        ir_print_operand(out, names, inst->args[1]);
    } else {
        print_list(out, names, inst->args, inst->arg_count);
    }
    if (ir_op_is(op, OP_CAST)) {
        text_add(out, " to ");
        ir_print_type(out, inst->type);
    } else if (op == IR_SHUFFLE) {
        print_mask(out, inst);
    } else if (op == IR_EXTRACT_VALUE || op == IR_INSERT_VALUE) {
        text_format(out, ", %u", inst->index);
    } else if (op == IR_RET && !inst->arg_count) {
        text_add(out, "void");
    }
}

static void print_atomic(Text *out, const IrNames *names, const IrValue *inst) {
    IrAtomic atomic = inst->atomic;
    text_add(out, ir_op_info[inst->op].spelling);
    text_add(out, atomic.is_weak ? " weak" : "");
    print_flags(out, inst);
    if (inst->op == IR_ATOMIC_UPDATE)
        text_format(out, " %s", ir_update_info[atomic.update].spelling);
    text_add(out, inst->arg_count ? " " : "");
    print_operands(out, names, inst);

    text_add(out, atomic.is_one_thread ? " syncscope(\"singlethread\")" : "");
    text_format(out, " %s", ir_ordering_spelling[atomic.ordering]);
    if (atomic.on_failure)
        text_format(out, " %s", ir_ordering_spelling[atomic.on_failure]);
    print_align(out, ",", inst->align);
}

/* An idiom is written as a call of @slpc.SPELLING. */
static void print_inst(Text *out, const IrNames *names, const IrValue *inst) {
    if (inst->type->kind != TYPE_VOID) {
        ir_print_operand(out, names, inst);
        text_add(out, " = ");
    }
    if (inst->op == IR_CALL || inst->op == IR_ASM) {
        print_call(out, names, inst);
        return;
    }
    if (ir_op_is(inst->op, OP_ATOMIC)) {
        print_atomic(out, names, inst);
        return;
    }
    bool is_intrinsic = ir_op_is(inst->op, OP_INTRINSIC | OP_IDIOM);
    text_add(out, is_intrinsic ? "call" : ir_op_info[inst->op].spelling);
    print_flags(out, inst);
    text_add(out, inst->op == IR_UNREACHABLE ? "" : " ");
    if (is_intrinsic)
        print_intrinsic(out, names, inst);
    else if (inst->op == IR_PHI)
        print_phi(out, names, inst);
    else if (!inst->next && inst->block && inst->block->succs.count)
        print_targets(out, names, inst);
    else
        print_operands(out, names, inst);
    if (inst->op == IR_LOAD || inst->op == IR_STORE || inst->op == IR_ALLOCA)
        print_align(out, ",", MAX(inst->align, 1));
}

static void print_linkage(Text *out, const IrGlobal *global) {
    bool is_local = ir_is_internal(global);
    if (global->linkage || (global->kind == GLOBAL_VARIABLE && !global->initializer))
        text_format(out, " %s", ir_linkage_spelling[global->linkage]);
    text_add(out, global->dso_local && !is_local ? " dso_local" : "");
    if (global->visibility && !is_local)
        text_format(out, " %s", ir_visibility_spelling[global->visibility]);
    if (global->tls)
        text_format(out, ir_tls_spelling[global->tls] ? " thread_local(%s)" : " thread_local",
                    ir_tls_spelling[global->tls]);
}

static void print_placement(Text *out, const IrGlobal *global, const char *separator) {
    if (global->section) {
        text_format(out, "%s section ", separator);
        print_quoted(out, global->section, strlen(global->section));
    }
    if (global->comdat) {
        text_format(out, "%s comdat(", separator);
        ir_print_name(out, '$', global->comdat);
        text_char(out, ')');
    }
    print_align(out, separator, global->align);
}

static void print_header(Text *out, const IrGlobal *global, const IrNames *names) {
    text_add(out, names ? "define" : "declare");
    print_linkage(out, global);
    print_result(out, global->signature);
    ir_print_name(out, '@', global->name);
    print_params(out, names, global->signature, names ? names->fn->params : NULL, false);
    print_placement(out, global, "");
    text_add(out, names ? " {\n" : "\n");
}

void ir_print_function(Text *out, const IrFunction *fn, uint32_t *lines) {
    Arena scratch = {0};
    IrNames names = ir_name_values(fn, &scratch);
    print_header(out, fn->global, &names);
    uint32_t line = 0;
    IR_EACH_BLOCK (block, fn) {
        text_format(out, "%s%s:\n", block_index ? "\n" : "", names.blocks[block->id] + 1);
        line += block_index ? 2 : 1;
        IR_EACH_INST (inst, block) {
            text_add(out, "  ");
            print_inst(out, &names, inst);
            text_char(out, '\n');
            line++;
            if (lines)
                lines[inst->id] = line;
        }
    }
    text_add(out, "}\n");
    arena_free(&scratch);
}

static void print_variable(Text *out, const IrGlobal *global) {
    ir_print_name(out, '@', global->name);
    text_add(out, " =");
    print_linkage(out, global);
    text_add(out, global->unnamed_addr ? " unnamed_addr" : "");
    text_add(out, global->kind == GLOBAL_ALIAS ? " alias i8, "
                  : global->constant           ? " constant "
                                               : " global ");
    if (global->initializer)
        print_typed(out, NULL, global->initializer);
    else
        ir_print_type(out, global->type);
    print_placement(out, global, ",");
    text_char(out, '\n');
}

/* Lines that a module needs once, however often they are asked for. */
typedef struct {
    Arena arena;
    Table seen;
    Text line, all;
} Appendix;

static void add_once(Appendix *appendix) {
    const char *line = ir_claim_text(&appendix->arena, &appendix->seen, &appendix->line);
    if (line)
        text_format(&appendix->all, "%s\n", line);
}

static void finish_appendix(Text *out, Appendix *appendix) {
    text_add(out, appendix->all.length ? "\n" : "");
    text_bytes(out, appendix->all.chars, appendix->all.length);
    text_free(&appendix->all);
    text_free(&appendix->line);
    arena_free(&appendix->arena);
}

static void collect_needs(Appendix *appendix, const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block)
            if (ir_op_is(inst->op, OP_INTRINSIC)) {
                text_add(&appendix->line, "declare ");
                print_intrinsic(&appendix->line, NULL, inst);
                add_once(appendix);
            }
        if (block->unlikely) {
            text_format(&appendix->line, "!%d = !{!\"branch_weights\", %s}", block->unlikely - 1,
                        block->unlikely == 1 ? "i32 1, i32 2000" : "i32 2000, i32 1");
            add_once(appendix);
        }
    }
}

static void print_comdats(Text *out, const IrModule *module) {
    Appendix comdats = {0};
    VEC_EACH (global, module->globals)
        if (global->comdat) {
            ir_print_name(&comdats.line, '$', global->comdat);
            text_add(&comdats.line,
                     global->is_comdat_unique ? " = comdat nodeduplicate" : " = comdat any");
            add_once(&comdats);
        }
    finish_appendix(out, &comdats);
}

static void print_module_flags(Text *out, const IrModule *module) {
    const uint32_t first = 2; /* The nodes before it are the branch weights. */
    if (!module->flag_texts.count)
        return;
    text_add(out, "\n!llvm.module.flags = !{");
    for (uint32_t i = 0; i < module->flag_texts.count; i++)
        text_format(out, "%s!%u", i ? ", " : "", first + i);
    text_add(out, "}\n");
    VEC_EACH (flag, module->flag_texts)
        text_format(out, "!%u = %s\n", first + flag_index, flag);
}

void ir_print_module(Text *out, const IrModule *module) {
    if (module->old_int_alignment)
        text_add(out,
                 "target datalayout = "
                 "\"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128\"\n");
    text_add(out, "target triple = \"x86_64-pc-linux-gnu\"\n");
    VEC_EACH (type, module->named_structs) {
        text_add(out, type_index ? "" : "\n");
        ir_print_name(out, '%', type->name);
        text_add(out, " = type ");
        print_fields(out, type);
        text_char(out, '\n');
    }
    print_comdats(out, module);
    Appendix needs = {0};
    bool after_variable = false;
    VEC_EACH (global, module->globals) {
        bool is_variable = global->kind != GLOBAL_FUNCTION;
        text_add(out, is_variable && after_variable ? "" : "\n");
        after_variable = is_variable;
        if (is_variable) {
            print_variable(out, global);
        } else if (global->body) {
            ir_print_function(out, global->body, NULL);
            collect_needs(&needs, global->body);
        } else {
            print_header(out, global, NULL);
        }
    }
    finish_appendix(out, &needs);
    print_module_flags(out, module);
}
