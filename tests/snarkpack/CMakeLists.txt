cuzk_test(snarkpack LABELS threads)

add_executable(forge_proofs forge_proofs.c)
target_link_libraries(forge_proofs PRIVATE cuzk_test_support)
set_target_properties(forge_proofs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH "$ORIGIN")
