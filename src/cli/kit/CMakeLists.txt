# main, and all that a program needs beside its table of commands.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuzk_kit OBJECT ${sources})
target_link_libraries(cuzk_kit PUBLIC cuzk_core)

set(commit_header ${CMAKE_CURRENT_BINARY_DIR}/commit.h)
add_custom_target(cuzk_commit BYPRODUCTS ${commit_header} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_header} -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)
add_dependencies(cuzk_kit cuzk_commit)
target_include_directories(cuzk_kit PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cuzk_kit PRIVATE CUZK_BACK_ENDS="cpu$<$<BOOL:${CUZK_HAS_CUDA}>: cuda>")
