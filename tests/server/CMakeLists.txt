foreach(name units address wire config)
  cuzk_test(${name})
endforeach()
cuzk_test(client LABELS threads)

# The grpc-go client, as tests/curio-client in the build folder. A plain build leaves it out, since it downloads modules:
# build the target curio_client, or require the fixture of that name.
set(go ${CMAKE_CURRENT_SOURCE_DIR}/go.sh)
set(build_client ${go} build -o ${PROJECT_BINARY_DIR}/tests/curio-client ./cmd/curio-client)
add_custom_target(curio_client COMMAND ${build_client} VERBATIM)
cuzk_test(curio_client COMMAND ${build_client})
set_tests_properties(curio_client PROPERTIES FIXTURES_SETUP curio_client)
