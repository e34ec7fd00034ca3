file(GLOB sources CONFIGURE_DEPENDS *.c cpu/*.c)
target_sources(cuzk_core PRIVATE ${sources} cuda/absent.c)
