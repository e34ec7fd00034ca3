cmake_minimum_required(VERSION 3.22)
project(cuzk VERSION 0.1.0 DESCRIPTION "A Groth16 proving daemon for Filecoin" LANGUAGES C CXX ASM)

include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/blst.cmake)
include(cmake/cuda.cmake)
include(cmake/embed.cmake)
include(cmake/siblings.cmake)

# Everything but the command line. Each folder adds its own sources.
add_library(cuzk_core STATIC)
target_include_directories(cuzk_core PUBLIC src include)
target_compile_definitions(cuzk_core PUBLIC _GNU_SOURCE CUZK_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuzk_core PUBLIC blst cuzk_dependencies cuzk_warnings)
# Each folder may use only those before it, which scripts/check-includes.sh checks.
set(folders base crypto r1cs device groth16 snarkpack filecoin engine config net journal grpc damocles lotus panel server api cli/kit cli fleet)
foreach(folder ${folders})
  add_subdirectory(src/${folder})
endforeach()

include(cmake/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
