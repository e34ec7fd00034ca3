/* Finds what was probably meant by a word that is not known. */
#ifndef CUZK_BASE_NEAREST_H
#define CUZK_BASE_NEAREST_H

/* Set only `typed`, and then show it each known word. */
typedef struct {
    const char *typed;
    const char *word; /* the first of the nearest; null while none is near enough to be a slip */
    unsigned edits;
} cuzk_nearest;

void cuzk_nearest_consider(cuzk_nearest *nearest, const char *known);

#endif
