option(CUZK_FUZZ "Build the libFuzzer targets, which need clang" OFF)

# Without the option they are still compiled, so that they keep up with the code and the linters see them.
foreach(name c1 bincode key request_file)
  if(CUZK_FUZZ)
    add_executable(fuzz_${name} fuzz_${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz_${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE cuzk_core)
endforeach()

add_executable(fuzz_seeds seeds.c)
target_link_libraries(fuzz_seeds PRIVATE cuzk_core)

if(CUZK_FUZZ)
  target_compile_options(cuzk_core PRIVATE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
endif()
