file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuzk_library SHARED ${sources})
target_link_libraries(cuzk_library PRIVATE cuzk_core)
target_include_directories(cuzk_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# It is never unloaded, since OpenSSL and the CUDA runtime leave handlers for the end of each thread.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cuzk_library PRIVATE
  LINKER:--version-script=${exports} LINKER:--as-needed LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(cuzk_library PROPERTIES OUTPUT_NAME cuzk EXPORT_NAME cuzk SOVERSION 1 LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CUZK_STATIC)
  target_sources(cuzk_library PRIVATE ${PROJECT_SOURCE_DIR}/cmake/old_glibc.c)
endif()
