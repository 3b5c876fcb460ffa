/* Types and their layout on x86-64. A module holds each type once, so `==` compares them. */
#ifndef IR_TYPE_H
#define IR_TYPE_H

#include "base/table.h"

typedef struct IrModule IrModule;

typedef enum {
    TYPE_VOID,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_PTR,
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_STRUCT
} IrTypeKind;

typedef struct IrType {
    IrTypeKind kind;
    uint32_t bits;  /* Of a scalar, or of one lane of a vector. A pointer has 64. */
    uint32_t lanes; /* Of a vector; 1 for all else. */
    uint32_t align;
    uint64_t store_size;                 /* The bytes that a load or a store touches: 3 for i24. */
    uint64_t size;                       /* The distance between two in an array: 4 for i24. */
    const struct IrType *lane;           /* A vector's lane type; any other type itself. */
    uint64_t count;                      /* An array's elements, or a struct's fields. */
    const struct IrType *const *members; /* A struct's fields; an array's one element type. */
    const uint64_t *offsets;             /* Of a struct's fields. */
    bool packed;
    uint32_t depth;   /* How deeply arrays and structs nest in it. */
    const char *name; /* What the input first called this struct, or NULL. */
} IrType;

const IrType *ir_void_type(IrModule *module);
const IrType *ir_int_type(IrModule *module, uint32_t bits);
const IrType *ir_float_type(IrModule *module, uint32_t bits);
const IrType *ir_ptr_type(IrModule *module);
const IrType *ir_vector_type(IrModule *module, const IrType *lane, uint32_t lanes);
const IrType *ir_int_vector(IrModule *module, uint32_t bits, uint32_t lanes);
/* The caller keeps sizes within the limit on objects. A named struct is its layout. */
const IrType *ir_array_type(IrModule *module, const IrType *element, uint64_t count);
const IrType *ir_struct_type(IrModule *module, const IrType *const *fields, uint32_t count,
                             bool packed);
/* Has a struct printed under this name, unless it has one or must be written out. */
void ir_name_struct(IrModule *module, const IrType *type, const char *name);
/* A type of the same shape as `like` (a scalar, or so many lanes) with another lane type. */
const IrType *ir_with_lane(IrModule *module, const IrType *like, const IrType *lane);
const IrType *ir_with_int_bits(IrModule *module, const IrType *like, uint32_t bits);

/* The first three look at the lane, so they hold for vectors too. */
static inline bool ir_is_int(const IrType *type) {
    return type->lane->kind == TYPE_INT;
}
static inline bool ir_is_float(const IrType *type) {
    return type->lane->kind == TYPE_FLOAT;
}
static inline bool ir_is_ptr(const IrType *type) {
    return type->lane->kind == TYPE_PTR;
}
static inline bool ir_is_vector(const IrType *type) {
    return type->kind == TYPE_VECTOR;
}
static inline bool ir_is_aggregate(const IrType *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

static inline const IrType *ir_member_type(const IrType *aggregate, uint64_t index) {
    return aggregate->members[aggregate->kind == TYPE_STRUCT ? index : 0];
}
static inline uint64_t ir_member_offset(const IrType *aggregate, uint64_t index) {
    return aggregate->kind == TYPE_STRUCT ? aggregate->offsets[index]
                                          : index * aggregate->members[0]->size;
}
/* The index of the last member that starts at or before `offset`. An array's may be past its end.
 */
uint64_t ir_member_at(const IrType *aggregate, uint64_t offset);

#endif
