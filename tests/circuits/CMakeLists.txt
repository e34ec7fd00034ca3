cuzk_test(poseidon)
cuzk_test(builder LABELS threads)
