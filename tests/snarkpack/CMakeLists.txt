cuzk_test(snarkpack LABELS threads)
