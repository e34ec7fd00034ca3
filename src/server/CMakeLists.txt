file(GLOB sources CONFIGURE_DEPENDS *.c)
cuzk_embed_files(embedded cuzk_page page/index.html page/page.js)
add_library(cuzk_page OBJECT ${embedded})
target_sources(cuzk_core PRIVATE ${sources} $<TARGET_OBJECTS:cuzk_page>)
