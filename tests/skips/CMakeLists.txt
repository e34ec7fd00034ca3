add_executable(skipping_cases samples/cases.c)
target_link_libraries(skipping_cases PRIVATE cuzk_test_support)

if(CUZK_PYTHON)
  cuzk_test(skips COMMAND ${CUZK_PYTHON} -B tests/skips/test_skips.py LABELS heavy)
  set_tests_properties(skips PROPERTIES ENVIRONMENT "CUZK_SKIPPING_CASES=$<TARGET_FILE:skipping_cases>")
endif()
