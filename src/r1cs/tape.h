/* A tape is the program that computes a template's variables. Gadgets record it, and a witness replays it.
 *
 * Wide variables are written where an operation says. Bit variables are appended, a word of them at a time, so
 * operations must come in the order of the bits that they make. Registers hold the values of 32-bit words. */
#ifndef CUZK_R1CS_TAPE_H
#define CUZK_R1CS_TAPE_H

#include "r1cs/circuit.h"

enum { CUZK_TAPE_REGISTERS = 2048, CUZK_OP_COUNT_SHIFT = 8 };

/* An operation is one word, its code plus its count of operands << CUZK_OP_COUNT_SHIFT, and then the operands. */
typedef enum {
    /* The first operand is the register to set. */
    CUZK_OP_WORD_LOAD,   /* constant, then (first bit variable, length, position) of each run to xor into it */
    CUZK_OP_WORD_ROTATE, /* x, how far right, the bits to keep */
    CUZK_OP_WORD_SUM,    /* how many bits of the sum to append, then the registers to add */
    /* These go on with the mask of the result's bits to append, and the mask of those to negate first. */
    CUZK_OP_WORD_XOR,      /* x, y */
    CUZK_OP_WORD_CHOOSE,   /* x, y, z */
    CUZK_OP_WORD_MAJORITY, /* x, y, z, and the mask of the bits of y & z to append, each after the result's */

    CUZK_OP_BITS_OF_ADVICE, /* address of a uint32_t, first bit, count */
    CUZK_OP_BITS_OF_WIDE,   /* variable, count */
    CUZK_OP_BIT_PRODUCT,    /* row: appends its A times its B */

    /* The first operand is the wide variable to set. */
    CUZK_OP_ADVICE,   /* address of a cuzk_fr */
    CUZK_OP_COPY,     /* variable */
    CUZK_OP_SELECT,   /* bit variable, the variable if it is 1, the variable if it is 0 */
    CUZK_OP_PRODUCT,  /* row */
    CUZK_OP_POSEIDON, /* kind, then the inputs; sets the whole trace */

    /* The first operand is the offset of the label to report if the next two differ. */
    CUZK_OP_ASSERT_EQUAL,  /* variable, variable */
    CUZK_OP_ASSERT_ADVICE, /* variable, address of a cuzk_fr */
} cuzk_op;

struct cuzk_tape {
    uint32_t *code;
    size_t length;
    char *labels; /* strings, end to end */
    size_t label_bytes;
};

/* Advice is the private data that a tape reads, in place, from a few records of its caller's. */
enum { CUZK_ADVICE_RECORDS = 3, CUZK_ADDRESS_SHIFT = 30 };
typedef struct {
    const void *records[CUZK_ADVICE_RECORDS];
} cuzk_advice;

/* A record's number above an offset in bytes, so adding an offset to an address gives another. */
typedef uint32_t cuzk_advice_address;
#define CUZK_RECORD_START(record) ((cuzk_advice_address)(record) << CUZK_ADDRESS_SHIFT)
#define CUZK_ADDRESS(record, type, member) (CUZK_RECORD_START(record) + (cuzk_advice_address)offsetof(type, member))

#endif
