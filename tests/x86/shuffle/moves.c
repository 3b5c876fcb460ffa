/* Writes a C program that runs each row of the planner's table on the processor, in both spellings
 * and at each size with random fields, and compares every byte with what the table says. */
#include <stdio.h>
#include <stdlib.h>

#include "x86/shuffle/moves.h"

static const char prologue[] =
    "#include <stdio.h>\n#include <string.h>\n"
    "static int cases;\n"
    "__attribute__((noinline)) static void compare(const char *name, char *got, const char *want) "
    "{\n"
    "    cases++;\n"
    "    if (memcmp(got, want, 32)) printf(\"wrong: %s, case %d\\n\", name, cases);\n"
    "}\n"
    "int main(void) {\nchar got[32];\n";

static uint32_t random_below(uint32_t end) {
    static uint64_t seed;
    seed = hash_mix(seed, 1);
    return (uint32_t)(seed >> 32) % end;
}

static void print_bytes(const uint8_t *bytes, uint32_t count) {
    putchar('"');
    for (uint32_t i = 0; i < count; i++)
        printf("\\%o", bytes[i]);
    putchar('"');
}

/* The arguments are in registers 0 to 2, and in memory at %0; the result goes to register 3. */
static void print_instruction(const Step *step, X86Op op, uint32_t size) {
    const Move *move = step->move;
    X86Form form = x86_decode_form(op);
    printf("%s ", x86_op_info[op].mnemonic);
    for (uint32_t n = 0; n < form.operand_count; n++) {
        X86Operand operand = form.operands[n];
        int number = operand.letter == 'v' ? 3 : operand.letter - 'a';
        if (move->op == X86_VPERMD && number < 2)
            number = !number;
        if (n)
            putchar(',');
        if (operand.letter == 'i')
            printf("$%d", (int)x86_step_immediate(step));
        else if (operand.letter == 'm')
            printf("(%%0)");
        else if (move->properties & FROM_SCALAR && number == (move->pattern == INSERT))
            printf("%%%%%cax", move->grain == 8 ? 'r' : 'e');
        else
            printf("%%%%%cmm%d", x86_operand_width(operand, size) == WIDTH ? 'y' : 'x', number);
    }
}

static void print_case(const Move *move, bool is_float, uint32_t size) {
    Step step = {.move = move};
    for (uint32_t field = 0; field < move->fields; field++)
        step.field[field] = (uint8_t)random_below(move->choices);
    for (uint32_t i = 0; i < size && move->properties & CLEARS; i += move->grain)
        step.cleared |= (uint32_t)!random_below(4) << i;
    uint8_t args[3 * WIDTH] = {0}, expected[WIDTH] = {0};
    for (uint32_t i = 0; i < 2 * WIDTH; i++) {
        bool is_dropped =
            move->pattern == PACK ? i & move->grain : step.field[i % WIDTH] != i / WIDTH;
        args[i] = move->properties & NEEDS_ZEROS && is_dropped ? 0 : (uint8_t)(0x81 + i);
    }
    for (uint32_t i = 0; i < size; i++)
        expected[i] = x86_step_byte(&step, i) < 0 ? 0 : args[x86_step_byte(&step, i)];
    if (move->properties & CONTROLLED)
        x86_step_control(&step, args + (move->properties & TWO_ARGUMENTS ? 2 : 1) * WIDTH);

    X86Op op = x86_step_opcode(&step, is_float);
    printf("__asm__ volatile(\"vmovups (%%0),%%%%ymm0; vmovups 32(%%0),%%%%ymm1; "
           "vmovups 64(%%0),%%%%ymm2; movq %d(%%0),%%%%rax; ",
           move->pattern == INSERT ? WIDTH : 0);
    print_instruction(&step, op, size);
    printf("; vmovups %%%%ymm3,(%%1)\" :: \"r\"(");
    print_bytes(args, sizeof args);
    printf("), \"r\"(got) : \"rax\", \"xmm0\", \"xmm1\", \"xmm2\", \"xmm3\", \"memory\");\n"
           "compare(\"%s\", got, ",
           x86_op_info[op].mnemonic);
    print_bytes(expected, WIDTH);
    printf(");\n");
}

int main(void) {
    printf("%s", prologue);
    for (const Move *move = x86_moves; move < x86_moves + MOVE_COUNT; move++) {
        for (uint32_t round = 0; round < (move->choices > 1 ? 24 : 4); round++) {
            bool is_wide =
                move->properties & ONLY_YMM || (round & 1 && !(move->properties & ONLY_XMM));
            print_case(move, round & 2, is_wide ? WIDTH : HALF);
        }
    }
    printf("printf(\"ran %%d cases\\n\", cases);\n}\n");
}
