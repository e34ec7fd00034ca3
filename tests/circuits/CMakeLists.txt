cuzk_test(poseidon)
