file(GLOB sources CONFIGURE_DEPENDS *.c bench/*.c doctor/*.c jobs/*.c params/*.c)
add_executable(cuzk ${sources})
target_link_libraries(cuzk PRIVATE cuzk_kit)
set_target_properties(cuzk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
file(CREATE_LINK cuzk ${PROJECT_BINARY_DIR}/cuzk-bench SYMBOLIC) # under that name it takes upstream's command lines
if(CUZK_STATIC)
  target_sources(cuzk PRIVATE ${PROJECT_SOURCE_DIR}/cmake/old_glibc.c)
endif()

cuzk_sibling(cuzk-fetch params/downloader/main.c)
