/* Reads the input as the inner-product SRS, for as many proofs as it says that it serves. */
#include "fuzz.h"

#include "snarkpack/srs.h"

static void read_srs(const char *path) {
    cuzk_key_file file;
    size_t capacity = 0;
    if (!accepted(cuzk_key_file_open(&file, path), CUZK_ERR_KEY)) return;
    if (accepted(cuzk_srs_capacity(&capacity, &file), CUZK_ERR_KEY)) {
        cuzk_srs *srs = NULL;
        require(!accepted(cuzk_srs_read(&(cuzk_workers){0}, &srs, &file, 2 * capacity), CUZK_ERR_KEY));
        if (accepted(cuzk_srs_read(&(cuzk_workers){0}, &srs, &file, capacity), CUZK_ERR_KEY))
            require(blst_p1_affine_on_curve(&srs->g1[1][2 * capacity - 1]) &&
                    blst_p2_affine_on_curve(&srs->g2[1][capacity - 1]));
        cuzk_srs_free(srs);
    }
    cuzk_key_file_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    as_file(data, size, read_srs);
    return 0;
}
