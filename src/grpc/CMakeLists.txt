file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(cuzk_core PRIVATE ${sources})

find_program(CUZK_PROTOC_C protoc-c REQUIRED)
set(protos ${PROJECT_SOURCE_DIR}/proto)
set(generated ${PROJECT_BINARY_DIR}/generated)

foreach(name cuzk/v1/proving cuzk/watch/v1/watch grpc/health/v1/health grpc/reflection/v1/reflection)
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h DEPENDS ${protos}/${name}.proto
    COMMAND ${CUZK_PROTOC_C} -I ${protos} --c_out=${generated} ${name}.proto VERBATIM)
  list(APPEND generated_sources ${generated}/${name}.pb-c.c)
endforeach()

# Reflection serves each file's descriptor. Its two versions differ only in the package's name.
set(reflection ${protos}/grpc/reflection/v1/reflection.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${reflection})
file(READ ${reflection} text)
string(REPLACE "package grpc.reflection.v1;" "package grpc.reflection.v1alpha;" text "${text}")
file(CONFIGURE OUTPUT ${generated}/grpc/reflection/v1alpha/reflection.proto CONTENT "${text}" @ONLY)
macro(embed_descriptor symbol root name)
  add_custom_command(OUTPUT ${generated}/${symbol}.pb DEPENDS ${root}/${name}
    COMMAND ${CUZK_PROTOC_C} -I ${root} --descriptor_set_out=${generated}/${symbol}.pb ${name} VERBATIM)
  cuzk_embed(generated_sources ${symbol} ${generated}/${symbol}.pb)
endmacro()
embed_descriptor(cuzk_descriptor_proving ${protos} cuzk/v1/proving.proto)
embed_descriptor(cuzk_descriptor_watch ${protos} cuzk/watch/v1/watch.proto)
embed_descriptor(cuzk_descriptor_health ${protos} grpc/health/v1/health.proto)
embed_descriptor(cuzk_descriptor_reflection ${protos} grpc/reflection/v1/reflection.proto)
embed_descriptor(cuzk_descriptor_reflection_alpha ${generated} grpc/reflection/v1alpha/reflection.proto)

add_library(cuzk_generated OBJECT ${generated_sources})
target_include_directories(cuzk_generated PRIVATE ${generated})
target_include_directories(cuzk_core SYSTEM PUBLIC ${generated})
target_sources(cuzk_core PRIVATE $<TARGET_OBJECTS:cuzk_generated>)
add_dependencies(cuzk_core cuzk_generated)
