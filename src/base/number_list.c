#include "base/number_list.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

char *cuzk_number_list_text(uint64_t *numbers, size_t count) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && numbers[last + 1] - numbers[last] <= 1; last++) {
        }
        fprintf(out, "%s%" PRIu64, first ? "," : "", numbers[first]);
        if (numbers[last] != numbers[first]) fprintf(out, "-%" PRIu64, numbers[last]);
    }
    if (fclose(out) == 0) return text;
    free(text);
    return NULL;
}
