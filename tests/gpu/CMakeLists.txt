if(NOT CUZK_HAS_CUDA)
  return()
endif()

# gpu_test(NAME COMMAND...) runs the command if there is a card.
function(gpu_test name)
  cuzk_test(gpu_${name} COMMAND tests/gpu/with-card.sh ${ARGN} LABELS gpu slow)
endfunction()

set(small_suite $<TARGET_FILE:test_device> cuda --small)
gpu_test(memcheck tests/gpu/sanitize.sh memcheck ${small_suite})
gpu_test(memcheck_streaming tests/gpu/sanitize.sh memcheck $<TARGET_FILE:test_streaming> cuda)

# Racecheck is slow, so the suite's cases run side by side.
set(suite ${PROJECT_SOURCE_DIR}/tests/device/test_device.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suite})
file(READ ${suite} text)
string(REGEX MATCHALL "cmocka_unit_test\\([a-z0-9_]+" cases "${text}")
list(TRANSFORM cases REPLACE ".*\\(" "")
if(NOT cases)
  message(FATAL_ERROR "${suite} lists no case for racecheck")
endif()
foreach(case ${cases})
  gpu_test(racecheck_${case} tests/gpu/sanitize.sh racecheck ${small_suite} ${case})
  list(FIND cases ${case} position)
  set_tests_properties(gpu_racecheck_${case} PROPERTIES COST ${position}) # the later ones are longer, and start sooner
endforeach()

gpu_test(daemon ${CUZK_PYTHON} -B tests/gpu/test_daemon.py -v)
set_tests_properties(gpu_daemon PROPERTIES ENVIRONMENT
  "CUZK_PROGRAM=$<TARGET_FILE:cuzk>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e:${PROJECT_SOURCE_DIR}/tests/watch")
set_tests_properties(gpu_daemon gpu_memcheck PROPERTIES COST 100)
