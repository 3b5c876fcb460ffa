/* Reads attributes and metadata. What is not listed here counts as an unread promise. Passing over
 * one of the source's only asks more of the target; one of the target's ends the proof. */
#include "check/promises.h"

#include <stdlib.h>

#include "base/bits.h"

/* These promise nothing, or only what holds for each run that a proof can follow to its end. */
static const char harmless_hints[] =
    "alwaysinline builtin ccc convergent dso_preemptable flatten hot immarg inlinehint "
    "local_unnamed_addr minsize mustprogress nobuiltin nocallback nofree noinline nomerge nosync "
    "optnone optsize uwtable !annotation !dbg !llvm.loop !nontemporal !prof !unpredictable";

enum {
    /* Attributes that steps stand for, that the two headers are compared in, or that promise no
     * more than the hints above. A newer attribute is in none of these until it is added. */
    KNOWN_ATTRIBUTES = ATTR_ZEROEXT | ATTR_SIGNEXT | ATTR_NOUNDEF | ATTR_NOUNWIND | ATTR_COLD |
                       ATTR_NO_RED_ZONE | ATTR_REALIGNS | ATTR_GUARDS_BUFFERS | ATTR_GUARDS_SLOTS |
                       ATTR_GUARDS_ALWAYS | ATTR_PROBES_STACK | ATTR_FRAME_POINTER | ATTR_NO_PLT |
                       ATTR_UNTRACKED | ATTR_NO_BUILTIN | ATTR_LACKS_AVX | ATTR_HAS_AVX512 |
                       ATTR_NO_JUMP_TABLES,
};

/* Reads `(i32 1, 5)`, `((1, 5))` or `!{i32 1, i32 5}`. Returns whether that is all there is. */
static bool read_range(const char *text, uint64_t *low, uint64_t *high) {
    uint64_t *ends[] = {low, high};
    text += strcspn(text, "({");
    for (uint32_t n = 0; n < COUNT(ends); n++) {
        text += strspn(text, "({, ");
        if (*text == 'i')
            text += strcspn(text, " ");
        char *end = NULL;
        *ends[n] = strtoull(text, &end, 10);
        if (end == text)
            return false;
        text = end;
    }
    return !strchr(text, ',');
}

/* Returns whether the promise now says all that the hint does. */
static bool read_hint(const char *text, Promise *promise) {
    const char *word = text + (*text == '!'), *last_word = strrchr(text, ' ');
    uint64_t number = last_word ? strtoull(last_word, NULL, 10) : 0;
    if (text_starts_with(word, "nonnull"))
        return promise->nonnull = true;
    if (text_starts_with(word, "noundef"))
        return promise->noundef = true;
    if (text_starts_with(word, "range") && !promise->has_range)
        return promise->has_range = read_range(word, &promise->low, &promise->high);
    if (text_starts_with(word, "initializes"))
        return read_range(word, &promise->first_set, &promise->end_set);
    if (strcmp(word, "nuw") == 0)
        return promise->goes_forward = true;
    if (text_starts_with(word, "tbaa ")) {
        promise->tag = number;
        return true;
    }

    if (text_starts_with(word, "align") && is_power_of_two(number) && number <= INT32_MAX) {
        char operand = word[strlen("align")];
        bool is_operands = operand == '0' || operand == '1';
        if (is_operands)
            promise->operand_aligns[operand - '0'] = number;
        else if (operand == ' ')
            promise->align = number;
        return is_operands || operand == ' ';
    }
    if (*text == '"')
        return !strstr(text, "-fp-math");
    return text_is_listed(harmless_hints, " ", text, strcspn(text, " ("));
}

static Promise read_hints(const IrHint *hints) {
    Promise promise = {0};
    for (const IrHint *hint = hints; hint; hint = hint->next)
        promise.is_unread |= !read_hint(hint->text, &promise);
    return promise;
}

Promise check_read_param(const IrParam *param) {
    Promise promise = read_hints(param->hints);
    promise.noundef |= param->attributes & ATTR_NOUNDEF;
    if (param->type->kind == TYPE_PTR && !(param->attributes & ATTR_BYVAL))
        promise.align = param->align;
    return promise;
}

Promise check_read_instruction(const IrFunction *fn, const IrValue *inst) {
    return read_hints(table_get(&fn->hints, (uintptr_t)inst));
}

static bool has_hint(const IrParam *param, const char *text) {
    for (const IrHint *hint = param->hints; hint; hint = hint->next)
        if (strcmp(hint->text, text) == 0)
            return true;
    return false;
}

static bool param_promises_more(const IrParam *source, const IrParam *target) {
    for (const IrHint *hint = target->hints; hint; hint = hint->next)
        if (!read_hint(hint->text, &(Promise){0}) && !has_hint(source, hint->text))
            return true;
    return (target->attributes & ~source->attributes & ~(uint32_t)KNOWN_ATTRIBUTES) ||
           target->dereferenceable > source->dereferenceable;
}

static const char *passed_on(const IrSignature *signature) {
    return signature && signature->passed_on ? signature->passed_on : "";
}

/* Some of the attributes that slpc only passes on change what instructions mean. */
static bool changes_meaning(const char *source, const char *target) {
    return strcmp(source, target) != 0 &&
           (strstr(source, "denormal") || strstr(target, "denormal") ||
            strstr(source, "null_pointer_is_valid"));
}

bool check_header_promises_more(const IrSignature *source, const IrSignature *target) {
    static const IrParam plain = {0};
    bool more = param_promises_more(source ? &source->result : &plain, &target->result);
    for (uint32_t i = 0; i < target->param_count; i++) {
        more |= param_promises_more(source ? &source->params[i] : &plain, &target->params[i]);
        Promise promise = check_read_param(&target->params[i]);
        more |= !source && promise.first_set != promise.end_set;
    }

    more |= changes_meaning(passed_on(source), passed_on(target));

    /* The prover follows each run to its end, and holds the others against what a callee does. */
    uint32_t allowed =
        ATTR_WILLRETURN | (source ? source->attributes : ATTR_READNONE | ATTR_READONLY);
    return more || (target->attributes & ~allowed & ~(uint32_t)KNOWN_ATTRIBUTES);
}

bool check_call_is_confined(const IrValue *call) {
    const IrValue *callee = call->args[0];
    bool is_direct = callee->op == IR_ADDRESS && callee->global->signature;
    const IrSignature *signatures[] = {call->signature,
                                       is_direct ? callee->global->signature : call->signature};
    for (uint32_t n = 0; n < COUNT(signatures); n++)
        for (const IrHint *hint = signatures[n]->result.hints; hint; hint = hint->next)
            if (text_starts_with(hint->text, "memory(") &&
                !text_starts_with(hint->text, "memory(readwrite"))
                return true;
    return false;
}
