cuzk_test_program(device suite.c kernel_cases.c key_cases.c known_key.c random_circuit.c)
cuzk_test(device_cpu COMMAND test_device cpu)
cuzk_test(device_cpu_threads COMMAND test_device cpu --small LABELS threads)
cuzk_test(device_cuda COMMAND test_device cuda LABELS gpu)
