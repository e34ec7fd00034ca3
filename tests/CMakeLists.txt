find_library(CUZK_cmocka_LIBRARY NAMES cmocka REQUIRED)
find_program(CUZK_PYTHON python3)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(cuzk_test_support STATIC ${support})
target_include_directories(cuzk_test_support PUBLIC .)
target_link_libraries(cuzk_test_support PUBLIC cuzk_core ${CUZK_cmocka_LIBRARY})

# cuzk_test_program(NAME [more sources]) builds test_NAME.c.
function(cuzk_test_program name)
  add_executable(test_${name} test_${name}.c ${ARGN})
  target_link_libraries(test_${name} PRIVATE cuzk_test_support)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH "$ORIGIN")
endfunction()

# cuzk_test(NAME [COMMAND ...] [SOURCES ...] [LABELS ...]) runs a command, by default test_NAME, in the project's root.
# It shows as skipped if any of its cases skips. Labels: gpu needs a card, slow is left out of `make test`, heavy is
# left out under the sanitizers, threads also runs under ThreadSanitizer, and reference needs tools/reference.
function(cuzk_test name)
  cmake_parse_arguments(arg "" "" "COMMAND;SOURCES;LABELS" ${ARGN})
  if(NOT arg_COMMAND)
    cuzk_test_program(${name} ${arg_SOURCES})
    set(arg_COMMAND test_${name})
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  elseif(program STREQUAL CUZK_PYTHON)
    list(APPEND arg_COMMAND -v) # or unittest does not say why it skipped
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND
    ${PROJECT_SOURCE_DIR}/tests/support/launch.sh ${PROJECT_BINARY_DIR}/Testing/skips/${name} ${program} ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
