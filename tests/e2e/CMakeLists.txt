find_program(CUZK_PYTHON python3)
if(NOT CUZK_PYTHON)
  message(STATUS "Leaving out the end-to-end tests, which need python3")
  return()
endif()
set(keys ${CMAKE_CURRENT_BINARY_DIR}/keys)

# e2e_test(NAME FILE CLASS... [LABELS ...] [NEEDS fixture...]) runs those classes of test_FILE.py.
function(e2e_test name file)
  cmake_parse_arguments(arg "" "" "LABELS;NEEDS" ${ARGN})
  cuzk_test(e2e_${name} LABELS ${arg_LABELS}
    COMMAND ${CUZK_PYTHON} -B tests/e2e/test_${file}.py ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(e2e_${name} PROPERTIES FIXTURES_REQUIRED "${arg_NEEDS}" ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;CUZK_CURIO_CLIENT=${PROJECT_BINARY_DIR}/tests/curio-client;CUZK_SHARED_KEYS=${keys};CUZK_FORGER=$<TARGET_FILE:forge_proofs>")
endfunction()

e2e_test(usage commands Usage Requests)
e2e_test(proofs commands Proofs Benchmarks)
e2e_test(aggregates aggregates Commands)
e2e_test(urgency commands Urgency LABELS heavy)
e2e_test(plan plan Small)
e2e_test(plan_large plan Large LABELS heavy)
e2e_test(clients clients Clients)
e2e_test(loads clients Loads LABELS heavy)
e2e_test(examples examples LABELS heavy)
e2e_test(limits limits LABELS heavy)
e2e_test(old_cpu old_cpu LABELS heavy)

e2e_test(reference_circuits reference Circuits LABELS reference)
e2e_test(reference_post reference Post LABELS reference NEEDS curio_client)
e2e_test(reference_post_order reference PostOrder LABELS reference NEEDS curio_client)
e2e_test(reference_aggregates aggregates AgainstTheReference LABELS reference)
e2e_test(reference_derived reference Derived LABELS reference heavy NEEDS curio_client)
e2e_test(reference_snap reference Snap LABELS reference heavy NEEDS curio_client)

e2e_test(reference_porep_keys reference PorepKeys LABELS reference heavy)
e2e_test(reference_porep reference Porep LABELS reference heavy NEEDS curio_client porep_keys)
e2e_test(reference_proves_porep reference TheirPorep LABELS reference heavy NEEDS porep_keys)
e2e_test(reference_non_interactive reference NonInteractive.test_a_sealed_sector
  LABELS reference heavy NEEDS curio_client porep_keys)
cuzk_test(e2e_reference_porep_keys_removed COMMAND ${CMAKE_COMMAND} -E rm -rf ${keys} LABELS reference heavy)
set_tests_properties(e2e_reference_porep_keys PROPERTIES FIXTURES_SETUP porep_keys)
set_tests_properties(e2e_reference_porep_keys_removed PROPERTIES FIXTURES_CLEANUP porep_keys)

e2e_test(reference_makes_porep_keys reference PorepUnderTheirKeys LABELS reference heavy slow NEEDS curio_client)
e2e_test(reference_non_interactive_forms reference NonInteractive.test_its_partitions_aggregate_later
  NonInteractive.test_the_stand_in_of_bench LABELS reference heavy slow NEEDS porep_keys)
e2e_test(reference_8m reference EightMiB LABELS reference heavy slow NEEDS curio_client)
e2e_test(reference_largest_aggregate aggregates Largest LABELS reference heavy slow)
