# Sets CUZK_HAS_CUDA. The runtime is linked statically and loads the driver itself, so the program starts without one.
set(CUZK_HAS_CUDA OFF)
if(CUZK_CUDA)
  # In the environment, since CMake's own trials of nvcc need it too.
  set(ENV{CUDAFLAGS} "$ENV{CUDAFLAGS} -I\"${CMAKE_CURRENT_LIST_DIR}/nvcc-include\"")
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT CUZK_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without CUDA")
  return()
endif()
set(CUZK_HAS_CUDA ON)

# By default: native code for each generation from Turing on that this nvcc knows, and PTX for all other cards.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  foreach(architecture 75 80 86 89 90 100 120)
    if(known MATCHES "sm_${architecture}\n")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture}-real)
    endif()
  endforeach()
endif()

enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "nvcc ${CMAKE_CUDA_COMPILER_VERSION} is too old: use CUDA 12 or 13, or -DCUZK_CUDA=OFF")
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
target_compile_options(cuzk_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-fno-strict-aliasing;$<$<BOOL:${CUZK_WERROR}>:-Werror=all-warnings>>")
