find_package(Threads REQUIRED)

add_library(cuzk_dependencies INTERFACE)
target_link_libraries(cuzk_dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

# Dependents come before what they depend on, for static links.
foreach(name nghttp2 http_parser protobuf-c event_openssl event_pthreads event_extra event_core ssl crypto yajl)
  if(CUZK_STATIC)
    find_library(CUZK_${name}_ARCHIVE NAMES lib${name}.a lib${name}_s.a REQUIRED)
    target_link_libraries(cuzk_dependencies INTERFACE ${CUZK_${name}_ARCHIVE})
  else()
    find_library(CUZK_${name}_LIBRARY NAMES ${name} REQUIRED)
    target_link_libraries(cuzk_dependencies INTERFACE ${CUZK_${name}_LIBRARY})
  endif()
endforeach()
if(CUZK_STATIC)
  target_link_options(cuzk_dependencies INTERFACE -static-libgcc -static-libstdc++)
endif()
