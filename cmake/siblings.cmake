# libcurl is impractical to link statically, so what needs it is in programs of their own, which cuzk finds beside itself.
include(GNUInstallDirs)
find_package(CURL REQUIRED)

# cuzk_sibling(NAME SOURCE...) makes one. It is built with cuzk, and installed with it.
function(cuzk_sibling name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cuzk_core CURL::libcurl)
  # libcurl must call the system's OpenSSL and nghttp2, never parts of a static copy.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(CUZK_STATIC)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/old_glibc.c)
  endif()
  add_dependencies(cuzk ${name})
  install(TARGETS ${name})
endfunction()
