# main, and all that a program needs beside its table of commands.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuzk_kit OBJECT ${sources})
target_link_libraries(cuzk_kit PUBLIC cuzk_core)
