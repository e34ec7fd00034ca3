cuzk_test(verify)
cuzk_test(outside_keys)
cuzk_test(setup SOURCES fixture.c LABELS threads)
cuzk_test(key_files SOURCES fixture.c LABELS threads)
