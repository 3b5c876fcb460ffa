/* The instructions that move lanes. x86/machine.h explains the columns. */
#ifndef X86_SHUFFLE_OPS_H
#define X86_SHUFFLE_OPS_H

#define X86_SHUFFLE_OPS(X)

#endif
