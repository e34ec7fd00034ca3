cuzk_test(verify)
cuzk_test(outside_keys)
