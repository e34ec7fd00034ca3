cuzk_test(pool LABELS threads)
cuzk_test(file)
cuzk_test(limits)
cuzk_test(log)
