file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
target_sources(cuzk_core PRIVATE ${sources})

find_program(CUZK_PROTOC_C protoc-c REQUIRED)
set(protos ${PROJECT_SOURCE_DIR}/proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

# cuzk_embed(SYMBOL FILE) compiles a file in, as `const unsigned char SYMBOL[]` and `const size_t SYMBOL_length`.
add_library(cuzk_generated OBJECT)
function(cuzk_embed symbol file)
  add_custom_command(OUTPUT ${generated}/${symbol}.c DEPENDS ${file} ${embed}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${file} -DOUTPUT=${generated}/${symbol}.c -P ${embed} VERBATIM)
  target_sources(cuzk_generated PRIVATE ${generated}/${symbol}.c)
endfunction()

foreach(name cuzk/v1/proving grpc/health/v1/health grpc/reflection/v1/reflection)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h DEPENDS ${protos}/${name}.proto
    COMMAND ${CUZK_PROTOC_C} -I ${protos} --c_out=${generated} ${name}.proto VERBATIM)
  target_sources(cuzk_generated PRIVATE ${generated}/${name}.pb-c.c)
endforeach()

# Reflection serves each file's descriptor. Its two versions differ only in the package's name.
set(reflection ${protos}/grpc/reflection/v1/reflection.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${reflection})
file(READ ${reflection} text)
string(REPLACE "package grpc.reflection.v1;" "package grpc.reflection.v1alpha;" text "${text}")
file(CONFIGURE OUTPUT ${generated}/grpc/reflection/v1alpha/reflection.proto CONTENT "${text}" @ONLY)
function(embed_descriptor symbol root name)
  add_custom_command(OUTPUT ${generated}/${symbol}.pb DEPENDS ${root}/${name}
    COMMAND ${CUZK_PROTOC_C} -I ${root} --descriptor_set_out=${generated}/${symbol}.pb ${name} VERBATIM)
  cuzk_embed(${symbol} ${generated}/${symbol}.pb)
endfunction()
embed_descriptor(cuzk_descriptor_proving ${protos} cuzk/v1/proving.proto)
embed_descriptor(cuzk_descriptor_health ${protos} grpc/health/v1/health.proto)
embed_descriptor(cuzk_descriptor_reflection ${protos} grpc/reflection/v1/reflection.proto)
embed_descriptor(cuzk_descriptor_reflection_alpha ${generated} grpc/reflection/v1alpha/reflection.proto)

foreach(file index.html icon.svg page.css page.js panel.css panel.js)
  string(MAKE_C_IDENTIFIER cuzk_page_${file} symbol)
  cuzk_embed(${symbol} ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
endforeach()

target_include_directories(cuzk_generated PRIVATE ${generated})
target_include_directories(cuzk_core SYSTEM PUBLIC ${generated})
target_sources(cuzk_core PRIVATE $<TARGET_OBJECTS:cuzk_generated>)
add_dependencies(cuzk_core cuzk_generated)
