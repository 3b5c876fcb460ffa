/* The processor's registers, and the parts that they play for the allocator. */
#ifndef X86_REGISTERS_H
#define X86_REGISTERS_H

#include <stdint.h>

typedef uint32_t RegisterSet;

// clang-format off
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, XMM0 };
// clang-format on

enum {
    REGISTERS_PER_KIND = 16,
    FIRST_VECTOR_REGISTER = XMM0,
    REGISTER_COUNT = 2 * REGISTERS_PER_KIND,
    NOWHERE = REGISTER_COUNT, /* The place of a value that is in no register. */
    FRAME_POINTER = RBP,
    CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    LAST_RESORT = 1 << RBP | 1 << R12 | 1 << R13, /* As the base of an address, they take a byte. */
};

#define GENERAL_REGISTERS (0xffffU & ~(1U << RSP))
#define VECTOR_REGISTERS 0xffff0000U

#endif
