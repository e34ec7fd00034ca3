/* Text in fixed fields, and JSON from machines that we do not control. */
#ifndef CUZK_FLEET_TEXT_H
#define CUZK_FLEET_TEXT_H

#include "net/json_tree.h"

/* Prints into an array, and cuts what does not fit. */
#define CUZK_PRINT(array, ...) cuzk_print_into(array, sizeof(array), __VA_ARGS__)
void cuzk_print_into(char *out, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
