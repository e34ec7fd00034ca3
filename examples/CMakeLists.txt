# A project of its own, which finds an installed cuzk.
cmake_minimum_required(VERSION 3.16)
project(cuzk_example LANGUAGES C)

find_package(cuzk REQUIRED)
add_executable(prove prove.c)
target_link_libraries(prove PRIVATE cuzk::cuzk)
