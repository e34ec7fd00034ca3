cuzk_embed_files(embedded cuzk_page icon.svg page.css panel.css panel.js)
add_library(cuzk_panel OBJECT ${embedded})
target_sources(cuzk_core PRIVATE $<TARGET_OBJECTS:cuzk_panel>)
