if(NOT CUZK_PYTHON)
  return()
endif()

# damocles_test(NAME CLASS [LABELS...])
function(damocles_test name class)
  cuzk_test(damocles_${name} LABELS ${ARGN} COMMAND ${CUZK_PYTHON} -B tests/damocles/test_processor.py ${class})
  set_tests_properties(damocles_${name} PROPERTIES ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;PYTHONPATH=tests/e2e;CUZK_PRODUCER_BUILD=${CMAKE_CURRENT_BINARY_DIR}/producer;CUZK_SHARED_KEYS=${PROJECT_BINARY_DIR}/tests/e2e/keys")
endfunction()

damocles_test(lines Lines threads)
damocles_test(producer Producer reference heavy)
set_tests_properties(damocles_producer PROPERTIES FIXTURES_REQUIRED porep_keys)
