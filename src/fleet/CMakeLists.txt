find_package(SQLite3 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)

# It has cuzk's main, with a table of commands of its own.
foreach(name main help option report bar settings sibling files manual completion)
  list(APPEND sources ../cli/${name}.c)
endforeach()

foreach(file index.html fleet.css fleet.js)
  string(MAKE_C_IDENTIFIER cuzk_fleet_${file} symbol)
  set(embed ${PROJECT_SOURCE_DIR}/src/server/embed.cmake)
  set(input ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
  add_custom_command(OUTPUT ${symbol}.c DEPENDS ${input} ${embed}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${input} -DOUTPUT=${symbol}.c -P ${embed} VERBATIM)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endforeach()

cuzk_sibling(cuzk-fleet ${sources})
# CMake 4 renames the imported target, but not these variables.
target_include_directories(cuzk-fleet SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(cuzk-fleet PRIVATE ${SQLite3_LIBRARIES})
