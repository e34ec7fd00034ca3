foreach(name units address wire config)
  cuzk_test(${name})
endforeach()
cuzk_test(client LABELS threads)

# The grpc-go client, as tests/curio-client in the build folder. A plain build leaves it out, since it downloads modules:
# build the target curio_client, or require the fixture of that name.
set(go ${PROJECT_SOURCE_DIR}/tests/go.sh server/curio)
set(build_client ${go} build -o ${PROJECT_BINARY_DIR}/tests/curio-client ./cmd/curio-client)
add_custom_target(curio_client COMMAND ${build_client} VERBATIM)
cuzk_test(curio_client COMMAND ${build_client})
set_tests_properties(curio_client PROPERTIES FIXTURES_SETUP curio_client)

add_executable(faulty-daemon faulty_daemon.c)
target_link_libraries(faulty-daemon PRIVATE cuzk_engine_rig)
set_target_properties(faulty-daemon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# daemon_test(NAME LABELS [go test's arguments]) runs the grpc-go tests against this build's daemons.
function(daemon_test name labels)
  cuzk_test(${name} LABELS ${labels} COMMAND ${CMAKE_COMMAND} -E env CUZK=$<TARGET_FILE:cuzk>
    CUZK_FAULTY_DAEMON=$<TARGET_FILE:faulty-daemon> CUZK_SANITIZE=${CUZK_SANITIZE}
    ${go} test -count=1 -timeout=1h -v . ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED curio_client)
endfunction()
daemon_test(daemon threads -skip=Soak)
daemon_test(daemon_soak threads -run=Soak)
daemon_test(daemon_long_soak slow -run=Soak -rounds=30 -seed=2)
set_tests_properties(daemon PROPERTIES COST 50) # much the longest, so it starts first and the others run beside it
