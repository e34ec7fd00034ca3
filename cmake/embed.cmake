# cuzk_embed(LIST SYMBOL FILE) appends a source to LIST that holds the file, as `const unsigned char SYMBOL[]` and
# `const size_t SYMBOL_length`. The target that compiles it must be of the calling folder.
function(cuzk_embed list symbol file)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_file.cmake)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  cmake_path(ABSOLUTE_PATH file)
  add_custom_command(OUTPUT ${source} DEPENDS ${file} ${script}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${file} -DOUTPUT=${source} -P ${script} VERBATIM)
  set(${list} ${${list}} ${source} PARENT_SCOPE)
endfunction()

# cuzk_embed_files(LIST PREFIX FILE...) does so for each file. Its symbol is PREFIX and its name, as in PREFIX_page_css.
function(cuzk_embed_files list prefix)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${prefix}_${name} symbol)
    cuzk_embed(${list} ${symbol} ${file})
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
