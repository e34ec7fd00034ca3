# The kernels' arithmetic, run on the host. The kernels themselves are tested by tests/device.
if(CUZK_HAS_CUDA)
  add_executable(test_cuda_math test_math.cu)
  target_link_libraries(test_cuda_math PRIVATE cuzk_test_support)
  cuzk_test(cuda_math COMMAND test_cuda_math)
endif()
