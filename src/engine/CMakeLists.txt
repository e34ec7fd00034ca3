file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(cuzk_core PRIVATE ${sources})

option(CUZK_INVARIANTS "Check the engine's invariants, as debug and sanitizer builds always do" OFF)
if(CUZK_INVARIANTS OR CUZK_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
  set_source_files_properties(${sources} TARGET_DIRECTORY cuzk_core PROPERTIES COMPILE_DEFINITIONS CUZK_CHECK_INVARIANTS)
endif()
