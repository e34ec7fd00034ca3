# Run at each build, with SOURCE and HEADER set: writes a header that names the commit, and touches it only on a change.
# A copy of the source without its history, as in a container's build, takes the name from the variable CUZK_COMMIT.
set(commit "$ENV{CUZK_COMMIT}")
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git -C "${SOURCE}" rev-parse --short=12 HEAD
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+$")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT "#define CUZK_COMMIT \"${commit}\"\n")
