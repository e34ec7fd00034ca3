option(CUZK_WERROR "Treat warnings as errors" OFF)
option(CUZK_STATIC "Link every library but libc statically" OFF)
option(CUZK_CUDA "Build the CUDA back end if nvcc is found" ON)
set(CUZK_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(cuzk_warnings INTERFACE)
target_compile_options(cuzk_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wvla;-Wformat=2;$<$<BOOL:${CUZK_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")

if(CUZK_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${CUZK_SANITIZE};-fno-sanitize-recover=all;-g>")
  add_link_options(-fsanitize=${CUZK_SANITIZE})
endif()
