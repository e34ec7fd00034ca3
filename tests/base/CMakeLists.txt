cuzk_test(pool LABELS threads)
cuzk_test(file)
