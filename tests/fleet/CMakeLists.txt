find_program(CUZK_PYTHON python3)
if(NOT CUZK_PYTHON)
  return()
endif()

# fleet_test(NAME FILE CLASS... [LABELS ...]) runs those classes of test_FILE.py.
function(fleet_test name file)
  cmake_parse_arguments(arg "" "" "LABELS" ${ARGN})
  cuzk_test(fleet_${name} LABELS ${arg_LABELS}
    COMMAND ${CUZK_PYTHON} -B tests/fleet/test_${file}.py ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(fleet_${name} PROPERTIES ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e:${PROJECT_SOURCE_DIR}/tests/watch")
endfunction()

fleet_test(hosts hosts Files Hosts)
fleet_test(silence hosts Silence LABELS heavy)
fleet_test(offers renting Offers LABELS heavy)
fleet_test(renting renting Guards Faults)
fleet_test(supervision workers Supervision LABELS heavy)
fleet_test(whole_life workers WholeLife)
fleet_test(client client LABELS heavy)
fleet_test(page page Page LABELS heavy)
fleet_test(page_mishaps page Mishaps LABELS heavy)
