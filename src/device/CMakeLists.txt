file(GLOB sources CONFIGURE_DEPENDS *.c cpu/*.c)
target_sources(cuzk_core PRIVATE ${sources})

if(CUZK_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(cuzk_core PRIVATE ${kernels})
else()
  target_sources(cuzk_core PRIVATE cuda/absent.c)
endif()
