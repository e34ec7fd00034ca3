cuzk_test(pool LABELS threads)
