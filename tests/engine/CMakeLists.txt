foreach(name budget pacer policy history)
  cuzk_test(${name})
endforeach()

cuzk_test(layout LABELS heavy)

add_library(cuzk_engine_rig STATIC fake_device.c toy_workload.c rig.c)
target_link_libraries(cuzk_engine_rig PUBLIC cuzk_test_support)
foreach(name jobs scheduling memory faults hangs health keys derived streaming subjobs filecoin soak)
  cuzk_test(engine_${name} LABELS threads)
  target_link_libraries(test_engine_${name} PRIVATE cuzk_engine_rig)
endforeach()
target_link_options(test_engine_hangs PRIVATE -Wl,--wrap=pread,--wrap=lstat)
