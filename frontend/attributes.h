/* What becomes of each linkage, attribute and module flag of LLVM's Language Reference. */
#ifndef FRONTEND_ATTRIBUTES_H
#define FRONTEND_ATTRIBUTES_H

#include "ir/ir.h"

typedef enum {
    ON_GLOBAL,
    ON_PARAMETER,
    ON_FUNCTION,
    IN_FEATURES, /* A word within "target-features". */
    ON_MODULE,
} Place;

typedef enum {
    FATE_HONOURED,
    FATE_PASSED_ON, /* It asks nothing of slpc, but LLVM must find it in the IR that slpc writes. */
    FATE_DROPPED,
    FATE_WARNED,
    FATE_NO_CODE, /* slpc can write IR for it, but no assembly. */
    FATE_REFUSED,
} Fate;

typedef struct {
    Place place;
    Fate fate;
    const char *names; /* Separated by spaces. */
    const char *reason;
    uint32_t sets; /* An IrAttribute, or on a module an IrModuleFlag. */
} AttributeRule;

/* Ends with a row that has no names. */
extern const AttributeRule attribute_rules[];

#endif
