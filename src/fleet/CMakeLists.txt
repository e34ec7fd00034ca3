find_package(SQLite3 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
cuzk_embed_files(sources cuzk_fleet page/index.html page/fleet.css page/fleet.js)

cuzk_sibling(cuzk-fleet ${sources})
# CMake 4 renames the imported target, but not these variables.
target_include_directories(cuzk-fleet SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(cuzk-fleet PRIVATE cuzk_kit ${SQLite3_LIBRARIES})
