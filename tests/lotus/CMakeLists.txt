set(go ${PROJECT_SOURCE_DIR}/tests/go.sh lotus/miner)

# lotus_test(NAME LABELS [go test's arguments])
function(lotus_test name labels)
  cuzk_test(lotus_${name} LABELS ${labels} COMMAND ${go} test -vet=off -count=1 -timeout=1h -parallel=6 . ${ARGN})
  set_tests_properties(lotus_${name} PROPERTIES ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;CUZK_SANITIZE=${CUZK_SANITIZE};CUZK_SHARED_KEYS=${PROJECT_BINARY_DIR}/tests/e2e/keys")
endfunction()

lotus_test(workers threads "-skip=Reference|NonInteractive")
lotus_test(reference "reference;heavy" -run=Reference)
lotus_test(non_interactive "reference;heavy;slow" -run=NonInteractive)
set_tests_properties(lotus_reference lotus_non_interactive PROPERTIES FIXTURES_REQUIRED porep_keys)

if(CUZK_PYTHON)
  cuzk_test(lotus_routes LABELS heavy COMMAND ${CMAKE_COMMAND} -E env CUZK_PROGRAM=$<TARGET_FILE:cuzk>
    PYTHONPATH=tests/e2e ${CUZK_PYTHON} -B tests/lotus/test_routes.py -v)
endif()
