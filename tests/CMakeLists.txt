find_library(CUZK_cmocka_LIBRARY NAMES cmocka REQUIRED)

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
# Exit status 77 means skipped. Labels: gpu needs a card, slow runs only in `make test-full`, heavy is left out under
# the sanitizers, threads also runs under ThreadSanitizer, and reference needs tools/reference.
function(cuzk_test name)
  cmake_parse_arguments(arg "" "" "COMMAND;SOURCES;LABELS" ${ARGN})
  if(NOT arg_COMMAND)
    cuzk_test_program(${name} ${arg_SOURCES})
    set(arg_COMMAND test_${name})
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${arg_LABELS}")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
