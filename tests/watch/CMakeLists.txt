cuzk_test(watch_dashboard COMMAND tests/go.sh watch/grafana test -count=1 -v . LABELS heavy)

find_program(CUZK_PYTHON python3)
if(NOT CUZK_PYTHON)
  return()
endif()

set(tasks ${PROJECT_BINARY_DIR}/tests/curio-tasks)
cuzk_test(watch_curio_tasks COMMAND tests/go.sh server/curio build -o ${tasks} ./cmd/curio-tasks LABELS heavy)
set_tests_properties(watch_curio_tasks PROPERTIES FIXTURES_SETUP curio_tasks)

# watch_test(NAME [LABEL...]) runs test_NAME.py.
function(watch_test name)
  cuzk_test(watch_${name} COMMAND ${CUZK_PYTHON} -B tests/watch/test_${name}.py LABELS ${ARGN})
  set_tests_properties(watch_${name} PROPERTIES ENVIRONMENT
    "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;CUZK_CURIO_TASKS=${tasks};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")
endfunction()

watch_test(documents)
watch_test(journal)
watch_test(log)
watch_test(readiness)
watch_test(terminal)
watch_test(page heavy)
watch_test(prometheus heavy)
watch_test(haproxy heavy)
watch_test(kubernetes heavy)
set_tests_properties(watch_haproxy PROPERTIES FIXTURES_REQUIRED curio_tasks)
