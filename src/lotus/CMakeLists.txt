file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(cuzk_core PRIVATE ${sources})
