#include "base/nearest.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 63, SHORT_WORD = 5 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The optimal string alignment distance: Levenshtein's, with a swap of neighbours as one edit. */
static unsigned count_edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1]; /* between the first i letters of a and the first j of b */
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t least = i + j;
            if (i > 0 && j > 0) {
                least = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
                least = cuzk_min(least, cuzk_min(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                least = cuzk_min(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a_length][b_length];
}

void cuzk_nearest_consider(cuzk_nearest *nearest, const char *known) {
    const size_t typed_length = strlen(nearest->typed), known_length = strlen(known);
    if (typed_length > LONGEST_WORD || known_length > LONGEST_WORD) return;
    const unsigned edits = count_edits(nearest->typed, typed_length, known, known_length);
    if (edits > (known_length <= SHORT_WORD ? 1 : 2) || (nearest->word && edits >= nearest->edits)) return;
    nearest->word = known;
    nearest->edits = edits;
}
