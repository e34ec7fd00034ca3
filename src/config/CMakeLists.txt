file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
target_sources(cuzk_core PRIVATE ${sources})
