file(GLOB sources CONFIGURE_DEPENDS *.c bench/*.c doctor/*.c jobs/*.c params/*.c)
add_executable(cuzk ${sources})
target_link_libraries(cuzk PRIVATE cuzk_kit)
set_target_properties(cuzk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CUZK_STATIC)
  target_sources(cuzk PRIVATE ${PROJECT_SOURCE_DIR}/cmake/old_glibc.c)
endif()

set(commit_header ${CMAKE_CURRENT_BINARY_DIR}/commit.h)
add_custom_target(cuzk_commit BYPRODUCTS ${commit_header} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_header} -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)
add_dependencies(cuzk cuzk_commit)
target_include_directories(cuzk PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

cuzk_sibling(cuzk-fetch params/downloader/main.c)
