cuzk_test(library)
target_link_libraries(test_library PRIVATE cuzk_library)

if(NOT CUZK_PYTHON)
  return()
endif()

# install_test(NAME FILE [CLASS...] [LABELS ...]) runs test_FILE.py, with the harness of the end-to-end tests.
function(install_test name file)
  cmake_parse_arguments(arg "" "" "LABELS" ${ARGN})
  cuzk_test(install_${name} LABELS ${arg_LABELS}
    COMMAND ${CUZK_PYTHON} -B tests/install/test_${file}.py ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(install_${name} PROPERTIES ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;CUZK_CMAKE=${CMAKE_COMMAND};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")
endfunction()

install_test(params params)
install_test(doctor doctor)
install_test(derived derived LABELS heavy)
install_test(files installed Prefix Package LABELS heavy)
install_test(clone installed Clone LABELS heavy slow)
