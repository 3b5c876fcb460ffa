/* The vector operations. x86/machine.h explains the columns. */
#ifndef X86_VECTOR_OPS_H
#define X86_VECTOR_OPS_H

#define X86_VECTOR_OPS(X)

#endif
