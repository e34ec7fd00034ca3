# blst has no distribution package. Its makers' crate holds the same C and assembly as their release.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
FetchContent_Declare(blst
  GIT_REPOSITORY https://github.com/supranational/blst.git
  GIT_TAG 54e6e55674722fc2797ebb4bbb71b26d881eb4b8) # v0.3.17
FetchContent_MakeAvailable(blst)

add_library(blst STATIC ${blst_SOURCE_DIR}/src/server.c ${blst_SOURCE_DIR}/build/assembly.S)
target_include_directories(blst SYSTEM PUBLIC ${blst_SOURCE_DIR}/bindings)
target_compile_definitions(blst PRIVATE __BLST_PORTABLE__) # ADX is chosen at run time
target_compile_options(blst PRIVATE -O2 -fno-builtin -fno-sanitize=all)
