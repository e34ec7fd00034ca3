# What `cmake --install` and the Debian package hold. All of it is under the prefix.
include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/packaging)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cuzk)

install(TARGETS cuzk)
install(FILES ${PROJECT_BINARY_DIR}/cuzk-bench TYPE BIN)
install(TARGETS cuzk_library EXPORT cuzk)
install(FILES include/cuzk.h TYPE INCLUDE)
install(EXPORT cuzk NAMESPACE cuzk:: FILE cuzk-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(${staged}/cuzk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${staged}/cuzk-config-version.cmake DESTINATION ${cmake_folder})

# Its paths are relative to the file itself, so they hold under any prefix.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
configure_file(packaging/cuzk.pc.in ${staged}/cuzk.pc @ONLY)
install(FILES ${staged}/cuzk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The programs write these from their tables of commands.
add_custom_command(OUTPUT ${staged}/cuzk.1 ${staged}/cuzk.bash DEPENDS cuzk cuzk-fleet VERBATIM
  COMMAND cuzk manual > ${staged}/cuzk.1
  COMMAND cuzk completion bash > ${staged}/cuzk.bash)
add_custom_target(cuzk_manual ALL DEPENDS ${staged}/cuzk.1 ${staged}/cuzk.bash)
install(FILES ${staged}/cuzk.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${staged}/cuzk.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME cuzk)

# All that an installation needs, and no tests.
add_custom_target(cuzk_product)
add_dependencies(cuzk_product cuzk cuzk_library cuzk_manual)

install(FILES packaging/cuzk.toml proto/cuzk/v1/proving.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/cuzk)
install(DIRECTORY deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/cuzk)
install(DIRECTORY docs/ examples TYPE DOC)

# The notices of what a package may hold inside its programs, where this system has them. docs/licences.md lists all.
foreach(name libevent libhttp-parser libnghttp2 libprotobuf-c libssl libtomlplusplus libyajl)
  get_filename_component(notice /usr/share/doc/${name}-dev/copyright REALPATH)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${name} OPTIONAL)
endforeach()

# The unit names the program by its whole path, which is known only when it is installed.
install(FILES packaging/cuzk.socket DESTINATION lib/systemd/system)
install(FILES packaging/cuzk.sysusers DESTINATION lib/sysusers.d RENAME cuzk.conf)
install(CODE "set(template \"${PROJECT_SOURCE_DIR}/packaging/cuzk.service.in\")
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")")
install(CODE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  get_filename_component(bindir "${bindir}" ABSOLUTE BASE_DIR "${prefix}")
  set(unit "${prefix}/lib/systemd/system/cuzk.service")
  message(STATUS "Installing: $ENV{DESTDIR}${unit}")
  configure_file("${template}" "$ENV{DESTDIR}${unit}" @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${unit}")
]])

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON) # so that the unit gets the final prefix, not the staging folder
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The cuzk project")
set(CPACK_PACKAGE_DESCRIPTION
  "It proves PoRep, SnapDeals, WindowPoSt and WinningPoSt for Curio, on NVIDIA\nGPUs or on the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA packaging/debian/*)
include(CPack)
