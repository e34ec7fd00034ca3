# The arithmetic runs on the host. The kernels of a proof are tested by tests/device.
if(CUZK_HAS_CUDA)
  add_executable(test_cuda_math test_math.cu)
  target_link_libraries(test_cuda_math PRIVATE cuzk_test_support)
  cuzk_test(cuda_math COMMAND test_cuda_math)
endif()

add_executable(test_cuda_workspace test_workspace.cpp)
target_link_libraries(test_cuda_workspace PRIVATE cuzk_test_support)
cuzk_test(cuda_workspace COMMAND test_cuda_workspace)

cuzk_test(cuda_key_files SOURCES ../groth16/fixture.c LABELS gpu)
