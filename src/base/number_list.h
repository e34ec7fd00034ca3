/* Many numbers in few characters, for lists of sectors. */
#ifndef CUZK_BASE_NUMBER_LIST_H
#define CUZK_BASE_NUMBER_LIST_H

#include <stddef.h>
#include <stdint.h>

/* "1-5,9", with each number once. It sorts `numbers`. The caller frees it; null when out of memory. */
char *cuzk_number_list_text(uint64_t *numbers, size_t count);

#endif
