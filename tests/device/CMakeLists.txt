add_library(cuzk_device_suite STATIC suite.c ifma_twin.c)
target_link_libraries(cuzk_device_suite PUBLIC cuzk_test_support)
# No function that takes a vector is seen outside that file.
set_source_files_properties(ifma_twin.c PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-O2")

cuzk_test_program(device kernel_cases.c key_cases.c derived_cases.c known_key.c random_circuit.c)
cuzk_test(device_cpu COMMAND test_device cpu)
cuzk_test(device_cpu_threads COMMAND test_device cpu --small LABELS threads)
cuzk_test(device_cpu_avx2 COMMAND test_device avx2 --small)
cuzk_test(device_cpu_ifma_twin COMMAND test_device ifma-twin --small *domain_size)
cuzk_test(device_cpu_large COMMAND test_device cpu --large LABELS slow heavy)
cuzk_test(device_cuda COMMAND test_device cuda LABELS gpu)
set_tests_properties(device_cuda PROPERTIES COST 100) # the longest of `make test-gpu`, so it starts first

cuzk_test(ranges)
cuzk_test(host_array)
cuzk_test(needs LABELS heavy)
cuzk_test(vector_kernels)
cuzk_test(fma_field)

foreach(program device vector_kernels fma_field)
  target_link_libraries(test_${program} PRIVATE cuzk_device_suite)
endforeach()
